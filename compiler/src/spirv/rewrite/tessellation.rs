//! The outputs of a tessellation control stage, and what it passes on for each patch.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::editor::{Editor, Instruction};
use crate::Stage;
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;

const LOCATION: u32 = Decoration::Location as u32;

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

/// What a control stage does not index by its invocation, it writes for the whole patch.
pub fn with_patch_outputs_marked(module: &Module) -> Module {
    let loads = invocation_ids(module);
    let base_if_indexed = |operands: &[u32]| match *operands {
        [_, _, base, index, ..] if loads.contains_key(&index) => Some(base),
        _ => None,
    };
    let chains = module.instructions().filter(|instruction| instruction.op == Some(Op::AccessChain));
    let of_each_point: HashSet<u32> = chains.filter_map(|chain| base_if_indexed(chain.operands)).collect();
    let mut patches = names(module, StorageClass::Output);
    patches.retain(|id, _| !of_each_point.contains(id));
    marked(module, &patches)
}

/// `is_patch` is given each input's name.
pub fn with_patch_inputs_marked(module: &Module, is_patch: impl Fn(&str) -> bool) -> Module {
    let mut patches = names(module, StorageClass::Input);
    patches.retain(|_, name| is_patch(name));
    marked(module, &patches)
}

/// `locations` goes by the variables' names.
pub fn with_locations(module: &Module, class: StorageClass, locations: &HashMap<&str, u32>) -> Module {
    let names = names(module, class);
    module.rewritten(|op, operands| {
        if let (Some(Op::Decorate), [id, LOCATION, location]) = (op, operands)
            && let Some(new) = names.get(id).and_then(|name| locations.get(name.as_str()))
        {
            *location = *new;
        }
        true
    })
}

/// The names of a class's variables, by their ids.
fn names(module: &Module, class: StorageClass) -> HashMap<u32, String> {
    let declarations = Declarations::read(module);
    let variables = declarations.variables.iter().filter(|variable| variable.class == class);
    variables.map(|variable| (variable.id, declarations.name(variable.id))).collect()
}

/// Built-ins have no location, and are left as they are.
fn marked(module: &Module, patches: &HashMap<u32, String>) -> Module {
    let declarations = Declarations::read(module);
    let mut editor = Editor::new(module);
    for instruction in std::mem::take(&mut editor.instructions) {
        if let (Some(Op::Decorate), &[id, LOCATION, _]) = instruction.parts()
            && patches.contains_key(&id)
            && !declarations.has(id, Decoration::Patch)
        {
            editor.instructions.push(Instruction::new(Op::Decorate, [id, Decoration::Patch as u32]));
        }
        editor.instructions.push(instruction);
    }
    editor.finish()
}
