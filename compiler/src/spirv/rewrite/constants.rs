//! Turns specialization constants into plain ones, or into instructions of a function.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::editor::{Editor, Instruction};
use crate::spirv::module::{Module, constant_sources, reachable};
use crate::spirv::reflect::{Declarations, workgroup_size};

const SPEC_ID: u32 = Decoration::SpecId as u32;

fn sources(op: Option<Op>, operands: &[u32]) -> Option<&[u32]> {
    constant_sources(op?, operands.get(2..)?)
}

pub fn has_computed(module: &Module) -> bool {
    module.declarations().any(|each| sources(each.op, each.operands).is_some())
}

/// Fixes at its default each constant that an array's length, the workgroup size or a global's first value depends on.
/// `None` if there is none.
pub fn with_sizes_fixed(module: &Module) -> Option<Module> {
    const BUILT_IN: u32 = Decoration::BuiltIn as u32;
    const WORKGROUP_SIZE: u32 = BuiltIn::WorkgroupSize as u32;
    let mut pending = Vec::new();
    let mut made_from = HashMap::new();
    let mut spec_ids = HashMap::new();
    for instruction in module.declarations() {
        match (instruction.op, instruction.operands) {
            (Some(Op::TypeArray), &[_, _, id])
            | (Some(Op::Variable), &[_, _, _, id])
            | (Some(Op::Decorate), &[id, BUILT_IN, WORKGROUP_SIZE]) => pending.push(id),
            (Some(Op::ExecutionModeId), [_, _, ids @ ..]) => pending.extend(ids),
            (Some(Op::Decorate), &[id, SPEC_ID, number]) => {
                spec_ids.insert(id, number);
            }
            (op, operands) => made_from.extend(sources(op, operands).map(|ids| (operands[1], ids))),
        }
    }
    // Several constants can share a number, and so must share a value.
    let fixed = reachable(pending, |id| made_from.get(&id).copied());
    let numbers: HashSet<&u32> = fixed.iter().filter_map(|id| spec_ids.get(id)).collect();
    if numbers.is_empty() {
        return None;
    }
    Some(made_plain(module, |id| spec_ids.get(&id).is_some_and(|number| numbers.contains(number))).finish())
}

/// Replaces a workgroup size that is given by constants with plain numbers.
pub fn with_literal_workgroup_size(module: Module) -> Module {
    const BY_ID: u32 = ExecutionMode::LocalSizeId as u32;
    if module.declared(Op::ExecutionModeId).next().is_none() {
        return module;
    }
    let threads = workgroup_size(&Declarations::read(&module)).threads;
    let mut editor = Editor::new(&module);
    for instruction in &mut editor.instructions {
        if let (Some(Op::ExecutionModeId), &[function, BY_ID, ..]) = instruction.parts() {
            let mode = [function, ExecutionMode::LocalSize as u32];
            *instruction = Instruction::new(Op::ExecutionMode, [&mode[..], &threads].concat());
        }
    }
    editor.finish()
}

/// Turns specialization constants into plain ones. `values` has the bits of each, by its id.
pub fn with_values(module: &Module, values: &HashMap<u32, u64>) -> Module {
    let mut editor = made_plain(module, |id| values.contains_key(&id));
    for instruction in &mut editor.instructions {
        let (Some(op @ (Op::Constant | Op::ConstantTrue | Op::ConstantFalse)), &[type_id, id, ref words @ ..]) =
            instruction.parts()
        else {
            continue;
        };
        let Some(&bits) = values.get(&id) else { continue };
        *instruction = match (op, words.len()) {
            (Op::Constant, 1) => Instruction::new(op, [type_id, id, bits as u32]),
            (Op::Constant, _) => Instruction::new(op, [type_id, id, bits as u32, (bits >> 32) as u32]),
            _ => Instruction::new(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, [type_id, id]),
        };
    }
    editor.finish()
}

fn made_plain(module: &Module, is_fixed: impl Fn(u32) -> bool) -> Editor {
    let mut editor = Editor::new(module);
    editor.instructions.retain(|each| !matches!(each.parts(), (Some(Op::Decorate), &[id, SPEC_ID, _]) if is_fixed(id)));
    for instruction in &mut editor.instructions {
        let fixed = match instruction.op() {
            Some(Op::SpecConstant) => Op::Constant,
            Some(Op::SpecConstantTrue) => Op::ConstantTrue,
            Some(Op::SpecConstantFalse) => Op::ConstantFalse,
            _ => continue,
        };
        if is_fixed(instruction.operands[1]) {
            *instruction = Instruction::new(fixed, instruction.operands.clone());
        }
    }
    editor
}

/// Slang declares a vector or an array of specialization constants as a plain constant.
pub fn with_composites_specialized(module: Module) -> Module {
    let mut specialized = HashSet::new();
    let mut mistaken = HashSet::new();
    for declaration in module.declarations() {
        match (declaration.op, declaration.operands) {
            (Some(Op::ConstantComposite), [_, id, parts @ ..])
                if parts.iter().any(|part| specialized.contains(part)) =>
            {
                specialized.insert(*id);
                mistaken.insert(*id);
            }
            (Some(op), [_, id, ..]) if (Op::SpecConstantTrue..=Op::SpecConstantOp).contains(&op) => {
                specialized.insert(*id);
            }
            _ => {}
        }
    }
    if mistaken.is_empty() {
        return module;
    }
    let mut editor = Editor::new(&module);
    for instruction in &mut editor.instructions {
        if let (Some(Op::ConstantComposite), operands @ [_, id, ..]) = instruction.parts()
            && mistaken.contains(id)
        {
            *instruction = Instruction::new(Op::SpecConstantComposite, operands);
        }
    }
    editor.finish()
}

/// Turns the computed constants into the first instructions of the module's function, of which it must have only one.
pub fn computed_in_function(module: &Module) -> Module {
    let mut editor = Editor::new(module);
    let mut computations = Vec::new();
    editor.instructions.retain(|instruction| {
        let computation = match instruction.parts() {
            (Some(Op::SpecConstantComposite), operands) => Instruction::new(Op::CompositeConstruct, operands),
            (Some(Op::SpecConstantOp), [type_id, id, inner, rest @ ..]) if let Some(op) = Op::from_u32(*inner) => {
                Instruction::new(op, [&[*type_id, *id], rest].concat())
            }
            _ => return true,
        };
        computations.push(computation);
        false
    });
    let instructions = &mut editor.instructions;
    let first_label = instructions.iter().position(|each| each.op() == Some(Op::Label));
    let last_variable = instructions.iter().rposition(|each| each.op() == Some(Op::Variable));
    if let Some(before) = first_label.max(last_variable) {
        instructions.splice(before + 1..before + 1, computations);
    }
    editor.finish()
}
