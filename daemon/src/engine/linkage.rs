//! Whether the layouts of two stages fit together, and their union.

use shaderd_proto::{Binding, LAYOUT_VERSION, Layout, Member, NamedBlock, Varying};

/// `feeds` if the outputs of `earlier` are the inputs of `later`.
pub fn mismatches(earlier: &Layout, later: &Layout, feeds: bool) -> Vec<String> {
    let (first, second, mut problems) = (&earlier.stage, &later.stage, Vec::new());
    for input in later.inputs.iter().filter(|input| feeds && input.used) {
        let place = input.location.map(|location| format!(" at location {location}")).unwrap_or_default();
        let reads = format!("the {second} stage reads {} `{}`{place}", input.r#type, input.name);
        match earlier.outputs.iter().find(|output| is_same_place(output, input)) {
            None => problems.push(format!("{reads}, which the {first} stage does not write")),
            Some(output) if !satisfies(&output.r#type, &input.r#type) => {
                problems.push(format!("{reads}, where the {first} stage writes {} `{}`", output.r#type, output.name));
            }
            Some(_) => {}
        }
    }
    for b in later.bindings.iter().filter(|binding| binding.used) {
        for a in earlier.bindings.iter().filter(|a| a.used && address(a) == address(b) && !are_compatible(a, b)) {
            let [ours, theirs] = [a, b].map(|binding| format!("{} `{}`", binding.kind, binding.name));
            let detail = if ours == theirs { ", and they are declared differently" } else { "" };
            problems.push(format!(
                "{} is {ours} in the {first} stage and {theirs} in the {second} stage{detail}",
                address(a)
            ));
        }
    }
    let shared =
        |layout: &Layout| layout.push_constants.iter().find(|block| block.used && !is_per_stage(block)).cloned();
    if shared(earlier).zip(shared(later)).is_some_and(|(a, b)| !members_agree(&a.members, &b.members)) {
        problems.push(format!(
            "the {first} and {second} stages lay out the same bytes of their push constants differently"
        ));
    }
    problems
}

/// `stages` are in pipeline order.
pub fn merge(stages: Vec<Layout>) -> Layout {
    let mut merged = Layout { version: LAYOUT_VERSION, stage: "program".to_owned(), ..Layout::default() };
    for layout in stages {
        let stage = |used: bool| used.then(|| layout.stage.clone());
        for mut binding in layout.bindings {
            binding.stages.extend(stage(binding.used));
            let size = |binding: &Binding| binding.block.as_ref().map_or(0, |block| block.size);
            match merged
                .bindings
                .iter_mut()
                .find(|known| address(known) == address(&binding) && known.metal_index == binding.metal_index)
            {
                Some(known) => {
                    let stages = [&known.stages[..], &binding.stages].concat();
                    let fullest = if (binding.used, size(&binding)) > (known.used, size(known)) {
                        binding
                    } else {
                        known.clone()
                    };
                    *known = Binding { stages, ..fullest };
                }
                None => merged.bindings.push(binding),
            }
        }
        for mut block in layout.push_constants {
            block.stages.extend(stage(block.used));
            match merged.push_constants.iter_mut().find(|known| known.members == block.members && !is_per_stage(known))
            {
                Some(known) => {
                    (known.used, known.stages) = (known.used || block.used, [&known.stages[..], &block.stages].concat())
                }
                None => merged.push_constants.push(block),
            }
        }
        if merged.stages.is_empty() {
            (merged.inputs, merged.workgroup_size) = (layout.inputs, layout.workgroup_size);
            merged.workgroup_size_constants = layout.workgroup_size_constants;
        }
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

fn add_new<T>(list: &mut Vec<T>, items: Vec<T>, is_same: fn(&T, &T) -> bool) {
    for item in items {
        if !list.iter().any(|known| is_same(known, &item)) {
            list.push(item);
        }
    }
}

fn is_same_place(output: &Varying, input: &Varying) -> bool {
    match input.location.and(output.location) {
        Some(_) => (output.location, output.component.unwrap_or(0)) == (input.location, input.component.unwrap_or(0)),
        // The instance names of a block may differ.
        None => output.name.rsplit('.').next() == input.name.rsplit('.').next(),
    }
}

/// A vector may be written wider than it is read. Structs are not compared, since their names may differ.
fn satisfies(written: &str, read: &str) -> bool {
    let vector = |name: &'_ str| {
        ["float", "half", "double", "int", "uint"].into_iter().find_map(|scalar| match name.strip_prefix(scalar)? {
            "" => Some((scalar, 1)),
            count => Some((scalar, count.parse::<u8>().ok().filter(|count| *count <= 4)?)),
        })
    };
    let is_struct = |name: &str| name.starts_with(char::is_uppercase);
    written == read
        || (is_struct(written) && is_struct(read))
        || vector(written).zip(vector(read)).is_some_and(|(a, b)| a.0 == b.0 && a.1 >= b.1)
}

/// What the stages of a program share a resource by, on its target.
fn address(binding: &Binding) -> String {
    match binding {
        Binding { register: Some(register), .. } => format!("register {register} of space {}", binding.space()),
        Binding { unit: Some(unit), kind, .. } if kind.ends_with("_buffer") => format!("{kind} unit {unit}"),
        Binding { unit: Some(unit), kind, .. } => {
            format!("{} unit {unit}", if kind == "storage_image" { "image" } else { "texture" })
        }
        Binding { gl_name: Some(_), .. } | Binding { metal_index: Some(_), .. } | Binding { parent: Some(_), .. } => {
            format!("`{}`", binding.name)
        }
        _ => format!("set {}, binding {}", binding.set, binding.binding),
    }
}

fn are_compatible(a: &Binding, b: &Binding) -> bool {
    let blocks_agree =
        a.block.as_ref().zip(b.block.as_ref()).is_none_or(|(a, b)| members_agree(&a.members, &b.members));
    (&a.kind, a.count, a.set, a.binding) == (&b.kind, b.count, b.set, b.binding) && blocks_agree
}

/// Each stage may declare only the members that it needs.
fn members_agree(ours: &[Member], theirs: &[Member]) -> bool {
    let overlap = |a: &Member, b: &Member| a.offset < b.offset + b.size.max(1) && b.offset < a.offset + a.size.max(1);
    let is_same = |a: &Member, b: &Member| {
        (a.offset, &a.array, a.row_major) == (b.offset, &b.array, b.row_major)
            && if a.members.is_empty() { a.r#type == b.r#type } else { members_agree(&a.members, &b.members) }
    };
    ours.iter().all(|a| theirs.iter().all(|b| !overlap(a, b) || is_same(a, b)))
}

fn is_per_stage(block: &NamedBlock) -> bool {
    block.gl_name.is_some() || block.metal_index.is_some()
}
