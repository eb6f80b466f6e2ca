//! A module's names, decorations, types, constants and variables, by id.

use std::collections::{BTreeSet, HashMap};

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::spirv::module::{Module, constant_sources, reachable, string};

/// An id, or one member of a struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum IdOrMember {
    Id(u32),
    Member(u32, u32),
}

impl From<u32> for IdOrMember {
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
    names: HashMap<IdOrMember, &'a [u32]>,
    decorations: HashMap<(IdOrMember, u32), &'a [u32]>,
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
        let mut declarations = Self::default();
        for instruction in module.declarations() {
            if let Some(op) = instruction.op {
                declarations.add(op, instruction.operands);
            }
        }
        declarations
    }

    fn add(&mut self, op: Op, operands: &'a [u32]) {
        match (op, operands) {
            (Op::Name, [id, name @ ..]) => {
                self.names.insert(IdOrMember::Id(*id), name);
            }
            (Op::MemberName, [id, index, name @ ..]) => {
                self.names.insert(IdOrMember::Member(*id, *index), name);
            }
            (Op::Decorate, [id, kind, rest @ ..]) => {
                self.decorations.insert((IdOrMember::Id(*id), *kind), rest);
            }
            (Op::MemberDecorate, [id, index, kind, rest @ ..]) => {
                self.decorations.insert((IdOrMember::Member(*id, *index), *kind), rest);
            }
            (Op::ExecutionMode | Op::ExecutionModeId, [_, mode @ ..]) => self.modes.push(mode),
            (Op::Variable, &[pointer, id, class, ..]) => {
                if let Some((_, &[_, type_id])) = self.type_of(pointer)
                    && let Some(class) = StorageClass::from_u32(class)
                {
                    self.variables.push(Variable { id, class, type_id });
                }
            }
            (_, [id, rest @ ..]) if op.is_type() || op == Op::TypeTensorARM => {
                self.types.insert(*id, (op, rest));
            }
            (_, [type_id, id, operands @ ..]) if op.is_constant() => {
                self.constants.insert(*id, Constant { op, type_id: *type_id, operands });
            }
            _ => {}
        }
    }

    pub fn name(&self, target: impl Into<IdOrMember>) -> String {
        self.names.get(&target.into()).map(|words| string(words)).unwrap_or_default()
    }

    pub fn type_of(&self, id: u32) -> Option<(Op, &'a [u32])> {
        self.types.get(&id).copied()
    }

    /// Whether `op` is the instruction that declares the type.
    pub fn is(&self, type_id: u32, op: Op) -> bool {
        self.type_of(type_id).is_some_and(|(its_op, _)| its_op == op)
    }

    /// The type of an array's innermost elements. Any other type is returned as it is.
    pub fn element_type(&self, mut id: u32) -> u32 {
        while let Some((Op::TypeArray | Op::TypeRuntimeArray, &[element, ..])) = self.type_of(id) {
            id = element;
        }
        id
    }

    pub fn is_built_in(&self, target: impl Into<IdOrMember>, built_in: BuiltIn) -> bool {
        self.value(target, Decoration::BuiltIn) == Some(built_in as u32)
    }

    pub fn has(&self, target: impl Into<IdOrMember>, decoration: Decoration) -> bool {
        self.decorations.contains_key(&(target.into(), decoration as u32))
    }

    pub fn value(&self, target: impl Into<IdOrMember>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(target.into(), decoration as u32))?.first().copied()
    }

    /// A struct's members with their types; nothing for any other type.
    pub fn members(&self, id: u32) -> impl Iterator<Item = (IdOrMember, u32)> + use<'a> {
        let types = match self.type_of(id) {
            Some((Op::TypeStruct, types)) => types,
            _ => &[],
        };
        (0..).zip(types).map(move |(index, type_id)| (IdOrMember::Member(id, index), *type_id))
    }

    /// The type of a member, element, column, component or pointee.
    pub fn part(&self, id: u32, index: u32) -> Option<u32> {
        match self.type_of(id)? {
            (Op::TypeStruct, members) => members.get(index as usize).copied(),
            (Op::TypePointer, operands) => operands.get(1).copied(),
            (Op::TypeArray | Op::TypeRuntimeArray | Op::TypeMatrix | Op::TypeVector, operands) => {
                operands.first().copied()
            }
            _ => None,
        }
    }

    /// The scalar type of a scalar or a vector, and its number of components.
    pub fn shape(&self, id: u32) -> (u32, u32) {
        match self.type_of(id) {
            Some((Op::TypeVector, &[scalar, count])) => (scalar, count),
            _ => (id, 1),
        }
    }

    /// How many members, elements, columns or components a type has.
    pub fn part_count(&self, id: u32) -> Option<u32> {
        match self.type_of(id)? {
            (Op::TypeStruct, members) => Some(members.len() as u32),
            (Op::TypeArray, &[_, length]) => self.integer(length)?.try_into().ok(),
            (Op::TypeMatrix | Op::TypeVector, &[_, count]) => Some(count),
            _ => None,
        }
    }

    /// The id of the specialization constant that `id` is, perhaps with its sign converted.
    pub fn spec_id(&self, id: u32) -> Option<u32> {
        const ADD: u32 = Op::IAdd as u32;
        let constant = self.constants.get(&id)?;
        if let (Op::SpecConstantOp, &[ADD, value, addend]) = (constant.op, constant.operands)
            && self.is_zero(addend)
        {
            return self.spec_id(value);
        }
        self.value(id, Decoration::SpecId)
    }

    /// The ids of the specialization constants that `id` is computed from.
    pub fn spec_ids_behind(&self, id: u32) -> Vec<u32> {
        let sources = reachable(vec![id], |id| {
            let constant = self.constants.get(&id)?;
            constant_sources(constant.op, constant.operands)
        });
        let numbers: BTreeSet<u32> = sources.into_iter().filter_map(|id| self.value(id, Decoration::SpecId)).collect();
        numbers.into_iter().collect()
    }

    fn is_zero(&self, id: u32) -> bool {
        self.constants.get(&id).is_some_and(|constant| constant.op == Op::Constant && constant.operands == [0])
    }

    /// A scalar's value: extended by its sign if it is signed, and its bits if it is a float.
    /// Specialization constants are at their defaults.
    pub fn integer(&self, id: u32) -> Option<i64> {
        let constant = self.constants.get(&id)?;
        let value = match (constant.op, constant.operands) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => 0,
            (Op::Constant | Op::SpecConstant, &[word]) => word.into(),
            (Op::Constant | Op::SpecConstant, &[low, high]) => i64::from(high) << 32 | i64::from(low),
            (Op::SpecConstantOp, [op, operands @ ..]) => self.operation(Op::from_u32(*op)?, operands)?,
            _ => return None,
        };
        Some(match self.type_of(constant.type_id)? {
            (Op::TypeInt, &[bits @ 1..64, 0]) => value & ((1 << bits) - 1),
            (Op::TypeInt, &[bits @ 1..64, _]) => value << (64 - bits) >> (64 - bits),
            _ => value,
        })
    }

    fn operation(&self, op: Op, operands: &[u32]) -> Option<i64> {
        if let (Op::CompositeExtract, [composite, path @ ..]) = (op, operands) {
            let part = |id: u32, index: &u32| self.constants.get(&id)?.operands.get(*index as usize).copied();
            return self.integer(path.iter().try_fold(*composite, part)?);
        }
        let values: Vec<i64> = operands.iter().map(|id| self.integer(*id)).collect::<Option<_>>()?;
        Some(match (op, &values[..]) {
            (Op::SConvert | Op::UConvert, &[a]) => a,
            (Op::SNegate, &[a]) => a.wrapping_neg(),
            (Op::Not, &[a]) => !a,
            (Op::LogicalNot, &[a]) => (a == 0).into(),
            (Op::IAdd, &[a, b]) => a.wrapping_add(b),
            (Op::ISub, &[a, b]) => a.wrapping_sub(b),
            (Op::IMul, &[a, b]) => a.wrapping_mul(b),
            (Op::UDiv | Op::SDiv, &[a, b]) => a.checked_div(b).unwrap_or(0),
            (Op::UMod | Op::SMod | Op::SRem, &[a, b]) => a.checked_rem(b).unwrap_or(0),
            (Op::ShiftLeftLogical, &[a, b]) => a.wrapping_shl(b as u32),
            (Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[a, b]) => a.wrapping_shr(b as u32),
            (Op::BitwiseAnd | Op::LogicalAnd, &[a, b]) => a & b,
            (Op::BitwiseOr | Op::LogicalOr, &[a, b]) => a | b,
            (Op::BitwiseXor, &[a, b]) => a ^ b,
            (Op::IEqual | Op::LogicalEqual, &[a, b]) => (a == b).into(),
            (Op::INotEqual | Op::LogicalNotEqual, &[a, b]) => (a != b).into(),
            (Op::ULessThan | Op::SLessThan, &[a, b]) | (Op::UGreaterThan | Op::SGreaterThan, &[b, a]) => (a < b).into(),
            (Op::ULessThanEqual | Op::SLessThanEqual, &[a, b]) => (a <= b).into(),
            (Op::UGreaterThanEqual | Op::SGreaterThanEqual, &[a, b]) => (a >= b).into(),
            (Op::Select, &[0, _, value] | &[_, value, _]) => value,
            _ => return None,
        })
    }
}
