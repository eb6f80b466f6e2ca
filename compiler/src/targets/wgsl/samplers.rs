//! WGSL has no combined samplers, so each becomes a texture and a sampler.

use std::collections::HashSet;

use shaderd_proto::{Binding, BindingKind, Layout};
use spirv::{Decoration, Op};

use crate::languages::wgsl::browser::SAMPLER_SHIFT;
use crate::layout::sort_bindings;
use crate::spirv::module::Module;
use crate::spirv::optimizer::run_passes;
use crate::spirv::rewrite::globals;
use crate::{BackOptions, Message};

/// The pass that splits them leaves both halves on one binding.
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
    let halves = sampler_variables(&split, module.id_bound());
    Ok(split.rewritten(|op, operands| {
        if let (Some(Op::Decorate), [id, decoration, number]) = (op, operands)
            && *decoration == Decoration::Binding as u32
            && halves.contains(id)
        {
            *number += SAMPLER_SHIFT;
        }
        true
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

/// The variables from `first_id` on that hold a sampler or an array of samplers.
fn sampler_variables(module: &Module, first_id: u32) -> HashSet<u32> {
    let mut sampler_types: HashSet<u32> = module.declared(Op::TypeSampler).map(|operands| operands[0]).collect();
    let mut variables = HashSet::new();
    for instruction in module.declarations() {
        match (instruction.op, instruction.operands) {
            (Some(Op::TypeArray | Op::TypeRuntimeArray), &[id, inner, ..])
            | (Some(Op::TypePointer), &[id, _, inner])
                if sampler_types.contains(&inner) =>
            {
                sampler_types.insert(id);
            }
            (Some(Op::Variable), &[pointer, id, ..]) if sampler_types.contains(&pointer) && id >= first_id => {
                variables.insert(id);
            }
            _ => {}
        }
    }
    variables
}
