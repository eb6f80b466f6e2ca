//! Reads layouts from SPIR-V.
//!
//! The optimiser strips names and unused resources but keeps the ids of what remains. So declarations are
//! read from the module before it, and what is used from the module after.

pub mod adopt;
mod bindings;
mod constants;
mod declarations;
pub mod dxc;
pub mod hlsl;
mod interface;
pub mod merge;
mod opengl;
mod samplers;
mod types;
mod usage;

use shaderd_native::glslang::capability_name;
use shaderd_proto::{Binding, LAYOUT_VERSION, Layout};
use spirv::{Decoration, Op, StorageClass};

pub use self::constants::workgroup_size;
pub use self::declarations::{Declarations, IdOrMember, Variable};
pub use self::interface::locations;
pub use self::samplers::sampled_pairs;
pub use self::types::{TypeLayout, Types};
use self::usage::Usage;
use crate::layout::sort_bindings;
use crate::spirv::module::{Module, stage_of, string};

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
    let describe = |variable: &Variable| bindings::binding(&types, variable, usage.pointers.contains(&variable.id));
    let resources = bound.map(|variable| Some(Resource { id: variable.id, binding: describe(variable)? }));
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
        let used = usage.pointers.contains(&variable.id);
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
            _ => layout.ray_data.extend(interface::ray_data(&types, variable)),
        }
    }
    layout.buffer_references = types.buffer_references(&usage)?;
    sort_bindings(&mut layout);
    for varyings in [&mut layout.inputs, &mut layout.outputs] {
        varyings.sort_by_key(|varying| (varying.location, varying.component, varying.index));
    }
    Some(layout)
}
