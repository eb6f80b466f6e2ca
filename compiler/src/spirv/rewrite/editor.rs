//! A module as a list of instructions that can be added to and changed.

use std::collections::{HashMap, HashSet};

use spirv::Op;

use crate::spirv::module::{HEADER_WORDS, ID_BOUND_WORD, Module, string};

#[derive(Clone)]
pub struct Instruction {
    opcode: u32,
    pub operands: Vec<u32>,
}

impl Instruction {
    pub fn new(op: Op, operands: impl Into<Vec<u32>>) -> Self {
        Self { opcode: op as u32, operands: operands.into() }
    }

    pub fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode)
    }

    pub fn parts(&self) -> (Option<Op>, &[u32]) {
        (self.op(), &self.operands)
    }

    /// The operands that may be results of a function's instructions. A literal may be among them.
    pub fn value_operands(&self) -> &[u32] {
        match self.parts() {
            (Some(Op::ExtInst), [_, _, _, _, arguments @ ..]) => arguments,
            (Some(op), _) if op.is_type() || op.is_constant() || op.is_annotation() || op.is_debug() => &[],
            (Some(Op::Capability | Op::ExecutionMode), _) => &[],
            (_, operands) => operands,
        }
    }

    /// Takes variables out of the list of an `OpEntryPoint`.
    pub fn unlist(&mut self, variables: &HashSet<u32>) {
        let start = 2 + string(&self.operands[2..]).len() / 4 + 1;
        let listed = self.operands.split_off(start);
        self.operands.extend(listed.into_iter().filter(|id| !variables.contains(id)));
    }
}

pub struct Editor {
    header: Vec<u32>,
    pub instructions: Vec<Instruction>,
}

impl Editor {
    pub fn new(module: &Module) -> Self {
        let instructions =
            module.instructions().map(|each| Instruction { opcode: each.opcode, operands: each.operands.to_vec() });
        Self { header: module.words[..HEADER_WORDS].to_vec(), instructions: instructions.collect() }
    }

    pub fn new_id(&mut self) -> u32 {
        self.header[ID_BOUND_WORD] += 1;
        self.header[ID_BOUND_WORD] - 1
    }

    /// Adds an instruction that has a result, and returns that.
    pub fn value(&mut self, op: Op, type_id: u32, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.instructions.push(Instruction::new(op, [&[type_id, id], operands].concat()));
        id
    }

    pub fn finish(self) -> Module {
        let mut words = self.header;
        for Instruction { opcode, operands } in self.instructions {
            words.push((operands.len() as u32 + 1) << 16 | opcode);
            words.extend(operands);
        }
        Module { words }
    }
}

/// Whether an instruction names or decorates one of `ids`.
pub fn annotates(op: Option<Op>, operands: &[u32], ids: &HashSet<u32>) -> bool {
    matches!(op, Some(Op::Name | Op::Decorate | Op::DecorateId | Op::DecorateString))
        && operands.first().is_some_and(|id| ids.contains(id))
}

/// The type of each value, by the value's id, for the types whose opcode `is_wanted` accepts.
pub fn types_of_values(module: &Module, is_wanted: impl Fn(Op) -> bool) -> HashMap<u32, u32> {
    let types = module.declarations().filter(|each| each.op.is_some_and(&is_wanted));
    let types: HashSet<u32> = types.map(|each| each.operands[0]).collect();
    let values = module
        .instructions()
        .filter(|each| !each.op.is_some_and(|op| op.is_type() || op.is_annotation() || op.is_debug()));
    let typed = |each: crate::spirv::module::Instruction| match *each.operands {
        [type_id, id, ..] if types.contains(&type_id) => Some((id, type_id)),
        _ => None,
    };
    let is_preamble = |op| matches!(op, Some(Op::EntryPoint | Op::MemoryModel | Op::Extension));
    values.filter(|each| !is_preamble(each.op)).filter_map(typed).collect()
}
