//! Buffers that GLSL can't declare as they are packed.

use shaderd_proto::Member;
use spirv::Op;

use crate::Message;
use crate::reflect::{Declarations, Types, Variable, all_members};
use crate::rewrite::packing::{self, Buffer, Rules};
use crate::rewrite::raw_buffers::{self, PushConstants};
use crate::spirv_module::Module;

/// Those that SPIRV-Cross would declare in another way, and not notice.
pub fn without_misread(module: &Module) -> Result<Module, Message> {
    with_words(module, |declarations, variable, buffer| {
        let first_choice = if buffer == Buffer::Storage { Rules::Std430 } else { Rules::Std140 };
        !packing::has_strides_of(declarations, variable, first_choice)
            || !packing::has_members_in_order(declarations, variable)
            || has_mixed_orders(declarations, variable)
    })
}

/// GLSL gives a whole member of a block one matrix order.
fn has_mixed_orders(declarations: &Declarations, variable: &Variable) -> bool {
    let has_both = |member: &Member| {
        let inner = all_members(&member.members);
        [true, false].iter().all(|order| inner.iter().any(|part| part.row_major == Some(*order)))
    };
    let block = Types::new(declarations).block(packing::block_of(declarations, variable));
    block.is_some_and(|block| block.members.iter().any(has_both))
}

pub fn with_standard_packing(module: &Module) -> Result<Module, Message> {
    with_words(module, |declarations, variable, buffer| {
        let follows = |rules| packing::follows(declarations, variable, rules);
        !(follows(Rules::Std140) || (buffer == Buffer::Storage && follows(Rules::Std430)))
    })
}

/// For an old driver, SPIRV-Cross passes each matrix beside a row-major one through a function. That takes no array.
pub fn loads_array_of_matrices(module: &Module) -> bool {
    let matrices = Vec::from_iter(module.declared(Op::TypeMatrix).map(|operands| operands[0]));
    let mut arrays = Vec::new();
    for operands in module.declared(Op::TypeArray) {
        if matrices.contains(&operands[1]) || arrays.contains(&operands[1]) {
            arrays.push(operands[0]);
        }
    }
    !arrays.is_empty()
        && module.instructions().any(|each| each.op == Some(Op::Load) && arrays.contains(&each.operands[0]))
}

/// Push constants become plain uniforms, which have no offsets.
fn with_words(module: &Module, is_unfit: impl Fn(&Declarations, &Variable, Buffer) -> bool) -> Result<Module, Message> {
    raw_buffers::apply(module, PushConstants::Array, |declarations, variable, buffer| {
        buffer != Buffer::PushConstants && is_unfit(declarations, variable, buffer)
    })
}
