//! OpenGL and OpenGL ES. A program's stages share their units, so a unit follows from set and binding alone.

mod names;

use shaderd_proto::{Binding, BindingKind, CombinedSampler, Layout, Member};
use spirv::{Decoration, ExecutionMode, Op};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion as Version;
use spirv_cross2::handle::{Handle, VariableId};
use spirv_cross2::reflect::{AllResources, Resource};
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, SpirvCrossError};

use super::cross::{Slots, decoration_value, is_buffer, open, reason};
use super::interface::{Route, Target, Translation};
use crate::compilers::glslang::check_opengl;
use crate::spirv_module::Module;
use crate::{Format, Stage};

const DEFAULT_DESKTOP: u32 = 450;
const DEFAULT_ES: u32 = 310;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    UniformBuffer,
    StorageBuffer,
    Texture,
    Image,
}

/// A resource of the module, with its binding's place in the layout.
struct Variable<'a> {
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
    has_stage: |stage| stage <= Stage::Compute,
    preferred_spirv: None,
    route: Route::Translated(translate),
};

pub const ESSL: Target = Target {
    versions: &["300", "310", "320"],
    has_stage: |stage| stage <= Stage::Compute && !matches!(stage, Stage::Task | Stage::Mesh),
    ..GLSL
};

fn translate(translation: &Translation, layout: &mut Layout) -> Result<String, String> {
    let Translation { module, options, counts_instances_from_zero } = *translation;
    let es = options.format == Format::Essl;
    let number = options.version.unwrap_or(if es { DEFAULT_ES } else { DEFAULT_DESKTOP });
    let mut settings = Glsl::options();
    settings.version = version(number, es).ok_or("SPIRV-Cross does not know this version")?;
    settings.enable_420pack_extension = false;
    settings.support_nonzero_base_instance = !counts_instances_from_zero && number >= 440;
    settings.es_default_float_precision_highp = true;
    settings.es_default_int_precision_highp = true;
    let stage = Stage::from_name(&layout.stage);
    let first_with_io_blocks = if es { 320 } else { 440 };
    settings.force_flattened_io_blocks =
        matches!(stage, Some(Stage::Vertex | Stage::Fragment)) && number < first_with_io_blocks;

    for binding in layout.bindings.iter().filter(|binding| binding.used) {
        check_matrix_orders(binding)?;
    }
    let text = emit(module, layout, options.units_per_set, &settings).map_err(reason)?;
    let text = add_derivative_groups(text, module);
    // SPIRV-Cross writes some features without asking whether the version has them.
    check_opengl(&text, stage.ok_or("it has no stage")?)?;
    layout.entry_point = "main".to_owned();
    Ok(text)
}

fn emit(
    module: &Module,
    layout: &mut Layout,
    units_per_set: u32,
    settings: &<Glsl as CompilableTarget>::Options,
) -> Result<String, SpirvCrossError> {
    let mut slots = Slots::new();
    for binding in &mut layout.bindings {
        let wanted = binding.set.saturating_mul(units_per_set).saturating_add(binding.binding);
        binding.unit = table(binding).map(|table| slots.take(table, wanted, binding.count));
    }
    let mut compiler = open::<Glsl>(module)?;
    let all = compiler.shader_resources()?.all_resources()?;
    let variables = bound_variables(&compiler, &all, &layout.bindings)?;
    for variable in &variables {
        let binding = &layout.bindings[variable.binding_index];
        compiler.set_decoration(variable.resource.id, Decoration::Binding, binding.unit)?;
        if is_buffer(binding) {
            names::name_buffer(&mut compiler, variable.resource, binding)?;
        }
    }
    combine_samplers(&mut compiler, &variables, layout, &mut slots)?;
    names::name_interface(&mut compiler, &all, layout)?;

    let artifact = compiler.compile(settings)?;
    for Variable { resource, binding_index } in variables {
        let binding = &mut layout.bindings[binding_index];
        if !binding.used || binding.is(BindingKind::Sampler) || binding.is(BindingKind::SampledImage) {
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

/// The resources that have a binding in the layout.
fn bound_variables<'a>(
    compiler: &Compiler<Glsl>,
    all: &'a AllResources,
    bindings: &[Binding],
) -> Result<Vec<Variable<'a>>, SpirvCrossError> {
    let lists = [
        (&all.uniform_buffers, Some(Table::UniformBuffer)),
        (&all.storage_buffers, Some(Table::StorageBuffer)),
        (&all.storage_images, Some(Table::Image)),
        (&all.sampled_images, Some(Table::Texture)),
        (&all.subpass_inputs, Some(Table::Texture)),
        (&all.separate_images, Some(Table::Texture)),
        (&all.separate_samplers, None),
    ];
    let mut variables = Vec::new();
    for (resources, wanted_table) in lists {
        for resource in resources {
            let set = decoration_value(compiler, resource, Decoration::DescriptorSet)?.unwrap_or(0);
            let number = decoration_value(compiler, resource, Decoration::Binding)?.unwrap_or(0);
            let is_same =
                |binding: &Binding| binding.set == set && binding.binding == number && table(binding) == wanted_table;
            if let Some(binding_index) = bindings.iter().position(is_same) {
                variables.push(Variable { resource, binding_index });
            }
        }
    }
    Ok(variables)
}

/// A texture's first pair has the texture's own unit; any more come after all other units.
fn combine_samplers(
    compiler: &mut Compiler<Glsl>,
    variables: &[Variable],
    layout: &mut Layout,
    slots: &mut Slots<Table>,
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
        let unit = match texture.unit {
            Some(unit) if is_first_pair => unit,
            _ => slots.take(Table::Texture, 0, texture.count),
        };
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

fn table(binding: &Binding) -> Option<Table> {
    match binding.known_kind() {
        Some(BindingKind::Sampler) => None,
        Some(BindingKind::UniformBuffer) => Some(Table::UniformBuffer),
        Some(BindingKind::StorageBuffer) => Some(Table::StorageBuffer),
        Some(BindingKind::StorageImage | BindingKind::StorageTexelBuffer) => Some(Table::Image),
        _ => Some(Table::Texture),
    }
}

/// GLSL gives a whole member of a block one matrix order, and SPIRV-Cross would pick either.
fn check_matrix_orders(binding: &Binding) -> Result<(), String> {
    fn has(members: &[Member], row_major: bool) -> bool {
        members.iter().any(|member| member.row_major == Some(row_major) || has(&member.members, row_major))
    }
    let Some(block) = &binding.block else { return Ok(()) };
    let has_both = |members: &[Member]| has(members, true) && has(members, false);
    // The members of a block with a stride are those of one element, which is a struct too.
    let is_element = block.stride.is_some();
    if block.members.iter().any(|member| has_both(&member.members)) || (is_element && has_both(&block.members)) {
        return Err(format!("a struct in `{}` has both row-major and column-major matrices", binding.name));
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
