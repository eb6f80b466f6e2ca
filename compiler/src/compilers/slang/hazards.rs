//! What Slang does not survive when it writes WGSL. Its reflection shows where that can be, and its SPIR-V whether it is.
//!
//! It crashes on `asuint` or its kin of an element of a constant buffer's array of scalars. And it may never end if a
//! constant is computed from a specialization constant.

use std::collections::HashSet;

use spirv::{Op, StorageClass};

use super::reflection::{TypeLayout, category, kind};
use crate::spirv::module::Module;
use crate::spirv::rewrite::constants;

pub fn are_possible(parameters: TypeLayout) -> bool {
    match parameters.kind() {
        kind::STRUCT => parameters.fields().any(|field| are_possible(field.layout())),
        kind::CONSTANT_BUFFER | kind::PARAMETER_BLOCK => are_possible(parameters.element()),
        kind::ARRAY => parameters.element().kind() == kind::SCALAR || are_possible(parameters.element()),
        _ => parameters.size(category::SPECIALIZATION_CONSTANT) > 0,
    }
}

pub fn are_in(module: &Module) -> bool {
    constants::has_computed(module) || takes_bits_of_constants(module)
}

fn takes_bits_of_constants(module: &Module) -> bool {
    const CLASSES: [u32; 2] = [StorageClass::Uniform as u32, StorageClass::PushConstant as u32];
    let mut from_constants = HashSet::new();
    module.instructions().any(|instruction| {
        match (instruction.op, instruction.operands) {
            (Some(Op::Variable), [_, id, class, ..]) if CLASSES.contains(class) => _ = from_constants.insert(*id),
            (Some(Op::AccessChain | Op::Load | Op::CompositeExtract), [_, id, from, ..])
                if from_constants.contains(from) =>
            {
                from_constants.insert(*id);
            }
            (Some(Op::Bitcast), [_, _, value]) => return from_constants.contains(value),
            _ => {}
        }
        false
    })
}
