//! What the emitted code still uses.

use std::collections::HashSet;

use spirv::{Decoration, Op};

use crate::spirv::module::Module;

#[derive(Default)]
pub struct Usage {
    /// The variables and other pointers that a function accesses.
    pub pointers: HashSet<u32>,
    pub spec_ids: HashSet<u32>,
    pub structs: HashSet<u32>,
}

impl Usage {
    pub fn read(module: &Module) -> Self {
        const SPEC_ID: u32 = Decoration::SpecId as u32;
        let mut usage = Self::default();
        for instruction in module.declarations() {
            match (instruction.op, instruction.operands) {
                (Some(Op::Decorate), &[_, SPEC_ID, id]) => {
                    usage.spec_ids.insert(id);
                }
                (Some(Op::TypeStruct), &[id, ..]) => {
                    usage.structs.insert(id);
                }
                _ => {}
            }
        }
        for instruction in module.instructions().skip_while(|instruction| instruction.op != Some(Op::Function)) {
            if let Some(op) = instruction.op
                && let Some(pointers) = pointer_operands(op, instruction.operands)
            {
                usage.pointers.extend(pointers);
            }
        }
        usage
    }
}

/// The operands through which an instruction can reach a variable. Others may be literals that look like ids.
fn pointer_operands(op: Op, operands: &[u32]) -> Option<&[u32]> {
    match op {
        Op::Store | Op::AtomicStore => operands.get(..1),
        Op::CopyMemory | Op::CopyMemorySized => operands.get(..2),
        Op::FunctionCall | Op::Select | Op::Phi => operands.get(2..),
        Op::ExtInst => operands.get(4..),
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedArrayLengthKHR => operands.get(3..4),
        Op::Load
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::ArrayLength
        | Op::ImageTexelPointer
        | Op::CopyObject => operands.get(2..3),
        _ if (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32)) => operands.get(2..3),
        _ => None,
    }
}
