//! The outputs of a tessellation control stage, and what it passes on for each patch.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::editor::{Editor, Instruction};
use crate::Stage;
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;

const LOCATION: u32 = Decoration::Location as u32;

/// For each value that is the invocation's id, perhaps as another type: the load that it comes from.
fn invocation_ids(module: &Module, declarations: &Declarations) -> HashMap<u32, u32> {
    let mut loads = HashMap::new();
    for instruction in module.instructions() {
        match (instruction.op, instruction.operands) {
            (Some(Op::Load), &[_, id, pointer, ..]) if declarations.is_built_in(pointer, BuiltIn::InvocationId) => {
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
    let loads = invocation_ids(&module, &Declarations::read(&module));
    module.rewritten(|op, operands| {
        if let (Some(Op::AccessChain), [_, _, _, index, ..]) = (op, operands) {
            *index = loads.get(index).copied().unwrap_or(*index);
        }
        true
    })
}

/// What a control stage does not index by its invocation, it writes for the whole patch.
pub fn with_patch_outputs_marked(module: &Module) -> Module {
    let declarations = Declarations::read(module);
    let loads = invocation_ids(module, &declarations);
    let base_if_indexed = |operands: &[u32]| match *operands {
        [_, _, base, index, ..] if loads.contains_key(&index) => Some(base),
        _ => None,
    };
    let of_each_point: HashSet<u32> = module.operands_of(Op::AccessChain).filter_map(base_if_indexed).collect();
    marked(module, &declarations, |id| is_in(&declarations, id, StorageClass::Output) && !of_each_point.contains(&id))
}

/// `is_patch` is given each input's name.
pub fn with_patch_inputs_marked(module: &Module, is_patch: impl Fn(&str) -> bool) -> Module {
    let declarations = Declarations::read(module);
    marked(module, &declarations, |id| {
        is_in(&declarations, id, StorageClass::Input) && is_patch(&declarations.name(id))
    })
}

/// Gives the variables of a storage class the locations that are listed under their names.
pub fn with_locations(module: &Module, class: StorageClass, locations: &HashMap<&str, u32>) -> Module {
    let declarations = Declarations::read(module);
    module.redecorated(|id, decoration, _| match decoration {
        Decoration::Location if is_in(&declarations, id, class) => {
            locations.get(declarations.name(id).as_str()).copied()
        }
        _ => None,
    })
}

/// Whether `id` is a variable of this storage class.
fn is_in(declarations: &Declarations, id: u32, class: StorageClass) -> bool {
    declarations.variables.iter().any(|variable| variable.id == id && variable.class == class)
}

/// Adds `Patch` to the variables that `is_patch` accepts. Built-ins have no location, and are left as they are.
fn marked(module: &Module, declarations: &Declarations, is_patch: impl Fn(u32) -> bool) -> Module {
    let mut editor = Editor::new(module);
    for instruction in std::mem::take(&mut editor.instructions) {
        if let (Some(Op::Decorate), &[id, LOCATION, _]) = instruction.parts()
            && is_patch(id)
            && !declarations.has(id, Decoration::Patch)
        {
            editor.instructions.push(Instruction::new(Op::Decorate, [id, Decoration::Patch as u32]));
        }
        editor.instructions.push(instruction);
    }
    editor.finish()
}
