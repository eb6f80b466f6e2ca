//! Buffers that SPIRV-Cross would get wrong in HLSL, and not notice.

use std::collections::HashSet;

use spirv::Op;

use crate::Message;
use crate::reflect::Declarations;
use crate::rewrite::packing::{self, Buffer, Rules};
use crate::rewrite::raw_buffers::{self, PushConstants};
use crate::rewrite::types_of_values;
use crate::spirv_module::Module;

pub fn without_misread(module: &Module) -> Result<Module, Message> {
    let moved = moved_whole(module);
    raw_buffers::apply(module, PushConstants::Array, |declarations, variable, buffer| match buffer {
        Buffer::Storage => has_moved_nest(declarations, packing::block_of(declarations, variable), &moved),
        // A constant buffer gives each of a matrix's vectors a register.
        _ => !packing::has_strides_of(declarations, variable, Rules::Std140),
    })
}

/// The types that are loaded or stored.
fn moved_whole(module: &Module) -> HashSet<u32> {
    let declarations = Declarations::read(module);
    let pointers = types_of_values(module, |op| op == Op::TypePointer);
    let moved = module.instructions().filter_map(|instruction| match (instruction.op?, instruction.operands) {
        (Op::Load, [_, _, pointer, ..]) | (Op::Store, [pointer, ..]) => declarations.part(*pointers.get(pointer)?, 0),
        _ => None,
    });
    moved.collect()
}

/// SPIRV-Cross can't load or store at once what holds an array of arrays or of matrices.
fn has_moved_nest(declarations: &Declarations, id: u32, moved: &HashSet<u32>) -> bool {
    let is_moved = |id: u32| moved.contains(&id) && has_nest(declarations, id, false);
    raw_buffers::parts(declarations, id).into_iter().any(is_moved)
}

fn has_nest(declarations: &Declarations, id: u32, is_in_array: bool) -> bool {
    match declarations.type_of(id) {
        Some((Op::TypeMatrix, _)) => is_in_array,
        Some((Op::TypeArray, &[element, _])) => is_in_array || has_nest(declarations, element, true),
        _ => declarations.members(id).any(|(_, member)| has_nest(declarations, member, is_in_array)),
    }
}
