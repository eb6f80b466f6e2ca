//! Follows each pointer into a buffer of words as an offset, and reads and writes through it word by word.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, GlslStd450Op, Op, StorageClass};

use crate::Message;
use crate::spirv::module::Module;
use crate::spirv::reflect::{Declarations, IdOrMember};
use crate::spirv::rewrite::builder::Builder;
use crate::spirv::rewrite::editor::{Instruction, types_of_values};

pub const WORD_BYTES: u32 = 4;
pub const VECTOR_BYTES: u32 = 16;

/// How a buffer holds its words.
#[derive(Clone, Copy)]
pub enum WordStorage {
    Array,
    /// An array of four each, as a uniform buffer needs.
    Vectors,
    /// A struct with this many members, of one word each.
    Members(u32),
}

/// The part of a buffer that a pointer leads to.
#[derive(Clone)]
struct Pointee {
    class: StorageClass,
    words: WordStorage,
    /// The variable, and its index if it is an array of buffers.
    buffer: Vec<u32>,
    is_in_buffer: bool,
    type_id: u32,
    /// The last member on the way, which has the order and the stride of any matrix in it.
    member: IdOrMember,
    /// It is a column of a row-major matrix.
    is_strided: bool,
    offset: u32,
    /// The id of a number of bytes that is added to the offset.
    varying_offset: Option<u32>,
    /// Whether the varying offset is always a multiple of 16.
    varies_by_vectors: bool,
}

#[derive(Clone, Copy)]
enum Index {
    Known(u32),
    /// The id of a `uint`.
    Varying(u32),
}

pub struct Accesses<'a> {
    declarations: &'a Declarations<'a>,
    pointees: HashMap<u32, Pointee>,
    integer_types: HashMap<u32, u32>,
}

fn beyond(what: &str) -> Message {
    Message::unsupported(
        format!("a buffer that the target can't declare as it is {what}"),
        "pack it by `std430`, with no offsets of its own",
    )
}

fn unreadable() -> Message {
    beyond("holds a pointer, or is passed on as one")
}

impl<'a> Accesses<'a> {
    /// `buffers` tells how each rewritten buffer holds its words, by the id of its variable.
    pub fn new(module: &Module, declarations: &'a Declarations<'a>, buffers: &HashMap<u32, WordStorage>) -> Self {
        let pointees = declarations.variables.iter().filter_map(|variable| {
            let pointee = Pointee {
                class: variable.class,
                words: *buffers.get(&variable.id)?,
                buffer: vec![variable.id],
                is_in_buffer: false,
                type_id: variable.type_id,
                member: variable.id.into(),
                is_strided: false,
                offset: 0,
                varying_offset: None,
                varies_by_vectors: true,
            };
            Some((variable.id, pointee))
        });
        Self {
            declarations,
            pointees: pointees.collect(),
            integer_types: types_of_values(module, |op| op == Op::TypeInt),
        }
    }

    /// The ids that no instruction defines any more.
    pub fn replaced_pointers(&self) -> HashSet<u32> {
        self.pointees.iter().filter(|(id, pointee)| pointee.buffer[0] != **id).map(|(id, _)| *id).collect()
    }

    pub fn rewrite(&mut self, builder: &mut Builder, instruction: Instruction) -> Result<(), Message> {
        let pointee_of = |pointer: &u32| self.pointees.get(pointer);
        match instruction.parts() {
            (Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject), [_, id, base, indices @ ..])
                if let Some(base) = pointee_of(base) =>
            {
                let pointee =
                    indices.iter().try_fold(base.clone(), |pointee, index| self.follow(builder, pointee, *index));
                self.pointees.insert(*id, pointee.ok_or_else(unreadable)?);
            }
            (Some(Op::Load), [type_id, id, pointer, ..]) if let Some(pointee) = pointee_of(pointer) => {
                let value = self.load(builder, pointee).ok_or_else(unreadable)?;
                builder.define(*id, Op::CopyObject, *type_id, &[value]);
            }
            (Some(Op::Store), [pointer, value, ..]) if let Some(pointee) = pointee_of(pointer) => {
                self.store(builder, pointee, *value)?;
            }
            (Some(Op::ArrayLength), [type_id, id, pointer, member]) if let Some(pointee) = pointee_of(pointer) => {
                let length = self.length(builder, pointee, *member).ok_or_else(unreadable)?;
                builder.define(*id, Op::CopyObject, *type_id, &[length]);
            }
            (Some(Op::AtomicStore), [pointer, scope, semantics, value]) if let Some(pointee) = pointee_of(pointer) => {
                let [pointer, word] = [word_pointer(builder, pointee), as_word(builder, pointee.type_id, *value)];
                builder.keep(Instruction::new(Op::AtomicStore, [pointer, *scope, *semantics, word]));
            }
            (Some(op), [_, id, pointer, rest @ ..])
                if is_atomic(op)
                    && let Some(pointee) = pointee_of(pointer) =>
            {
                self.atomic(builder, op, *id, pointee, rest)?;
            }
            (Some(Op::FunctionCall | Op::Select | Op::CopyMemory | Op::PtrAccessChain), operands)
                if operands.iter().any(|id| self.pointees.contains_key(id)) =>
            {
                return Err(unreadable());
            }
            _ => builder.keep(instruction),
        }
        Ok(())
    }

    /// Follows one step of an access chain. `index` is the id of that step's index.
    fn follow(&self, builder: &mut Builder, mut pointee: Pointee, index: u32) -> Option<Pointee> {
        let declarations = self.declarations;
        if !pointee.is_in_buffer && declarations.type_of(pointee.type_id)?.0 != Op::TypeStruct {
            pointee.buffer.push(index);
            pointee.type_id = declarations.part(pointee.type_id, 0)?;
            return Some(pointee);
        }
        let index = match declarations.constants.get(&index) {
            Some(constant) if constant.op == Op::Constant => Index::Known(declarations.integer(index)? as u32),
            _ => {
                let (type_id, uint) = (*self.integer_types.get(&index)?, builder.uint_type());
                let is_word = declarations.type_of(type_id)?.1.first() == Some(&32);
                Index::Varying(if is_word {
                    as_word(builder, type_id, index)
                } else {
                    builder.value(Op::UConvert, uint, &[index])
                })
            }
        };
        self.enter(builder, &pointee, index)
    }

    fn enter(&self, builder: &mut Builder, outer: &Pointee, index: Index) -> Option<Pointee> {
        let declarations = self.declarations;
        let mut pointee = Pointee { is_in_buffer: true, ..outer.clone() };
        let (op, _) = declarations.type_of(outer.type_id)?;
        if let (Op::TypeStruct, Index::Known(index)) = (op, index) {
            pointee.member = IdOrMember::Member(outer.type_id, index);
            pointee.type_id = declarations.part(outer.type_id, index)?;
            pointee.offset = pointee.offset.wrapping_add(declarations.value(pointee.member, Decoration::Offset)?);
            return Some(pointee);
        }
        pointee.type_id = declarations.part(outer.type_id, 0)?;
        let matrix_stride = declarations.value(outer.member, Decoration::MatrixStride);
        let stride = match op {
            Op::TypeArray | Op::TypeRuntimeArray => declarations.value(outer.type_id, Decoration::ArrayStride)?,
            Op::TypeMatrix if declarations.has(outer.member, Decoration::RowMajor) => {
                pointee.is_strided = true;
                self.scalar_bytes(declarations.part(pointee.type_id, 0)?)?
            }
            Op::TypeMatrix => matrix_stride?,
            Op::TypeVector if outer.is_strided => matrix_stride?,
            _ => self.scalar_bytes(pointee.type_id)?,
        };
        match index {
            Index::Known(index) => pointee.offset = pointee.offset.wrapping_add(index.wrapping_mul(stride)),
            Index::Varying(index) => {
                let (bytes, uint) = (compute(builder, Op::IMul, index, stride), builder.uint_type());
                let sum = outer.varying_offset.map(|earlier| builder.value(Op::IAdd, uint, &[earlier, bytes]));
                pointee.varying_offset = sum.or(Some(bytes));
                pointee.varies_by_vectors &= stride % VECTOR_BYTES == 0;
            }
        }
        Some(pointee)
    }

    /// The size of a scalar type, or `None` for any other type.
    fn scalar_bytes(&self, type_id: u32) -> Option<u32> {
        let (Op::TypeInt | Op::TypeFloat, [bits, ..]) = self.declarations.type_of(type_id)? else { return None };
        Some(bits / 8)
    }

    fn parts(&self, builder: &mut Builder, pointee: &Pointee) -> Option<Vec<Pointee>> {
        let count = self.declarations.part_count(pointee.type_id)?;
        (0..count).map(|index| self.enter(builder, pointee, Index::Known(index))).collect()
    }

    fn load(&self, builder: &mut Builder, pointee: &Pointee) -> Option<u32> {
        let type_id = pointee.type_id;
        let Some(bytes) = self.scalar_bytes(type_id) else {
            let parts = self.parts(builder, pointee)?;
            let values = parts.iter().map(|part| self.load(builder, part)).collect::<Option<Vec<u32>>>()?;
            return Some(builder.value(Op::CompositeConstruct, type_id, &values));
        };
        let (word, uint) = (load_word(builder, pointee), builder.uint_type());
        if bytes == WORD_BYTES {
            return Some(if type_id == uint { word } else { builder.value(Op::Bitcast, type_id, &[word]) });
        }
        if bytes > WORD_BYTES {
            let (high, pair) = (load_word(builder, &next_word(pointee)), builder.vector_type(uint, 2));
            let both = builder.value(Op::CompositeConstruct, pair, &[word, high]);
            return Some(builder.value(Op::Bitcast, type_id, &[both]));
        }
        let offset = whole_offset(builder, pointee);
        let within = compute(builder, Op::BitwiseAnd, offset, WORD_BYTES - 1);
        let bits = compute(builder, Op::IMul, within, 8);
        let low = builder.value(Op::ShiftRightLogical, uint, &[word, bits]);
        match self.declarations.type_of(type_id)? {
            (Op::TypeFloat, [16]) => {
                let float = builder.shared_type(Op::TypeFloat, &[32]);
                let pair = builder.vector_type(float, 2);
                let both = builder.call(GlslStd450Op::UnpackHalf2x16, pair, &[low]);
                let first = builder.value(Op::CompositeExtract, float, &[both, 0]);
                Some(builder.value(Op::FConvert, type_id, &[first]))
            }
            (Op::TypeInt, [_, 0]) => Some(builder.value(Op::UConvert, type_id, &[low])),
            (Op::TypeInt, _) => Some(builder.value(Op::SConvert, type_id, &[low])),
            _ => None,
        }
    }

    fn store(&self, builder: &mut Builder, pointee: &Pointee, value: u32) -> Result<(), Message> {
        let uint = builder.uint_type();
        let words = match self.scalar_bytes(pointee.type_id) {
            Some(WORD_BYTES) => vec![as_word(builder, pointee.type_id, value)],
            // Another invocation may be writing the rest of the word.
            Some(..WORD_BYTES) => return Err(beyond("has a member of under 32 bits that is written")),
            Some(_) => {
                let pair = builder.vector_type(uint, 2);
                let both = builder.value(Op::Bitcast, pair, &[value]);
                Vec::from([0, 1].map(|index| builder.value(Op::CompositeExtract, uint, &[both, index])))
            }
            None => {
                for (index, part) in (0..).zip(self.parts(builder, pointee).ok_or_else(unreadable)?) {
                    let value = builder.value(Op::CompositeExtract, part.type_id, &[value, index]);
                    self.store(builder, &part, value)?;
                }
                return Ok(());
            }
        };
        for (word, pointee) in words.into_iter().zip([pointee, &next_word(pointee)]) {
            let pointer = word_pointer(builder, pointee);
            builder.store(pointer, word);
        }
        Ok(())
    }

    /// Rewrites an atomic operation to act on a word. `rest` has the operands after the pointer.
    fn atomic(&self, builder: &mut Builder, op: Op, id: u32, pointee: &Pointee, rest: &[u32]) -> Result<(), Message> {
        let is_integer = matches!(self.declarations.type_of(pointee.type_id), Some((Op::TypeInt, [32, _])));
        if !is_integer || matches!(op, Op::AtomicSMin | Op::AtomicSMax | Op::AtomicFAddEXT) {
            return Err(beyond("has an atomic operation that a `uint` lacks"));
        }
        // The scope and the semantics come before the values.
        let (settings, values) = rest.split_at(if op == Op::AtomicCompareExchange { 3 } else { 2 });
        let mut operands = [&[word_pointer(builder, pointee)], settings].concat();
        operands.extend(values.iter().map(|value| as_word(builder, pointee.type_id, *value)));
        let uint = builder.uint_type();
        let old = builder.value(op, uint, &operands);
        builder.define(id, if pointee.type_id == uint { Op::CopyObject } else { Op::Bitcast }, pointee.type_id, &[old]);
        Ok(())
    }

    fn length(&self, builder: &mut Builder, block: &Pointee, member: u32) -> Option<u32> {
        let array = self.enter(builder, block, Index::Known(member))?;
        let stride = self.declarations.value(array.type_id, Decoration::ArrayStride)?;
        let [variable] = block.buffer[..] else { return None };
        let uint = builder.uint_type();
        let words = builder.value(Op::ArrayLength, uint, &[variable, 0]);
        let bytes = compute(builder, Op::IMul, words, WORD_BYTES);
        let of_array = compute(builder, Op::ISub, bytes, array.offset);
        Some(compute(builder, Op::UDiv, of_array, stride))
    }
}

fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad..=Op::AtomicXor).contains(&op) || op == Op::AtomicFAddEXT
}

/// An operation on a `uint` and a number.
fn compute(builder: &mut Builder, op: Op, value: u32, number: u32) -> u32 {
    let (number, uint) = (builder.uint(number), builder.uint_type());
    builder.value(op, uint, &[value, number])
}

fn as_word(builder: &mut Builder, type_id: u32, value: u32) -> u32 {
    let uint = builder.uint_type();
    if type_id == uint { value } else { builder.value(Op::Bitcast, uint, &[value]) }
}

fn next_word(pointee: &Pointee) -> Pointee {
    Pointee { offset: pointee.offset.wrapping_add(WORD_BYTES), ..pointee.clone() }
}

fn whole_offset(builder: &mut Builder, pointee: &Pointee) -> u32 {
    match pointee.varying_offset {
        Some(varying) if pointee.offset == 0 => varying,
        Some(varying) => compute(builder, Op::IAdd, varying, pointee.offset),
        None => builder.uint(pointee.offset),
    }
}

/// Which of the buffer's elements of this size the pointee is in.
fn element(builder: &mut Builder, pointee: &Pointee, bytes: u32) -> u32 {
    if pointee.varying_offset.is_none() {
        return builder.uint(pointee.offset / bytes);
    }
    let offset = whole_offset(builder, pointee);
    compute(builder, Op::ShiftRightLogical, offset, bytes.ilog2())
}

fn word_pointer(builder: &mut Builder, pointee: &Pointee) -> u32 {
    let path = match pointee.words {
        WordStorage::Array => vec![builder.uint(0), element(builder, pointee, WORD_BYTES)],
        WordStorage::Members(_) => vec![builder.uint(pointee.offset / WORD_BYTES)],
        WordStorage::Vectors => {
            let component = if pointee.varies_by_vectors {
                builder.uint(pointee.offset % VECTOR_BYTES / WORD_BYTES)
            } else {
                let word = element(builder, pointee, WORD_BYTES);
                compute(builder, Op::BitwiseAnd, word, VECTOR_BYTES / WORD_BYTES - 1)
            };
            vec![builder.uint(0), element(builder, pointee, VECTOR_BYTES), component]
        }
    };
    let uint = builder.uint_type();
    let pointer = builder.pointer_type(pointee.class, uint);
    builder.value(Op::AccessChain, pointer, &[&pointee.buffer[..], &path].concat())
}

fn load_word(builder: &mut Builder, pointee: &Pointee) -> u32 {
    let uint = builder.uint_type();
    let (WordStorage::Members(count), Some(_)) = (pointee.words, pointee.varying_offset) else {
        let pointer = word_pointer(builder, pointee);
        return builder.value(Op::Load, uint, &[pointer]);
    };
    // Members can't be indexed, so each that it may be is tried.
    let (wanted, bool_type) = (element(builder, pointee, WORD_BYTES), builder.shared_type(Op::TypeBool, &[]));
    let step = if pointee.varies_by_vectors { VECTOR_BYTES / WORD_BYTES } else { 1 };
    (pointee.offset / WORD_BYTES..count).step_by(step as usize).fold(builder.uint(0), |so_far, index| {
        let word = load_word(builder, &Pointee { offset: index * WORD_BYTES, varying_offset: None, ..pointee.clone() });
        let index = builder.uint(index);
        let is_wanted = builder.value(Op::IEqual, bool_type, &[wanted, index]);
        builder.value(Op::Select, uint, &[is_wanted, word, so_far])
    })
}
