//! Direct3D. A set is a register space, and a binding is a register, unless an array before it is in the way.

use shaderd_proto::{Binding, Layout};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::hlsl::{BindTarget, HlslShaderModel as Model, RegisterBinding, ResourceBinding};
use spirv_cross2::targets::Hlsl;

use super::cross::{Slots, by_address, model, open, reason};
use super::interface::{Route, Target, Translation};
use crate::options::DEFAULT_SHADER_MODEL;

const FIRST_WITH_SPACES: u32 = 51;

pub const HLSL: Target = Target {
    extension: "hlsl",
    versions: &["5.0", "5.1", "6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8"],
    has_stage: |_| true,
    preferred_spirv: None,
    route: Route::Translated(translate),
};

fn translate(translation: &Translation, layout: &mut Layout) -> Result<String, String> {
    let Translation { module, options, .. } = *translation;
    let version = options.version.unwrap_or(DEFAULT_SHADER_MODEL);
    let mut slots = Slots::new();
    for binding in &mut layout.bindings {
        let space = if version >= FIRST_WITH_SPACES { binding.set } else { 0 };
        let (wanted, count) = (binding.binding, binding.count);
        let mut register = |class: char| format!("{class}{}", slots.take((class, space), wanted, count));
        binding.register = Some(register(class(binding)));
        binding.sampler_register = (binding.kind == "combined_image_sampler").then(|| register('s'));
        binding.space = Some(space);
    }
    let (stage, mut compiler) = (model(module)?, open::<Hlsl>(module).map_err(reason)?);
    for bindings in by_address(&layout.bindings) {
        let of_class = |class: char| {
            let mut registers =
                bindings.iter().flat_map(|binding| binding.register.iter().chain(&binding.sampler_register));
            Some(RegisterBinding {
                register: registers.find_map(|name| name.strip_prefix(class)?.parse().ok())?,
                space: bindings[0].space?,
            })
        };
        let target = BindTarget { cbv: of_class('b'), uav: of_class('u'), srv: of_class('t'), sampler: of_class('s') };
        let address = ResourceBinding::Qualified { set: bindings[0].set, binding: bindings[0].binding };
        compiler.add_resource_binding(stage, address, &target).map_err(reason)?;
    }
    let register = slots.take(('b', 0), 0, 1);
    for block in &mut layout.push_constants {
        (block.register, block.space) = (Some(format!("b{register}")), Some(0));
    }
    let target = BindTarget { cbv: Some(RegisterBinding { register, space: 0 }), uav: None, srv: None, sampler: None };
    compiler.add_resource_binding(stage, ResourceBinding::PushConstantBuffer, &target).map_err(reason)?;

    let is_fragment = layout.stage == "fragment";
    for (varyings, semantic) in
        [(&mut layout.inputs, "TEXCOORD"), (&mut layout.outputs, if is_fragment { "SV_Target" } else { "TEXCOORD" })]
    {
        for varying in varyings {
            varying.semantic =
                varying.location.map(|location| format!("{semantic}{}", location + varying.index.unwrap_or(0)));
        }
    }
    let mut settings = Hlsl::options();
    settings.shader_model = shader_model(version).ok_or("SPIRV-Cross does not know this shader model")?;
    settings.enable_16bit_types = version >= 62;
    (settings.point_size_compat, settings.point_coord_compat) = (true, true);
    layout.entry_point = "main".to_owned();
    Ok(compiler.compile(&settings).map_err(reason)?.to_string())
}

fn class(binding: &Binding) -> char {
    match (binding.kind.as_str(), binding.access.as_deref()) {
        ("uniform_buffer", _) => 'b',
        ("sampler", _) => 's',
        ("storage_buffer", Some("read")) => 't',
        ("storage_buffer" | "storage_image" | "storage_texel_buffer", _) => 'u',
        _ => 't',
    }
}

fn shader_model(version: u32) -> Option<Model> {
    Some(match version {
        50 => Model::ShaderModel5_0,
        51 => Model::ShaderModel5_1,
        60 => Model::ShaderModel6_0,
        61 => Model::ShaderModel6_1,
        62 => Model::ShaderModel6_2,
        63 => Model::ShaderModel6_3,
        64 => Model::ShaderModel6_4,
        65 => Model::ShaderModel6_5,
        66 => Model::ShaderModel6_6,
        67 => Model::ShaderModel6_7,
        68 => Model::ShaderModel6_8,
        _ => return None,
    })
}
