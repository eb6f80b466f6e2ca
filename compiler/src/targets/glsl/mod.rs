//! OpenGL and OpenGL ES. A program's stages share their units, so a unit follows from set and binding alone.

mod names;

use shaderd_proto::{Binding, CombinedSampler, Layout, Member};
use spirv::{Decoration, ExecutionMode, Op};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion as Version;
use spirv_cross2::handle::{Handle, VariableId};
use spirv_cross2::reflect::Resource;
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, SpirvCrossError};

use super::cross::{Slots, is_buffer, open, reason};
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
    (settings.es_default_float_precision_highp, settings.es_default_int_precision_highp) = (true, true);
    settings.force_flattened_io_blocks =
        matches!(layout.stage.as_str(), "vertex" | "fragment") && number < if es { 320 } else { 440 };

    layout.bindings.iter().filter(|binding| binding.used).try_for_each(check_matrix_orders)?;
    let text = emit(module, layout, options.units_per_set, &settings).map_err(reason)?;
    let text = add_derivative_groups(text, module);
    // SPIRV-Cross writes some features without asking whether the version has them.
    check_opengl(&text, Stage::from_name(&layout.stage).ok_or("it has no stage")?)?;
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
    let lists = [
        (&all.uniform_buffers, Some(Table::UniformBuffer)),
        (&all.storage_buffers, Some(Table::StorageBuffer)),
        (&all.storage_images, Some(Table::Image)),
        (&all.sampled_images, Some(Table::Texture)),
        (&all.subpass_inputs, Some(Table::Texture)),
        (&all.separate_images, Some(Table::Texture)),
        (&all.separate_samplers, None),
    ];
    // Each variable with its binding's place in the layout.
    let mut variables: Vec<(&Resource, usize)> = Vec::new();
    for (resource, wanted) in lists.iter().flat_map(|(list, table)| list.iter().map(move |resource| (resource, *table)))
    {
        let number = |decoration| {
            Ok::<_, SpirvCrossError>(
                compiler.decoration(resource.id, decoration)?.and_then(|value| value.as_literal()).unwrap_or(0),
            )
        };
        let address = (number(Decoration::DescriptorSet)?, number(Decoration::Binding)?);
        let index = layout
            .bindings
            .iter()
            .position(|binding| (binding.set, binding.binding) == address && table(binding) == wanted);
        variables.extend(index.map(|index| (resource, index)));
    }
    for (resource, index) in &variables {
        let binding = &layout.bindings[*index];
        compiler.set_decoration(resource.id, Decoration::Binding, binding.unit)?;
        if is_buffer(binding) {
            names::name_buffer(&mut compiler, resource, binding)?;
        }
    }
    combine_samplers(&mut compiler, &variables, layout, &mut slots)?;
    names::name_interface(&mut compiler, &all, layout)?;

    let artifact = compiler.compile(settings)?;
    for (resource, index) in variables {
        let binding = &mut layout.bindings[index];
        let name = match binding.kind.as_str() {
            _ if !binding.used => None,
            "sampler" | "sampled_image" => None,
            _ if is_buffer(binding) => artifact.remapped_declared_block_name(resource.id)?.map(|name| name.to_string()),
            _ => artifact.name(resource.id)?.map(|name| name.to_string()),
        };
        binding.gl_name = name.or(binding.gl_name.take());
    }
    names::read_back(&artifact, &all, layout)?;
    Ok(artifact.to_string())
}

/// A texture's first pair has the texture's own unit; any more come after all other units.
fn combine_samplers(
    compiler: &mut Compiler<Glsl>,
    variables: &[(&Resource, usize)],
    layout: &mut Layout,
    slots: &mut Slots<Table>,
) -> Result<(), SpirvCrossError> {
    let proof = compiler.create_dummy_sampler_for_combined_images()?;
    compiler.build_combined_image_samplers(proof)?;
    let index =
        |id: Handle<VariableId>| variables.iter().find(|(resource, _)| resource.id == id).map(|(_, index)| *index);
    let pairs = compiler
        .combined_image_samplers()?
        .filter_map(|pair| Some((index(pair.image_id)?, index(pair.sampler_id), pair.combined_id)));
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_by_key(|(texture, sampler, _)| (*texture, sampler.unwrap_or(usize::MAX)));

    for (texture, sampler, id) in pairs {
        let sampler = sampler.map(|index| layout.bindings[index].clone());
        let texture = &mut layout.bindings[texture];
        let suffix =
            sampler.as_ref().map(|sampler| format!("_sampler_{}_{}", sampler.set, sampler.binding)).unwrap_or_default();
        let name = format!("texture_{}_{}{suffix}", texture.set, texture.binding);
        let own_unit = texture.unit.filter(|_| texture.gl_name.is_none());
        let unit = own_unit.unwrap_or_else(|| slots.take(Table::Texture, 0, texture.count));
        texture.gl_name.get_or_insert_with(|| name.clone());
        compiler.set_name(id, name.as_str())?;
        compiler.set_decoration(id, Decoration::Binding, Some(unit))?;
        let sampler = sampler.map(|sampler| sampler.name).unwrap_or_default();
        layout.combined_samplers.push(CombinedSampler { name, texture: texture.name.clone(), sampler, unit });
    }
    Ok(())
}

fn table(binding: &Binding) -> Option<Table> {
    match binding.kind.as_str() {
        "sampler" => None,
        "uniform_buffer" => Some(Table::UniformBuffer),
        "storage_buffer" => Some(Table::StorageBuffer),
        "storage_image" | "storage_texel_buffer" => Some(Table::Image),
        _ => Some(Table::Texture),
    }
}

/// GLSL gives a whole member of a block one matrix order, and SPIRV-Cross would pick either.
fn check_matrix_orders(binding: &Binding) -> Result<(), String> {
    fn has(members: &[Member], row_major: bool) -> bool {
        members.iter().any(|member| member.row_major == Some(row_major) || has(&member.members, row_major))
    }
    let Some(block) = &binding.block else { return Ok(()) };
    let elements = block.stride.map(|_| &block.members);
    if block
        .members
        .iter()
        .map(|member| &member.members)
        .chain(elements)
        .any(|members| has(members, true) && has(members, false))
    {
        return Err(format!("a struct in `{}` has both row-major and column-major matrices", binding.name));
    }
    Ok(())
}

/// SPIRV-Cross drops this mode. glslang checks it against the workgroup size, so it must come after that.
fn add_derivative_groups(text: String, module: &Module) -> String {
    let has = |mode: ExecutionMode| {
        module.declared(Op::ExecutionMode).any(|operands| operands.get(1) == Some(&(mode as u32)))
    };
    let groups =
        [(ExecutionMode::DerivativeGroupQuadsKHR, "quads"), (ExecutionMode::DerivativeGroupLinearKHR, "linear")];
    let Some((_, shape)) = groups.into_iter().find(|(mode, _)| has(*mode)) else { return text };
    let with_additions = |line: &str| match line {
        _ if line.starts_with("#version") => format!("{line}\n#extension GL_NV_compute_shader_derivatives : require\n"),
        _ if line.starts_with("layout(local_size_x") => format!("{line}\nlayout(derivative_group_{shape}NV) in;\n"),
        _ => format!("{line}\n"),
    };
    text.lines().map(with_additions).collect()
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
