//! Names, sizes and members of types.

use std::cell::RefCell;

use shaderd_proto::{ArrayDimension, Block, Member, NamedBlock};
use spirv::{Decoration, FPEncoding, Op};

use super::declarations::{Declarations, IdOrMember};
use super::usage::Usage;
use crate::layout::{end_of, into_array, numbered, shaped, with_lengths};

const POINTER_BYTES: u64 = 8;

pub struct Types<'d> {
    pub declarations: &'d Declarations<'d>,
    /// The pointer types that have been met. A struct may point to itself, so their targets are listed apart.
    referenced: RefCell<Vec<u32>>,
}

/// The size and the alignment of a type, in bytes.
pub struct TypeLayout {
    pub size: u64,
    pub alignment: u64,
}

impl<'d> Types<'d> {
    pub fn new(declarations: &'d Declarations<'d>) -> Self {
        Self { declarations, referenced: RefCell::default() }
    }

    /// A type's array dimensions, outermost first, and the type of its elements.
    pub fn peel_arrays(&self, mut id: u32) -> (Vec<ArrayDimension>, u32) {
        let mut dimensions = Vec::new();
        while let Some((Op::TypeArray | Op::TypeRuntimeArray, [element, length @ ..])) = self.declarations.type_of(id) {
            dimensions.push(ArrayDimension {
                length: length.first().and_then(|length| self.declarations.integer(*length)).unwrap_or(0) as u32,
                stride: self.declarations.value(id, Decoration::ArrayStride).unwrap_or(0).into(),
                constant: length.first().and_then(|length| self.declarations.spec_id(*length)),
            });
            id = *element;
        }
        (dimensions, id)
    }

    pub fn name(&self, id: u32) -> String {
        let (dimensions, element) = self.peel_arrays(id);
        let name = match self.declarations.type_of(element) {
            Some((Op::TypeBool, _)) => "bool".to_owned(),
            Some((Op::TypeInt, &[bits, signed])) => integer_name(bits, signed != 0),
            Some((Op::TypeFloat, operands)) => float_name(operands),
            Some((Op::TypeVector, &[scalar, count])) => shaped(&self.name(scalar), &[count]),
            Some((Op::TypeMatrix, &[column, columns]))
                if let Some((_, &[scalar, rows])) = self.declarations.type_of(column) =>
            {
                shaped(&self.name(scalar), &[columns, rows])
            }
            Some((Op::TypePointer, _)) => "pointer".to_owned(),
            _ => self.declarations.name(element),
        };
        with_lengths(name, &dimensions)
    }

    pub fn block(&self, id: u32) -> Option<Block> {
        let members = self.declarations.members(id).map(|(target, type_id)| self.member(target, type_id));
        let members: Vec<Member> = members.collect::<Option<_>>()?;
        Some(Block { r#type: self.declarations.name(id), size: end_of(&members), members, ..Block::default() })
    }

    /// The blocks that pointers lead to. Call this after every other block has been read.
    pub fn buffer_references(&self, usage: &Usage) -> Option<Vec<NamedBlock>> {
        let mut blocks = Vec::new();
        // Reading a block may add to the list, so it is not borrowed meanwhile.
        let referenced = |index: usize| self.referenced.borrow().get(index).copied();
        while let Some(pointer) = referenced(blocks.len()) {
            let (_, &[_, id]) = self.declarations.type_of(pointer)? else { return None };
            let is_struct = self.declarations.is(id, Op::TypeStruct);
            let members = if is_struct { self.block(id)?.members } else { Vec::from_iter(self.unplaced(None, id)) };
            blocks.push(NamedBlock {
                name: self.reference_name(pointer),
                size: end_of(&members),
                members,
                used: !is_struct || usage.structs.contains(&id),
                stride: self.declarations.value(pointer, Decoration::ArrayStride).map(u64::from),
                ..NamedBlock::default()
            });
        }
        Some(blocks)
    }

    fn pointee(&self, pointer: u32) -> u32 {
        self.declarations.part(pointer, 0).unwrap_or(0)
    }

    /// Adds a pointer's target to the list if it is new. Two types of one name, as generics make, are told apart.
    fn reference_name(&self, pointer: u32) -> String {
        let mut referenced = self.referenced.borrow_mut();
        let known = referenced.iter().position(|other| self.pointee(*other) == self.pointee(pointer));
        let place = known.unwrap_or(referenced.len());
        if known.is_none() {
            referenced.push(pointer);
        }
        let name = self.name(self.pointee(pointer));
        let namesakes = referenced[..place].iter().filter(|other| self.name(self.pointee(**other)) == name).count();
        numbered(name, namesakes)
    }

    /// The size and alignment of a type that has no offsets of its own, under scalar alignment.
    pub fn scalar_layout(&self, id: u32) -> Option<TypeLayout> {
        let (dimensions, element) = self.peel_arrays(id);
        let scalar = |size| TypeLayout { size, alignment: size };
        let mut layout = match self.declarations.type_of(element)? {
            (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => scalar(u64::from(bits.div_ceil(8))),
            (Op::TypeBool, _) => scalar(4),
            (Op::TypePointer, _) => scalar(POINTER_BYTES),
            (Op::TypeVector | Op::TypeMatrix, &[part, count]) => {
                let part = self.scalar_layout(part)?;
                TypeLayout { size: part.size * u64::from(count), ..part }
            }
            (Op::TypeStruct, members) => self.struct_scalar_layout(members)?,
            _ => return None,
        };
        if !dimensions.is_empty() {
            let elements: u64 = dimensions.iter().map(|dimension| u64::from(dimension.length)).product();
            layout.size = elements * layout.size.next_multiple_of(layout.alignment);
        }
        Some(layout)
    }

    fn struct_scalar_layout(&self, member_types: &[u32]) -> Option<TypeLayout> {
        let mut whole = TypeLayout { size: 0, alignment: 1 };
        for &member_type in member_types {
            let member = self.scalar_layout(member_type)?;
            whole.size = whole.size.next_multiple_of(member.alignment) + member.size;
            whole.alignment = whole.alignment.max(member.alignment);
        }
        Some(whole)
    }

    fn member(&self, target: IdOrMember, type_id: u32) -> Option<Member> {
        Some(Member {
            name: self.declarations.name(target),
            offset: self.declarations.value(target, Decoration::Offset)?.into(),
            ..self.unplaced(Some(target), type_id)?
        })
    }

    /// Describes a type as a member with no name or offset. A matrix takes its order and stride from `target`.
    fn unplaced(&self, target: Option<IdOrMember>, type_id: u32) -> Option<Member> {
        let (array, element) = self.peel_arrays(type_id);
        let mut member = Member { r#type: self.name(element), ..Member::default() };
        member.size = match self.declarations.type_of(element)? {
            (Op::TypeStruct, _) => {
                let block = self.block(element)?;
                member.members = block.members;
                block.size
            }
            (Op::TypeMatrix, &[column, columns]) => {
                let target = target?;
                let (_, &[_, rows]) = self.declarations.type_of(column)? else { return None };
                let stride = u64::from(self.declarations.value(target, Decoration::MatrixStride)?);
                let row_major = self.declarations.has(target, Decoration::RowMajor);
                member.matrix_stride = Some(stride);
                member.row_major = Some(row_major);
                member.columns = Some(columns);
                member.rows = Some(rows);
                stride * u64::from(if row_major { rows } else { columns })
            }
            (Op::TypePointer, _) => {
                member.reference = Some(self.reference_name(element));
                POINTER_BYTES
            }
            _ => self.scalar_layout(element)?.size,
        };
        Some(into_array(member, array))
    }
}

fn integer_name(bits: u32, is_signed: bool) -> String {
    let name = if is_signed { "int" } else { "uint" };
    if bits == 32 { name.to_owned() } else { format!("{name}{bits}") }
}

fn float_name(operands: &[u32]) -> String {
    let name = match (operands, operands.get(1).copied().and_then(FPEncoding::from_u32)) {
        ([16], _) => "half",
        ([32], _) => "float",
        ([64], _) => "double",
        (_, Some(FPEncoding::BFloat16KHR)) => "bfloat16",
        (_, Some(FPEncoding::Float8E4M3EXT)) => "float8_e4m3",
        (_, Some(FPEncoding::Float8E5M2EXT)) => "float8_e5m2",
        _ => return operands.iter().fold("float".to_owned(), |name, operand| format!("{name}_{operand}")),
    };
    name.to_owned()
}
