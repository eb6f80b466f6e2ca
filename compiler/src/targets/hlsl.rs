//! Direct3D. A set is a register space, and a binding is a register, unless an array before it is in the way.

use shaderd_proto::{Binding, BindingKind, Layout, Varying};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::hlsl::{BindTarget, HlslShaderModel as Model, RegisterBinding, ResourceBinding};
use spirv_cross2::targets::Hlsl;

use super::cross::{Slots, by_address, execution_model, open, reason};
use super::interface::{Route, Target, Translation};
use crate::Stage;
use crate::options::DEFAULT_SHADER_MODEL;

const FIRST_WITH_SPACES: u32 = 51;
const FIRST_WITH_16_BIT_TYPES: u32 = 62;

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
    let push_register = assign_registers(layout, version);
    assign_semantics(layout);

    let model = execution_model(module)?;
    let mut compiler = open::<Hlsl>(module).map_err(reason)?;
    for bindings in by_address(&layout.bindings) {
        let address = ResourceBinding::Qualified { set: bindings[0].set, binding: bindings[0].binding };
        compiler.add_resource_binding(model, address, &bind_target(bindings)).map_err(reason)?;
    }
    let target = BindTarget { cbv: Some(push_register), uav: None, srv: None, sampler: None };
    compiler.add_resource_binding(model, ResourceBinding::PushConstantBuffer, &target).map_err(reason)?;

    let mut settings = Hlsl::options();
    settings.shader_model = shader_model(version).ok_or("SPIRV-Cross does not know this shader model")?;
    settings.enable_16bit_types = version >= FIRST_WITH_16_BIT_TYPES;
    settings.point_size_compat = true;
    settings.point_coord_compat = true;
    layout.entry_point = "main".to_owned();
    Ok(compiler.compile(&settings).map_err(reason)?.to_string())
}

/// Returns the register of the push constants, which come after the constant buffers of space 0.
fn assign_registers(layout: &mut Layout, version: u32) -> RegisterBinding {
    let mut slots = Slots::new();
    for binding in &mut layout.bindings {
        let space = if version >= FIRST_WITH_SPACES { binding.set } else { 0 };
        let mut take = |class: char| format!("{class}{}", slots.take((class, space), binding.binding, binding.count));
        binding.register = Some(take(register_class(binding)));
        binding.sampler_register = if binding.is(BindingKind::CombinedImageSampler) { Some(take('s')) } else { None };
        binding.space = Some(space);
    }
    let register = slots.take(('b', 0), 0, 1);
    for block in &mut layout.push_constants {
        block.register = Some(format!("b{register}"));
        block.space = Some(0);
    }
    RegisterBinding { register, space: 0 }
}

fn assign_semantics(layout: &mut Layout) {
    fn assign(varyings: &mut [Varying], semantic: &str) {
        for varying in varyings {
            let index = varying.index.unwrap_or(0);
            varying.semantic = varying.location.map(|location| format!("{semantic}{}", location + index));
        }
    }
    let is_fragment = Stage::from_name(&layout.stage) == Some(Stage::Fragment);
    assign(&mut layout.inputs, "TEXCOORD");
    assign(&mut layout.outputs, if is_fragment { "SV_Target" } else { "TEXCOORD" });
}

/// The registers of the bindings at one address.
fn bind_target(bindings: &[Binding]) -> BindTarget {
    let of_class = |class: char| {
        let mut names = bindings.iter().flat_map(|binding| binding.register.iter().chain(&binding.sampler_register));
        let register = names.find_map(|name| name.strip_prefix(class)?.parse().ok())?;
        Some(RegisterBinding { register, space: bindings[0].space? })
    };
    BindTarget { cbv: of_class('b'), uav: of_class('u'), srv: of_class('t'), sampler: of_class('s') }
}

fn register_class(binding: &Binding) -> char {
    match binding.known_kind() {
        Some(BindingKind::UniformBuffer) => 'b',
        Some(BindingKind::Sampler) => 's',
        Some(BindingKind::StorageBuffer) if binding.access.as_deref() == Some("read") => 't',
        Some(BindingKind::StorageBuffer | BindingKind::StorageImage | BindingKind::StorageTexelBuffer) => 'u',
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
