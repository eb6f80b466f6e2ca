//! What stages pass to each other.

use std::ops::Range;

use shaderd_proto::{RayData, Varying};
use spirv::{Decoration, Op, StorageClass};

use super::declarations::{Declarations, IdOrMember, Variable};
use super::types::Types;
use crate::Stage;

/// The variable, or each member of it if it is a block. Built-ins are left out.
pub fn varyings(types: &Types, variable: &Variable, stage: Stage, used: bool) -> Option<Vec<Varying>> {
    let declarations = types.declarations;
    let type_id = match declarations.type_of(variable.type_id)? {
        (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) if is_per_vertex(declarations, variable, stage) => {
            element
        }
        _ => variable.type_id,
    };
    let varying = |name, target: IdOrMember, type_id, location| {
        let has = |decoration| declarations.has(target, decoration) || declarations.has(variable.id, decoration);
        let first_of = |names: [(Decoration, &str); 2]| {
            names.into_iter().find(|(decoration, _)| has(*decoration)).map(|(_, name)| name.to_owned())
        };
        Varying {
            name,
            sampling: first_of([(Decoration::Centroid, "centroid"), (Decoration::Sample, "sample")]),
            location,
            component: declarations.value(target, Decoration::Component),
            r#type: types.name(type_id),
            interpolation: first_of([(Decoration::Flat, "flat"), (Decoration::NoPerspective, "noperspective")]),
            index: declarations.value(target, Decoration::Index),
            patch: has(Decoration::Patch).then_some(true),
            per_primitive: has(Decoration::PerPrimitiveEXT).then_some(true),
            used,
            ..Varying::default()
        }
    };
    let name = declarations.name(variable.id);
    let mut next_location = declarations.value(variable.id, Decoration::Location);
    if !declarations.has(type_id, Decoration::Block) {
        if declarations.has(variable.id, Decoration::BuiltIn) || name.starts_with("gl_") {
            return Some(Vec::new());
        }
        return Some(vec![varying(name, variable.id.into(), type_id, next_location)]);
    }
    let prefix = if name.is_empty() { name } else { name + "." };
    let mut members = Vec::new();
    for (member, type_id) in declarations.members(type_id) {
        if declarations.has(member, Decoration::BuiltIn) {
            continue;
        }
        let location = declarations.value(member, Decoration::Location).or(next_location);
        members.push(varying(prefix.clone() + &declarations.name(member), member, type_id, location));
        next_location = location.zip(location_count(types, type_id)).map(|(first, count)| first + count);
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
        size: types.scalar_layout(variable.type_id)?.size,
        location: types.declarations.value(variable.id, Decoration::Location),
    })
}

/// Whether the variable's outermost array counts vertices or primitives, and takes no locations.
fn is_per_vertex(declarations: &Declarations, variable: &Variable, stage: Stage) -> bool {
    let mut members = declarations.members(declarations.element_type(variable.type_id));
    let is_patch = declarations.has(variable.id, Decoration::Patch)
        || members.any(|(member, _)| declarations.has(member, Decoration::Patch));
    match (stage, variable.class) {
        (Stage::TessControl, _) | (Stage::TessEvaluation | Stage::Geometry, StorageClass::Input) => !is_patch,
        (Stage::Mesh, StorageClass::Output) => true,
        _ => declarations.has(variable.id, Decoration::PerVertexKHR),
    }
}

/// The locations that a varying takes. A struct counts as one.
pub fn locations(varying: &Varying) -> Range<u32> {
    let mut parts = varying.r#type.split(['[', ']']);
    let element = parts.next().unwrap_or_default();
    let columns = match *element.as_bytes() {
        [.., b'a'..=b'z', columns @ b'2'..=b'4', b'x', b'2'..=b'4'] => u32::from(columns - b'0'),
        _ => 1,
    };
    let has_64_bits = ["double", "int64", "uint64"].iter().any(|scalar| element.starts_with(scalar));
    let width = if has_64_bits && element.ends_with(['3', '4']) && !element.ends_with("64") { 2 } else { 1 };
    let count = parts.filter_map(|length| length.parse().ok()).fold(columns * width, u32::saturating_mul);
    varying.location()..varying.location().saturating_add(count)
}

/// How many locations a type takes. Each holds 16 bytes, and no two vectors share one.
fn location_count(types: &Types, id: u32) -> Option<u32> {
    let (dimensions, element) = types.peel_arrays(id);
    let each = match types.declarations.type_of(element)? {
        (Op::TypeStruct, members) => {
            members.iter().map(|member| location_count(types, *member)).sum::<Option<u32>>()?
        }
        (Op::TypeMatrix, &[column, columns]) => location_count(types, column)? * columns,
        _ => types.scalar_layout(element)?.size.div_ceil(16) as u32,
    };
    Some(dimensions.iter().fold(each, |total, dimension| total.saturating_mul(dimension.length)))
}
