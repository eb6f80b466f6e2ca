//! What SPIRV-Cross would write as HLSL that DXC refuses.

use std::collections::{HashMap, HashSet};

use spirv::{LoopControl, Op};

use super::editor::{Editor, Instruction};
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
    let integers: HashSet<u32> = module.declared(Op::TypeInt).map(|operands| operands[0]).collect();
    let mut types = HashMap::new();
    for instruction in
        module.instructions().filter(|each| !each.op.is_some_and(|op| op.is_type() || op.is_annotation()))
    {
        if let &[type_id, id, ..] = instruction.operands
            && integers.contains(&type_id)
        {
            types.insert(id, type_id);
        }
    }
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
