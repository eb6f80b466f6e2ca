//! Buffers that GLSL can't declare as they are packed.

use std::collections::HashSet;

use shaderd_proto::Member;
use spirv::Op;

use crate::Message;
use crate::layout::all_members;
use crate::spirv::module::Module;
use crate::spirv::reflect::{Declarations, Types, Variable};
use crate::spirv::rewrite::packing::{self, BufferKind, Rules};
use crate::spirv::rewrite::raw_buffers::{self, PushConstants};

/// Turns into plain words the buffers that SPIRV-Cross would silently declare with another layout.
pub fn without_misread(module: &Module) -> Result<Module, Message> {
    with_words(module, |declarations, variable, buffer| {
        // It picks a rule by the offsets alone, and with gaps that can be either one.
        let has_strides = |rules| packing::has_strides_of(declarations, variable, rules);
        let is_safe = if buffer == BufferKind::Storage {
            packing::follows(declarations, variable, Rules::Std430)
                || has_strides(Rules::Std430) && has_strides(Rules::Std140)
        } else {
            has_strides(Rules::Std140)
        };
        !is_safe || has_mixed_orders(declarations, variable)
    })
}

/// GLSL gives a whole member of a block one matrix order.
fn has_mixed_orders(declarations: &Declarations, variable: &Variable) -> bool {
    let has_both = |member: &Member| {
        let inner = all_members(&member.members);
        [true, false].iter().all(|order| inner.iter().any(|part| part.row_major == Some(*order)))
    };
    let block = Types::new(declarations).block(declarations.element_type(variable.type_id));
    block.is_some_and(|block| block.members.iter().any(has_both))
}

pub fn with_standard_packing(module: &Module) -> Result<Module, Message> {
    with_words(module, |declarations, variable, buffer| {
        let follows = |rules| packing::follows(declarations, variable, rules);
        !(follows(Rules::Std140) || (buffer == BufferKind::Storage && follows(Rules::Std430)))
    })
}

/// For an old driver, SPIRV-Cross passes what is loaded beside a row-major matrix through a function. That takes no array.
pub fn loads_array_of_matrices(module: &Module) -> bool {
    let mut holders: HashSet<u32> = module.declared(Op::TypeMatrix).map(|operands| operands[0]).collect();
    let mut arrays = HashSet::new();
    module.instructions().any(|instruction| {
        match (instruction.op, instruction.operands) {
            (Some(op @ (Op::TypeArray | Op::TypeStruct)), [id, parts @ ..])
                if parts.iter().any(|part| holders.contains(part)) =>
            {
                holders.insert(*id);
                arrays.extend((op == Op::TypeArray).then_some(*id));
            }
            (Some(Op::Load), [type_id, ..]) => return arrays.contains(type_id),
            _ => {}
        }
        false
    })
}

/// Push constants become plain uniforms, which have no offsets.
fn with_words(
    module: &Module,
    is_unfit: impl Fn(&Declarations, &Variable, BufferKind) -> bool,
) -> Result<Module, Message> {
    raw_buffers::apply(module, PushConstants::Array, |declarations, variable, buffer| {
        buffer != BufferKind::PushConstants && is_unfit(declarations, variable, buffer)
    })
}
