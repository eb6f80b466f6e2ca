//! A layout from SPIR-V.
//!
//! The optimiser strips names and unused resources but keeps the ids of what remains. So declarations are
//! read from the module before it, and what is used from the module after.

mod bindings;
mod constants;
mod declarations;
mod interface;
mod types;
mod usage;

use shaderd_native::glslang::capability_name;
use shaderd_proto::{LAYOUT_VERSION, Layout};
use spirv::{ExecutionModel as Model, Op, StorageClass};

use self::declarations::Declarations;
use self::types::Types;
use self::usage::Usage;
use crate::Stage;
use crate::spirv_module::{Module, string};

pub fn layout(original: &Module, emitted: &Module) -> Result<Layout, String> {
    read(original, emitted)
        .ok_or_else(|| "cannot read a layout from the SPIR-V: it has a type that shaderd does not know".into())
}

fn read(original: &Module, emitted: &Module) -> Option<Layout> {
    let (declarations, usage) = (Declarations::read(original), Usage::read(emitted));
    let operands_of = |op| emitted.declarations().filter(move |found| found.op == Some(op)).map(|found| found.operands);
    let [model, _, name @ ..] = operands_of(Op::EntryPoint).next()? else { return None };
    let stage = stage(*model)?;
    let capability =
        |operands: &[u32]| operands.first().map(|id| capability_name(*id).unwrap_or_else(|| id.to_string()));
    let mut layout = Layout {
        version: LAYOUT_VERSION,
        stage: stage.name().to_owned(),
        entry_point: string(name),
        capabilities: operands_of(Op::Capability).filter_map(capability).collect(),
        extensions: emitted.extensions().collect(),
        specialization_constants: constants::specialization_constants(&declarations, &usage),
        ..Layout::default()
    };
    (layout.workgroup_size, layout.workgroup_size_constants) = constants::workgroup_size(&declarations);

    let types = Types::new(&declarations);
    for variable in &declarations.variables {
        let used = usage.accesses(variable.id);
        match variable.class {
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer => {
                layout.bindings.extend(bindings::binding(&types, variable, used)?);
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
    layout.bindings.sort_by(|a, b| (a.set, a.binding, &a.name).cmp(&(b.set, b.binding, &b.name)));
    for varyings in [&mut layout.inputs, &mut layout.outputs] {
        varyings.sort_by_key(|varying| (varying.location, varying.component, varying.index));
    }
    Some(layout)
}

fn stage(model: u32) -> Option<Stage> {
    Some(match Model::from_u32(model)? {
        Model::Vertex => Stage::Vertex,
        Model::TessellationControl => Stage::TessControl,
        Model::TessellationEvaluation => Stage::TessEvaluation,
        Model::Geometry => Stage::Geometry,
        Model::Fragment => Stage::Fragment,
        Model::GLCompute | Model::Kernel => Stage::Compute,
        Model::TaskNV | Model::TaskEXT => Stage::Task,
        Model::MeshNV | Model::MeshEXT => Stage::Mesh,
        Model::RayGenerationKHR => Stage::RayGeneration,
        Model::IntersectionKHR => Stage::Intersection,
        Model::AnyHitKHR => Stage::AnyHit,
        Model::ClosestHitKHR => Stage::ClosestHit,
        Model::MissKHR => Stage::Miss,
        Model::CallableKHR => Stage::Callable,
    })
}
