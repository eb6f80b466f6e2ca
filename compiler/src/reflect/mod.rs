//! Layouts: from SPIR-V here, and from naga's IR in [`naga`].
//!
//! The optimiser strips names and unused resources but keeps the ids of what remains. So declarations are
//! read from the module before it, and what is used from the module after.

pub mod adopt;
mod bindings;
mod constants;
mod declarations;
pub mod dxc;
pub mod expressions;
pub mod hlsl;
mod interface;
pub mod merge;
pub mod naga;
mod opengl;
pub mod overrides;
mod samplers;
mod types;
mod usage;

use shaderd_native::glslang::capability_name;
use shaderd_proto::{ArrayDimension, Binding, BindingKind, LAYOUT_VERSION, Layout, Member, Varying};
use spirv::{Decoration, Op, StorageClass};

pub use self::constants::workgroup_size;
pub use self::declarations::{Declarations, Target, Variable};
pub use self::interface::locations;
pub use self::samplers::sampled_pairs;
pub use self::types::Types;
use self::usage::Usage;
use crate::Stage;
use crate::spirv_module::{Module, stage_of, string};

pub fn layout(original: &Module, emitted: &Module) -> Result<Layout, String> {
    read(original, emitted, false).ok_or_else(unreadable)
}

/// For a plain OpenGL source, in which uniforms may be loose and nothing needs a binding or a location.
pub fn opengl_layout(module: &Module) -> Result<Layout, String> {
    read(module, module, true).map(opengl::finish).ok_or_else(unreadable)
}

/// A variable that is a resource.
pub struct Resource {
    pub id: u32,
    pub binding: Binding,
}

pub fn resources(module: &Module) -> Result<Vec<Resource>, String> {
    let declarations = Declarations::read(module);
    let types = Types::new(&declarations);
    let usage = Usage::read(module);
    let bound = declarations.variables.iter().filter(|variable| declarations.has(variable.id, Decoration::Binding));
    let resources = bound.map(|variable| {
        Some(Resource { id: variable.id, binding: bindings::binding(&types, variable, usage.accesses(variable.id))? })
    });
    resources.collect::<Option<_>>().ok_or_else(unreadable)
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
        computed_workgroup_sizes: workgroup_size.computed,
        ..Layout::default()
    };

    let types = Types::new(&declarations);
    let comparing = samplers::comparing_ids(original);
    for variable in &declarations.variables {
        let used = usage.accesses(variable.id);
        match variable.class {
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::AtomicCounter if is_opengl => {
                opengl::add_uniform(&types, variable, used, &mut layout)?
            }
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer => {
                if declarations.has(variable.id, Decoration::Binding) {
                    let mut binding = bindings::binding(&types, variable, used)?;
                    if comparing.contains(&variable.id) {
                        binding.comparison = Some(true);
                    }
                    layout.bindings.push(binding);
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

/// SPIR-V does not tell `lowp` from `mediump`.
pub fn precision(is_relaxed: bool) -> Option<String> {
    is_relaxed.then(|| "mediump".to_owned())
}

/// Every member, with those of its structs.
pub fn all_members(members: &[Member]) -> Vec<&Member> {
    members.iter().flat_map(|member| std::iter::once(member).chain(all_members(&member.members))).collect()
}

/// A name of its own for something that comes after so many of the same name.
pub fn numbered(name: String, namesakes: usize) -> String {
    if namesakes == 0 { name } else { format!("{name}_{}", namesakes + 1) }
}

/// Vulkan wants `flat` only on the fragment stage's side. GL and WGSL want it on both, and their translations add it.
pub fn flatten_integer_outputs(layout: &mut Layout) {
    if layout.stage == Stage::Vertex.name() {
        for output in layout.outputs.iter_mut().filter(|output| is_integer(output)) {
            output.interpolation = Some("flat".to_owned());
        }
    }
}

pub fn is_integer(varying: &Varying) -> bool {
    varying.r#type.trim_start_matches('u').starts_with("int")
}
