//! Source-level debug info, which is no part of a module's meaning.

use std::collections::{HashMap, HashSet};

use spirv::Op;

use super::editor::{Editor, annotates};
use crate::spirv::module::{Module, string};
use crate::spirv::reflect::Declarations;

/// How the name of its instruction set starts. A version follows.
const SET_NAME: &str = "NonSemantic.Shader.DebugInfo.";

// The numbers of some of its instructions.
const TYPE_MEMBER: u32 = 11;
const GLOBAL_VARIABLE: u32 = 18;
const DECLARE: u32 = 28;
const SOURCE: u32 = 35;
const FUNCTION_DEFINITION: u32 = 101;
const SOURCE_CONTINUED: u32 = 102;

/// The id and the name of the debug info's instruction set, if the module imports it.
pub fn imported_set(module: &Module) -> Option<(u32, String)> {
    module.declared(Op::ExtInstImport).find_map(|operands| {
        let (id, name) = operands.split_first()?;
        Some((*id, string(name))).filter(|(_, name)| name.starts_with(SET_NAME))
    })
}

/// The module without its debug info, or `None` if it has none.
pub fn stripped(module: &Module) -> Option<Module> {
    let (set, _) = imported_set(module)?;
    let result = |op, operands: &[u32]| match (op, operands) {
        (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), &[_, id, its_set, ..]) if its_set == set => Some(id),
        (Some(Op::ExtInstImport), &[id, ..]) if id == set => Some(id),
        _ => None,
    };
    let dropped: HashSet<u32> = module.instructions().filter_map(|each| result(each.op, each.operands)).collect();
    Some(module.rewritten(|op, operands| result(op, operands).is_none() && !annotates(op, operands, &dropped)))
}

/// Whether it describes as a global what only a function computes. That is not valid, but the linked validator allows it.
pub fn has_global_in_function(module: &Module) -> bool {
    let Some((set, _)) = imported_set(module) else { return false };
    let values = module.declarations().filter(|each| {
        each.op.is_some_and(|op| op.is_constant() || matches!(op, Op::Variable | Op::ExtInst | Op::Undef))
    });
    let globals: HashSet<u32> = values.map(|each| each.operands[1]).collect();
    module.declared(Op::ExtInst).any(|operands| {
        matches!(*operands, [_, _, its_set, GLOBAL_VARIABLE, _, _, _, _, _, _, _, value, ..] if its_set == set && !globals.contains(&value))
    })
}

/// Undoes the harm that the linked optimiser does to debug info.
pub fn mended_after_optimizer(module: Module) -> Module {
    match imported_set(&module) {
        Some((set, _)) => with_definitions_first(&without_stray_declarations(&module, set), set),
        None => module,
    }
}

/// Only a variable or a parameter can be declared. Inlining puts a value in the place of a parameter.
fn without_stray_declarations(module: &Module, set: u32) -> Module {
    let variables = module.instructions().filter(|each| matches!(each.op, Some(Op::Variable | Op::FunctionParameter)));
    let variables: HashSet<u32> = variables.map(|variable| variable.operands[1]).collect();
    module.rewritten(|op, operands| match (op, &*operands) {
        (Some(Op::ExtInst), [_, _, its_set, DECLARE, _, variable, ..]) if *its_set == set => {
            variables.contains(variable)
        }
        _ => true,
    })
}

/// A function's definition must be in its first block. The optimiser leaves it behind when it splits that block.
fn with_definitions_first(module: &Module, set: u32) -> Module {
    let mut editor = Editor::new(module);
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

/// glslang gives a struct's member its own line, and the file that first uses the struct. This looks for the file that has the
/// member's name on that line, and leaves the member with no place if there is none.
pub fn with_members_placed(module: Module) -> Module {
    let Some((set, _)) = imported_set(&module) else { return module };
    let declarations = Declarations::read(&module);
    let strings: HashMap<u32, String> =
        module.declared(Op::String).map(|operands| (operands[0], string(&operands[1..]))).collect();
    let text_of = |id: Option<&u32>| id.and_then(|id| strings.get(id)).map_or("", String::as_str);
    // Only those that come before a member can be named by it.
    let mut sources: Vec<(u32, String)> = Vec::new();
    module.rewritten(|op, operands| {
        let (Some(Op::ExtInst), [_, id, its_set, number, arguments @ ..]) = (op, operands) else { return true };
        match (*number, arguments) {
            _ if *its_set != set => {}
            (SOURCE, arguments) => sources.push((*id, text_of(arguments.get(1)).to_owned())),
            (SOURCE_CONTINUED, arguments) if let Some((_, text)) = sources.last_mut() => {
                *text += text_of(arguments.first())
            }
            (TYPE_MEMBER, [name, _, source, line, column, zero, ..]) => {
                let [line_number, column_number] =
                    [*line, *column].map(|id| declarations.integer(id).unwrap_or(0) as usize);
                let has_it = |text: &str| {
                    let its_line = text.lines().nth(line_number.wrapping_sub(1));
                    its_line.is_some_and(|its_line| {
                        its_line.contains(text_of(Some(name))) && column_number <= its_line.len()
                    })
                };
                let candidates = sources.iter().filter(|(_, text)| has_it(text)).map(|(id, _)| *id);
                match candidates.min_by_key(|id| id != source) {
                    Some(found) => *source = found,
                    // glslang gives every member the offset 0.
                    None => [*line, *column] = [*zero; 2],
                }
            }
            _ => {}
        }
        true
    })
}
