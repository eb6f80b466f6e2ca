//! The size that a bound range must have.

use shaderd_proto::{BindingKind, Block, Layout};

use crate::Format;

/// GL and Metal pad a block to its alignment, which is at most this. D3D's constant buffers are made of such registers.
const VECTOR_BYTES: u64 = 16;

/// Sets each buffer's `min_binding_size`, and works it out where it was not read from the code.
pub fn add_binding_sizes(layout: &mut Layout, format: Format) {
    for binding in &mut layout.bindings {
        let is_uniform = binding.is(BindingKind::UniformBuffer);
        let Some(block) = &mut binding.block else { continue };
        let size = block.min_binding_size.unwrap_or_else(|| unpadded_size(block));
        let is_padded = match format {
            Format::Glsl | Format::Essl => true,
            Format::Msl => block.min_binding_size.is_none() && block.stride.is_none(),
            Format::Hlsl | Format::Dxil => is_uniform,
            _ => false,
        };
        block.min_binding_size = Some(if is_padded { size.next_multiple_of(VECTOR_BYTES) } else { size });
    }
}

pub fn unpadded_size(block: &Block) -> u64 {
    // A runtime-sized array counts as empty in the block's own size.
    let first_elements = block.members.iter().filter_map(|member| {
        let outermost = member.array.first().filter(|outermost| outermost.length == 0)?;
        Some(member.offset + outermost.stride)
    });
    block.stride.unwrap_or_else(|| first_elements.fold(block.size, u64::max))
}
