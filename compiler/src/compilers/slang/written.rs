//! Makes a layout true of the text that Slang has written. Its reflection describes what it was given.

use shaderd_proto::{Binding, Block, Layout, Member, Varying};

use crate::emitted::metal::{self, Table};
use crate::emitted::structs::{self, Structs};
use crate::emitted::{hlsl, source_name};
use crate::reflect::adopt::Adoption;
use crate::reflect::merge::{self, untrue};
use crate::wgsl::browser;
use crate::{Format, Message, Stage};

use super::layout::GLOBALS;

/// What a root signature must allow, for HLSL that indexes a heap.
const D3D_HEAPS: [&str; 2] = ["ResourceDescriptorHeap", "SamplerDescriptorHeap"];
const FIRST_WITH_HEAPS: u32 = 66;

/// Returns the artifact.
pub fn finish(text: String, format: Format, shader_model: u32, layout: &mut Layout) -> Result<String, Message> {
    let text = name_entry_point(text, format, layout);
    match format {
        Format::Wgsl => return finish_wgsl(&text, layout),
        Format::Hlsl => check_hlsl(&text, shader_model, layout)?,
        Format::Msl => adopt_metal(&text, layout)?,
        _ => {
            let structs = Structs::read(&text, format);
            if let Some(name) = structs.name_starting("GlobalParams_") {
                adopt_buffer(&structs, name, GLOBALS, layout)?;
            }
        }
    }
    Ok(text)
}

/// Slang gives `main` a suffix, and no other name that the target reserves.
fn name_entry_point(mut text: String, format: Format, layout: &mut Layout) -> String {
    let name = layout.entry_point.rsplit('.').next().unwrap_or_default().to_owned();
    let renamed = format!("{name}_0");
    let is_reserved = match format {
        Format::Wgsl => naga::keywords::wgsl::RESERVED.contains(&name.as_str()),
        Format::Msl => metal::RESERVED.split(' ').any(|word| word == name),
        Format::Cuda | Format::Cpp | Format::Hlsl | Format::Spirv | Format::Glsl | Format::Essl | Format::Binary => {
            false
        }
    };
    let heading = if format == Format::Wgsl { "fn" } else { "[[" };
    let is_definition =
        |start: &usize| text[..*start].rsplit('\n').next().is_some_and(|line| line.starts_with(heading));
    let definition = text.match_indices(&format!(" {name}(")).map(|(start, _)| start).find(is_definition);
    layout.entry_point = match definition {
        Some(start) if is_reserved => {
            text.insert(start + 1 + name.len(), '_');
            name + "_"
        }
        _ if !text.contains(&format!(" {name}(")) && text.contains(&format!(" {renamed}(")) => renamed,
        _ => name,
    };
    text
}

fn finish_wgsl(text: &str, layout: &mut Layout) -> Result<String, Message> {
    let browser::Written { text, layout: mut emitted } = browser::finish(text)?;
    let blocks = emitted.bindings.iter_mut().filter_map(|binding| binding.block.as_mut());
    for block in blocks {
        restore_names(&mut block.members);
    }
    for binding in &mut emitted.bindings {
        binding.name = source_name(&binding.name).to_owned();
    }
    merge::merge_resources(layout, &mut emitted)?;
    merge::merge_constants(&layout.specialization_constants, &mut emitted.specialization_constants);
    adopt_locations(&mut layout.inputs, &emitted.inputs)?;
    adopt_locations(&mut layout.outputs, &emitted.outputs)?;
    layout.bindings = emitted.bindings;
    layout.push_constants = emitted.push_constants;
    layout.specialization_constants = emitted.specialization_constants;
    layout.workgroup_size = emitted.workgroup_size;
    Ok(text)
}

fn restore_names(members: &mut [Member]) {
    for member in members {
        member.name = source_name(&member.name).to_owned();
        restore_names(&mut member.members);
    }
}

/// Those of one name are in the same order in both lists. What a function returns has no name.
fn adopt_locations(declared: &mut Vec<Varying>, emitted: &[Varying]) -> Result<(), String> {
    let mut unclaimed: Vec<&Varying> = emitted.iter().collect();
    // Slang numbers the names that it repeats in the order that it meets them.
    unclaimed.sort_by_key(|varying| (varying.name.len(), &varying.name));
    for varying in declared.iter_mut() {
        let name = varying.name.rsplit('.').next().filter(|name| !name.is_empty()).unwrap_or("output");
        match unclaimed.iter().position(|other| source_name(&other.name) == name) {
            Some(place) => {
                let same = unclaimed.remove(place);
                varying.location = same.location;
                varying.index = same.index;
                varying.interpolation = same.interpolation.clone().or(varying.interpolation.take());
            }
            None => varying.used = false,
        }
    }
    if let Some(other) = unclaimed.first() {
        return Err(untrue(format!("it lacks the input or output `{}`", other.name)));
    }
    declared.retain(|varying| varying.used);
    declared.sort_by_key(|varying| (varying.location, varying.index));
    Ok(())
}

fn check_hlsl(text: &str, shader_model: u32, layout: &mut Layout) -> Result<(), Message> {
    hlsl::check_16_bit_members(layout, shader_model)?;
    hlsl::check_registers(text, layout)?;
    for heap in D3D_HEAPS.into_iter().filter(|heap| text.contains(&format!("{heap}["))) {
        if shader_model < FIRST_WITH_HEAPS {
            return Err(Message::unsupported(
                format!("it indexes `{heap}`"),
                "set the target's `version` to 6.6 or later",
            ));
        }
        layout.extensions.push(heap.to_owned());
    }
    // A render target is the one that its semantic names.
    for output in &mut layout.outputs {
        output.location = render_target(output).or(output.location);
    }
    Ok(())
}

pub fn render_target(output: &Varying) -> Option<u32> {
    output.semantic.as_ref()?.to_uppercase().strip_prefix("SV_TARGET")?.parse().ok()
}

fn adopt_metal(text: &str, layout: &mut Layout) -> Result<(), Message> {
    let arguments = metal::arguments(text);
    let structs = Structs::read(text, Format::Msl);
    for argument in arguments.iter().filter(|argument| argument.table == Table::Buffer) {
        let is_same =
            |binding: &&Binding| Table::of(binding) == Table::Buffer && binding.metal_index == Some(argument.index);
        let name = layout.bindings.iter().find(is_same).map(|binding| binding.name.clone());
        if let (Some(name), Some(pointee)) = (name, structs::pointee(argument.type_text)) {
            adopt_buffer(&structs, pointee, &name, layout)?;
        }
    }
    metal::check_arguments(&arguments, layout)?;
    match Stage::from_name(&layout.stage) {
        Some(Stage::Vertex) => adopt_locations(&mut layout.inputs, &attributed(text, "attribute("))?,
        Some(Stage::Fragment) => adopt_locations(&mut layout.outputs, &attributed(text, "color("))?,
        _ => {}
    }
    Ok(())
}

/// The fields whose attribute is such as `color(1)` or `color(0), index(1)`.
fn attributed(text: &str, start: &str) -> Vec<Varying> {
    let number = |attribute: &str, start: &str| attribute.split_once(start)?.1.split(')').next()?.parse().ok();
    let fields = structs::declared(text).into_iter().flat_map(|(_, fields)| fields);
    let varyings = fields.map(|field| Varying {
        name: field.name.to_owned(),
        location: number(field.attribute, start),
        index: number(field.attribute, "index("),
        ..Varying::default()
    });
    varyings.filter(|varying| varying.location.is_some()).collect()
}

/// Gives the binding called `name` the offsets of the emitted type, and does the same for the handles inside it.
fn adopt_buffer(structs: &Structs, type_text: &str, name: &str, layout: &mut Layout) -> Result<(), String> {
    let binding = layout.bindings.iter_mut().find(|binding| binding.name == name);
    let Some(block) = binding.and_then(|binding| binding.block.as_mut()) else { return Ok(()) };
    let Some(emitted) = structs.block(type_text, block.stride.is_some()) else { return Ok(()) };
    Adoption::default().block(block, &emitted).map_err(|reason| untrue(format!("in `{name}`, {reason}")))?;

    let mut inner_buffers = Vec::new();
    for handle in layout.bindings.iter_mut().filter(|binding| binding.parent.as_deref() == Some(name)) {
        let path = handle.name.strip_prefix(&format!("{name}.")).unwrap_or(&handle.name);
        if let Some((offset, member)) = member_at(&emitted, path) {
            handle.offset = Some(offset);
            inner_buffers.extend(member.reference.clone().map(|pointee| (pointee, handle.name.clone())));
        }
    }
    inner_buffers.iter().try_for_each(|(pointee, name)| adopt_buffer(structs, pointee, name, layout))
}

/// The member at a path such as `material.albedo`, with its offset in the block.
fn member_at<'a>(block: &'a Block, path: &str) -> Option<(u64, &'a Member)> {
    let mut found: Option<(u64, &Member)> = None;
    for name in path.split('.') {
        let (base, members) = found.map_or((0, &block.members), |(offset, member)| (offset, &member.members));
        let member = members.iter().find(|member| member.name == name)?;
        found = Some((base + member.offset, member));
    }
    found
}
