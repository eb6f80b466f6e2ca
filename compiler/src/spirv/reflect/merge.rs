//! Joins what a front end says was declared with what was read from its code. Where they differ, the code is right.

use std::collections::HashSet;

use shaderd_proto::{Binding, Layout, Member, NamedBlock, SpecializationConstant, Varying};

use super::adopt::{Adoption, PointeeNames};
use crate::Stage;
use crate::layout::{end_of, sort_bindings};

pub fn merge(declared: &Layout, mut found: Layout) -> Result<Layout, String> {
    merge_resources(declared, &mut found)?;

    // Other stages wrap their varyings in ways that only the SPIR-V shows.
    let is_plain = matches!(Stage::from_name(&found.stage), Some(Stage::Vertex | Stage::Fragment));
    merge_varyings(&declared.inputs, &mut found.inputs, is_plain);
    merge_varyings(&declared.outputs, &mut found.outputs, is_plain);

    merge_constants(&declared.specialization_constants, &mut found.specialization_constants);
    Ok(found)
}

/// Merges the bindings, push constants, shader records and buffer references.
pub fn merge_resources(declared: &Layout, found: &mut Layout) -> Result<(), String> {
    let mut merge = || {
        let mut adoption = Adoption::default();
        found.bindings = merge_bindings(&declared.bindings, &found.bindings, &mut adoption)?;
        found.push_constants = merge_blocks(&declared.push_constants, &found.push_constants, &mut adoption)?;
        found.shader_records = merge_blocks(&declared.shader_records, &found.shader_records, &mut adoption)?;
        found.buffer_references = merge_references(&declared.buffer_references, &found.buffer_references, adoption)?;
        sort_bindings(found);
        Ok(())
    };
    merge().map_err(untrue)
}

pub fn untrue(reason: String) -> String {
    format!("shaderd cannot work out a layout that matches the code: {reason}")
}

/// Which of the `listed` bindings a resource of the code is. Several share an address if they are aliases, or if they
/// are HLSL's t0 and s0 without register shifts.
pub fn position_among<'a>(listed: impl IntoIterator<Item = (usize, &'a Binding)>, found: &Binding) -> Option<usize> {
    let is_candidate = |binding: &Binding| {
        (binding.set, binding.binding) == (found.set, found.binding)
            && (binding.kind == found.kind || binding.name == found.name)
    };
    let differences = |binding: &Binding| {
        [
            binding.kind != found.kind,
            binding.name != found.name,
            binding.used != found.used,
            binding.access != found.access,
            binding.image != found.image,
            binding.block != found.block,
        ]
    };
    let candidates = listed.into_iter().filter(|(_, binding)| is_candidate(binding));
    candidates.min_by_key(|(_, binding)| differences(binding)).map(|(index, _)| index)
}

/// Merges the bindings, and adds those that only the code has, such as a heap.
fn merge_bindings(declared: &[Binding], found: &[Binding], adoption: &mut Adoption) -> Result<Vec<Binding>, String> {
    let mut merged: Vec<Binding> = declared.iter().map(|binding| Binding { used: false, ..binding.clone() }).collect();
    let mut claimed = HashSet::new();
    for emitted in found {
        let unclaimed = declared.iter().enumerate().filter(|(index, _)| !claimed.contains(index));
        let Some(index) = position_among(unclaimed, emitted) else {
            merged.push(emitted.clone());
            continue;
        };
        claimed.insert(index);
        let binding = &mut merged[index];
        if let (Some(block), Some(emitted_block)) = (&mut binding.block, &emitted.block) {
            adoption.block(block, emitted_block).map_err(|reason| format!("in `{}`, {reason}", binding.name))?;
        }
        binding.used = emitted.used;
        binding.kind = emitted.kind.clone();
        binding.count = emitted.count;
        binding.count_constant = emitted.count_constant;
        binding.image = emitted.image.clone();
        binding.access = emitted.access.clone();
        binding.comparison = emitted.comparison.or(binding.comparison);
    }
    Ok(merged)
}

fn merge_blocks(
    declared: &[NamedBlock],
    found: &[NamedBlock],
    adoption: &mut Adoption,
) -> Result<Vec<NamedBlock>, String> {
    let mut merged: Vec<_> = declared.iter().map(|block| NamedBlock { used: false, ..block.clone() }).collect();
    for emitted in found {
        let are_alone = declared.len() == 1 && found.len() == 1;
        match merged.iter_mut().find(|block| are_alone || block.name == emitted.name) {
            Some(block) => adopt_named(block, emitted, adoption)?,
            None => merged.push(emitted.clone()),
        }
    }
    Ok(merged)
}

fn adopt_named(block: &mut NamedBlock, emitted: &NamedBlock, adoption: &mut Adoption) -> Result<(), String> {
    let adopted = adoption.contents(&mut block.members, &mut None, &emitted.members, None);
    adopted.map_err(|reason| format!("in `{}`, {reason}", block.name))?;
    block.size = end_of(&block.members);
    block.stride = emitted.stride.or(block.stride);
    block.used = emitted.used;
    Ok(())
}

/// Merges the blocks that pointers lead to, and follows the pointers in those.
fn merge_references(
    declared: &[NamedBlock],
    found: &[NamedBlock],
    mut adoption: Adoption,
) -> Result<Vec<NamedBlock>, String> {
    let mut merged = declared.to_vec();
    let mut done = HashSet::new();
    while let Some(PointeeNames { declared: ours, emitted: theirs }) = adoption.references.pop() {
        let block = merged.iter_mut().find(|block| block.name == ours);
        let emitted = found.iter().find(|block| block.name == theirs);
        if let (Some(block), Some(emitted)) = (block, emitted)
            && done.insert(ours)
        {
            // Slang leaves a last, unsized array out of the struct, and adds its offset to the pointer.
            let is_left_out = |last: &mut Member| is_unsized(last) && !emitted.members.last().is_some_and(is_unsized);
            let tail = block.members.pop_if(is_left_out);
            if tail.is_none() || !block.members.is_empty() {
                adopt_named(block, &NamedBlock { used: true, ..emitted.clone() }, &mut adoption)?;
            }
            block.members.extend(tail);
        }
    }
    Ok(merged)
}

fn is_unsized(member: &Member) -> bool {
    member.array.first().is_some_and(|outermost| outermost.length == 0)
}

fn merge_varyings(declared: &[Varying], found: &mut Vec<Varying>, is_plain: bool) {
    // Two outputs that blend together share a location, and not every front end tells their indices.
    let mut claimed = HashSet::new();
    for varying in declared {
        let is_same = |index: &usize| {
            let other = &found[*index];
            if !is_plain {
                // Slang's reflection numbers these stages' varyings otherwise than its code does.
                let is_namesake = other.name == varying.name || other.name.ends_with(&format!(".{}", varying.name));
                return is_namesake && other.patch == varying.patch;
            }
            other.location == varying.location && varying.index.is_none_or(|index| index == other.index())
        };
        let candidates = (0..found.len()).filter(|index| !claimed.contains(index)).filter(is_same);
        let Some(index) = candidates.min_by_key(|index| !found[*index].name.ends_with(&varying.name)) else {
            if is_plain {
                claimed.insert(found.len());
                found.push(Varying { used: false, ..varying.clone() });
            }
            continue;
        };
        claimed.insert(index);
        let same = &mut found[index];
        same.semantic = varying.semantic.clone();
        if is_plain {
            same.name = varying.name.clone();
        }
        // Slang wraps matrices and arrays in structs of its own.
        if same.r#type.starts_with('_') {
            same.r#type = varying.r#type.clone();
        }
    }
    found.sort_by_key(|varying| varying.location);
}

pub fn merge_constants(declared: &[SpecializationConstant], found: &mut Vec<SpecializationConstant>) {
    for constant in declared {
        match found.iter_mut().find(|other| other.id == constant.id) {
            Some(same) => same.name = constant.name.clone(),
            None => found.push(SpecializationConstant { used: false, ..constant.clone() }),
        }
    }
    found.sort_by_key(|constant| constant.id);
}
