//! The buffers that SPIRV-Cross adds to Metal, and how it is told an index.

use std::num::NonZeroU32;

use shaderd_proto::{Binding, BindingKind};
use spirv_cross2::compile::msl::BindTarget;

use crate::targets::cross::helper_buffer;

/// The buffers that SPIRV-Cross adds where it needs them: the byte lengths of the others, and the views to draw.
pub const HELPERS: [&str; 2] = [SIZES, "spvViewMask"];

pub const SIZES: &str = "spvBufferSizeConstants";

/// Before Metal 3.1, atomics on an image go to the buffer that the image was made from.
pub fn atomic_buffer(image: &Binding, index: u32) -> Binding {
    Binding {
        kind: BindingKind::StorageBuffer.into(),
        access: Some("read_write".to_owned()),
        set: image.set,
        binding: image.binding,
        metal_index: Some(index),
        ..helper_buffer(&format!("{}_atomic", image.name), &[])
    }
}

/// SPIRV-Cross takes the one of the three indices that suits the resource.
pub fn bind_target(binding: &Binding) -> BindTarget {
    let index = binding.metal_index();
    let sampler = binding.metal_sampler_index.unwrap_or(index);
    BindTarget { buffer: index, texture: index, sampler, count: NonZeroU32::new(binding.count) }
}

pub fn may_have_atomics(binding: &Binding) -> bool {
    let format = binding.image.as_ref().and_then(|image| image.format.as_deref());
    binding.count == 1 && matches!(format, Some("r32i" | "r32ui"))
}
