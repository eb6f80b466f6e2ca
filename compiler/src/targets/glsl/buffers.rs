//! Buffers that GLSL can't declare as they are packed.

use shaderd_proto::Member;
use spirv::Op;

use crate::Message;
use crate::reflect::{Declarations, Types, Variable, all_members};
use crate::rewrite::packing::{self, Buffer, Rules};
use crate::rewrite::raw_buffers::{self, PushConstants};
use crate::spirv_module::Module;

/// GLSL gives a whole member of a block one matrix order, and SPIRV-Cross would pick either.
pub fn without_mixed_orders(module: &Module) -> Result<Module, Message> {
    if module.declared(Op::TypeMatrix).next().is_none() {
        return Ok(module.clone());
    }
    let has_both = |member: &Member| {
        let inner = all_members(&member.members);
        [true, false].iter().all(|order| inner.iter().any(|part| part.row_major == Some(*order)))
    };
    with_words(module, |declarations, variable, _| {
        let block = Types::new(declarations).block(packing::block_of(declarations, variable));
        block.is_some_and(|block| block.members.iter().any(has_both))
    })
}

pub fn with_standard_packing(module: &Module) -> Result<Module, Message> {
    with_words(module, |declarations, variable, buffer| {
        let follows = |rules| packing::follows(declarations, variable, rules);
        !(follows(Rules::Std140) || (buffer == Buffer::Storage && follows(Rules::Std430)))
    })
}

/// Push constants become plain uniforms, which have no offsets.
fn with_words(module: &Module, is_unfit: impl Fn(&Declarations, &Variable, Buffer) -> bool) -> Result<Module, Message> {
    raw_buffers::apply(module, PushConstants::Array, |declarations, variable, buffer| {
        buffer != Buffer::PushConstants && is_unfit(declarations, variable, buffer)
    })
}
