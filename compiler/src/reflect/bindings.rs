//! Descriptors, push constants and shader records.

use shaderd_proto::{Binding, Image, NamedBlock};
use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use super::declarations::Variable;
use super::types::Types;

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
            let is_storage =
                variable.class == StorageClass::StorageBuffer || declarations.has(element, Decoration::BufferBlock);
            if is_storage { "storage_buffer" } else { "uniform_buffer" }
        }
        (Op::TypeImage, _) => image(types, variable, element, false, &mut binding)?,
        (Op::TypeSampledImage, &[inner]) => image(types, variable, inner, true, &mut binding)?,
        (Op::TypeSampler, _) => "sampler",
        (Op::TypeAccelerationStructureKHR, _) => "acceleration_structure",
        (Op::TypeTensorARM, _) => "tensor",
        _ => return None,
    };
    if kind.starts_with("storage_") {
        let forbids = |decoration| {
            let mut members = declarations.members(element).peekable();
            declarations.has(variable.id, decoration)
                || (members.peek().is_some() && members.all(|(member, _)| declarations.has(member, decoration)))
        };
        let access = match (forbids(Decoration::NonWritable), forbids(Decoration::NonReadable)) {
            (true, _) => "read",
            (false, true) => "write",
            (false, false) => "read_write",
        };
        binding.access = Some(access.to_owned());
    }
    Some(Binding { kind: kind.to_owned(), ..binding })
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
    Some(types.declarations.name(variable.id)).filter(|name| !name.is_empty()).unwrap_or_else(|| types.name(block))
}

/// Describes the image in `binding`, and returns the binding's kind.
fn image(types: &Types, variable: &Variable, id: u32, combined: bool, binding: &mut Binding) -> Option<&'static str> {
    let (_, &[texel, dim, depth, arrayed, multisampled, sampled, format, ..]) = types.declarations.type_of(id)? else {
        return None;
    };
    let (dim, is_storage) = (Dim::from_u32(dim)?, sampled == 2);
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
    });
    Some(match dimension {
        "subpass" => "input_attachment",
        "buffer" if is_storage => "storage_texel_buffer",
        "buffer" => "uniform_texel_buffer",
        _ if is_storage => "storage_image",
        _ if combined => "combined_image_sampler",
        _ => "sampled_image",
    })
}
