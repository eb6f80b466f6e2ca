//! Descriptors, push constants and shader records.

use shaderd_proto::{Binding, BindingKind, Image, NamedBlock};
use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use super::declarations::{Declarations, Variable};
use super::types::Types;
use crate::layout::is_storage;

/// The `Sampled` operand of an image type that is used without a sampler.
const STORAGE_IMAGE: u32 = 2;

pub fn binding(types: &Types, variable: &Variable, used: bool) -> Option<Binding> {
    let declarations = types.declarations;
    let (dimensions, element) = types.peel_arrays(variable.type_id);
    let mut binding = Binding {
        name: name(types, variable, element),
        set: declarations.value(variable.id, Decoration::DescriptorSet).unwrap_or(0),
        binding: declarations.value(variable.id, Decoration::Binding).unwrap_or(0),
        count: dimensions.iter().fold(1, |count, dimension| count.saturating_mul(dimension.length)),
        count_constant: dimensions.first().and_then(|dimension| dimension.constant),
        used,
        ..Binding::default()
    };
    let kind = match declarations.type_of(element)? {
        (Op::TypeStruct, _) => {
            binding.block = Some(types.block(element)?);
            // Before SPIR-V 1.3, a storage buffer was a uniform with this decoration.
            let is_storage_buffer =
                variable.class == StorageClass::StorageBuffer || declarations.has(element, Decoration::BufferBlock);
            if is_storage_buffer { BindingKind::StorageBuffer } else { BindingKind::UniformBuffer }
        }
        (Op::TypeImage, _) => image(types, variable, element, false, &mut binding)?,
        (Op::TypeSampledImage, &[inner]) => image(types, variable, inner, true, &mut binding)?,
        (Op::TypeSampler, _) => BindingKind::Sampler,
        (Op::TypeAccelerationStructureKHR, _) => BindingKind::AccelerationStructure,
        (Op::TypeTensorARM, _) => BindingKind::Tensor,
        _ => return None,
    };
    if is_storage(kind) {
        binding.access = Some(access(declarations, variable, element).to_owned());
    }
    Some(Binding { kind: kind.into(), ..binding })
}

fn access(declarations: &Declarations, variable: &Variable, element: u32) -> &'static str {
    let is_decorated = |decoration| {
        if declarations.has(variable.id, decoration) {
            return true;
        }
        let mut members = declarations.members(element).peekable();
        members.peek().is_some() && members.all(|(member, _)| declarations.has(member, decoration))
    };
    if is_decorated(Decoration::NonWritable) {
        "read"
    } else if is_decorated(Decoration::NonReadable) {
        "write"
    } else {
        "read_write"
    }
}

pub fn named_block(types: &Types, variable: &Variable, used: bool) -> Option<NamedBlock> {
    let block = types.block(variable.type_id)?;
    Some(NamedBlock {
        name: name(types, variable, variable.type_id),
        size: block.size,
        members: block.members,
        used,
        ..NamedBlock::default()
    })
}

fn name(types: &Types, variable: &Variable, block: u32) -> String {
    let name = types.declarations.name(variable.id);
    if name.is_empty() { types.name(block) } else { name }
}

/// Describes the image in `binding`, and returns the binding's kind.
fn image(types: &Types, variable: &Variable, id: u32, combined: bool, binding: &mut Binding) -> Option<BindingKind> {
    let (_, &[texel, dim, depth, arrayed, multisampled, sampled, format, ..]) = types.declarations.type_of(id)? else {
        return None;
    };
    let dim = Dim::from_u32(dim)?;
    let dimension = match dim {
        Dim::Dim1D => "1d",
        Dim::Dim2D => "2d",
        Dim::Dim3D => "3d",
        Dim::DimCube => "cube",
        Dim::DimRect => "rect",
        Dim::DimBuffer => "buffer",
        Dim::DimSubpassData | Dim::DimTileImageDataEXT => "subpass",
    };
    let format = ImageFormat::from_u32(format).filter(|format| *format != ImageFormat::Unknown);
    binding.image = Some(Image {
        dimension: dimension.to_owned(),
        sampled_type: types.name(texel),
        arrayed: arrayed == 1,
        multisampled: multisampled == 1,
        depth: depth == 1,
        format: format.map(|format| format!("{format:?}").to_lowercase()),
        input_attachment_index: types.declarations.value(variable.id, Decoration::InputAttachmentIndex),
        external: None,
    });
    binding.comparison = (combined && depth == 1).then_some(true);
    Some(match dim {
        Dim::DimSubpassData | Dim::DimTileImageDataEXT => BindingKind::InputAttachment,
        Dim::DimBuffer if sampled == STORAGE_IMAGE => BindingKind::StorageTexelBuffer,
        Dim::DimBuffer => BindingKind::UniformTexelBuffer,
        _ if sampled == STORAGE_IMAGE => BindingKind::StorageImage,
        _ if combined => BindingKind::CombinedImageSampler,
        _ => BindingKind::SampledImage,
    })
}
