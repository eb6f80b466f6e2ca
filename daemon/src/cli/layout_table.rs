//! A layout as a table for people, with the padding shown.

use shaderd_proto::{Binding, Layout, Member, NamedBlock, Varying};
use shaderd_tools::blocks::{Span, spans};

pub fn render(layout: &Layout) -> String {
    let mut lines = vec![title(layout)];
    if !layout.workgroup_size.is_empty() {
        lines.push(workgroup_size(layout));
    }
    let mut section = |title: &str, rows: Vec<String>| {
        if !rows.is_empty() {
            lines.extend([String::new(), title.to_owned()]);
            lines.extend(rows.iter().map(|row| format!("  {}", row.trim_end())));
        }
    };
    section("inputs", layout.inputs.iter().map(varying).collect());
    section("outputs", layout.outputs.iter().map(varying).collect());
    section("bindings", layout.bindings.iter().flat_map(binding).collect());
    let uniforms = layout.uniforms.iter().map(|each| format!("{} {}{}", each.r#type, each.name, unused(each.used)));
    section("uniforms", uniforms.collect());
    let pairs = layout.combined_samplers.iter();
    section(
        "combined samplers",
        pairs.map(|pair| format!("unit {}: {} = {} + {}", pair.unit, pair.name, pair.texture, pair.sampler)).collect(),
    );
    section("push constants", layout.push_constants.iter().flat_map(named_block).collect());
    section("shader records", layout.shader_records.iter().flat_map(named_block).collect());
    section("buffer references", layout.buffer_references.iter().flat_map(named_block).collect());
    let ray_data =
        layout.ray_data.iter().map(|data| format!("{} {} {}, {} bytes", data.kind, data.r#type, data.name, data.size));
    section("ray data", ray_data.collect());
    let constants = layout.specialization_constants.iter();
    let constants = constants
        .map(|each| format!("id {}: {} {} = {}{}", each.id, each.r#type, each.name, each.default, unused(each.used)));
    section("specialization constants", constants.collect());
    section("capabilities", layout.capabilities.clone());
    section("extensions", layout.extensions.clone());
    lines.join("\n") + "\n"
}

fn title(layout: &Layout) -> String {
    let stages = layout.stages.join(", ");
    if stages.is_empty() {
        format!("{} shader, entry point `{}`", layout.stage, layout.entry_point)
    } else {
        format!("program of {stages}")
    }
}

fn workgroup_size(layout: &Layout) -> String {
    let mut sizes = Vec::new();
    for (dimension, size) in (0..).zip(&layout.workgroup_size) {
        let constant = layout.workgroup_size_constants.iter().find(|constant| constant.dimension == dimension);
        sizes.push(match constant {
            Some(constant) => format!("{size} (constant {})", constant.id),
            None => size.to_string(),
        });
    }
    format!("workgroup size {}", sizes.join(" x "))
}

fn unused(used: bool) -> &'static str {
    if used { "" } else { " (unused)" }
}

fn varying(varying: &Varying) -> String {
    let interpolation = varying.interpolation.as_ref().map(|mode| format!("{mode} ")).unwrap_or_default();
    let location = varying.location.map(|location| format!("location {location}: ")).unwrap_or_default();
    let notes = notes([
        varying.semantic.clone(),
        labelled("component", varying.component),
        varying.gl_name.clone().filter(|name| *name != varying.name),
    ]);
    format!("{location}{interpolation}{} {}{notes}{}", varying.r#type, varying.name, unused(varying.used))
}

/// What the target calls something.
fn notes(parts: impl IntoIterator<Item = Option<String>>) -> String {
    let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { String::new() } else { format!(" [{}]", parts.join(", ")) }
}

fn labelled(label: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
    value.map(|value| format!("{label} {value}"))
}

fn binding(binding: &Binding) -> Vec<String> {
    let count = match binding.count {
        0 => "[]".to_owned(),
        1 => String::new(),
        count => format!("[{count}]"),
    };
    let size = binding.block.as_ref().map(|block| format!(", {} bytes", block.size)).unwrap_or_default();
    let Binding { set, binding: number, kind, name, .. } = binding;
    let notes = notes([
        binding.register.clone(),
        binding.sampler_register.clone(),
        labelled("space", binding.space),
        labelled("index", binding.metal_index),
        labelled("sampler index", binding.metal_sampler_index),
        binding.gl_name.clone(),
        labelled("unit", binding.unit),
        labelled("in", binding.parent.as_ref()),
        labelled("offset", binding.offset),
        labelled("stride", binding.block.as_ref().and_then(|block| block.stride)),
        Some(binding.stages.join(" + ")),
    ]);
    let title = format!("set {set}, binding {number}: {kind} {name}{count}{size}{notes}{}", unused(binding.used));
    with_members(title, binding.block.as_ref().map_or(&[], |block| &block.members))
}

fn named_block(block: &NamedBlock) -> Vec<String> {
    let notes = notes([
        block.register.clone(),
        labelled("space", block.space),
        labelled("index", block.metal_index),
        block.gl_name.clone(),
        Some(block.stages.join(" + ")),
    ]);
    with_members(format!("{}, {} bytes{notes}{}", block.name, block.size, unused(block.used)), &block.members)
}

fn with_members(title: String, members: &[Member]) -> Vec<String> {
    let mut rows = vec![title];
    if !members.is_empty() {
        rows.push(format!("{:>8} {:>6}", "offset", "size"));
    }
    for Span { offset, size, depth, member } in spans(members, 0) {
        let indent = "  ".repeat(depth);
        let content = member.map_or_else(|| "(padding)".to_owned(), declaration);
        rows.push(format!("{offset:>8} {size:>6}  {indent}{content}"));
    }
    rows
}

fn declaration(member: &Member) -> String {
    let mut text = format!("{} {}", member.reference.as_ref().unwrap_or(&member.r#type), member.name);
    if let Some(stride) = member.array_stride {
        text += &format!(", element stride {stride}");
    }
    if let Some(stride) = member.matrix_stride {
        let major = if member.row_major() { "row" } else { "column" };
        text += &format!(", {major} stride {stride}");
    }
    text
}
