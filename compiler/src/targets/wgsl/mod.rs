//! SPIR-V to WGSL, by naga.

mod buffers;
mod built_ins;
mod samplers;
mod switches;

use naga::back::wgsl::{WriterFlags, write_string};
use naga::front::spv;
use naga::{AddressSpace, PredeclaredType, ScalarKind, StorageAccess};
use shaderd_proto::{Layout, Varying};
use spirv::{Decoration, Op};

use super::interface::{Route, Target, Translation};
use crate::languages::wgsl::{browser, reading};
use crate::layout::flatten_integer_outputs;
use crate::message::with_causes;
use crate::spirv::module::Module;
use crate::spirv::optimizer::run_passes;
use crate::spirv::reflect::{self, merge};
use crate::spirv::rewrite::{constants, for_naga, split_varyings};
use crate::{BackOptions, Message, Stage, Version};

/// The capabilities of SPIR-V that WGSL has in part or whole.
const CAPABILITIES: &str = "Shader Matrix Sampled1D Image1D SampledCubeArray ImageQuery DerivativeControl ClipDistance \
    SampleRateShading StorageImageExtendedFormats Float16 StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess \
    GroupNonUniform GroupNonUniformVote GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle \
    GroupNonUniformShuffleRelative GroupNonUniformQuad";

const INTO_ONE_FUNCTION: &str = "--wrap-opkill --eliminate-dead-branches --merge-return --inline-entry-points-exhaustive --eliminate-dead-functions";

pub const WGSL: Target = Target {
    extension: "wgsl",
    versions: &[],
    has_stage: |stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute),
    lacks: |capability| CAPABILITIES.split(' ').all(|known| known != capability),
    // naga does not read all that glslang writes for later versions.
    preferred_spirv: Some(Version { minor: 3 }),
    finisher: None,
    route: Route::Translated(translate),
};

fn translate(translation: &Translation, layout: &mut Layout) -> Result<String, Message> {
    let Translation { module, options, .. } = *translation;
    if module.declared(Op::Decorate).any(|operands| operands[1] == Decoration::NoContraction as u32) {
        return Err(Message::without_precise());
    }
    let module = samplers::split(module, layout, options)?;
    let module = without_constant_operations(module, options)?;
    let module = for_naga::without_cases_of_default(&for_naga::with_operations_spelled_out(&module));
    let module = buffers::with_draw_bases(&buffers::with_offsets_kept(&module)?);
    let module = split_varyings::apply(&module, |_, _| true).unwrap_or(module);
    switches::check(&module)?;
    let settings =
        spv::Options { adjust_coordinate_space: false, strict_capabilities: false, block_ctx_dump_prefix: None };
    let mut parsed = spv::parse_u8_slice(&module.to_bytes(), &settings).map_err(unreadable)?;
    flatten_integer_outputs(layout);
    let mut as_split = reflect::layout(&module, &module)?;
    flatten_integer_outputs(&mut as_split);
    qualify_varyings(&mut parsed, &as_split);
    add_result_types(&mut parsed);
    make_buffers_readable(&mut parsed);
    let info = reading::validate(&parsed, browser::CAPABILITIES).map_err(|fault| browser::explain(&parsed, fault))?;
    let text = write_string(&parsed, &info, WriterFlags::empty());
    let text = text.map_err(|error| Message::not_on_target(with_causes(&error)))?;
    let text = built_ins::pass_as_arguments(text);
    // In decimal, the largest float is rounded up to a number that is too large for one.
    let written = browser::finish(&text.replace(&format!("{}f", f32::MAX), "0x1.fffffep+127f"))?;
    adopt_layout(layout, written.layout)?;
    Ok(written.text)
}

fn unreadable(error: spv::Error) -> Message {
    match error {
        spv::Error::UnsupportedInstruction(_, op) => {
            Message::not_on_target(format!("naga does not translate `Op{op:?}`"))
        }
        spv::Error::UnsupportedBuiltIn(number) if let Some(name) = spirv::BuiltIn::from_u32(number) => {
            Message::not_on_target(format!("WGSL has no built-in `{name:?}`"))
        }
        spv::Error::InvalidStorageImageWithoutFormat => {
            Message::unsupported("a storage image has no format", "declare one, such as `rgba16f`")
        }
        spv::Error::UnsupportedStorageClass(class) if class == spirv::StorageClass::Image as u32 => {
            Message::unsupported("WGSL has no atomics on images", "use a buffer")
        }
        spv::Error::UnsupportedExtension(name) => Message::not_on_target(format!("WGSL has nothing like {name}")),
        spv::Error::InconsistentComparisonSampling(_) => {
            Message::unsupported("a texture or a sampler is used both to compare and to sample", "bind it twice")
        }
        other => Message::error(with_causes(&other)),
    }
}

/// naga makes overrides of plain specialization constants, and knows no others.
fn without_constant_operations(mut module: Module, options: &BackOptions) -> Result<Module, String> {
    if let Some(fixed) = constants::with_sizes_fixed(&module) {
        module = run_passes(&fixed, options, "--fold-spec-const-op-composite")?;
    }
    module = constants::with_literal_workgroup_size(module);
    if constants::has_computed(&module) {
        module = constants::computed_in_function(&run_passes(&module, options, INTO_ONE_FUNCTION)?);
    }
    Ok(module)
}

/// Makes `layout` true of the text that `emitted` describes.
fn adopt_layout(layout: &mut Layout, mut emitted: Layout) -> Result<(), String> {
    buffers::restore_members(layout, &mut emitted);
    merge::merge_resources(layout, &mut emitted)?;
    for constant in &mut layout.specialization_constants {
        constant.used = emitted.specialization_constants.iter().any(|other| other.id == constant.id);
    }
    layout.workgroup_size_constants.clear();
    layout.computed_workgroup_sizes.clear();
    layout.workgroup_size = emitted.workgroup_size;
    layout.bindings = emitted.bindings;
    layout.push_constants = emitted.push_constants;
    layout.entry_point = emitted.entry_point;
    Ok(())
}

/// naga's reader of SPIR-V does not declare the structs that `modf` and `frexp` return.
fn add_result_types(module: &mut naga::Module) {
    let scalars = module.types.iter().filter_map(|(_, ty)| ty.inner.vector_size_and_scalar());
    let floats = Vec::from_iter(scalars.filter(|(_, scalar)| scalar.kind == ScalarKind::Float));
    for (size, scalar) in floats {
        module.generate_predeclared_type(PredeclaredType::ModfResult { size, scalar });
        module.generate_predeclared_type(PredeclaredType::FrexpResult { size, scalar });
    }
}

/// WGSL has no buffer that is only written.
fn make_buffers_readable(module: &mut naga::Module) {
    for (_, global) in module.global_variables.iter_mut() {
        if let AddressSpace::Storage { access } = &mut global.space {
            *access |= StorageAccess::LOAD;
        }
    }
}

/// naga drops `centroid` and `sample`, and the layout has made integer outputs flat.
fn qualify_varyings(module: &mut naga::Module, layout: &Layout) {
    let entry = &mut module.entry_points[0];
    if entry.stage == naga::ShaderStage::Fragment {
        for argument in &mut entry.function.arguments {
            qualify(&mut argument.binding, &layout.inputs);
        }
    }
    let result = entry.function.result.as_ref().filter(|_| entry.stage == naga::ShaderStage::Vertex);
    let Some(outputs) = result.map(|result| result.ty) else { return };
    let mut edited = module.types[outputs].clone();
    let naga::TypeInner::Struct { members, .. } = &mut edited.inner else { return };
    for member in members {
        qualify(&mut member.binding, &layout.outputs);
    }
    if edited != module.types[outputs] {
        module.types.replace(outputs, edited);
    }
}

fn qualify(binding: &mut Option<naga::Binding>, varyings: &[Varying]) {
    let Some(naga::Binding::Location { location, interpolation, sampling, .. }) = binding else { return };
    let Some(varying) = varyings.iter().find(|varying| varying.location == Some(*location)) else { return };
    match (varying.interpolation(), varying.sampling()) {
        ("flat", _) => (*interpolation, *sampling) = (Some(naga::Interpolation::Flat), None),
        (_, "centroid") => *sampling = Some(naga::Sampling::Centroid),
        (_, "sample") => *sampling = Some(naga::Sampling::Sample),
        _ => {}
    }
}
