//! The one layout of a program's stages.

use shaderd_proto::{Binding, LAYOUT_VERSION, Layout, NamedBlock};

use super::resources::{Slots, are_halves, is_per_stage};

/// `stages` are in pipeline order.
pub fn merge(stages: Vec<Layout>) -> Layout {
    let mut merged = Layout { version: LAYOUT_VERSION, stage: "program".to_owned(), ..Layout::default() };
    for layout in stages {
        add_bindings(&mut merged.bindings, layout.bindings, &layout.stage);
        for block in layout.push_constants {
            add_push_constants(&mut merged.push_constants, block, &layout.stage);
        }
        if merged.stages.is_empty() {
            merged.inputs = layout.inputs;
            merged.workgroup_size = layout.workgroup_size;
            merged.workgroup_size_constants = layout.workgroup_size_constants;
            merged.computed_workgroup_sizes = layout.computed_workgroup_sizes;
            merged.input_signature = layout.input_signature;
        }
        merged.output_signature = layout.output_signature;
        merged.outputs = layout.outputs;
        add_new(&mut merged.specialization_constants, layout.specialization_constants, |a, b| a.id == b.id);
        add_new(&mut merged.uniforms, layout.uniforms, |a, b| a.name == b.name);
        add_new(&mut merged.capabilities, layout.capabilities, PartialEq::eq);
        add_new(&mut merged.extensions, layout.extensions, PartialEq::eq);
        add_new(&mut merged.combined_samplers, layout.combined_samplers, PartialEq::eq);
        add_new(&mut merged.shader_records, layout.shader_records, PartialEq::eq);
        add_new(&mut merged.ray_data, layout.ray_data, PartialEq::eq);
        add_new(&mut merged.buffer_references, layout.buffer_references, PartialEq::eq);
        merged.stages.push(layout.stage);
    }
    merged.bindings.sort_by_key(|binding| (binding.set, binding.binding));
    merged
}

/// Each is joined with one of an earlier stage, if there is one in its slot. A stage's own aliases stay apart.
fn add_bindings(merged: &mut Vec<Binding>, bindings: Vec<Binding>, stage: &str) {
    let mut unclaimed: Vec<usize> = (0..merged.len()).collect();
    for mut binding in bindings {
        if binding.used {
            binding.stages.push(stage.to_owned());
        }
        let is_same = |known: &Binding| {
            Slots::of(known).starts_with(&Slots::of(&binding))
                && known.metal_index == binding.metal_index
                && !are_halves(known, &binding)
        };
        let candidates = unclaimed.iter().copied().filter(|index| is_same(&merged[*index]));
        match candidates.min_by_key(|index| merged[*index].name != binding.name) {
            Some(index) => {
                unclaimed.retain(|other| *other != index);
                join(&mut merged[index], binding);
            }
            None => merged.push(binding),
        }
    }
}

/// Of two declarations of one resource, the one that is used stands, or else the larger. An array has the greater length.
fn join(known: &mut Binding, binding: Binding) {
    let stages = [&known.stages[..], &binding.stages].concat();
    let comparison = known.comparison.or(binding.comparison);
    let is_unbounded = known.count == 0 || binding.count == 0;
    let count = if is_unbounded { 0 } else { known.count.max(binding.count) };
    let is_same_kind = known.kind == binding.kind;
    let rank = |binding: &Binding| (binding.used, binding.block.as_ref().map_or(0, |block| block.size));
    if rank(&binding) > rank(known) {
        *known = binding;
    }
    known.stages = stages;
    if is_same_kind {
        known.count = count;
        known.comparison = comparison;
    }
}

fn add_push_constants(merged: &mut Vec<NamedBlock>, mut block: NamedBlock, stage: &str) {
    if block.used {
        block.stages.push(stage.to_owned());
    }
    match merged
        .iter_mut()
        .find(|known| known.members == block.members && known.register == block.register && !is_per_stage(known))
    {
        Some(known) => {
            known.used |= block.used;
            known.stages.extend(block.stages);
        }
        None => merged.push(block),
    }
}

fn add_new<T>(list: &mut Vec<T>, items: Vec<T>, is_same: fn(&T, &T) -> bool) {
    for item in items {
        if !list.iter().any(|known| is_same(known, &item)) {
            list.push(item);
        }
    }
}
