//! Joins what a front end says was declared with what the SPIR-V turns out to use.

use shaderd_proto::{Binding, Layout, NamedBlock, SpecializationConstant, Varying};

use crate::Stage;

pub fn merge(declared: &Layout, mut found: Layout) -> Layout {
    found.bindings = declared.bindings.iter().map(|binding| merge_binding(binding, &found.bindings)).collect();
    found.push_constants = merge_blocks(&declared.push_constants, &found.push_constants);
    found.shader_records = merge_blocks(&declared.shader_records, &found.shader_records);
    found.buffer_references = declared.buffer_references.clone();

    // Other stages wrap their varyings in ways that only the SPIR-V shows.
    let is_plain = matches!(Stage::from_name(&found.stage), Some(Stage::Vertex | Stage::Fragment));
    merge_varyings(&declared.inputs, &mut found.inputs, is_plain);
    merge_varyings(&declared.outputs, &mut found.outputs, is_plain);

    merge_constants(&declared.specialization_constants, &mut found.specialization_constants);
    found
}

fn merge_binding(declared: &Binding, found: &[Binding]) -> Binding {
    // The kind is compared too: without register shifts, HLSL's t0 and s0 share a binding number.
    let same = found
        .iter()
        .find(|other| other.set == declared.set && other.binding == declared.binding && other.kind == declared.kind);
    let image = same.and_then(|same| same.image.clone()).or_else(|| declared.image.clone());
    Binding { used: same.is_some_and(|same| same.used), image, ..declared.clone() }
}

fn merge_blocks(declared: &[NamedBlock], found: &[NamedBlock]) -> Vec<NamedBlock> {
    let is_used =
        |block: &NamedBlock| found.iter().any(|other| other.used && (declared.len() == 1 || other.name == block.name));
    declared.iter().map(|block| NamedBlock { used: is_used(block), ..block.clone() }).collect()
}

fn merge_varyings(declared: &[Varying], found: &mut Vec<Varying>, is_plain: bool) {
    let place = |varying: &Varying| (varying.location, varying.index.unwrap_or(0));
    for varying in declared {
        if let Some(same) = found.iter_mut().find(|other| place(other) == place(varying)) {
            same.semantic = varying.semantic.clone();
            if is_plain {
                same.name = varying.name.clone();
            }
        } else if is_plain {
            found.push(Varying { used: false, ..varying.clone() });
        }
    }
    found.sort_by_key(|varying| varying.location);
}

fn merge_constants(declared: &[SpecializationConstant], found: &mut Vec<SpecializationConstant>) {
    let found_ids: Vec<u32> = found.iter().map(|constant| constant.id).collect();
    for constant in declared {
        if !found_ids.contains(&constant.id) {
            found.push(SpecializationConstant { used: false, ..constant.clone() });
        }
    }
    found.sort_by_key(|constant| constant.id);
}
