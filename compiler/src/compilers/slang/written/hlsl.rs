//! Slang's HLSL.

use shaderd_proto::Layout;

use super::varyings::locate_render_targets;
use crate::Message;
use crate::emitted::{hlsl, source_name};

const FIRST_WITH_HEAPS: u32 = 66;

pub fn adopt(text: &str, shader_model: u32, layout: &mut Layout) -> Result<(), Message> {
    hlsl::check_16_bit_members(layout, shader_model)?;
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
