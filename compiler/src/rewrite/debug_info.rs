//! Source-level debug info, which is no part of a module's meaning.

use std::collections::HashSet;

use spirv::Op;

use super::editor::annotates;
use crate::spirv_module::{Module, string};

/// How the name of its instruction set starts. A version follows.
const SET_NAME: &str = "NonSemantic.Shader.DebugInfo.";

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
