//! Refuses bindings that no Vulkan pipeline could have.

use shaderd_proto::{Binding, BindingKind, Layout};

use crate::Message;

/// An unused resource is left alone, since it may be that of another stage in the same file.
pub fn check(layout: &Layout, is_from_glsl: bool) -> Result<(), Message> {
    let used = Vec::from_iter(layout.bindings.iter().filter(|binding| binding.used));
    for (index, second) in used.iter().enumerate() {
        let is_at_same_address = |first: &&&Binding| (first.set, first.binding) == (second.set, second.binding);
        if let Some(first) = used[..index].iter().filter(is_at_same_address).find(|first| !can_share(first, second)) {
            let way_out = if is_from_glsl {
                ""
            } else {
                ", or set `register_shifts` in the target to keep HLSL's registers apart"
            };
            return Err(Message::error(format!(
                "the {} `{}` and the {} `{}` are both at set {}, binding {}, and no descriptor can be both; \
                 give one another binding{way_out}",
                first.kind, first.name, second.kind, second.name, second.set, second.binding
            )));
        }
    }
    Ok(())
}

fn can_share(first: &Binding, second: &Binding) -> bool {
    let fits_combined_sampler = |binding: &Binding| {
        matches!(
            binding.known_kind(),
            Some(BindingKind::Sampler | BindingKind::SampledImage | BindingKind::CombinedImageSampler)
        )
    };
    // A heap of mutable descriptors is declared once for each kind that is taken from it.
    let are_heaps = first.count == 0 && second.count == 0;
    first.kind == second.kind || (fits_combined_sampler(first) && fits_combined_sampler(second)) || are_heaps
}
