//! The sorts of resource that SDL binds, and where.

use shaderd_proto::{Binding, BindingKind};

use crate::{Message, Stage};

pub const STAGES: [Stage; 3] = [Stage::Vertex, Stage::Fragment, Stage::Compute];

/// What SDL has a function to bind. Within a set they come in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResourceGroup {
    Sampler,
    StorageTexture,
    StorageBuffer,
    WritableTexture,
    WritableBuffer,
    UniformBuffer,
}

impl ResourceGroup {
    pub const ALL: [Self; 6] = [
        Self::Sampler,
        Self::StorageTexture,
        Self::StorageBuffer,
        Self::WritableTexture,
        Self::WritableBuffer,
        Self::UniformBuffer,
    ];

    pub fn set(self, stage: Stage) -> u32 {
        match (stage, self) {
            (Stage::Compute, Self::UniformBuffer) => 2,
            (Stage::Compute, Self::WritableTexture | Self::WritableBuffer) => 1,
            (Stage::Vertex, Self::UniformBuffer) => 1,
            (Stage::Fragment, Self::UniformBuffer) => 3,
            (Stage::Fragment, _) => 2,
            _ => 0,
        }
    }

    /// How many a stage may have, and what they are called.
    pub fn limit(self) -> (usize, &'static str) {
        match self {
            Self::Sampler => (16, "sampled textures"),
            Self::StorageTexture => (8, "textures with no sampler"),
            Self::StorageBuffer => (8, "read-only storage buffers"),
            Self::WritableTexture => (8, "writable images"),
            Self::WritableBuffer => (8, "writable storage buffers"),
            Self::UniformBuffer => (4, "uniform buffers"),
        }
    }

    /// A separate texture counts as sampled here, and so does a separate sampler. The error says what the resource is.
    pub fn of(binding: &Binding, stage: Stage) -> Result<Self, Message> {
        let refuse = |what: &str, way_out| Err(Message::unsupported(format!("`{}` is {what}", binding.name), way_out));
        let is_read_only = binding.access.as_deref() == Some("read");
        match binding.known_kind() {
            _ if binding.count != 1 => refuse("an array, which SDL can't bind", "declare each by itself"),
            Some(BindingKind::Sampler | BindingKind::CombinedImageSampler | BindingKind::SampledImage) => {
                Ok(Self::Sampler)
            }
            Some(BindingKind::UniformBuffer) => Ok(Self::UniformBuffer),
            Some(BindingKind::StorageBuffer) if is_read_only => Ok(Self::StorageBuffer),
            Some(BindingKind::StorageImage) if is_read_only => {
                refuse("a read-only image, which SDL binds as a texture", "declare it as a texture with no sampler")
            }
            Some(BindingKind::StorageBuffer | BindingKind::StorageImage) if stage != Stage::Compute => {
                refuse("writable, which SDL allows only in a compute shader", "make it read-only")
            }
            Some(BindingKind::StorageBuffer) => Ok(Self::WritableBuffer),
            Some(BindingKind::StorageImage) => Ok(Self::WritableTexture),
            _ => refuse(&format!("of the kind {}, which SDL does not have", binding.kind), "use a buffer or a texture"),
        }
    }
}
