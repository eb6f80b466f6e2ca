//! Keeps a source's names from meaning something else in the language that the module is translated to.

use std::collections::HashSet;

use spirv::{Op, StorageClass};

use super::editor::Editor;
use crate::spirv::module::{Module, string, string_words};

/// No language reserves a word that ends in `_`, so that is added to every name that only the code itself sees.
/// The names of resources, inputs, outputs, types and members get it only if they are among the words of `reserved`.
pub fn without_reserved_words(module: &Module, reserved: &str) -> Module {
    let reserved: HashSet<&str> = reserved.split_whitespace().collect();
    let public = public_ids(module);
    let mut editor = Editor::new(module);
    for instruction in &mut editor.instructions {
        let (start, is_public) = match instruction.parts() {
            (Some(Op::Name), [id, ..]) => (1, public.contains(id)),
            (Some(Op::MemberName), [_, _, ..]) => (2, true),
            _ => continue,
        };
        let name = string(&instruction.operands[start..]);
        // glslang follows a function's name with its parameters.
        let word = name.split('(').next().unwrap_or_default();
        let is_safe = word.is_empty() || word.ends_with('_') || word.starts_with("gl_");
        if !is_safe && (!is_public || reserved.contains(word)) {
            instruction.operands.splice(start.., string_words(&format!("{word}_")));
        }
    }
    editor.finish()
}

fn public_ids(module: &Module) -> HashSet<u32> {
    let mut ids: HashSet<u32> = module.entry_points().map(|entry| entry.function).collect();
    for instruction in module.declarations() {
        match (instruction.op, instruction.operands) {
            (Some(Op::TypeStruct), &[id, ..]) => {
                ids.insert(id);
            }
            (Some(Op::Variable), &[_, id, class, ..])
                if !matches!(StorageClass::from_u32(class), Some(StorageClass::Private | StorageClass::Workgroup)) =>
            {
                ids.insert(id);
            }
            _ => {}
        }
    }
    ids
}
