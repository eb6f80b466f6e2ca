//! A resource of DXIL, from reflection or from a module's metadata, and its binding in a layout.

use shaderd_proto::{Binding, BindingKind, Image};

use super::reflection::{Bind, Named};
use crate::layout::is_storage;

/// What DXIL has for the register and space of a resource that is given none, and for an unbounded count.
pub const NONE: u32 = u32::MAX;

pub struct Resource {
    pub name: String,
    /// The letter of its register.
    pub class: char,
    pub shape: Shape,
    /// The scalar type of an image's texels.
    pub texel: &'static str,
    pub register: u32,
    pub space: u32,
    pub count: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Texture {
        dimension: &'static str,
        arrayed: bool,
        multisampled: bool,
    },
    TypedBuffer,
    RawBuffer,
    StructuredBuffer,
    /// A `cbuffer` or a `tbuffer`.
    Constants,
    Sampler {
        compares: bool,
    },
    AccelerationStructure,
}

impl Shape {
    pub fn texture(dimension: &'static str, arrayed: bool, multisampled: bool) -> Self {
        Self::Texture { dimension, arrayed, multisampled }
    }

    /// `dimension` is a value of `D3D_SRV_DIMENSION`.
    fn of_view(dimension: u32) -> Self {
        match dimension {
            2 | 3 => Self::texture("1d", dimension == 3, false),
            4 | 5 => Self::texture("2d", dimension == 5, false),
            6 | 7 => Self::texture("2d", dimension == 7, true),
            8 => Self::texture("3d", false, false),
            9 | 10 => Self::texture("cube", dimension == 10, false),
            _ => Self::TypedBuffer,
        }
    }
}

impl Resource {
    pub fn reflected(Named { name, value: bind }: &Named<Bind>) -> Option<Self> {
        const COMPARISON_SAMPLER: u32 = 2;
        // By `D3D_SHADER_INPUT_TYPE`.
        let (class, shape) = match bind.input_type {
            0 => ('b', Shape::Constants),
            1 => ('t', Shape::Constants),
            2 => ('t', Shape::of_view(bind.dimension)),
            3 => ('s', Shape::Sampler { compares: bind.flags & COMPARISON_SAMPLER != 0 }),
            4 | 13 => ('u', Shape::of_view(bind.dimension)),
            5 => ('t', Shape::StructuredBuffer),
            6 | 9..=11 => ('u', Shape::StructuredBuffer),
            7 => ('t', Shape::RawBuffer),
            8 => ('u', Shape::RawBuffer),
            12 => ('t', Shape::AccelerationStructure),
            _ => return None,
        };
        // By `D3D_RESOURCE_RETURN_TYPE`.
        let texel = match bind.return_type {
            3 => "int",
            4 | 6 => "uint",
            7 => "double",
            _ => "float",
        };
        let Bind { register, space, count, .. } = *bind;
        Some(Self { name: name.clone(), class, shape, texel, register, space, count })
    }

    pub fn binding(&self, used: bool) -> Binding {
        let is_written = self.class == 'u';
        let kind = match self.shape {
            Shape::Texture { .. } if is_written => BindingKind::StorageImage,
            Shape::Texture { .. } => BindingKind::SampledImage,
            Shape::TypedBuffer if is_written => BindingKind::StorageTexelBuffer,
            Shape::TypedBuffer => BindingKind::UniformTexelBuffer,
            Shape::Constants if self.class == 'b' => BindingKind::UniformBuffer,
            Shape::RawBuffer | Shape::StructuredBuffer | Shape::Constants => BindingKind::StorageBuffer,
            Shape::Sampler { .. } => BindingKind::Sampler,
            Shape::AccelerationStructure => BindingKind::AccelerationStructure,
        };
        let mut binding = Binding {
            name: self.name.clone(),
            kind: kind.into(),
            count: if self.count == NONE { 0 } else { self.count },
            used,
            access: is_storage(kind).then(|| if is_written { "read_write" } else { "read" }.to_owned()),
            image: self.image(),
            comparison: (self.shape == Shape::Sampler { compares: true }).then_some(true),
            ..Binding::default()
        };
        if self.register != NONE {
            binding.set = self.space;
            binding.binding = self.register;
            binding.register = Some(format!("{}{}", self.class, self.register));
            binding.space = Some(self.space);
        }
        binding
    }

    fn image(&self) -> Option<Image> {
        let image = |dimension: &str| Image {
            dimension: dimension.to_owned(),
            sampled_type: self.texel.to_owned(),
            ..Image::default()
        };
        match self.shape {
            Shape::Texture { dimension, arrayed, multisampled } => {
                Some(Image { arrayed, multisampled, ..image(dimension) })
            }
            Shape::TypedBuffer => Some(image("buffer")),
            _ => None,
        }
    }
}
