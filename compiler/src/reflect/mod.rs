//! Layouts: from SPIR-V here, and from naga's IR in [`naga`].
//!
//! The optimiser strips names and unused resources but keeps the ids of what remains. So declarations are
//! read from the module before it, and what is used from the module after.

mod bindings;
mod constants;
mod declarations;
pub mod hlsl;
mod interface;
pub mod merge;
pub mod naga;
mod opengl;
mod types;
mod usage;

use shaderd_native::glslang::capability_name;
use shaderd_proto::{ArrayDimension, BindingKind, LAYOUT_VERSION, Layout, Member};
use spirv::{Decoration, Op, StorageClass};

use self::declarations::Declarations;
use self::types::Types;
use self::usage::Usage;
use crate::spirv_module::{Module, stage_of, string};

pub fn layout(original: &Module, emitted: &Module) -> Result<Layout, String> {
    read(original, emitted, false).ok_or_else(unreadable)
}

/// For a plain OpenGL source, in which uniforms may be loose and nothing needs a binding or a location.
pub fn opengl_layout(module: &Module) -> Result<Layout, String> {
    read(module, module, true).map(opengl::finish).ok_or_else(unreadable)
}

fn unreadable() -> String {
    "cannot read a layout from the SPIR-V: it has a type that shaderd does not know".to_owned()
}

fn read(original: &Module, emitted: &Module, is_opengl: bool) -> Option<Layout> {
    let declarations = Declarations::read(original);
    let usage = Usage::read(emitted);
    let [model, _, name @ ..] = emitted.declared(Op::EntryPoint).next()? else { return None };
    let stage = stage_of(*model)?;
    let capability =
        |operands: &[u32]| operands.first().map(|id| capability_name(*id).unwrap_or_else(|| id.to_string()));
    let workgroup_size = constants::workgroup_size(&declarations);
    let mut layout = Layout {
        version: LAYOUT_VERSION,
        stage: stage.name().to_owned(),
        entry_point: string(name),
        capabilities: emitted.declared(Op::Capability).filter_map(capability).collect(),
        extensions: emitted.extensions().collect(),
        specialization_constants: constants::specialization_constants(&declarations, &usage),
        workgroup_size: workgroup_size.threads,
        workgroup_size_constants: workgroup_size.constants,
        ..Layout::default()
    };

    let types = Types::new(&declarations);
    for variable in &declarations.variables {
        let used = usage.accesses(variable.id);
        match variable.class {
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::AtomicCounter if is_opengl => {
                opengl::add_uniform(&types, variable, used, &mut layout)?
            }
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer => {
                if declarations.has(variable.id, Decoration::Binding) {
                    layout.bindings.push(bindings::binding(&types, variable, used)?);
                }
            }
            StorageClass::PushConstant => layout.push_constants.push(bindings::named_block(&types, variable, used)?),
            StorageClass::ShaderRecordBufferKHR => {
                layout.shader_records.push(bindings::named_block(&types, variable, used)?)
            }
            StorageClass::Input => layout.inputs.extend(interface::varyings(&types, variable, stage, used)?),
            StorageClass::Output => layout.outputs.extend(interface::varyings(&types, variable, stage, used)?),
            _ => {
                if let Some(data) = interface::ray_data(&types, variable) {
                    layout.ray_data.push(data);
                }
            }
        }
    }
    layout.buffer_references = types.buffer_references(&usage)?;
    sort_bindings(&mut layout);
    for varyings in [&mut layout.inputs, &mut layout.outputs] {
        varyings.sort_by_key(|varying| (varying.location, varying.component, varying.index));
    }
    Some(layout)
}

pub fn sort_bindings(layout: &mut Layout) {
    layout.bindings.sort_by(|a, b| (a.set, a.binding, &a.name).cmp(&(b.set, b.binding, &b.name)));
}

/// Whether a binding of this kind has an `access`.
pub fn is_storage(kind: BindingKind) -> bool {
    matches!(kind, BindingKind::StorageBuffer | BindingKind::StorageImage | BindingKind::StorageTexelBuffer)
}

/// A vector's or matrix's type, such as `float3`, `uint16x2` or `half4x3`. A matrix has columns before rows.
pub fn shaped(scalar: &str, shape: &[u32]) -> String {
    let separator = if scalar.ends_with(|last: char| last.is_ascii_digit()) { "x" } else { "" };
    format!("{scalar}{separator}{}", shape.iter().map(u32::to_string).collect::<Vec<_>>().join("x"))
}

pub fn with_lengths(element: String, dimensions: &[ArrayDimension]) -> String {
    let suffix = |length| if length == 0 { "[]".to_owned() } else { format!("[{length}]") };
    dimensions.iter().fold(element, |name, dimension| name + &suffix(dimension.length))
}

/// Turns the description of one element into that of an array of them.
pub fn into_array(element: Member, array: Vec<ArrayDimension>) -> Member {
    let (Some(outermost), Some(innermost)) = (array.first(), array.last()) else { return element };
    let size = u64::from(outermost.length) * outermost.stride;
    let array_stride = Some(innermost.stride);
    Member { r#type: with_lengths(element.r#type, &array), size, array_stride, array, ..element }
}

pub fn end_of(members: &[Member]) -> u64 {
    members.iter().map(|member| member.offset + member.size).max().unwrap_or(0)
}
