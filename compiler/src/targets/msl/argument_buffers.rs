//! Each descriptor set as an argument buffer, at the buffer index of the set's number.

use std::num::NonZeroU32;

use shaderd_proto::{Binding, BindingKind, Layout};
use spirv::ExecutionModel;
use spirv_cross2::Compiler;
use spirv_cross2::compile::msl::{BindTarget, ResourceBinding};
use spirv_cross2::targets::Msl;

use super::helpers::{SIZES, atomic_buffer, bind_target, may_have_atomics};
use crate::Message;
use crate::pattern::pattern;
use crate::spirv::reflect::merge::untrue;
use crate::targets::cross::{Slots, failure, helper_buffer};

/// SPIRV-Cross passes the resources of later sets one by one.
const MAX_SETS: u32 = 8;
/// Of a buffer's address, or of the id of a texture or sampler.
const HANDLE_BYTES: u64 = 8;

fn buffer_name(set: u32) -> String {
    format!("spvDescriptorSet{set}")
}

/// How many buffer indices the argument buffers take.
pub fn count(layout: &Layout) -> u32 {
    layout.bindings.iter().map(|binding| binding.set + 1).max().unwrap_or(0)
}

/// Gives each resource its ids, and returns the helpers that the code may turn out to need.
pub fn assign_ids(
    compiler: &mut Compiler<Msl>,
    model: ExecutionModel,
    layout: &mut Layout,
    views: &[usize],
) -> Result<Vec<Binding>, Message> {
    if let Some(binding) = layout.bindings.iter().find(|binding| binding.set >= MAX_SETS) {
        let problem =
            format!("`{}` is in set {}, and only {MAX_SETS} can be argument buffers", binding.name, binding.set);
        return Err(Message::unsupported(problem, "use a lower set"));
    }
    let mut ids = Slots::new();
    let mut helpers = Vec::new();
    for (index, &first_view) in views.iter().enumerate() {
        let shared = layout.bindings[first_view].metal_index;
        let is_last = layout.bindings.get(index + 1).is_none_or(|next| next.set != layout.bindings[index].set);
        let binding = &mut layout.bindings[index];
        let set = binding.set;
        if binding.count == 0 {
            if !is_last || binding.is(BindingKind::CombinedImageSampler) {
                let problem =
                    format!("`{}` is an unbounded array that something follows in its argument buffer", binding.name);
                return Err(Message::unsupported(problem, "make it the last of its set, and keep samplers out of it"));
            }
            compiler.set_argument_buffer_device_address_space(set, true).map_err(failure)?;
        }
        binding.parent = Some(buffer_name(set));
        binding.metal_index = shared.or_else(|| Some(ids.take(set, 0, binding.count)));
        if binding.is(BindingKind::CombinedImageSampler) {
            binding.metal_sampler_index = Some(ids.take(set, 0, binding.count));
        }
        let mut target = bind_target(binding);
        if may_have_atomics(binding) {
            target.buffer = ids.take(set, 0, 1);
            helpers.push(Binding { parent: binding.parent.clone(), ..atomic_buffer(binding, target.buffer) });
        }
        let address = ResourceBinding::Qualified { set, binding: index as u32 };
        compiler.add_resource_binding(model, address, &target).map_err(failure)?;
        if is_last {
            let sizes = ids.take(set, 0, 1);
            let at = |buffer| BindTarget { buffer, texture: 0, sampler: 0, count: NonZeroU32::new(1) };
            compiler
                .add_resource_binding(model, ResourceBinding::BufferSizeBuffer(set), &at(sizes))
                .map_err(failure)?;
            compiler.add_resource_binding(model, ResourceBinding::ArgumentBuffer(set), &at(set)).map_err(failure)?;
            helpers.push(Binding {
                set,
                parent: binding.parent.clone(),
                metal_index: Some(sizes),
                ..helper_buffer(&format!("{}.{SIZES}", buffer_name(set)), &[])
            });
        }
    }
    Ok(helpers)
}

/// The set and the members' text of each argument buffer.
fn structs(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let found = pattern!(r"(?s)\nstruct spvDescriptorSetBuffer(\d+)\n\{\n(.*?\n)\};").captures_iter(text);
    found.filter_map(|found| Some((found[1].parse().ok()?, found.get(2)?.as_str())))
}

fn member_id(line: &str) -> Option<u32> {
    pattern!(r"^[^/]* \[\[id\((\d+)\)\]\]").captures(line)?[1].parse().ok()
}

/// Metal packs a struct's members whatever their ids, and Slang and naga leave unused resources out of their code.
pub fn with_gaps_filled(text: &str, helpers: &[Binding], layout: &Layout) -> Result<String, String> {
    let mut filled = text.to_owned();
    for (set, members) in structs(text) {
        let mut padded = String::new();
        let mut next_id = 0;
        for line in members.split_inclusive('\n') {
            if let Some(id) = member_id(line) {
                padded.extend((next_id..id).map(|gap| format!("    constant void* spvUnused{gap} [[id({gap})]];\n")));
                let has_id =
                    |binding: &&Binding| [binding.metal_index, binding.metal_sampler_index].contains(&Some(id));
                let owner = layout.bindings.iter().chain(helpers).filter(|binding| binding.set == set).find(has_id);
                next_id = id + owner.ok_or_else(|| untrue(format!("it lacks `{}`", line.trim())))?.count.max(1);
            }
            padded += line;
        }
        let start = format!("spvDescriptorSetBuffer{set}\n{{\n");
        filled = filled.replacen(&format!("{start}{members}"), &format!("{start}{padded}"), 1);
    }
    Ok(filled)
}

/// Gives each handle its offset, and lists the buffers themselves and the helpers that are in them.
pub fn describe(text: &str, helpers: &[Binding], layout: &mut Layout) -> Result<(), Message> {
    let mut buffers = Vec::new();
    for (set, members) in structs(text) {
        let ids = Vec::from_iter(members.lines().filter(|line| !line.contains(" spvUnused")).map(member_id));
        for helper in helpers.iter().filter(|helper| helper.set == set && ids.contains(&helper.metal_index)) {
            let unbounded = layout.bindings.iter().find(|binding| binding.set == set && binding.count == 0);
            if let Some(array) = unbounded.filter(|array| array.metal_index < helper.metal_index) {
                let problem = format!("`{}` is an unbounded array, and `{}` would follow it", array.name, helper.name);
                return Err(Message::unsupported(problem, "give the array a set of its own"));
            }
            layout.bindings.push(helper.clone());
        }
        buffers.push(Binding { set, metal_index: Some(set), ..helper_buffer(&buffer_name(set), &[]) });
    }
    for binding in &mut layout.bindings {
        binding.offset = Some(HANDLE_BYTES * u64::from(binding.metal_index()));
    }
    layout.bindings.extend(buffers);
    Ok(())
}
