//! SPIR-V to WGSL, by naga.

use std::collections::HashSet;

use naga::back::wgsl::{WriterFlags, write_string};
use naga::front::spv;
use shaderd_proto::{Binding, BindingKind, Layout, Member};
use spirv::{Decoration, Op};

use super::interface::{Route, Target, Translation};
use crate::message::with_causes;
use crate::optimizer::run_passes;
use crate::spirv_module::Module;
use crate::{BackOptions, Stage, Version, reflect};

/// The sampler of a `sampler2D` is this far past its texture. WebGPU allows binding numbers below 1000.
const SAMPLER_SHIFT: u32 = 500;

pub const WGSL: Target = Target {
    extension: "wgsl",
    versions: &[],
    has_stage: |stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute),
    // naga does not read all that glslang writes for later versions.
    preferred_spirv: Some(Version { minor: 3 }),
    route: Route::Translated(translate),
};

fn translate(translation: &Translation, layout: &mut Layout) -> Result<String, String> {
    let Translation { module, options, .. } = *translation;
    let mut module = split_samplers(module, layout, options)?;
    // naga can't read a workgroup size that specialization constants set, and the pass fixes them all or none.
    if !layout.workgroup_size_constants.is_empty() {
        layout.workgroup_size_constants.clear();
        module = run_passes(&module, options, "--freeze-spec-const --fold-spec-const-op-composite")?;
        for constant in &mut layout.specialization_constants {
            constant.used = false;
        }
    }
    let settings =
        spv::Options { adjust_coordinate_space: false, strict_capabilities: false, block_ctx_dump_prefix: None };
    let mut parsed = spv::parse_u8_slice(&module.to_bytes(), &settings).map_err(|error| with_causes(&error))?;
    flatten_integer_outputs(&mut parsed);
    let invalid = |error: Box<naga::WithSpan<_>>| with_causes(error.as_inner());
    let info = reflect::naga::validate(&parsed).map_err(invalid)?;
    let text = write_string(&parsed, &info, WriterFlags::empty()).map_err(|error| with_causes(&error))?;

    // naga does not carry offsets over, so the text's own are read back from it.
    let written = naga::front::wgsl::parse_str(&text).map_err(|error| error.message().to_owned())?;
    let written_info = reflect::naga::validate(&written).map_err(invalid)?;
    adopt_layout(layout, reflect::naga::layout(&written, &written_info, 0));
    Ok(text)
}

/// Makes `layout` true of the text that `emitted` describes.
fn adopt_layout(layout: &mut Layout, emitted: Layout) {
    for binding in &mut layout.bindings {
        let same = emitted.bindings.iter().find(|other| (other.set, other.binding) == (binding.set, binding.binding));
        let Some(same) = same else { continue };
        if let (Some(block), Some(written)) = (&mut binding.block, &same.block) {
            adopt_offsets(&mut block.members, &written.members);
            block.size = written.size;
        }
        binding.access = same.access.clone();
        binding.image = same.image.clone();
    }
    for (block, written) in layout.push_constants.iter_mut().zip(&emitted.push_constants) {
        adopt_offsets(&mut block.members, &written.members);
        block.size = written.size;
    }
    layout.entry_point = emitted.entry_point;
}

/// Vulkan wants `flat` only on the fragment stage's side; WGSL wants it on both.
fn flatten_integer_outputs(module: &mut naga::Module) {
    let vertex = module.entry_points.iter().find(|entry| entry.stage == naga::ShaderStage::Vertex);
    let Some(outputs) = vertex.and_then(|entry| entry.function.result.as_ref()).map(|result| result.ty) else { return };
    let mut edited = module.types[outputs].clone();
    let naga::TypeInner::Struct { members, .. } = &mut edited.inner else { return };
    for member in members {
        let is_float = module.types[member.ty].inner.scalar_kind() == Some(naga::ScalarKind::Float);
        if !is_float && let Some(naga::Binding::Location { interpolation, .. }) = &mut member.binding {
            *interpolation = Some(naga::Interpolation::Flat);
        }
    }
    if edited != module.types[outputs] {
        module.types.replace(outputs, edited);
    }
}

/// Keeps the source's names.
fn adopt_offsets(members: &mut [Member], written: &[Member]) {
    for (member, written) in members.iter_mut().zip(written) {
        adopt_offsets(&mut member.members, &written.members);
        let Member { name, r#type, members, .. } = std::mem::take(member);
        *member = Member { name, r#type, members, ..written.clone() };
    }
}

/// WGSL has no combined samplers. The pass that splits them leaves both halves on one binding.
fn split_samplers(module: &Module, layout: &mut Layout, options: &BackOptions) -> Result<Module, String> {
    let has_combined = layout.bindings.iter().any(|binding| binding.is(BindingKind::CombinedImageSampler));
    split_bindings(layout);
    check_bindings_differ(layout)?;
    if !has_combined {
        return Ok(module.clone());
    }
    let split = run_passes(module, options, "--split-combined-image-sampler")?;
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
    }
    layout.bindings.extend(samplers);
    reflect::sort_bindings(layout);
}

fn check_bindings_differ(layout: &Layout) -> Result<(), String> {
    let mut taken = HashSet::new();
    for binding in layout.bindings.iter().filter(|binding| binding.used) {
        if !taken.insert((binding.set, binding.binding)) {
            return Err(format!(
                "`{}` shares binding {} with another resource; for HLSL, set `register_shifts`",
                binding.name, binding.binding
            ));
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
