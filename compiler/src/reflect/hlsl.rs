//! Undoes what glslang does to HLSL's declarations.

use shaderd_proto::{Block, Layout, Member};

use super::{end_of, shaped, with_lengths};

/// The one member of the block that stands for a structured buffer.
const ELEMENTS: &str = "@data";

pub fn as_declared(mut layout: Layout) -> Layout {
    for block in layout.bindings.iter_mut().filter_map(|binding| binding.block.as_mut()) {
        block.members.iter_mut().for_each(transpose);
        if let [elements] = &block.members[..]
            && elements.name == ELEMENTS
        {
            *block = element_block(elements);
        }
    }
    layout.push_constants.iter_mut().flat_map(|block| &mut block.members).for_each(transpose);
    for varying in layout.inputs.iter_mut().chain(&mut layout.outputs) {
        varying.name = varying.name.trim_start_matches("@entryPointOutput").trim_start_matches('.').to_owned();
    }
    layout
}

/// An HLSL matrix's rows are SPIR-V's columns.
fn transpose(member: &mut Member) {
    member.members.iter_mut().for_each(transpose);
    if let (Some(rows), Some(columns), Some(scalar)) =
        (member.columns, member.rows, member.r#type.split(char::is_numeric).next())
    {
        member.r#type = with_lengths(shaped(scalar, &[columns, rows]), &member.array);
        (member.columns, member.rows, member.row_major) =
            (Some(columns), Some(rows), member.row_major.map(|major| !major));
    }
}

fn element_block(elements: &Member) -> Block {
    let (r#type, stride) = (elements.r#type.trim_end_matches("[]").to_owned(), elements.array_stride);
    if !elements.members.is_empty() {
        return Block { r#type, size: end_of(&elements.members), members: elements.members.clone(), stride };
    }
    let size = stride.unwrap_or(0);
    let element = Member {
        name: String::new(),
        r#type: r#type.clone(),
        size,
        array: Vec::new(),
        array_stride: None,
        ..elements.clone()
    };
    Block { r#type, size, members: vec![element], stride }
}
