//! What SPIRV-Cross would write as HLSL that DXC refuses.

use spirv::{LoopControl, Op};

use super::editor::{Editor, Instruction, types_of_values};
use crate::spirv_module::Module;

/// In SPIR-V it is a hint. In HLSL it is an error if the compiler can't tell how often the loop runs.
pub fn without_unrolling(module: &Module) -> Module {
    module.rewritten(|op, operands| {
        if let (Some(Op::LoopMerge), [_, _, control, ..]) = (op, operands) {
            *control &= !LoopControl::UNROLL.bits();
        }
        true
    })
}

/// SPIRV-Cross writes a store as an exchange too, but may not declare the variable for the old value.
pub fn with_exchanges_for_atomic_stores(module: Module) -> Module {
    if module.instructions().all(|each| each.op != Some(Op::AtomicStore)) {
        return module;
    }
    let types = types_of_values(&module, |op| op == Op::TypeInt);
    let mut editor = Editor::new(&module);
    for instruction in std::mem::take(&mut editor.instructions) {
        let replacement = match instruction.parts() {
            (Some(Op::AtomicStore), &[pointer, scope, semantics, value]) if let Some(&type_id) = types.get(&value) => {
                Instruction::new(Op::AtomicExchange, [type_id, editor.new_id(), pointer, scope, semantics, value])
            }
            _ => instruction,
        };
        editor.instructions.push(replacement);
    }
    editor.finish()
}
