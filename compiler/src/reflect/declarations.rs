//! A module's names, decorations, types, constants and variables, by id.

use std::collections::HashMap;

use spirv::{Decoration, Op, StorageClass};

use crate::spirv_module::{Module, string};

/// An id, or one member of a struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Id(u32),
    Member(u32, u32),
}

impl From<u32> for Target {
    fn from(id: u32) -> Self {
        Self::Id(id)
    }
}

pub struct Variable {
    pub id: u32,
    pub class: StorageClass,
    /// The type that it holds, rather than the pointer to that.
    pub type_id: u32,
}

#[derive(Default)]
pub struct Declarations<'a> {
    names: HashMap<Target, &'a [u32]>,
    decorations: HashMap<(Target, u32), &'a [u32]>,
    /// Each type's operands after its id.
    types: HashMap<u32, (Op, &'a [u32])>,
    pub constants: HashMap<u32, Constant<'a>>,
    /// Each execution mode with its operands.
    pub modes: Vec<&'a [u32]>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Copy)]
pub struct Constant<'a> {
    pub op: Op,
    pub type_id: u32,
    pub operands: &'a [u32],
}

impl<'a> Declarations<'a> {
    pub fn read(module: &'a Module) -> Self {
        let mut this = Self::default();
        for instruction in module.declarations() {
            let Some(op) = instruction.op else { continue };
            match (op, instruction.operands) {
                (Op::Name, [id, name @ ..]) => drop(this.names.insert(Target::Id(*id), name)),
                (Op::MemberName, [id, index, name @ ..]) => drop(this.names.insert(Target::Member(*id, *index), name)),
                (Op::Decorate, [id, kind, rest @ ..]) => drop(this.decorations.insert((Target::Id(*id), *kind), rest)),
                (Op::MemberDecorate, [id, index, kind, rest @ ..]) => {
                    this.decorations.insert((Target::Member(*id, *index), *kind), rest);
                }
                (Op::ExecutionMode | Op::ExecutionModeId, [_, mode @ ..]) => this.modes.push(mode),
                (Op::Variable, &[pointer, id, class, ..]) => {
                    if let (Some((_, &[_, type_id])), Some(class)) =
                        (this.type_of(pointer), StorageClass::from_u32(class))
                    {
                        this.variables.push(Variable { id, class, type_id });
                    }
                }
                (_, [id, rest @ ..]) if op.is_type() || op == Op::TypeTensorARM => {
                    _ = this.types.insert(*id, (op, rest))
                }
                (_, [type_id, id, operands @ ..]) if op.is_constant() => {
                    this.constants.insert(*id, Constant { op, type_id: *type_id, operands });
                }
                _ => {}
            }
        }
        this
    }

    pub fn name(&self, target: impl Into<Target>) -> String {
        self.names.get(&target.into()).map(|words| string(words)).unwrap_or_default()
    }

    pub fn type_of(&self, id: u32) -> Option<(Op, &'a [u32])> {
        self.types.get(&id).copied()
    }

    pub fn has(&self, target: impl Into<Target>, decoration: Decoration) -> bool {
        self.decorations.contains_key(&(target.into(), decoration as u32))
    }

    pub fn value(&self, target: impl Into<Target>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(target.into(), decoration as u32))?.first().copied()
    }

    /// A struct's members with their types; nothing for any other type.
    pub fn members(&self, id: u32) -> impl Iterator<Item = (Target, u32)> + use<'a> {
        let types = self.type_of(id).filter(|(op, _)| *op == Op::TypeStruct).map_or(&[][..], |(_, types)| types);
        (0..).zip(types).map(move |(index, type_id)| (Target::Member(id, index), *type_id))
    }
}
