//! WGSL has no combined samplers, so each becomes a texture and a sampler.

use std::collections::HashSet;

use shaderd_proto::{Binding, BindingKind, Layout};
use spirv::{Decoration, Op};

use crate::languages::wgsl::browser::SAMPLER_SHIFT;
use crate::layout::sort_bindings;
use crate::spirv::module::Module;
use crate::spirv::optimizer::run_passes;
use crate::spirv::reflect::Declarations;
use crate::spirv::rewrite::globals;
use crate::{BackOptions, Message};

/// Splits each combined sampler, and moves the sampler off the texture's binding, where the optimiser leaves it.
pub fn split(module: &Module, layout: &mut Layout, options: &BackOptions) -> Result<Module, Message> {
    let has_combined = layout.bindings.iter().any(|binding| binding.is(BindingKind::CombinedImageSampler));
    split_bindings(layout);
    check_bindings_differ(layout)?;
    if !has_combined {
        return Ok(module.clone());
    }
    // The pass declares the halves where the whole was, though the types that it gives them may come later.
    let split = run_passes(&globals::with_variables_last(module), options, "--split-combined-image-sampler")?;
    // The pass gives the halves new ids, so a sampler past the old bound is one of them.
    let declarations = Declarations::read(&split);
    let added = declarations.variables.iter().filter(|variable| variable.id >= module.id_bound());
    let samplers =
        added.filter(|variable| declarations.is(declarations.element_type(variable.type_id), Op::TypeSampler));
    let samplers: HashSet<u32> = samplers.map(|variable| variable.id).collect();
    Ok(split.redecorated(|id, decoration, old| match decoration {
        Decoration::Binding if samplers.contains(&id) => Some(old + SAMPLER_SHIFT),
        _ => None,
    }))
}

/// Turns each combined sampler into a texture and a sampler.
fn split_bindings(layout: &mut Layout) {
    let mut samplers = Vec::new();
    for texture in layout.bindings.iter_mut().filter(|binding| binding.is(BindingKind::CombinedImageSampler)) {
        texture.kind = BindingKind::SampledImage.into();
        samplers.push(Binding {
            name: format!("{}_sampler", texture.name),
            kind: BindingKind::Sampler.into(),
            binding: texture.binding + SAMPLER_SHIFT,
            image: None,
            ..texture.clone()
        });
        texture.comparison = None;
    }
    layout.bindings.extend(samplers);
    sort_bindings(layout);
}

fn check_bindings_differ(layout: &Layout) -> Result<(), Message> {
    let mut taken = HashSet::new();
    for binding in layout.bindings.iter().filter(|binding| binding.used) {
        if !taken.insert((binding.set, binding.binding)) {
            let problem = format!("`{}` shares binding {} with another resource", binding.name, binding.binding);
            return Err(Message::unsupported(problem, "give each its own, or for HLSL set `register_shifts`"));
        }
    }
    Ok(())
}
