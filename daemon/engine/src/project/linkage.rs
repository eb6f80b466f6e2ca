//! Whether the layouts of two stages fit together, and their union.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use shaderd_cache::{Digest, lock};
use shaderd_proto::{Binding, BindingKind, LAYOUT_VERSION, Layout, Member, NamedBlock, Varying};

use crate::error::Result;

const MAX_KNOWN_PAIRS: usize = 100_000;

/// Two layouts, by their digests.
#[derive(PartialEq, Eq, Hash)]
pub struct LayoutPair {
    pub earlier: Digest,
    pub later: Digest,
    pub feeds: bool,
}

/// What [`mismatches`] has said of each pair.
#[derive(Default)]
pub struct KnownMismatches(Mutex<HashMap<LayoutPair, Arc<[String]>>>);

impl KnownMismatches {
    pub fn get_or_find(&self, pair: LayoutPair, find: impl FnOnce() -> Result<Vec<String>>) -> Result<Arc<[String]>> {
        let mut known = lock(&self.0);
        if let Some(problems) = known.get(&pair) {
            return Ok(problems.clone());
        }
        if known.len() >= MAX_KNOWN_PAIRS {
            known.clear();
        }
        let problems: Arc<[String]> = find()?.into();
        known.insert(pair, problems.clone());
        Ok(problems)
    }
}

/// `feeds` if the outputs of `earlier` are the inputs of `later`.
pub fn mismatches(earlier: &Layout, later: &Layout, feeds: bool) -> Vec<String> {
    let first = &earlier.stage;
    let second = &later.stage;
    let mut problems = Vec::new();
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
    if let (Some(a), Some(b)) = (shared(earlier), shared(later))
        && !members_agree(&a.members, &b.members)
    {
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
        for binding in layout.bindings {
            add_binding(&mut merged.bindings, binding, &layout.stage);
        }
        for block in layout.push_constants {
            add_push_constants(&mut merged.push_constants, block, &layout.stage);
        }
        if merged.stages.is_empty() {
            merged.inputs = layout.inputs;
            merged.workgroup_size = layout.workgroup_size;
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

/// Of two declarations of one resource, the one that is used stands, or else the larger.
fn add_binding(merged: &mut Vec<Binding>, mut binding: Binding, stage: &str) {
    if binding.used {
        binding.stages.push(stage.to_owned());
    }
    let is_same =
        |known: &&mut Binding| address(known) == address(&binding) && known.metal_index == binding.metal_index;
    let Some(known) = merged.iter_mut().find(is_same) else { return merged.push(binding) };
    let stages = [&known.stages[..], &binding.stages].concat();
    let rank = |binding: &Binding| (binding.used, binding.block.as_ref().map_or(0, |block| block.size));
    if rank(&binding) > rank(known) {
        *known = binding;
    }
    known.stages = stages;
}

fn add_push_constants(merged: &mut Vec<NamedBlock>, mut block: NamedBlock, stage: &str) {
    if block.used {
        block.stages.push(stage.to_owned());
    }
    match merged.iter_mut().find(|known| known.members == block.members && !is_per_stage(known)) {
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

fn is_same_place(output: &Varying, input: &Varying) -> bool {
    if output.location.is_some() && input.location.is_some() {
        return output.location == input.location && output.component() == input.component();
    }
    // The instance names of a block may differ.
    output.name.rsplit('.').next() == input.name.rsplit('.').next()
}

/// A vector may be written wider than it is read. Structs are not compared, since their names may differ.
fn satisfies(written: &str, read: &str) -> bool {
    let is_struct = |name: &str| name.starts_with(char::is_uppercase);
    if let (Some(written), Some(read)) = (Vector::parse(written), Vector::parse(read)) {
        return written.scalar == read.scalar && written.components >= read.components;
    }
    written == read || (is_struct(written) && is_struct(read))
}

/// A scalar has one component.
struct Vector {
    scalar: &'static str,
    components: u8,
}

impl Vector {
    fn parse(name: &str) -> Option<Self> {
        let scalar = ["float", "half", "double", "int", "uint"].into_iter().find(|scalar| name.starts_with(scalar))?;
        let components = match &name[scalar.len()..] {
            "" => 1,
            count => count.parse().ok().filter(|count| *count <= 4)?,
        };
        Some(Self { scalar, components })
    }
}

/// What the stages of a program share a resource by, on its target.
fn address(binding: &Binding) -> String {
    if let Some(register) = &binding.register {
        return format!("register {register} of space {}", binding.space());
    }
    if let Some(unit) = binding.unit {
        let table = match binding.known_kind() {
            Some(
                BindingKind::UniformBuffer
                | BindingKind::StorageBuffer
                | BindingKind::UniformTexelBuffer
                | BindingKind::StorageTexelBuffer,
            ) => &binding.kind,
            Some(BindingKind::StorageImage) => "image",
            _ => "texture",
        };
        return format!("{table} unit {unit}");
    }
    if binding.gl_name.is_some() || binding.metal_index.is_some() || binding.parent.is_some() {
        return format!("`{}`", binding.name);
    }
    format!("set {}, binding {}", binding.set, binding.binding)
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
