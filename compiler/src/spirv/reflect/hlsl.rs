//! Undoes what glslang does to HLSL's declarations.

use shaderd_proto::{Block, Layout, Member};

use crate::layout::{end_of, shaped, with_lengths};

/// The one member of the block that stands for a structured buffer.
const ELEMENTS: &str = "@data";

pub fn as_declared(mut layout: Layout) -> Layout {
    for block in layout.bindings.iter_mut().filter_map(|binding| binding.block.as_mut()) {
        restore_members(&mut block.members);
        if let [elements] = &block.members[..]
            && elements.name == ELEMENTS
        {
            *block = element_block(elements);
        }
    }
    for block in &mut layout.push_constants {
        restore_members(&mut block.members);
    }
    for varying in layout.inputs.iter_mut().chain(&mut layout.outputs) {
        varying.name = varying.name.trim_start_matches("@entryPointOutput").trim_start_matches('.').to_owned();
    }
    layout
}

pub(super) fn restore_members(members: &mut [Member]) {
    transpose_matrices(members);
    trim_padding(members);
}

/// D3D's rules pack a member into the padding at the end of an array or a matrix.
fn trim_padding(members: &mut [Member]) {
    let offsets = Vec::from_iter(members.iter().map(|member| member.offset));
    for member in members {
        trim_padding(&mut member.members);
        if let Some(next) = offsets.iter().filter(|offset| **offset > member.offset).min() {
            member.size = member.size.min(next - member.offset);
        }
    }
}

/// An HLSL matrix's rows are SPIR-V's columns.
fn transpose_matrices(members: &mut [Member]) {
    for member in members {
        transpose_matrices(&mut member.members);
        let (Some(spirv_columns), Some(spirv_rows)) = (member.columns, member.rows) else { continue };
        let scalar = member.r#type.split(char::is_numeric).next().unwrap_or_default();
        member.r#type = with_lengths(shaped(scalar, &[spirv_rows, spirv_columns]), &member.array);
        member.columns = Some(spirv_rows);
        member.rows = Some(spirv_columns);
        member.row_major = member.row_major.map(|row_major| !row_major);
    }
}

pub(super) fn element_block(elements: &Member) -> Block {
    let r#type = elements.r#type.trim_end_matches("[]").to_owned();
    let stride = elements.array_stride;
    if !elements.members.is_empty() {
        return Block {
            r#type,
            size: end_of(&elements.members),
            members: elements.members.clone(),
            stride,
            ..Block::default()
        };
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
    Block { r#type, size, members: vec![element], stride, ..Block::default() }
}
