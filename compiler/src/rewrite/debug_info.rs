//! Source-level debug info, which is no part of a module's meaning.

use std::collections::HashSet;

use spirv::Op;

use super::editor::{Editor, annotates};
use crate::spirv_module::{Module, string};

/// How the name of its instruction set starts. A version follows.
const SET_NAME: &str = "NonSemantic.Shader.DebugInfo.";

/// The number of `DebugFunctionDefinition` in that set.
const FUNCTION_DEFINITION: u32 = 101;

struct Import {
    id: u32,
    name: String,
}

fn import(module: &Module) -> Option<Import> {
    module.declared(Op::ExtInstImport).find_map(|operands| {
        let (id, name) = operands.split_first()?;
        Some(Import { id: *id, name: string(name) }).filter(|import| import.name.starts_with(SET_NAME))
    })
}

/// The name of its instruction set, if the module has any.
pub fn set_name(module: &Module) -> Option<String> {
    import(module).map(|import| import.name)
}

/// `None` if the module has none.
pub fn stripped(module: &Module) -> Option<Module> {
    let set = import(module)?.id;
    let result = |op, operands: &[u32]| match (op, operands) {
        (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), &[_, id, its_set, ..]) if its_set == set => Some(id),
        (Some(Op::ExtInstImport), &[id, ..]) if id == set => Some(id),
        _ => None,
    };
    let dropped: HashSet<u32> = module.instructions().filter_map(|each| result(each.op, each.operands)).collect();
    Some(module.rewritten(|op, operands| result(op, operands).is_none() && !annotates(op, operands, &dropped)))
}

/// A function's definition must be in its first block. The optimiser leaves it behind when it splits that block.
pub fn with_definitions_first(module: Module) -> Module {
    let Some(Import { id: set, .. }) = import(&module) else { return module };
    let mut editor = Editor::new(&module);
    let mut blocks = 0;
    let mut after_variables = 0;
    for index in 0..editor.instructions.len() {
        match editor.instructions[index].parts() {
            (Some(Op::Function), _) => blocks = 0,
            (Some(Op::Label), _) => {
                blocks += 1;
                if blocks == 1 {
                    after_variables = index + 1;
                }
            }
            (Some(Op::Variable), _) => after_variables = index + 1,
            (Some(Op::ExtInst), &[_, _, its_set, FUNCTION_DEFINITION, ..]) if its_set == set && blocks > 1 => {
                editor.instructions[after_variables..=index].rotate_right(1);
            }
            _ => {}
        }
    }
    editor.finish()
}
