//! SPIR-V to WGSL, by naga.

use std::collections::HashSet;

use naga::back::wgsl::{WriterFlags, write_string};
use naga::front::spv;
use shaderd_proto::{Binding, Layout, Member};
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
    if !std::mem::take(&mut layout.workgroup_size_constants).is_empty() {
        module = run_passes(&module, options, "--freeze-spec-const --fold-spec-const-op-composite")?;
        layout.specialization_constants.iter_mut().for_each(|constant| constant.used = false);
    }
    let settings =
        spv::Options { adjust_coordinate_space: false, strict_capabilities: false, block_ctx_dump_prefix: None };
    let mut read = spv::parse_u8_slice(&module.to_bytes(), &settings).map_err(|error| with_causes(&error))?;
    flatten_integer_outputs(&mut read);
    let invalid = |error: Box<naga::WithSpan<_>>| with_causes(error.as_inner());
    let info = reflect::naga::validate(&read).map_err(invalid)?;
    let text = write_string(&read, &info, WriterFlags::empty()).map_err(|error| with_causes(&error))?;

    // naga does not carry offsets over, so the text's own are read back from it.
    let written = naga::front::wgsl::parse_str(&text).map_err(|error| error.message().to_owned())?;
    let emitted = reflect::naga::layout(&written, &reflect::naga::validate(&written).map_err(invalid)?, 0);
    for binding in &mut layout.bindings {
        let same = emitted.bindings.iter().find(|other| (other.set, other.binding) == (binding.set, binding.binding));
        if let (Some(block), Some(written)) = (&mut binding.block, same.and_then(|same| same.block.as_ref())) {
            adopt_offsets(&mut block.members, &written.members);
            block.size = written.size;
        }
        binding.access = same.map_or_else(|| binding.access.take(), |same| same.access.clone());
        binding.image = same.map_or_else(|| binding.image.take(), |same| same.image.clone());
    }
    for (block, written) in layout.push_constants.iter_mut().zip(&emitted.push_constants) {
        adopt_offsets(&mut block.members, &written.members);
        block.size = written.size;
    }
    layout.entry_point = emitted.entry_point;
    Ok(text)
}

/// Vulkan wants `flat` only on the fragment stage's side; WGSL wants it on both.
fn flatten_integer_outputs(module: &mut naga::Module) {
    let vertex = module.entry_points.iter().find(|entry| entry.stage == naga::ShaderStage::Vertex);
    let Some(outputs) = vertex.and_then(|entry| entry.function.result.as_ref()).map(|result| result.ty) else { return };
    let mut edited = module.types[outputs].clone();
    let naga::TypeInner::Struct { members, .. } = &mut edited.inner else { return };
    for member in
        members.iter_mut().filter(|member| module.types[member.ty].inner.scalar_kind() != Some(naga::ScalarKind::Float))
    {
        if let Some(naga::Binding::Location { interpolation, .. }) = &mut member.binding {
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
    let mut samplers = Vec::new();
    for texture in layout.bindings.iter_mut().filter(|binding| binding.kind == "combined_image_sampler") {
        texture.kind = "sampled_image".to_owned();
        let (name, binding) = (format!("{}_sampler", texture.name), texture.binding + SAMPLER_SHIFT);
        samplers.push(Binding { name, kind: "sampler".to_owned(), binding, image: None, ..texture.clone() });
    }
    let mut taken = HashSet::new();
    layout.bindings.extend(samplers.iter().cloned());
    reflect::sort_bindings(layout);
    if let Some(second) = layout
        .bindings
        .iter()
        .filter(|binding| binding.used)
        .find(|binding| !taken.insert((binding.set, binding.binding)))
    {
        return Err(format!(
            "`{}` shares binding {} with another resource; for HLSL, set `register_shifts`",
            second.name, second.binding
        ));
    }
    if samplers.is_empty() {
        return Ok(module.clone());
    }
    // The pass gives the halves new ids, so a sampler past the old bound is one of them.
    let (first_new_id, split) = (module.words[3], run_passes(module, options, "--split-combined-image-sampler")?);
    let mut sampler_types: HashSet<u32> = split.declared(Op::TypeSampler).map(|operands| operands[0]).collect();
    let mut halves = HashSet::new();
    for instruction in split.declarations() {
        match (instruction.op, instruction.operands) {
            (Some(Op::TypeArray | Op::TypeRuntimeArray), &[id, inner, ..])
            | (Some(Op::TypePointer), &[id, _, inner])
                if sampler_types.contains(&inner) =>
            {
                _ = sampler_types.insert(id)
            }
            (Some(Op::Variable), &[pointer, id, ..]) if sampler_types.contains(&pointer) && id >= first_new_id => {
                _ = halves.insert(id)
            }
            _ => {}
        }
    }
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
