//! Passes a block, struct, array or matrix between stages as its scalars and vectors, each at the location that it had.
//!
//! The variable itself becomes a private one, which a new entry point fills before it calls the old, or reads after.

use std::collections::HashSet;

use spirv::{Decoration, Op, StorageClass};

use super::builder::Builder;
use super::editor::Instruction;
use crate::spirv::module::Module;
use crate::spirv::reflect::{Declarations, IdOrMember, Variable};

const QUALIFIERS: [Decoration; 6] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
    Decoration::Component,
    Decoration::Index,
];

/// A scalar or a vector in a variable.
#[derive(Clone)]
struct Leaf {
    name: String,
    type_id: u32,
    path: Vec<u32>,
    /// The variable and the members on the way, any of which may qualify it.
    owners: Vec<IdOrMember>,
    location: u32,
}

/// For a vertex or a fragment stage. `None` if none of those for which `is_unfit` holds has parts.
pub fn apply(module: &Module, is_unfit: impl Fn(&Declarations, &Variable) -> bool) -> Option<Module> {
    let declarations = &Declarations::read(module);
    let is_split = |variable: &&Variable| is_aggregate(declarations, variable) && is_unfit(declarations, variable);
    let split = Vec::from_iter(declarations.variables.iter().filter(is_split));
    let old_entry = module.entry_points().next().filter(|_| !split.is_empty())?.function;
    let ids: HashSet<u32> = split.iter().map(|variable| variable.id).collect();
    let types: HashSet<u32> = split.iter().map(|variable| variable.type_id).collect();
    let (mut builder, instructions) = Builder::new(module);
    let new_entry = builder.new_id();
    let mut pointers = ids.clone();
    let mut heading = Vec::new();
    for mut instruction in instructions {
        match (instruction.op(), instruction.operands.as_mut_slice()) {
            (Some(Op::Variable), [_, id, ..]) | (Some(Op::Decorate), [id, ..]) if ids.contains(id) => continue,
            (Some(Op::Decorate | Op::MemberDecorate), [id, ..]) if types.contains(id) => continue,
            (Some(Op::EntryPoint), [_, function, ..]) => {
                *function = new_entry;
                if !builder.lists_all_globals {
                    instruction.unlist(&ids);
                }
            }
            (Some(Op::ExecutionMode | Op::ExecutionModeId), [function, ..]) => *function = new_entry,
            (Some(Op::Function), [result, id, control, signature]) if *id == old_entry => {
                heading = vec![*result, new_entry, *control, *signature];
            }
            (Some(Op::AccessChain | Op::InBoundsAccessChain), [type_id, id, base, ..]) if pointers.contains(base) => {
                pointers.insert(*id);
                *type_id = builder.pointer_type(StorageClass::Private, declarations.part(*type_id, 0).unwrap_or(0));
            }
            _ => {}
        }
        builder.keep(instruction);
    }
    for variable in &split {
        builder.declare_variable(variable.id, StorageClass::Private, variable.type_id);
    }

    let (void, label) = (heading.first().copied().unwrap_or(0), builder.new_id());
    builder.keep(Instruction::new(Op::Function, heading));
    builder.keep(Instruction::new(Op::Label, [label]));
    let copy_all = |builder: &mut Builder, class| {
        for variable in split.iter().filter(|variable| variable.class == class) {
            copy(builder, declarations, variable);
        }
    };
    copy_all(&mut builder, StorageClass::Input);
    builder.value(Op::FunctionCall, void, &[old_entry]);
    copy_all(&mut builder, StorageClass::Output);
    builder.keep(Instruction::new(Op::Return, []));
    builder.keep(Instruction::new(Op::FunctionEnd, []));
    Some(builder.finish())
}

fn is_aggregate(declarations: &Declarations, variable: &Variable) -> bool {
    let element = declarations.element_type(variable.type_id);
    let mut owners = declarations.members(element).map(|(member, _)| member).chain([variable.id.into()]);
    matches!(variable.class, StorageClass::Input | StorageClass::Output)
        && !is_leaf(declarations, variable.type_id)
        && owners.any(|owner| declarations.has(owner, Decoration::Location))
}

fn is_leaf(declarations: &Declarations, type_id: u32) -> bool {
    !matches!(declarations.type_of(type_id), Some((Op::TypeStruct | Op::TypeArray | Op::TypeMatrix, _)))
}

/// Declares a variable for each leaf, and copies to or from it.
fn copy(builder: &mut Builder, declarations: &Declarations, variable: &Variable) {
    let whole = Leaf {
        name: declarations.name(variable.id),
        type_id: variable.type_id,
        path: Vec::new(),
        owners: vec![variable.id.into()],
        location: 0,
    };
    let mut leaves = Vec::new();
    let mut next_location = declarations.value(variable.id, Decoration::Location).unwrap_or(0);
    add_leaves(declarations, whole, &mut next_location, &mut leaves);
    for Leaf { name, type_id, path, owners, location } in leaves {
        let own = builder.new_variable(variable.class, type_id, &name);
        builder.decorate(own, Decoration::Location, &[location]);
        for qualifier in QUALIFIERS {
            if let Some(owner) = owners.iter().find(|owner| declarations.has(**owner, qualifier)) {
                builder.decorate(own, qualifier, declarations.value(*owner, qualifier).as_slice());
            }
        }
        let mut chain = vec![variable.id];
        chain.extend(path.iter().map(|index| builder.uint(*index)));
        let pointer = builder.pointer_type(StorageClass::Private, type_id);
        let part = builder.value(Op::AccessChain, pointer, &chain);
        let (from, to) = if variable.class == StorageClass::Input { (own, part) } else { (part, own) };
        let value = builder.value(Op::Load, type_id, &[from]);
        builder.store(to, value);
    }
}

fn add_leaves(declarations: &Declarations, outer: Leaf, next_location: &mut u32, leaves: &mut Vec<Leaf>) {
    if is_leaf(declarations, outer.type_id) {
        leaves.push(Leaf { location: *next_location, ..outer });
        *next_location += 1;
        return;
    }
    for index in 0..declarations.part_count(outer.type_id).unwrap_or(0) {
        let member = IdOrMember::Member(outer.type_id, index);
        let own_name = Some(declarations.name(member)).filter(|name| !name.is_empty());
        *next_location = declarations.value(member, Decoration::Location).unwrap_or(*next_location);
        let part = Leaf {
            name: format!("{}_{}", outer.name, own_name.unwrap_or_else(|| index.to_string())),
            type_id: declarations.part(outer.type_id, index).unwrap_or(0),
            path: [&outer.path[..], &[index]].concat(),
            owners: [&outer.owners[..], &[member]].concat(),
            location: 0,
        };
        add_leaves(declarations, part, next_location, leaves);
    }
}
