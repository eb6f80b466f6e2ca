//! Follows each pointer into a buffer of words as an offset, and reads and writes through it word by word.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, GlslStd450Op, Op, StorageClass};

use crate::Message;
use crate::spirv::module::Module;
use crate::spirv::reflect::{Declarations, Target};
use crate::spirv::rewrite::builder::Builder;
use crate::spirv::rewrite::editor::{Instruction, types_of_values};

pub const WORD_BYTES: u32 = 4;
pub const VECTOR_BYTES: u32 = 16;

/// How a buffer holds its words.
#[derive(Clone, Copy)]
pub enum Words {
    Array,
    /// An array of four each, as a uniform buffer needs.
    Vectors,
    /// So many members.
    Members(u32),
}

/// Where a pointer leads.
#[derive(Clone)]
struct Place {
    class: StorageClass,
    words: Words,
    /// The variable, and its index if it is an array of buffers.
    buffer: Vec<u32>,
    is_in_buffer: bool,
    type_id: u32,
    /// The last member on the way, which has the order and the stride of any matrix in it.
    member: Target,
    /// It is a column of a row-major matrix.
    is_strided: bool,
    offset: u32,
    /// The id of a number of bytes that is added to the offset.
    varying_offset: Option<u32>,
    /// That number is a multiple of 16.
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
    places: HashMap<u32, Place>,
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
    /// `buffers` are by their variables.
    pub fn new(module: &Module, declarations: &'a Declarations<'a>, buffers: &HashMap<u32, Words>) -> Self {
        let places = declarations.variables.iter().filter_map(|variable| {
            let place = Place {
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
            Some((variable.id, place))
        });
        Self { declarations, places: places.collect(), integer_types: types_of_values(module, |op| op == Op::TypeInt) }
    }

    /// The ids that no instruction defines any more.
    pub fn replaced_pointers(&self) -> HashSet<u32> {
        self.places.iter().filter(|(id, place)| place.buffer[0] != **id).map(|(id, _)| *id).collect()
    }

    pub fn rewrite(&mut self, builder: &mut Builder, instruction: Instruction) -> Result<(), Message> {
        let place_of = |pointer: &u32| self.places.get(pointer);
        match instruction.parts() {
            (Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject), [_, id, base, indices @ ..])
                if let Some(base) = place_of(base) =>
            {
                let place = indices.iter().try_fold(base.clone(), |place, index| self.follow(builder, place, *index));
                self.places.insert(*id, place.ok_or_else(unreadable)?);
            }
            (Some(Op::Load), [type_id, id, pointer, ..]) if let Some(place) = place_of(pointer) => {
                let value = self.load(builder, place).ok_or_else(unreadable)?;
                builder.define(*id, Op::CopyObject, *type_id, &[value]);
            }
            (Some(Op::Store), [pointer, value, ..]) if let Some(place) = place_of(pointer) => {
                self.store(builder, place, *value)?;
            }
            (Some(Op::ArrayLength), [type_id, id, pointer, member]) if let Some(place) = place_of(pointer) => {
                let length = self.length(builder, place, *member).ok_or_else(unreadable)?;
                builder.define(*id, Op::CopyObject, *type_id, &[length]);
            }
            (Some(Op::AtomicStore), [pointer, scope, semantics, value]) if let Some(place) = place_of(pointer) => {
                let [pointer, word] = [word_pointer(builder, place), as_word(builder, place.type_id, *value)];
                builder.keep(Instruction::new(Op::AtomicStore, [pointer, *scope, *semantics, word]));
            }
            (Some(op), [_, id, pointer, rest @ ..])
                if is_atomic(op)
                    && let Some(place) = place_of(pointer) =>
            {
                self.atomic(builder, op, *id, place, rest)?;
            }
            (Some(Op::FunctionCall | Op::Select | Op::CopyMemory | Op::PtrAccessChain), operands)
                if operands.iter().any(|id| self.places.contains_key(id)) =>
            {
                return Err(unreadable());
            }
            _ => builder.keep(instruction),
        }
        Ok(())
    }

    /// `index` is an id.
    fn follow(&self, builder: &mut Builder, mut place: Place, index: u32) -> Option<Place> {
        let declarations = self.declarations;
        if !place.is_in_buffer && declarations.type_of(place.type_id)?.0 != Op::TypeStruct {
            place.buffer.push(index);
            place.type_id = declarations.part(place.type_id, 0)?;
            return Some(place);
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
        self.enter(builder, &place, index)
    }

    fn enter(&self, builder: &mut Builder, outer: &Place, index: Index) -> Option<Place> {
        let declarations = self.declarations;
        let mut place = Place { is_in_buffer: true, ..outer.clone() };
        let (op, _) = declarations.type_of(outer.type_id)?;
        if let (Op::TypeStruct, Index::Known(index)) = (op, index) {
            place.member = Target::Member(outer.type_id, index);
            place.type_id = declarations.part(outer.type_id, index)?;
            place.offset = place.offset.wrapping_add(declarations.value(place.member, Decoration::Offset)?);
            return Some(place);
        }
        place.type_id = declarations.part(outer.type_id, 0)?;
        let matrix_stride = declarations.value(outer.member, Decoration::MatrixStride);
        let stride = match op {
            Op::TypeArray | Op::TypeRuntimeArray => declarations.value(outer.type_id, Decoration::ArrayStride)?,
            Op::TypeMatrix if declarations.has(outer.member, Decoration::RowMajor) => {
                place.is_strided = true;
                self.scalar_bytes(declarations.part(place.type_id, 0)?)?
            }
            Op::TypeMatrix => matrix_stride?,
            Op::TypeVector if outer.is_strided => matrix_stride?,
            _ => self.scalar_bytes(place.type_id)?,
        };
        match index {
            Index::Known(index) => place.offset = place.offset.wrapping_add(index.wrapping_mul(stride)),
            Index::Varying(index) => {
                let (bytes, uint) = (compute(builder, Op::IMul, index, stride), builder.uint_type());
                let sum = outer.varying_offset.map(|earlier| builder.value(Op::IAdd, uint, &[earlier, bytes]));
                place.varying_offset = sum.or(Some(bytes));
                place.varies_by_vectors &= stride % VECTOR_BYTES == 0;
            }
        }
        Some(place)
    }

    /// `None` if it is no scalar.
    fn scalar_bytes(&self, type_id: u32) -> Option<u32> {
        let (Op::TypeInt | Op::TypeFloat, [bits, ..]) = self.declarations.type_of(type_id)? else { return None };
        Some(bits / 8)
    }

    fn parts(&self, builder: &mut Builder, place: &Place) -> Option<Vec<Place>> {
        let count = self.declarations.part_count(place.type_id)?;
        (0..count).map(|index| self.enter(builder, place, Index::Known(index))).collect()
    }

    fn load(&self, builder: &mut Builder, place: &Place) -> Option<u32> {
        let type_id = place.type_id;
        let Some(bytes) = self.scalar_bytes(type_id) else {
            let parts = self.parts(builder, place)?;
            let values = parts.iter().map(|part| self.load(builder, part)).collect::<Option<Vec<u32>>>()?;
            return Some(builder.value(Op::CompositeConstruct, type_id, &values));
        };
        let (word, uint) = (load_word(builder, place), builder.uint_type());
        if bytes == WORD_BYTES {
            return Some(if type_id == uint { word } else { builder.value(Op::Bitcast, type_id, &[word]) });
        }
        if bytes > WORD_BYTES {
            let (high, pair) = (load_word(builder, &next_word(place)), builder.vector_type(uint, 2));
            let both = builder.value(Op::CompositeConstruct, pair, &[word, high]);
            return Some(builder.value(Op::Bitcast, type_id, &[both]));
        }
        let offset = whole_offset(builder, place);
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

    fn store(&self, builder: &mut Builder, place: &Place, value: u32) -> Result<(), Message> {
        let uint = builder.uint_type();
        let words = match self.scalar_bytes(place.type_id) {
            Some(WORD_BYTES) => vec![as_word(builder, place.type_id, value)],
            // Another invocation may be writing the rest of the word.
            Some(..WORD_BYTES) => return Err(beyond("has a member of under 32 bits that is written")),
            Some(_) => {
                let pair = builder.vector_type(uint, 2);
                let both = builder.value(Op::Bitcast, pair, &[value]);
                Vec::from([0, 1].map(|index| builder.value(Op::CompositeExtract, uint, &[both, index])))
            }
            None => {
                for (index, part) in (0..).zip(self.parts(builder, place).ok_or_else(unreadable)?) {
                    let value = builder.value(Op::CompositeExtract, part.type_id, &[value, index]);
                    self.store(builder, &part, value)?;
                }
                return Ok(());
            }
        };
        for (word, place) in words.into_iter().zip([place, &next_word(place)]) {
            let pointer = word_pointer(builder, place);
            builder.store(pointer, word);
        }
        Ok(())
    }

    /// `rest` are the operands after the pointer.
    fn atomic(&self, builder: &mut Builder, op: Op, id: u32, place: &Place, rest: &[u32]) -> Result<(), Message> {
        let is_integer = matches!(self.declarations.type_of(place.type_id), Some((Op::TypeInt, [32, _])));
        if !is_integer || matches!(op, Op::AtomicSMin | Op::AtomicSMax | Op::AtomicFAddEXT) {
            return Err(beyond("has an atomic operation that a `uint` lacks"));
        }
        // The scope and the semantics come before the values.
        let (settings, values) = rest.split_at(if op == Op::AtomicCompareExchange { 3 } else { 2 });
        let mut operands = [&[word_pointer(builder, place)], settings].concat();
        operands.extend(values.iter().map(|value| as_word(builder, place.type_id, *value)));
        let uint = builder.uint_type();
        let old = builder.value(op, uint, &operands);
        builder.define(id, if place.type_id == uint { Op::CopyObject } else { Op::Bitcast }, place.type_id, &[old]);
        Ok(())
    }

    fn length(&self, builder: &mut Builder, block: &Place, member: u32) -> Option<u32> {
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

fn next_word(place: &Place) -> Place {
    Place { offset: place.offset.wrapping_add(WORD_BYTES), ..place.clone() }
}

fn whole_offset(builder: &mut Builder, place: &Place) -> u32 {
    match place.varying_offset {
        Some(varying) if place.offset == 0 => varying,
        Some(varying) => compute(builder, Op::IAdd, varying, place.offset),
        None => builder.uint(place.offset),
    }
}

/// Which of the buffer's elements of this size the place is in.
fn element(builder: &mut Builder, place: &Place, bytes: u32) -> u32 {
    if place.varying_offset.is_none() {
        return builder.uint(place.offset / bytes);
    }
    let offset = whole_offset(builder, place);
    compute(builder, Op::ShiftRightLogical, offset, bytes.ilog2())
}

fn word_pointer(builder: &mut Builder, place: &Place) -> u32 {
    let path = match place.words {
        Words::Array => vec![builder.uint(0), element(builder, place, WORD_BYTES)],
        Words::Members(_) => vec![builder.uint(place.offset / WORD_BYTES)],
        Words::Vectors => {
            let component = if place.varies_by_vectors {
                builder.uint(place.offset % VECTOR_BYTES / WORD_BYTES)
            } else {
                let word = element(builder, place, WORD_BYTES);
                compute(builder, Op::BitwiseAnd, word, VECTOR_BYTES / WORD_BYTES - 1)
            };
            vec![builder.uint(0), element(builder, place, VECTOR_BYTES), component]
        }
    };
    let uint = builder.uint_type();
    let pointer = builder.pointer_type(place.class, uint);
    builder.value(Op::AccessChain, pointer, &[&place.buffer[..], &path].concat())
}

fn load_word(builder: &mut Builder, place: &Place) -> u32 {
    let uint = builder.uint_type();
    let (Words::Members(count), Some(_)) = (place.words, place.varying_offset) else {
        let pointer = word_pointer(builder, place);
        return builder.value(Op::Load, uint, &[pointer]);
    };
    // Members can't be indexed, so each that it may be is tried.
    let (wanted, bool_type) = (element(builder, place, WORD_BYTES), builder.shared_type(Op::TypeBool, &[]));
    let step = if place.varies_by_vectors { VECTOR_BYTES / WORD_BYTES } else { 1 };
    (place.offset / WORD_BYTES..count).step_by(step as usize).fold(builder.uint(0), |so_far, index| {
        let word = load_word(builder, &Place { offset: index * WORD_BYTES, varying_offset: None, ..place.clone() });
        let index = builder.uint(index);
        let is_wanted = builder.value(Op::IEqual, bool_type, &[wanted, index]);
        builder.value(Op::Select, uint, &[is_wanted, word, so_far])
    })
}
