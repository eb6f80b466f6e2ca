//! Declares storage buffers as SPIR-V 1.0 does, so that the code needs no extension for them.

use std::collections::HashSet;

use spirv::{Decoration, Op, StorageClass};

use crate::spirv::module::{Module, string};

const EXTENSION: &str = "SPV_KHR_storage_buffer_storage_class";
/// From this version on, the storage class needs no extension.
const FIRST_WITH_STORAGE_CLASS: u8 = 3;
const STORAGE_BUFFER: u32 = StorageClass::StorageBuffer as u32;

pub fn without_extension(module: Module) -> Module {
    if module.minor_version() >= FIRST_WITH_STORAGE_CLASS || module.extensions().all(|name| name != EXTENSION) {
        return module;
    }
    let pointees = |class: StorageClass| -> HashSet<u32> {
        module
            .declared(Op::TypePointer)
            .filter(|operands| operands[1] == class as u32)
            .map(|operands| operands[2])
            .collect()
    };
    let (in_storage, in_uniforms) = (pointees(StorageClass::StorageBuffer), pointees(StorageClass::Uniform));
    let is_storage_block =
        |operands: &[u32]| operands[1] == Decoration::Block as u32 && in_storage.contains(&operands[0]);
    // A block's decoration would have to say both.
    if module.declared(Op::Decorate).any(|operands| is_storage_block(operands) && in_uniforms.contains(&operands[0])) {
        return module;
    }
    module.rewritten(|op, operands| {
        match (op, &mut *operands) {
            (Some(Op::TypePointer), [_, class @ STORAGE_BUFFER, _])
            | (Some(Op::Variable), [_, _, class @ STORAGE_BUFFER]) => *class = StorageClass::Uniform as u32,
            (Some(Op::Decorate), operands) if is_storage_block(operands) => {
                operands[1] = Decoration::BufferBlock as u32
            }
            _ => {}
        }
        op != Some(Op::Extension) || string(operands) != EXTENSION
    })
}
