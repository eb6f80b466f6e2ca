//! WGSL's matrices are all column-major. naga transposes a row-major one where it is loaded, which is not always enough.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op};

use crate::Message;
use crate::spirv_module::Module;

/// Where a pointer leads.
#[derive(Clone, Copy)]
struct Pointee {
    type_id: u32,
    /// It is a row-major member, or a part of one.
    is_row_major: bool,
}

#[derive(Default)]
struct Types<'a> {
    /// Each is a struct's id and a member's index.
    row_major: HashSet<[u32; 2]>,
    /// The operands after the id, of types and of constants.
    declared: HashMap<u32, (Op, &'a [u32])>,
}

pub fn check(module: &Module) -> Result<(), Message> {
    let types = Types::read(module);
    if types.row_major.is_empty() {
        return Ok(());
    }
    let refuse = |what: &str| {
        let way_out = "give it the other order, or compile HLSL with Slang";
        Err(Message::unsupported(format!("a row-major matrix {what}"), way_out))
    };
    if types.row_major.iter().any(|[id, index]| types.part(*id, *index).is_some_and(|member| types.is_oblong(member))) {
        return refuse("is not square");
    }
    let mut pointers: HashMap<u32, Pointee> = HashMap::new();
    for instruction in module.instructions() {
        match (instruction.op, instruction.operands) {
            (Some(Op::Variable), &[pointer, id, ..]) => {
                pointers.extend(types.part(pointer, 0).map(|type_id| (id, Pointee { type_id, is_row_major: false })));
            }
            (Some(Op::AccessChain), [_, id, base, indices @ ..]) => {
                let pointee = pointers.get(base).and_then(|base| types.follow(*base, indices));
                pointers.extend(pointee.map(|pointee| (*id, pointee)));
            }
            (Some(Op::Store), [pointer, ..]) if let Some(pointee) = pointers.get(pointer) => {
                if pointee.is_row_major || types.holds_row_major(pointee.type_id) {
                    return refuse("is written");
                }
            }
            (Some(Op::Load), &[type_id, _, pointer, ..]) => {
                let is_array = matches!(types.declared.get(&type_id), Some((Op::TypeArray, _)));
                let is_row_major = pointers.get(&pointer).is_some_and(|pointee| pointee.is_row_major);
                if types.holds_row_major(type_id) || (is_array && is_row_major) {
                    return refuse("is copied with its struct or array");
                }
            }
            _ => {}
        }
    }
    Ok(())
}

impl<'a> Types<'a> {
    fn read(module: &'a Module) -> Self {
        const ROW_MAJOR: u32 = Decoration::RowMajor as u32;
        let mut types = Self::default();
        for instruction in module.declarations() {
            match (instruction.op, instruction.operands) {
                (Some(Op::MemberDecorate), &[id, index, ROW_MAJOR]) => _ = types.row_major.insert([id, index]),
                (Some(op @ Op::Constant), [_, id, rest @ ..]) => _ = types.declared.insert(*id, (op, rest)),
                (Some(op), [id, rest @ ..]) if op.is_type() => _ = types.declared.insert(*id, (op, rest)),
                _ => {}
            }
        }
        types
    }

    /// The type of a member, element, column, component or pointee.
    fn part(&self, id: u32, index: u32) -> Option<u32> {
        match self.declared.get(&id)? {
            (Op::TypeStruct, members) => members.get(index as usize).copied(),
            (Op::TypePointer, operands) => operands.get(1).copied(),
            (_, operands) => operands.first().copied(),
        }
    }

    fn follow(&self, mut pointee: Pointee, indices: &[u32]) -> Option<Pointee> {
        for index in indices {
            let index = self.declared.get(index).and_then(|(_, value)| value.first().copied()).unwrap_or(0);
            pointee.is_row_major |= self.row_major.contains(&[pointee.type_id, index]);
            pointee.type_id = self.part(pointee.type_id, index)?;
        }
        Some(pointee)
    }

    fn holds_row_major(&self, id: u32) -> bool {
        match self.declared.get(&id) {
            Some((Op::TypeStruct, members)) => (0..)
                .zip(*members)
                .any(|(index, member)| self.row_major.contains(&[id, index]) || self.holds_row_major(*member)),
            Some((Op::TypeArray | Op::TypeRuntimeArray, [element, ..])) => self.holds_row_major(*element),
            _ => false,
        }
    }

    /// Whether it is a matrix that is not square, or an array of such.
    fn is_oblong(&self, id: u32) -> bool {
        match self.declared.get(&id) {
            Some((Op::TypeMatrix, [column, count])) => {
                self.declared.get(column).is_some_and(|(_, vector)| vector.last() != Some(count))
            }
            Some((Op::TypeArray | Op::TypeRuntimeArray, [element, ..])) => self.is_oblong(*element),
            _ => false,
        }
    }
}
