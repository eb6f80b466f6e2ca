//! Direct3D.

mod buffers;
mod fallbacks;
mod matrix_varyings;
mod registers;

use shaderd_proto::{Binding, Layout, Varying};
use spirv::Decoration;
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::hlsl::{BindTarget, HlslShaderModel as Model, RegisterBinding, ResourceBinding};
use spirv_cross2::targets::Hlsl;

use self::registers::{added_space, assign_registers, bind_target};
use super::cross::{
    adapt_to_gl_and_d3d, execution_model, failure, helper_buffer, label, needs_temporaries, open, refuse_components,
    refuse_helpers_for_sdl,
};
use super::interface::{Route, Target, Translation};
use crate::emitted::hlsl::{FIRST_WITH_16_BIT_TYPES, check_16_bit_members, check_registers, signature};
use crate::options::DEFAULT_SHADER_MODEL;
use crate::pattern::pattern;
use crate::spirv::module::Module;
use crate::spirv::rewrite::draw_bases::{self, Base};
use crate::spirv::rewrite::packing::BufferKind;
use crate::spirv::rewrite::raw_buffers::{self, PushConstants};
use crate::spirv::rewrite::{for_hlsl, padding};
use crate::{BackOptions, Message, Stage};

const WORKGROUP_COUNT: &str = "SPIRV_Cross_NumWorkgroups";
const VERTEX_INFO: &str = "SPIRV_Cross_VertexInfo";
const FIRST_WITH_DRAW_BASES: u32 = 68;
/// What SPIRV-Cross writes for a type that it has no name for.
const UNKNOWN_TYPE: &str = "???";

/// The words of HLSL that SPIRV-Cross does not know of, and the types and functions that translated code uses.
const RESERVED: &str = "\
    auto catch char const_cast delete dynamic_cast enum explicit extern friend globallycoherent goto long mutable new \
    operator primitives private protected public reinterpret_cast short sizeof static_cast template this throw try \
    typename union using virtual sampler1D sampler2D sampler3D samplerCUBE ConstantBuffer stage_input stage_output \
    bool2 bool3 bool4 int2 int3 int4 uint2 uint3 uint4 half2 half3 half4 float2 float3 float4 double2 double3 double4 \
    float2x2 float2x3 float2x4 float3x2 float3x3 float3x4 float4x2 float4x3 float4x4 \
    asdouble asfloat asint asuint atan2 clip countbits ddx ddx_coarse ddx_fine ddy ddy_coarse ddy_fine f16tof32 f32tof16 \
    firstbithigh firstbitlow fmod frac lerp mad mul reversebits rsqrt saturate select and or";

pub const HLSL: Target = Target {
    extension: "hlsl",
    versions: &["5.0", "5.1", "6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8"],
    has_stage: |_| true,
    lacks: |capability| {
        ["Cooperative", "Tensor", "Int8", "BFloat16", "PhysicalStorageBuffer"]
            .iter()
            .any(|start| capability.starts_with(start))
            || capability.ends_with("8BitAccess")
    },
    preferred_spirv: None,
    finisher: None,
    route: Route::Translated(translate),
};

fn translate(translation: &Translation, layout: &mut Layout) -> Result<String, Message> {
    let module = for_hlsl::without_unrolling(&adapt_to_gl_and_d3d(translation, layout));
    let module = for_hlsl::with_signs_as_floats(&for_hlsl::with_functions_spelt_out(&module));
    let module = for_hlsl::with_exchanges_for_atomic_stores(module);
    let module = &buffers::without_misread(&with_indices_from_zero(module, translation))?;
    let declared = layout.clone();
    let mut attempt = |module: &Module| {
        layout.clone_from(&declared);
        write(module, translation.options, layout)
    };
    let is_about_packing = |error: &Message| error.text.contains("cannot be expressed with either HLSL packing");
    let mut result = attempt(module);
    if result.as_ref().is_err_and(is_about_packing)
        && let Some(padded) = padding::apply(module)
    {
        result = attempt(&padded);
    }
    if result.as_ref().is_err_and(is_about_packing) {
        result =
            attempt(&raw_buffers::apply(module, PushConstants::Array, |_, _, buffer| buffer != BufferKind::Storage)?);
    }
    result
}

/// D3D counts from 0. From shader model 6.8 on, SPIRV-Cross adds the bases by itself.
fn with_indices_from_zero(module: Module, translation: &Translation) -> Module {
    let Translation { options, has_indices_of_dxc, .. } = *translation;
    if options.draws_start_at_zero {
        return module;
    }
    let are_bases_added = options.version >= Some(FIRST_WITH_DRAW_BASES);
    Base::BOTH.into_iter().fold(module, |module, base| match (has_indices_of_dxc, are_bases_added) {
        (true, true) => draw_bases::with_base_subtracted(&module, base),
        (false, false) => {
            draw_bases::counting_from_zero(&module, base).unwrap_or_else(|| draw_bases::with_base_added(&module, base))
        }
        _ => module,
    })
}

fn write(module: &Module, options: &BackOptions, layout: &mut Layout) -> Result<String, Message> {
    let version = options.version.unwrap_or(DEFAULT_SHADER_MODEL);
    check_features(module, layout, version)?;
    let declared_count = layout.bindings.len();
    let mut slots = assign_registers(&mut layout.bindings, version, options.shares_slots)?;
    let space = added_space(version, options.shares_slots);
    let mut next_constant_buffer = || RegisterBinding { register: slots.take(('b', space), 0, 1), space };
    let push_register = next_constant_buffer();
    for block in &mut layout.push_constants {
        block.register = Some(format!("b{}", push_register.register));
        block.space = Some(space);
    }
    assign_semantics(layout);

    let model = execution_model(module)?;
    let mut compiler = open::<Hlsl>(module, &layout.bindings, label, RESERVED)?;
    if let Some(variable) = compiler.remap_num_workgroups_builtin() {
        compiler.set_decoration(variable, Decoration::DescriptorSet, Some(0)).map_err(failure)?;
        compiler.set_decoration(variable, Decoration::Binding, Some(layout.bindings.len() as u32)).map_err(failure)?;
        layout.bindings.push(helper(WORKGROUP_COUNT, &[("count", "uint3", 12)], next_constant_buffer()));
    }
    for (place, binding) in (0..).zip(&layout.bindings) {
        let address = ResourceBinding::Qualified { set: 0, binding: place };
        compiler.add_resource_binding(model, address, &bind_target(binding)).map_err(failure)?;
    }
    let target = BindTarget { cbv: Some(push_register), uav: None, srv: None, sampler: None };
    compiler.add_resource_binding(model, ResourceBinding::PushConstantBuffer, &target).map_err(failure)?;

    let mut settings = Hlsl::options();
    settings.shader_model =
        shader_model(version).ok_or_else(|| "SPIRV-Cross does not know this shader model".to_owned())?;
    settings.enable_16bit_types = version >= FIRST_WITH_16_BIT_TYPES;
    settings.common.force_temporary = needs_temporaries(module);
    settings.point_size_compat = true;
    settings.point_coord_compat = true;
    let mut text = compiler.compile(&settings).map_err(failure)?.to_string();
    if text.contains(UNKNOWN_TYPE) {
        return Err(Message::not_on_target("it has a type that HLSL lacks, such as an 8-bit integer"));
    }
    if text.contains("gl_in[") {
        text = with_input_positions(&text)?;
    }
    if module.stage() != Some(Stage::Compute) {
        text = matrix_varyings::in_their_locations(&text);
    }
    // SPIRV-Cross leaves this one's register to the next compiler.
    if let Some(start) = text.find(&format!("cbuffer {VERTEX_INFO}\n")) {
        let register = next_constant_buffer();
        let in_space = if space == 0 { String::new() } else { format!(", space{space}") };
        let place = format!(" : register(b{}{in_space})", register.register);
        text.insert_str(start + "cbuffer ".len() + VERTEX_INFO.len(), &place);
        layout.bindings.push(helper(VERTEX_INFO, &Base::BOTH.map(|base| (base.member_name(), "int", 4)), register));
    }
    refuse_helpers_for_sdl(&layout.bindings[declared_count..], options)?;
    check_registers(&text, layout)?;
    layout.entry_point = "main".to_owned();
    layout.input_signature = signature(&text, "SPIRV_Cross_Input");
    layout.output_signature = signature(&text, "SPIRV_Cross_Output");
    Ok(fallbacks::add(text))
}

/// SPIRV-Cross declares a geometry shader's positions under one name, and reads them under GLSL's.
fn with_input_positions(text: &str) -> Result<String, Message> {
    let text =
        pattern!(r"\bgl_in\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\.gl_Position\b").replace_all(text, "gl_PositionIn[$1]");
    if pattern!(r"\bgl_in\[").is_match(&text) {
        return Err(Message::not_on_target("SPIRV-Cross translates only the `gl_Position` of `gl_in`"));
    }
    Ok(text.into_owned())
}

fn check_features(module: &Module, layout: &Layout, version: u32) -> Result<(), Message> {
    let is_beyond =
        |stage: &Stage| matches!(stage, Stage::TessControl | Stage::TessEvaluation) || *stage > Stage::Compute;
    if let Some(stage) = module.stage().filter(is_beyond) {
        let problem = format!("SPIRV-Cross writes no {} stage", stage.name());
        return Err(Message::unsupported(problem, "compile it with Slang, or leave this target out of its `targets`"));
    }
    if layout.capabilities.iter().any(|name| name == "Int64ImageEXT") {
        return Err(Message::not_on_target("SPIRV-Cross writes no image of 64-bit integers"));
    }
    check_16_bit_members(layout, version)?;
    refuse_components(layout)
}

fn helper(name: &str, members: &[(&str, &str, u64)], register: RegisterBinding) -> Binding {
    let RegisterBinding { register, space } = register;
    Binding { register: Some(format!("b{register}")), space: Some(space), ..helper_buffer(name, members) }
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
    // A vertex's matrix is passed as its columns, which are `_0`, `_1` and so on.
    let is_matrix = |input: &Varying| pattern!(r"[a-z]\dx\d$").is_match(&input.r#type);
    for input in layout.inputs.iter_mut().filter(|input| layout.stage == "vertex" && is_matrix(input)) {
        input.semantic = input.semantic.take().map(|semantic| semantic + "_0");
    }
    assign(&mut layout.outputs, if is_fragment { "SV_Target" } else { "TEXCOORD" });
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
        68 | 69 => Model::ShaderModel6_8,
        _ => return None,
    })
}
