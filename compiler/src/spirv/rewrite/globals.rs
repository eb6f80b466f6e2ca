//! Takes away global variables, or moves them.

use std::collections::HashSet;

use spirv::Op;

use super::editor::{Editor, annotates};
use crate::spirv::module::Module;

pub fn without_variables(module: &Module, ids: &HashSet<u32>) -> Module {
    let mut editor = Editor::new(module);
    editor.instructions.retain_mut(|instruction| match instruction.parts() {
        (Some(Op::EntryPoint), [_, _, ..]) => {
            instruction.unlist(ids);
            true
        }
        (Some(Op::Variable), [_, id, ..]) => !ids.contains(id),
        // Debug info describes the variable.
        (Some(Op::ExtInst), [_, _, _, _, arguments @ ..]) => !arguments.iter().any(|id| ids.contains(id)),
        (op, operands) => !annotates(op, operands, ids),
    });
    editor.finish()
}

/// Moves the global variables behind all the types. Debug info must not describe them.
pub fn with_variables_last(module: &Module) -> Module {
    let mut editor = Editor::new(module);
    editor.instructions[..module.declarations().count()].sort_by_key(|each| each.op() == Some(Op::Variable));
    editor.finish()
}
