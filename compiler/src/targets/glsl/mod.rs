//! OpenGL and OpenGL ES.

mod bases;
mod buffers;
mod checks;
mod fallbacks;
mod multiview;
mod names;
mod units;
mod varyings;

use shaderd_proto::{BindingKind, CombinedSampler, Layout};
use spirv::{Decoration, ExecutionMode, Op};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion as Version;
use spirv_cross2::handle::{Handle, VariableId};
use spirv_cross2::reflect::{AllResources, Resource};
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, SpirvCrossError};

use self::checks::{check_features, check_version};
use self::units::{Unit, Units};
use super::cross::{adapt_to_gl_and_d3d, decoration_value, failure, first_views, is_buffer, label, open};
use super::interface::{Route, Target, Translation};
use crate::layout::{flatten_integer_outputs, precision};
use crate::spirv::module::Module;
use crate::spirv::reflect;
use crate::spirv::rewrite::tessellation;
use crate::{Format, Message, Stage};

/// A version of desktop GL.
const FIRST_WITH_DRAW_PARAMETERS: u32 = 440;
const DEFAULT_DESKTOP: u32 = 450;
const DEFAULT_ES: u32 = 310;
/// How SPIRV-Cross and glslang say that GLSL can't give a buffer its offsets.
const UNFIT_OFFSETS: [&str; 2] = ["block cannot be expressed", "cannot lie in previous members"];

/// A resource of the module, with its binding's place in the layout.
struct BoundResource<'a> {
    resource: &'a Resource<'a>,
    binding_index: usize,
}

/// A texture and a sampler that are used together, by their places in the layout.
struct SamplerPair {
    texture: usize,
    /// `None` for a sampler that the layout lacks, such as SPIRV-Cross's dummy.
    sampler: Option<usize>,
    combined_id: Handle<VariableId>,
}

pub const GLSL: Target = Target {
    extension: "glsl",
    versions: &["330", "400", "410", "420", "430", "440", "450", "460"],
    has_stage: |stage| stage <= Stage::Compute && !matches!(stage, Stage::Task | Stage::Mesh),
    lacks: |capability| {
        ["Cooperative", "Tensor", "Int8", "Int16", "BFloat16", "PhysicalStorageBuffer", "RayQuery"]
            .iter()
            .any(|start| capability.starts_with(start))
    },
    preferred_spirv: None,
    finisher: None,
    route: Route::Translated(translate),
};

pub const ESSL: Target = Target { versions: &["300", "310", "320"], ..GLSL };

fn translate(translation: &Translation, layout: &mut Layout) -> Result<String, Message> {
    let Translation { module, options, .. } = *translation;
    let es = options.format == Format::Essl;
    let number = options.version.unwrap_or(if es { DEFAULT_ES } else { DEFAULT_DESKTOP });
    let mut settings = Glsl::options();
    settings.version = version(number, es).ok_or_else(|| "SPIRV-Cross does not know this version".to_owned())?;
    settings.enable_420pack_extension = false;
    settings.es_default_float_precision_highp = true;
    settings.es_default_int_precision_highp = true;
    settings.common.flatten_multidimensional_arrays = es && number == 300;
    settings.enable_row_major_load_workaround = !buffers::loads_array_of_matrices(module);
    let stage = module.stage().ok_or_else(|| "it has no stage".to_owned())?;
    let first_with_io_blocks = if es { 320 } else { 440 };
    settings.force_flattened_io_blocks =
        matches!(stage, Stage::Vertex | Stage::Fragment) && number < first_with_io_blocks;

    let views = options.conventions.views;
    if stage == Stage::Vertex {
        settings.ovr_multiview_view_count = views.unwrap_or(0);
    }

    check_features(layout, es)?;
    let reads_view = multiview::check(layout, stage, views)?;
    flatten_integer_outputs(layout);
    let adapted = multiview::without_capability(&with_precise_members(&adapt_to_gl_and_d3d(translation, layout)));
    let (adapted, adds_base) = bases::adapt(adapted, translation, !es && number >= FIRST_WITH_DRAW_PARAMETERS);
    settings.support_nonzero_base_instance = adds_base;
    let mut adapted = buffers::without_misread(&tessellation::with_plain_invocation_ids(adapted))?;
    let declared = layout.clone();
    let mut as_split = None;
    if let Some(split) = varyings::without_structs(&adapted, settings.force_flattened_io_blocks) {
        as_split = Some(reflect::layout(&split, &split)?);
        adapted = split;
    }
    let mut attempt = |module: &Module| {
        layout.clone_from(&declared);
        let mut units = Units::new(options.units_per_set, Some(stage).filter(|_| options.shares_slots), number);
        let assigned = units.assign(&layout.bindings, &first_views(translation, &layout.bindings));
        let compiler = open::<Glsl>(module, &layout.bindings, label, "")?;
        let text = emit(compiler, layout, as_split.as_ref(), &mut units, &assigned, &settings).map_err(failure)?;
        let mut text = fallbacks::add(add_derivative_groups(text, module), number, es);
        if es && layout.outputs.iter().any(|output| output.index.is_some()) {
            text = fallbacks::with_extension(&text, "GL_EXT_blend_func_extended");
        }
        if reads_view {
            text = multiview::with_view_index(&text);
        }
        check_version(&text, stage, number).map(|()| text)
    };
    let text = match attempt(&adapted) {
        Err(error) if UNFIT_OFFSETS.iter().any(|phrase| error.text.contains(phrase)) => {
            attempt(&buffers::with_standard_packing(&adapted)?)
        }
        result => result,
    }?;
    layout.entry_point = "main".to_owned();
    bases::list_uniforms(&text, layout);
    for binding in &mut layout.bindings {
        if !es {
            binding.precision = None;
        } else if let Some(image) = binding.image.as_mut().filter(|image| image.dimension == "1d") {
            // GL ES has no such textures, so SPIRV-Cross makes them one texel high.
            image.dimension = "2d".to_owned();
        }
    }
    Ok(text)
}

/// GL ES links a block only if its members have the same precision in each stage. Vulkan does not care.
fn with_precise_members(module: &Module) -> Module {
    module.rewritten(|op, operands| {
        op != Some(Op::MemberDecorate) || operands.get(2) != Some(&(Decoration::RelaxedPrecision as u32))
    })
}

/// `assigned` has the unit of each binding. `as_split` has the module's varyings, if they are not the layout's.
fn emit(
    mut compiler: Compiler<Glsl>,
    layout: &mut Layout,
    as_split: Option<&Layout>,
    units: &mut Units,
    assigned: &[Option<Unit>],
    settings: &<Glsl as CompilableTarget>::Options,
) -> Result<String, SpirvCrossError> {
    for (binding, unit) in layout.bindings.iter_mut().zip(assigned) {
        binding.unit = unit.map(|unit| unit.number);
    }
    let all = compiler.shader_resources()?.all_resources()?;
    let variables = bound_variables(&compiler, &all)?;
    for &BoundResource { resource, binding_index } in &variables {
        let binding = &mut layout.bindings[binding_index];
        compiler.set_decoration(resource.id, Decoration::Binding, binding.unit)?;
        if is_buffer(binding) {
            names::name_buffer(&mut compiler, resource, binding)?;
            continue;
        }
        binding.precision = precision(compiler.decoration(resource.id, Decoration::RelaxedPrecision)?.is_some());
        if assigned[binding_index].is_some_and(|unit| unit.is_own) {
            compiler.set_name(resource.id, format!("{}_{}", &*resource.name, layout.stage))?;
        }
    }
    combine_samplers(&mut compiler, &variables, layout, units, assigned)?;
    names::name_interface(&mut compiler, &all, as_split.unwrap_or(layout))?;

    let artifact = compiler.compile(settings)?;
    for BoundResource { resource, binding_index } in variables {
        let binding = &mut layout.bindings[binding_index];
        // GL counts a block as active whether it is read or not.
        if !(binding.used || is_buffer(binding))
            || binding.is(BindingKind::Sampler)
            || binding.is(BindingKind::SampledImage)
        {
            continue;
        }
        let name = if is_buffer(binding) {
            artifact.remapped_declared_block_name(resource.id)?
        } else {
            artifact.name(resource.id)?
        };
        if let Some(name) = name {
            binding.gl_name = Some(name.to_string());
        }
    }
    names::read_back(&artifact, &all, layout)?;
    Ok(artifact.to_string())
}

/// The resources that have a binding in the layout. Each has its place there for a number.
fn bound_variables<'a>(
    compiler: &Compiler<Glsl>,
    all: &'a AllResources,
) -> Result<Vec<BoundResource<'a>>, SpirvCrossError> {
    let lists = [
        &all.uniform_buffers,
        &all.storage_buffers,
        &all.storage_images,
        &all.sampled_images,
        &all.subpass_inputs,
        &all.separate_images,
        &all.separate_samplers,
    ];
    let mut variables = Vec::new();
    for resource in lists.into_iter().flatten() {
        if let Some(place) = decoration_value(compiler, resource, Decoration::Binding)? {
            variables.push(BoundResource { resource, binding_index: place as usize });
        }
    }
    Ok(variables)
}

/// A texture's first pair has the texture's own unit; any more take spare ones.
fn combine_samplers(
    compiler: &mut Compiler<Glsl>,
    variables: &[BoundResource],
    layout: &mut Layout,
    units: &mut Units,
    assigned: &[Option<Unit>],
) -> Result<(), SpirvCrossError> {
    let proof = compiler.create_dummy_sampler_for_combined_images()?;
    compiler.build_combined_image_samplers(proof)?;
    let binding_index = |id: Handle<VariableId>| {
        variables.iter().find(|variable| variable.resource.id == id).map(|variable| variable.binding_index)
    };
    let mut pairs = Vec::new();
    for pair in compiler.combined_image_samplers()? {
        if let Some(texture) = binding_index(pair.image_id) {
            pairs.push(SamplerPair { texture, sampler: binding_index(pair.sampler_id), combined_id: pair.combined_id });
        }
    }
    pairs.sort_by_key(|pair| (pair.texture, pair.sampler.unwrap_or(usize::MAX)));

    for pair in pairs {
        let sampler = pair.sampler.map(|index| layout.bindings[index].clone());
        let texture = &mut layout.bindings[pair.texture];
        let mut name = format!("texture_{}_{}", texture.set, texture.binding);
        if let Some(sampler) = &sampler {
            name += &format!("_sampler_{}_{}", sampler.set, sampler.binding);
        }
        let is_first_pair = texture.gl_name.is_none();
        let Unit { number: unit, is_own } = match assigned[pair.texture] {
            Some(unit) if is_first_pair => unit,
            _ => units.take_spare(texture.count),
        };
        if is_own {
            name += &format!("_{}", layout.stage);
        }
        if is_first_pair {
            texture.gl_name = Some(name.clone());
        }
        compiler.set_name(pair.combined_id, name.as_str())?;
        compiler.set_decoration(pair.combined_id, Decoration::Binding, Some(unit))?;
        let sampler = sampler.map(|sampler| sampler.name).unwrap_or_default();
        layout.combined_samplers.push(CombinedSampler { name, texture: texture.name.clone(), sampler, unit });
    }
    Ok(())
}

/// SPIRV-Cross drops this mode. glslang checks it against the workgroup size, so it must come after that.
fn add_derivative_groups(text: String, module: &Module) -> String {
    let has = |mode: ExecutionMode| {
        module.declared(Op::ExecutionMode).any(|operands| operands.get(1) == Some(&(mode as u32)))
    };
    let shape = if has(ExecutionMode::DerivativeGroupQuadsKHR) {
        "quads"
    } else if has(ExecutionMode::DerivativeGroupLinearKHR) {
        "linear"
    } else {
        return text;
    };
    let mut extended = String::new();
    for line in text.lines() {
        extended += line;
        extended += "\n";
        if line.starts_with("#version") {
            extended += "#extension GL_NV_compute_shader_derivatives : require\n";
        } else if line.starts_with("layout(local_size_x") {
            extended += &format!("layout(derivative_group_{shape}NV) in;\n");
        }
    }
    extended
}

fn version(number: u32, es: bool) -> Option<Version> {
    Some(match (number, es) {
        (330, false) => Version::Glsl330,
        (400, false) => Version::Glsl400,
        (410, false) => Version::Glsl410,
        (420, false) => Version::Glsl420,
        (430, false) => Version::Glsl430,
        (440, false) => Version::Glsl440,
        (450, false) => Version::Glsl450,
        (460, false) => Version::Glsl460,
        (300, true) => Version::Glsl300Es,
        (310, true) => Version::Glsl310Es,
        (320, true) => Version::Glsl320Es,
        _ => return None,
    })
}
