//! The values of [`Binding::kind`], as a type.

use crate::Binding;

/// What kind of descriptor a [`Binding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKind {
    UniformBuffer,
    StorageBuffer,
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    InputAttachment,
    AccelerationStructure,
    Tensor,
}

impl BindingKind {
    const ALL: [Self; 11] = [
        Self::UniformBuffer,
        Self::StorageBuffer,
        Self::Sampler,
        Self::SampledImage,
        Self::CombinedImageSampler,
        Self::StorageImage,
        Self::UniformTexelBuffer,
        Self::StorageTexelBuffer,
        Self::InputAttachment,
        Self::AccelerationStructure,
        Self::Tensor,
    ];

    /// How a layout spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::UniformBuffer => "uniform_buffer",
            Self::StorageBuffer => "storage_buffer",
            Self::Sampler => "sampler",
            Self::SampledImage => "sampled_image",
            Self::CombinedImageSampler => "combined_image_sampler",
            Self::StorageImage => "storage_image",
            Self::UniformTexelBuffer => "uniform_texel_buffer",
            Self::StorageTexelBuffer => "storage_texel_buffer",
            Self::InputAttachment => "input_attachment",
            Self::AccelerationStructure => "acceleration_structure",
            Self::Tensor => "tensor",
        }
    }
}

impl From<BindingKind> for String {
    fn from(kind: BindingKind) -> Self {
        kind.name().to_owned()
    }
}

impl Binding {
    /// Its `kind`; `None` for one that is newer than this library.
    pub fn known_kind(&self) -> Option<BindingKind> {
        BindingKind::ALL.into_iter().find(|kind| self.is(*kind))
    }

    /// Whether it is of this kind.
    pub fn is(&self, kind: BindingKind) -> bool {
        self.kind == kind.name()
    }
}
