//! A layout from naga's IR, for WGSL.

use naga::valid::ModuleInfo;
use naga::{
    AddressSpace, ArraySize, Handle, ImageClass, ImageDimension, Module, Scalar, ScalarKind, StorageAccess, Type,
    TypeInner,
};
use shaderd_proto::{
    ArrayDimension, Binding, BindingKind, Block, Image, LAYOUT_VERSION, Layout, Member, NamedBlock, Varying,
};

use super::overrides;
use crate::layout::{end_of, into_array, shaped, sort_bindings};

/// The layout of the entry point at `index`. Its `stage` is left for the caller. Without `info`, all counts as used.
pub fn layout(module: &Module, info: Option<&ModuleInfo>, index: usize) -> Layout {
    let entry = &module.entry_points[index];
    let mut layout = Layout { version: LAYOUT_VERSION, entry_point: entry.name.clone(), ..Layout::default() };
    for (handle, global) in module.global_variables.iter() {
        let name = global.name.clone().unwrap_or_default();
        let used = info.is_none_or(|info| !info.get_entry_point(index)[handle].is_empty());
        if let Some(slot) = &global.binding {
            layout.bindings.push(Binding {
                name,
                set: slot.group,
                binding: slot.binding,
                used,
                ..binding(module, global.space, global.ty)
            });
        } else if global.space == AddressSpace::Immediate {
            let Block { size, members, .. } = block(module, global.ty);
            layout.push_constants.push(NamedBlock { name, size, members, used, ..NamedBlock::default() });
        }
    }
    sort_bindings(&mut layout);
    for argument in &entry.function.arguments {
        add_varyings(module, argument.name.as_deref(), argument.ty, argument.binding.as_ref(), &mut layout.inputs);
    }
    if let Some(result) = &entry.function.result {
        add_varyings(module, None, result.ty, result.binding.as_ref(), &mut layout.outputs);
    }
    if entry.stage.compute_like() {
        layout.workgroup_size = entry.workgroup_size.to_vec();
    }
    overrides::add(module, info, entry, |ty| member(module, ty).r#type, &mut layout);
    layout
}

fn binding(module: &Module, space: AddressSpace, ty: Handle<Type>) -> Binding {
    match (&module.types[ty].inner, space) {
        (TypeInner::BindingArray { base, size }, _) => {
            Binding { count: length(*size), ..binding(module, space, *base) }
        }
        (TypeInner::Sampler { comparison }, _) => {
            Binding { comparison: comparison.then_some(true), ..of_kind(BindingKind::Sampler) }
        }
        (TypeInner::AccelerationStructure { .. }, _) => of_kind(BindingKind::AccelerationStructure),
        (&TypeInner::Image { dim, arrayed, class }, _) => image_binding(dim, arrayed, class),
        (_, AddressSpace::Storage { access }) => Binding {
            block: Some(block(module, ty)),
            access: access_name(access),
            ..of_kind(BindingKind::StorageBuffer)
        },
        _ => Binding { block: Some(block(module, ty)), ..of_kind(BindingKind::UniformBuffer) },
    }
}

fn of_kind(kind: BindingKind) -> Binding {
    Binding { kind: kind.into(), count: 1, ..Binding::default() }
}

fn image_binding(dimension: ImageDimension, arrayed: bool, class: ImageClass) -> Binding {
    let dimension = match dimension {
        ImageDimension::D1 => "1d",
        ImageDimension::D2 => "2d",
        ImageDimension::D3 => "3d",
        ImageDimension::Cube => "cube",
    };
    let image_of = |kind| Image {
        dimension: dimension.to_owned(),
        sampled_type: scalar_name(Scalar { kind, width: 4 }),
        arrayed,
        ..Image::default()
    };
    let sampled = |image| Binding { image: Some(image), ..of_kind(BindingKind::SampledImage) };
    match class {
        ImageClass::Sampled { kind, multi } => sampled(Image { multisampled: multi, ..image_of(kind) }),
        ImageClass::Depth { multi } => {
            sampled(Image { multisampled: multi, depth: true, ..image_of(ScalarKind::Float) })
        }
        ImageClass::External => sampled(Image { external: Some(true), ..image_of(ScalarKind::Float) }),
        ImageClass::Storage { format, access } => {
            let image =
                Image { format: Some(format!("{format:?}").to_lowercase()), ..image_of(Scalar::from(format).kind) };
            Binding { image: Some(image), access: access_name(access), ..of_kind(BindingKind::StorageImage) }
        }
    }
}

fn access_name(access: StorageAccess) -> Option<String> {
    let name = match (access.contains(StorageAccess::LOAD), access.contains(StorageAccess::STORE)) {
        (true, true) => "read_write",
        (false, true) => "write",
        _ => "read",
    };
    Some(name.to_owned())
}

/// A buffer that is no struct has one member with no name.
fn block(module: &Module, ty: Handle<Type>) -> Block {
    let whole = member(module, ty);
    let r#type = whole.r#type.clone();
    let size = whole.size;
    let members = if matches!(module.types[ty].inner, TypeInner::Struct { .. }) { whole.members } else { vec![whole] };
    // naga counts one element of a runtime-sized array, as WebGPU does.
    let min_binding_size = Some(module.types[ty].inner.size(module.to_ctx()).into());
    Block { r#type, size, members, stride: None, min_binding_size }
}

fn member(module: &Module, mut ty: Handle<Type>) -> Member {
    let mut array = Vec::new();
    while let TypeInner::Array { base, size, stride } = module.types[ty].inner {
        array.push(ArrayDimension { length: length(size), stride: stride.into(), constant: None });
        ty = base;
    }
    let inner = &module.types[ty].inner;
    let mut element = Member { size: inner.size(module.to_ctx()).into(), ..Member::default() };
    element.r#type = match *inner {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => scalar_name(scalar),
        TypeInner::Vector { size, scalar } => shaped(&scalar_name(scalar), &[size as u32]),
        TypeInner::Matrix { columns, rows, scalar } => {
            element.columns = Some(columns as u32);
            element.rows = Some(rows as u32);
            element.matrix_stride = Some(element.size / columns as u64);
            element.row_major = Some(false);
            shaped(&scalar_name(scalar), &[columns as u32, rows as u32])
        }
        TypeInner::Struct { ref members, .. } => {
            let placed = |field: &naga::StructMember| Member {
                name: field.name.clone().unwrap_or_default(),
                offset: field.offset.into(),
                ..member(module, field.ty)
            };
            element.members = members.iter().map(placed).collect();
            element.size = end_of(&element.members);
            module.types[ty].name.clone().unwrap_or_default()
        }
        _ => "handle".to_owned(),
    };
    into_array(element, array)
}

fn add_varyings(
    module: &Module,
    name: Option<&str>,
    ty: Handle<Type>,
    binding: Option<&naga::Binding>,
    list: &mut Vec<Varying>,
) {
    match (binding, &module.types[ty].inner) {
        (Some(&naga::Binding::Location { location, interpolation, sampling, blend_src, .. }), _) => {
            let interpolation = match interpolation {
                Some(naga::Interpolation::Flat) => Some("flat".to_owned()),
                Some(naga::Interpolation::Linear) => Some("noperspective".to_owned()),
                _ => None,
            };
            let sampling = match sampling {
                Some(naga::Sampling::Centroid) => Some("centroid".to_owned()),
                Some(naga::Sampling::Sample) => Some("sample".to_owned()),
                _ => None,
            };
            list.push(Varying {
                sampling,
                name: name.unwrap_or_default().to_owned(),
                location: Some(location),
                r#type: member(module, ty).r#type,
                interpolation,
                index: blend_src,
                used: true,
                ..Varying::default()
            });
            list.sort_by_key(|varying| varying.location);
        }
        (None, TypeInner::Struct { members, .. }) => {
            for field in members {
                add_varyings(module, field.name.as_deref(), field.ty, field.binding.as_ref(), list);
            }
        }
        _ => {}
    }
}

fn length(size: ArraySize) -> u32 {
    if let ArraySize::Constant(length) = size { length.get() } else { 0 }
}

fn scalar_name(Scalar { kind, width }: Scalar) -> String {
    let name = match (kind, width) {
        (ScalarKind::Bool, _) => "bool",
        (ScalarKind::Sint | ScalarKind::AbstractInt, _) => "int",
        (ScalarKind::Uint, _) => "uint",
        (_, 2) => "half",
        (_, 8) => "double",
        _ => "float",
    };
    if name.ends_with("int") && width != 4 { format!("{name}{}", width * 8) } else { name.to_owned() }
}
