//! What stages pass to each other.

use shaderd_proto::{RayData, Varying};
use spirv::{Decoration, Op, StorageClass};

use super::declarations::{Target, Variable};
use super::types::Types;
use crate::Stage;

/// The variable, or each member of it if it is a block. Built-ins are left out.
pub fn varyings(types: &Types, variable: &Variable, stage: Stage, used: bool) -> Option<Vec<Varying>> {
    let declarations = types.declarations;
    let type_id = match declarations.type_of(variable.type_id)? {
        (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) if is_per_vertex(types, variable, stage) => element,
        _ => variable.type_id,
    };
    let varying = |name, target: Target, type_id, location| {
        let has = |decoration| declarations.has(target, decoration) || declarations.has(variable.id, decoration);
        let modes = [(Decoration::Flat, "flat"), (Decoration::NoPerspective, "noperspective")];
        Varying {
            name,
            location,
            component: declarations.value(target, Decoration::Component),
            r#type: types.name(type_id),
            interpolation: modes.iter().find(|(decoration, _)| has(*decoration)).map(|(_, name)| name.to_string()),
            index: declarations.value(target, Decoration::Index),
            used,
            ..Varying::default()
        }
    };
    let (name, mut next) = (declarations.name(variable.id), declarations.value(variable.id, Decoration::Location));
    if !declarations.has(type_id, Decoration::Block) {
        let is_own = !declarations.has(variable.id, Decoration::BuiltIn) && !name.starts_with("gl_");
        return Some(is_own.then(|| varying(name, variable.id.into(), type_id, next)).into_iter().collect());
    }
    let prefix = if name.is_empty() { name } else { name + "." };
    let mut members = Vec::new();
    for (member, type_id) in
        declarations.members(type_id).filter(|(member, _)| !declarations.has(*member, Decoration::BuiltIn))
    {
        let location = declarations.value(member, Decoration::Location).or(next);
        members.push(varying(prefix.clone() + &declarations.name(member), member, type_id, location));
        next = location.zip(locations(types, type_id)).map(|(first, count)| first + count);
    }
    Some(members)
}

pub fn ray_data(types: &Types, variable: &Variable) -> Option<RayData> {
    let kind = match variable.class {
        StorageClass::RayPayloadKHR => "payload",
        StorageClass::IncomingRayPayloadKHR => "incoming_payload",
        StorageClass::HitAttributeKHR => "hit_attribute",
        StorageClass::CallableDataKHR => "callable_data",
        StorageClass::IncomingCallableDataKHR => "incoming_callable_data",
        _ => return None,
    };
    Some(RayData {
        name: types.declarations.name(variable.id),
        kind: kind.to_owned(),
        r#type: types.name(variable.type_id),
        size: types.scalar_layout(variable.type_id)?.0,
        location: types.declarations.value(variable.id, Decoration::Location),
    })
}

/// Whether the variable's outermost array counts vertices or primitives, and takes no locations.
fn is_per_vertex(types: &Types, variable: &Variable, stage: Stage) -> bool {
    let declarations = types.declarations;
    let mut members = declarations.members(types.peel_arrays(variable.type_id).1);
    let is_patch = declarations.has(variable.id, Decoration::Patch)
        || members.any(|(member, _)| declarations.has(member, Decoration::Patch));
    match (stage, variable.class) {
        (Stage::TessControl, _) | (Stage::TessEvaluation | Stage::Geometry, StorageClass::Input) => !is_patch,
        (Stage::Mesh, StorageClass::Output) => true,
        _ => declarations.has(variable.id, Decoration::PerVertexKHR),
    }
}

/// How many locations a type takes. Each holds 16 bytes, and no two vectors share one.
fn locations(types: &Types, id: u32) -> Option<u32> {
    let (dimensions, element) = types.peel_arrays(id);
    let each = match types.declarations.type_of(element)? {
        (Op::TypeStruct, members) => members.iter().map(|member| locations(types, *member)).sum::<Option<u32>>()?,
        (Op::TypeMatrix, &[column, columns]) => locations(types, column)? * columns,
        _ => types.scalar_layout(element)?.0.div_ceil(16) as u32,
    };
    Some(dimensions.iter().fold(each, |total, dimension| total.saturating_mul(dimension.length)))
}
