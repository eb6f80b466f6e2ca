//! Slang's HLSL.

use shaderd_proto::Layout;

use crate::compilers::slang::placement::locate_render_targets;
use crate::emitted::{hlsl, source_name};
use crate::pattern::pattern;
use crate::{Message, Stage};

const FIRST_FOR_DXC: u32 = 60;
const FIRST_WITH_HEAPS: u32 = 66;
const FIRST_WITH_COMPUTE_DERIVATIVES: u32 = 66;

pub fn adopt(text: &str, shader_model: u32, layout: &mut Layout) -> Result<(), Message> {
    hlsl::check_16_bit_members(layout, shader_model)?;
    check_shader_model(text, shader_model, layout)?;
    if let Some(semantic) = text.find(": SV_Vulkan").and_then(|at| pattern!(r"\w+").find(&text[at..])) {
        let way_out = "use `SV_VertexID` or `SV_InstanceID`, and add the draw's base to it";
        return Err(Message::unsupported(format!("D3D has no `{}`", semantic.as_str()), way_out));
    }
    adopt_registers(text, layout);
    hlsl::check_registers(text, layout)?;
    for heap in hlsl::D3D_HEAPS.into_iter().filter(|heap| text.contains(&format!("{heap}["))) {
        if shader_model < FIRST_WITH_HEAPS {
            return Err(Message::unsupported(
                format!("it indexes `{heap}`"),
                "set the target's `version` to 6.6 or later",
            ));
        }
        layout.extensions.push(heap.to_owned());
    }
    locate_render_targets(&mut layout.outputs);
    Ok(())
}

/// Refuses features that the shader model lacks, which Slang writes anyway.
fn check_shader_model(text: &str, shader_model: u32, layout: &Layout) -> Result<(), Message> {
    let newer =
        pattern!(r"\b(u?int64_t|RaytracingAccelerationStructure|(Wave|Quad)(Get|Is|Active|Read|Prefix)[A-Za-z]+)\b");
    if shader_model < FIRST_FOR_DXC
        && let Some(word) = newer.find(text)
    {
        return Err(Message::unsupported(
            format!("it uses `{}`", word.as_str()),
            "set the target's `version` to 6.0 or later",
        ));
    }
    if shader_model < FIRST_WITH_COMPUTE_DERIVATIVES
        && layout.stage == Stage::Compute.name()
        && text.contains(".Sample(")
    {
        let way_out = "use `SampleLevel`, or set the target's `version` to 6.6 or later";
        return Err(Message::unsupported("a compute shader samples with derivatives", way_out));
    }
    Ok(())
}

/// Each half of an unbounded array of combined samplers has a space of its own, which reflection does not tell.
fn adopt_registers(text: &str, layout: &mut Layout) {
    for register in hlsl::registers(text) {
        let owner = source_name(register.owner);
        for binding in layout.bindings.iter_mut().filter(|binding| binding.count == 0) {
            match owner.strip_prefix(&binding.name.replace('.', "_")) {
                Some("" | "_texture") => {
                    binding.register = Some(register.name.to_owned());
                    binding.space = Some(register.space);
                }
                Some("_sampler") if binding.sampler_register.is_some() => {
                    binding.sampler_register = Some(register.name.to_owned());
                    binding.sampler_space = Some(register.space);
                }
                _ => {}
            }
        }
    }
}
