//! A layout as a table for people, with the padding shown.

use shaderd_proto::{Binding, Layout, Member, NamedBlock, Varying};

pub fn render(layout: &Layout) -> String {
    let mut lines = vec![format!("{} shader, entry point `{}`", layout.stage, layout.entry_point)];
    if !layout.workgroup_size.is_empty() {
        let size = |(dimension, size): (u32, &u32)| {
            let constant = layout.workgroup_size_constants.iter().find(|constant| constant.dimension == dimension);
            constant.map_or_else(|| size.to_string(), |constant| format!("{size} (constant {})", constant.id))
        };
        lines.push(format!(
            "workgroup size {}",
            (0..).zip(&layout.workgroup_size).map(size).collect::<Vec<_>>().join(" x ")
        ));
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

fn unused(used: bool) -> &'static str {
    if used { "" } else { " (unused)" }
}

fn varying(varying: &Varying) -> String {
    let interpolation = varying.interpolation.as_ref().map(|mode| format!("{mode} ")).unwrap_or_default();
    format!("location {}: {interpolation}{} {}{}", varying.location, varying.r#type, varying.name, unused(varying.used))
}

fn binding(binding: &Binding) -> Vec<String> {
    let count = match binding.count {
        0 => "[]".to_owned(),
        1 => String::new(),
        count => format!("[{count}]"),
    };
    let size = binding.block.as_ref().map(|block| format!(", {} bytes", block.size)).unwrap_or_default();
    let Binding { set, binding: number, kind, name, .. } = binding;
    let title = format!("set {set}, binding {number}: {kind} {name}{count}{size}{}", unused(binding.used));
    with_members(title, binding.block.as_ref().map_or(&[], |block| &block.members))
}

fn named_block(block: &NamedBlock) -> Vec<String> {
    with_members(format!("{}, {} bytes{}", block.name, block.size, unused(block.used)), &block.members)
}

fn with_members(title: String, members: &[Member]) -> Vec<String> {
    let mut rows = vec![title];
    if !members.is_empty() {
        rows.push(format!("{:>8} {:>6}", "offset", "size"));
        member_rows(members, 0, 0, &mut rows);
    }
    rows
}

/// Offsets are from the start of the block. An array of structs shows its first element.
fn member_rows(members: &[Member], base: u64, depth: usize, rows: &mut Vec<String>) {
    let row =
        |offset: u64, size: u64, text: String| format!("{:>8} {size:>6}  {}{text}", base + offset, "  ".repeat(depth));
    let mut end = 0;
    for member in members {
        if member.offset > end {
            rows.push(row(end, member.offset - end, "(padding)".to_owned()));
        }
        let mut text = format!("{} {}", member.reference.as_ref().unwrap_or(&member.r#type), member.name);
        text.extend(member.array_stride.map(|stride| format!(", element stride {stride}")));
        let major = if member.row_major == Some(true) { "row" } else { "column" };
        text.extend(member.matrix_stride.map(|stride| format!(", {major} stride {stride}")));
        rows.push(row(member.offset, member.size, text));
        member_rows(&member.members, base + member.offset, depth + 1, rows);
        end = end.max(member.offset + member.size);
    }
}
