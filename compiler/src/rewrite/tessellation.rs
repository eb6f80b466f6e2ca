//! The outputs of a tessellation control stage, and what it passes on for each patch.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::editor::{Editor, Instruction};
use crate::Stage;
use crate::reflect::Declarations;
use crate::spirv_module::Module;

/// For each value that is the invocation's id, perhaps as another type: the load that it comes from.
fn invocation_ids(module: &Module) -> HashMap<u32, u32> {
    let declarations = Declarations::read(module);
    let mut loads = HashMap::new();
    for instruction in module.instructions() {
        match (instruction.op, instruction.operands) {
            (Some(Op::Load), &[_, id, pointer, ..])
                if declarations.value(pointer, Decoration::BuiltIn) == Some(BuiltIn::InvocationId as u32) =>
            {
                loads.insert(id, id);
            }
            (Some(Op::Bitcast | Op::CopyObject), &[_, id, source]) => {
                loads.extend(loads.get(&source).map(|load| (id, *load)))
            }
            _ => {}
        }
    }
    loads
}

/// GLSL lets an invocation write only at `gl_InvocationID`, spelt just so. Slang casts that to an unsigned number first.
pub fn with_plain_invocation_ids(module: Module) -> Module {
    if module.stage() != Some(Stage::TessControl) {
        return module;
    }
    let loads = invocation_ids(&module);
    module.rewritten(|op, operands| {
        if let (Some(Op::AccessChain), [_, _, _, index, ..]) = (op, operands) {
            *index = loads.get(index).copied().unwrap_or(*index);
        }
        true
    })
}

/// The locations of a class's variables, by their ids.
pub fn locations(module: &Module, class: StorageClass) -> HashMap<u32, u32> {
    let declarations = Declarations::read(module);
    let variables = declarations.variables.iter().filter(|variable| variable.class == class);
    variables
        .filter_map(|variable| Some((variable.id, declarations.value(variable.id, Decoration::Location)?)))
        .collect()
}

/// The variables that a control stage indexes by its invocation.
pub fn indexed_by_invocation(module: &Module) -> HashSet<u32> {
    let loads = invocation_ids(module);
    let base_if_indexed = |operands: &[u32]| match *operands {
        [_, _, base, index, ..] if loads.contains_key(&index) => Some(base),
        _ => None,
    };
    let chains = module.instructions().filter(|instruction| instruction.op == Some(Op::AccessChain));
    chains.filter_map(|chain| base_if_indexed(chain.operands)).collect()
}

/// Gives variables these `locations`, and marks those in `patches` as being for each patch.
pub fn with_patch_variables(module: &Module, locations: &HashMap<u32, u32>, patches: &HashSet<u32>) -> Module {
    const LOCATION: u32 = Decoration::Location as u32;
    let declarations = Declarations::read(module);
    let mut editor = Editor::new(module);
    for mut instruction in std::mem::take(&mut editor.instructions) {
        if let (Some(Op::Decorate), &[id, LOCATION, old]) = instruction.parts() {
            instruction.operands[2] = locations.get(&id).copied().unwrap_or(old);
            if patches.contains(&id) && !declarations.has(id, Decoration::Patch) {
                editor.instructions.push(Instruction::new(Op::Decorate, [id, Decoration::Patch as u32]));
            }
        }
        editor.instructions.push(instruction);
    }
    editor.finish()
}
