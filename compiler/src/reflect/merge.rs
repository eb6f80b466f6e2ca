//! Joins what a front end says was declared with what the SPIR-V turns out to use.

use shaderd_proto::{Binding, Layout, NamedBlock, Varying};

pub fn merge(declared: &Layout, mut found: Layout) -> Layout {
    let bindings = declared.bindings.iter().map(|binding| {
        // Without register shifts, HLSL's t0 and s0 share a binding number.
        let same_place =
            found.bindings.iter().filter(|other| (other.set, other.binding) == (binding.set, binding.binding));
        let same = same_place.clone().find(|other| other.kind == binding.kind);
        let image = same.and_then(|same| same.image.clone()).or_else(|| binding.image.clone());
        Binding { used: same.is_some_and(|same| same.used), image, ..binding.clone() }
    });
    found.bindings = bindings.collect();
    found.push_constants = blocks(&declared.push_constants, &found.push_constants);
    found.shader_records = blocks(&declared.shader_records, &found.shader_records);
    found.buffer_references = declared.buffer_references.clone();

    // Other stages wrap their varyings in ways that only the SPIR-V shows.
    let is_plain = matches!(found.stage.as_str(), "vertex" | "fragment");
    varyings(&declared.inputs, &mut found.inputs, is_plain);
    varyings(&declared.outputs, &mut found.outputs, is_plain);

    let known = found.specialization_constants.clone();
    let absent =
        declared.specialization_constants.iter().filter(|constant| known.iter().all(|other| other.id != constant.id));
    found
        .specialization_constants
        .extend(absent.map(|constant| shaderd_proto::SpecializationConstant { used: false, ..constant.clone() }));
    found.specialization_constants.sort_by_key(|constant| constant.id);
    found
}

fn blocks(declared: &[NamedBlock], found: &[NamedBlock]) -> Vec<NamedBlock> {
    let is_used =
        |block: &NamedBlock| found.iter().any(|other| other.used && (declared.len() == 1 || other.name == block.name));
    declared.iter().map(|block| NamedBlock { used: is_used(block), ..block.clone() }).collect()
}

fn varyings(declared: &[Varying], found: &mut Vec<Varying>, is_plain: bool) {
    for varying in declared {
        match found
            .iter_mut()
            .find(|other| (other.location, other.index.unwrap_or(0)) == (varying.location, varying.index.unwrap_or(0)))
        {
            Some(same) if is_plain => (same.name, same.semantic) = (varying.name.clone(), varying.semantic.clone()),
            Some(same) => same.semantic = varying.semantic.clone(),
            None if is_plain => found.push(Varying { used: false, ..varying.clone() }),
            None => {}
        }
    }
    found.sort_by_key(|varying| varying.location);
}
