//! Entry points, and the decorations of what they pass to each other.

use std::collections::{HashMap, HashSet};

use spirv::{Capability, Decoration, Op, StorageClass};

use super::editor::{Editor, Instruction, annotates};
use crate::Stage;
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;

const INTERPOLATION: [Decoration; 4] =
    [Decoration::Centroid, Decoration::Sample, Decoration::Flat, Decoration::NoPerspective];

/// The classes of variable that belong to an entry point, and not to the whole module.
const STAGE_CLASSES: [StorageClass; 7] = [
    StorageClass::Input,
    StorageClass::Output,
    StorageClass::RayPayloadKHR,
    StorageClass::IncomingRayPayloadKHR,
    StorageClass::HitAttributeKHR,
    StorageClass::CallableDataKHR,
    StorageClass::IncomingCallableDataKHR,
];

fn variables_in(module: &Module, classes: &[StorageClass]) -> HashSet<u32> {
    let id_if_wanted = |operands: &[u32]| match *operands {
        [_, id, class, ..] if classes.contains(&StorageClass::from_u32(class)?) => Some(id),
        _ => None,
    };
    module.declared(Op::Variable).filter_map(id_if_wanted).collect()
}

/// Drops the other entry points. Their functions stay, for the optimiser to remove.
pub fn with_one_entry_point(module: &Module, function: u32) -> Module {
    module.rewritten(|op, operands| match op {
        Some(Op::EntryPoint) => operands.get(1) == Some(&function),
        Some(Op::ExecutionMode | Op::ExecutionModeId) => operands.first() == Some(&function),
        _ => true,
    })
}

/// Drops the inputs, outputs and ray data that no entry point lists.
pub fn without_stray_variables(module: &Module) -> Module {
    let mut stray = variables_in(module, &STAGE_CLASSES);
    for id in module.entry_points().flat_map(|entry| entry.interface) {
        stray.remove(id);
    }
    module.rewritten(|op, operands| {
        let is_stray = op == Some(Op::Variable) && operands.get(1).is_some_and(|id| stray.contains(id));
        !is_stray && !annotates(op, operands, &stray)
    })
}

/// Only an entry point may have an execution mode.
pub fn without_stray_modes(module: &Module) -> Module {
    let functions: Vec<u32> = module.entry_points().map(|entry| entry.function).collect();
    module.rewritten(|op, operands| {
        let is_mode = matches!(op, Some(Op::ExecutionMode | Op::ExecutionModeId));
        !is_mode || operands.first().is_some_and(|function| functions.contains(function))
    })
}

/// Nothing interpolates a vertex's inputs or a fragment's outputs, and Vulkan forbids saying how.
pub fn without_stray_interpolation(module: &Module) -> Module {
    let variables = match module.stage() {
        Some(Stage::Vertex) => variables_in(module, &[StorageClass::Input]),
        Some(Stage::Fragment) => variables_in(module, &[StorageClass::Output]),
        _ => return module.clone(),
    };
    module.rewritten(|op, operands| match (op, &*operands) {
        (Some(Op::Decorate), &[id, decoration]) if variables.contains(&id) => {
            !INTERPOLATION.iter().any(|each| *each as u32 == decoration)
        }
        _ => true,
    })
}

/// `moves` has the new location for each old one.
pub fn with_locations_moved(module: &Module, class: StorageClass, moves: &HashMap<u32, u32>) -> Module {
    let variables = variables_in(module, &[class]);
    module.redecorated(|id, decoration, old| match decoration {
        Decoration::Location if variables.contains(&id) => moves.get(&old).copied(),
        _ => None,
    })
}

/// Where a resource is bound.
pub struct Address {
    pub set: u32,
    pub binding: u32,
}

/// Moves each resource for whose id `address` gives a new set and binding.
pub fn with_addresses(module: &Module, address: impl Fn(u32) -> Option<Address>) -> Module {
    module.redecorated(|id, decoration, _| match decoration {
        Decoration::DescriptorSet => Some(address(id)?.set),
        Decoration::Binding => Some(address(id)?.binding),
        _ => None,
    })
}

/// `moves` has the new set and binding for each old pair.
pub fn with_bindings_moved(module: &Module, moves: &HashMap<(u32, u32), (u32, u32)>) -> Module {
    let declarations = Declarations::read(module);
    with_addresses(module, |id| {
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding].map(|each| declarations.value(id, each));
        moves.get(&(set?, binding?)).map(|&(set, binding)| Address { set, binding })
    })
}

/// Interpolating at each sample needs a capability, which Slang does not declare.
pub fn with_sample_rate_capability(module: Module) -> Module {
    let is_needed = module.declared(Op::Decorate).any(|operands| operands.get(1) == Some(&(Decoration::Sample as u32)));
    if !is_needed || module.has_capability(Capability::SampleRateShading) {
        return module;
    }
    let mut editor = Editor::new(&module);
    editor.instructions.insert(0, Instruction::new(Op::Capability, [Capability::SampleRateShading as u32]));
    editor.finish()
}
