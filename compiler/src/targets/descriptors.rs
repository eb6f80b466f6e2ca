//! Refuses bindings that no Vulkan pipeline could have, and those that make one buffer of two.

use shaderd_proto::{Binding, BindingKind, Layout};

use crate::Message;

/// An unused resource is left alone, since it may be that of another stage in the same file.
pub fn check(layout: &Layout, is_from_glsl: bool) -> Result<(), Message> {
    let used = Vec::from_iter(layout.bindings.iter().filter(|binding| binding.used));
    for (index, second) in used.iter().enumerate() {
        let is_at_same_address = |first: &&&Binding| (first.set, first.binding) == (second.set, second.binding);
        if let Some(first) =
            used[..index].iter().filter(is_at_same_address).find(|first| !can_share(first, second, is_from_glsl))
        {
            let way_out = if is_from_glsl {
                ""
            } else {
                ", or set `register_shifts` in the target to keep HLSL's registers apart"
            };
            let problem =
                if first.kind == second.kind { "so they would be one buffer" } else { "and no descriptor can be both" };
            return Err(Message::error(format!(
                "the {} `{}` and the {} `{}` are both at set {}, binding {}, {problem}; \
                 give one another binding{way_out}",
                first.kind, first.name, second.kind, second.name, second.set, second.binding
            )));
        }
    }
    Ok(())
}

fn can_share(first: &Binding, second: &Binding, is_from_glsl: bool) -> bool {
    // A heap of mutable descriptors is declared once for each kind that is taken from it.
    let are_heaps = first.count == 0 && second.count == 0;
    // HLSL's `t0` and `u0` are two buffers, though Vulkan has one kind of descriptor for both.
    let is_read_only = |binding: &Binding| binding.access.as_deref() == Some("read");
    let are_views = first.kind == second.kind
        && (is_from_glsl || !first.is(BindingKind::StorageBuffer) || is_read_only(first) == is_read_only(second));
    are_views || (fits_combined_sampler(first) && fits_combined_sampler(second)) || are_heaps
}

/// Whether Vulkan can bind it with a combined image sampler, which holds both a texture and a sampler.
pub fn fits_combined_sampler(binding: &Binding) -> bool {
    matches!(
        binding.known_kind(),
        Some(BindingKind::Sampler | BindingKind::SampledImage | BindingKind::CombinedImageSampler)
    )
}
