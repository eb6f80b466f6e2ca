//! A layout from naga's IR, for WGSL.

use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{
    AddressSpace, ArraySize, Handle, ImageClass, Module, Scalar, ScalarKind, StorageAccess, Type, TypeInner, WithSpan,
};
use shaderd_proto::{
    ArrayDimension, Binding, Block, Image, LAYOUT_VERSION, Layout, Member, NamedBlock, SpecializationConstant, Varying,
    WorkgroupSizeConstant,
};

use super::{end_of, into_array, shaped, sort_bindings};

/// Whatever an optional feature permits passes: the device is not known here.
pub fn validate(module: &Module) -> Result<ModuleInfo, Box<WithSpan<ValidationError>>> {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module)
}

/// The layout of the entry point at `index`. Its `stage` is left for the caller.
pub fn layout(module: &Module, info: &ModuleInfo, index: usize) -> Layout {
    let entry = &module.entry_points[index];
    let mut layout = Layout { version: LAYOUT_VERSION, entry_point: entry.name.clone(), ..Layout::default() };
    for (handle, global) in module.global_variables.iter() {
        let (name, used) = (global.name.clone().unwrap_or_default(), !info.get_entry_point(index)[handle].is_empty());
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
    add_overrides(module, entry, &mut layout);
    layout
}

/// An override with no `@id` is set by name, and gets a number past those that `@id` can give.
fn add_overrides(module: &Module, entry: &naga::EntryPoint, layout: &mut Layout) {
    let id = |handle: Handle<naga::Override>| {
        module.overrides[handle].id.map_or((1 << 16) + handle.index() as u32, u32::from)
    };
    let default = |handle: Handle<naga::Override>| match module.overrides[handle]
        .init
        .map(|init| &module.global_expressions[init])
    {
        Some(naga::Expression::Literal(literal)) => {
            format!("{literal:?}").split(['(', ')']).nth(1).unwrap_or_default().to_owned()
        }
        _ => String::new(),
    };
    for (handle, constant) in module.overrides.iter() {
        let (Some(name), r#type) = (constant.name.clone(), member(module, constant.ty).r#type) else { continue };
        layout.specialization_constants.push(SpecializationConstant {
            name,
            id: id(handle),
            r#type,
            default: default(handle),
            used: true,
        });
    }
    for (dimension, size) in (0..).zip(entry.workgroup_size_overrides.into_iter().flatten()) {
        if let Some(&naga::Expression::Override(handle)) = size.map(|size| &module.global_expressions[size]) {
            layout.workgroup_size_constants.push(WorkgroupSizeConstant { dimension, id: id(handle) });
            layout.workgroup_size[dimension as usize] = default(handle).parse().unwrap_or(1);
        }
    }
}

fn binding(module: &Module, space: AddressSpace, ty: Handle<Type>) -> Binding {
    let of_kind = |kind: &str| Binding { kind: kind.to_owned(), count: 1, ..Binding::default() };
    match (&module.types[ty].inner, space) {
        (TypeInner::BindingArray { base, size }, _) => {
            Binding { count: length(*size), ..binding(module, space, *base) }
        }
        (TypeInner::Sampler { .. }, _) => of_kind("sampler"),
        (TypeInner::AccelerationStructure { .. }, _) => of_kind("acceleration_structure"),
        (&TypeInner::Image { dim, arrayed, class }, _) => {
            let dimension =
                format!("{dim:?}").to_lowercase().replace("d1", "1d").replace("d2", "2d").replace("d3", "3d");
            let image = |kind, multisampled, depth, format| {
                let sampled_type = scalar_name(Scalar { kind, width: 4 });
                Some(Image {
                    dimension,
                    sampled_type,
                    arrayed,
                    multisampled,
                    depth,
                    format,
                    input_attachment_index: None,
                })
            };
            match class {
                ImageClass::Sampled { kind, multi } => {
                    Binding { image: image(kind, multi, false, None), ..of_kind("sampled_image") }
                }
                ImageClass::Depth { multi } => {
                    Binding { image: image(ScalarKind::Float, multi, true, None), ..of_kind("sampled_image") }
                }
                ImageClass::External => {
                    Binding { image: image(ScalarKind::Float, false, false, None), ..of_kind("sampled_image") }
                }
                ImageClass::Storage { format, access } => {
                    let image =
                        image(Scalar::from(format).kind, false, false, Some(format!("{format:?}").to_lowercase()));
                    Binding { image, access: access_name(access), ..of_kind("storage_image") }
                }
            }
        }
        (_, AddressSpace::Storage { access }) => {
            Binding { block: Some(block(module, ty)), access: access_name(access), ..of_kind("storage_buffer") }
        }
        _ => Binding { block: Some(block(module, ty)), ..of_kind("uniform_buffer") },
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
    let (r#type, size) = (whole.r#type.clone(), whole.size);
    let members = if matches!(module.types[ty].inner, TypeInner::Struct { .. }) { whole.members } else { vec![whole] };
    Block { r#type, size, members, stride: None }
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
            (element.columns, element.rows) = (Some(columns as u32), Some(rows as u32));
            (element.matrix_stride, element.row_major) = (Some(element.size / columns as u64), Some(false));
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
        (Some(&naga::Binding::Location { location, interpolation, blend_src, .. }), _) => {
            let interpolation = match interpolation {
                Some(naga::Interpolation::Flat) => Some("flat".to_owned()),
                Some(naga::Interpolation::Linear) => Some("noperspective".to_owned()),
                _ => None,
            };
            let (name, r#type) = (name.unwrap_or_default().to_owned(), member(module, ty).r#type);
            list.push(Varying {
                name,
                location: Some(location),
                r#type,
                interpolation,
                index: blend_src,
                used: true,
                ..Varying::default()
            });
            list.sort_by_key(|varying| varying.location);
        }
        (None, TypeInner::Struct { members, .. }) => {
            members
                .iter()
                .for_each(|field| add_varyings(module, field.name.as_deref(), field.ty, field.binding.as_ref(), list));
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
