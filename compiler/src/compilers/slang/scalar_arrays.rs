//! For WGSL, Slang widens the elements of a constant buffer's array of scalars. It then crashes on `asuint` or its kin of one.

use std::collections::HashSet;

use spirv::{Op, StorageClass};

use super::reflection::{TypeLayout, kind};
use crate::spirv_module::Module;

/// Whether the constants among these parameters have such an array.
pub fn is_among(parameters: TypeLayout) -> bool {
    match parameters.kind() {
        kind::STRUCT => parameters.fields().any(|field| is_among(field.layout())),
        kind::CONSTANT_BUFFER | kind::PARAMETER_BLOCK => is_among(parameters.element()),
        kind::ARRAY => parameters.element().kind() == kind::SCALAR || is_among(parameters.element()),
        _ => false,
    }
}

/// Whether the code takes the bits of what it has loaded from constants.
pub fn may_be_reinterpreted(module: &Module) -> bool {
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
