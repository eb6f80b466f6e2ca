//! Turns a buffer that a target's language can't declare into plain words, from which the code puts its values together.
//! So every offset stays as the source has it.

mod access;

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};

use self::access::{Accesses, VECTOR_BYTES, WORD_BYTES, WordStorage};
use super::builder::Builder;
use super::editor::Instruction;
use super::packing::BufferKind;
use crate::Message;
use crate::spirv::module::Module;
use crate::spirv::reflect::{Declarations, Types, Variable};

/// What the member is called that stands for all others.
pub const WORDS: &str = "shaderd_words";

const LAYOUT_DECORATIONS: [Decoration; 7] = [
    Decoration::Block,
    Decoration::BufferBlock,
    Decoration::Offset,
    Decoration::ArrayStride,
    Decoration::MatrixStride,
    Decoration::RowMajor,
    Decoration::ColMajor,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PushConstants {
    Array,
    /// Each word is a member of its own.
    Members,
}

/// Rewrites the buffers for which `is_unfit` holds.
pub fn apply(
    module: &Module,
    push_constants: PushConstants,
    is_unfit: impl Fn(&Declarations, &Variable, BufferKind) -> bool,
) -> Result<Module, Message> {
    let declarations = &Declarations::read(module);
    let buffers = declarations.variables.iter().filter_map(|each| Some((each, BufferKind::of(declarations, each)?)));
    let (raw, kept): (Vec<_>, Vec<_>) = buffers.partition(|(each, buffer)| is_unfit(declarations, each, *buffer));
    if raw.is_empty() {
        return Ok(module.clone());
    }
    let types_in = |buffers: &[(&Variable, BufferKind)]| -> HashSet<u32> {
        buffers.iter().flat_map(|(variable, _)| parts(declarations, variable.type_id)).collect()
    };
    let unplaced = &types_in(&raw) - &types_in(&kept);
    let gone = unsized_types(module, declarations, &unplaced);

    let (mut builder, instructions) = Builder::new(module);
    let mut redeclared = HashMap::new();
    for &(variable, buffer) in &raw {
        redeclared.insert(variable.id, redeclare(&mut builder, declarations, variable, buffer, push_constants)?);
    }
    let mut accesses = Accesses::new(module, declarations, &redeclared);
    for instruction in instructions {
        let is_redeclared =
            matches!(instruction.parts(), (Some(Op::Variable), [_, id, ..]) if redeclared.contains_key(id));
        if !is_redeclared && !is_outdated(&instruction, &unplaced, &gone) {
            accesses.rewrite(&mut builder, instruction)?;
        }
    }
    let replaced = accesses.replaced_pointers();
    Ok(builder.finish().rewritten(|op, operands| !super::editor::annotates(op, operands, &replaced)))
}

/// The type itself, and all the arrays and structs in it.
pub fn parts(declarations: &Declarations, id: u32) -> Vec<u32> {
    let inner = match declarations.type_of(id) {
        Some((Op::TypeStruct, members)) => members,
        Some((Op::TypeArray | Op::TypeRuntimeArray, operands)) => &operands[..1],
        _ => return Vec::new(),
    };
    inner.iter().flat_map(|part| parts(declarations, *part)).chain([id]).collect()
}

fn is_unsized(declarations: &Declarations, id: u32) -> bool {
    parts(declarations, id).iter().any(|part| declarations.is(*part, Op::TypeRuntimeArray))
}

/// Those of `types` that no value can have, and the pointers to them.
fn unsized_types(module: &Module, declarations: &Declarations, types: &HashSet<u32>) -> HashSet<u32> {
    let mut found: HashSet<u32> = types.iter().copied().filter(|id| is_unsized(declarations, *id)).collect();
    let pointers = module.declared(Op::TypePointer).filter(|operands| found.contains(&operands[2]));
    let pointers = Vec::from_iter(pointers.map(|operands| operands[0]));
    found.extend(pointers);
    found
}

/// Types that are no longer in a buffer lose their offsets.
fn is_outdated(instruction: &Instruction, unplaced: &HashSet<u32>, gone: &HashSet<u32>) -> bool {
    match instruction.parts() {
        (Some(op), [id, ..]) if gone.contains(id) => {
            op.is_type() || op.is_annotation() || matches!(op, Op::Name | Op::MemberName)
        }
        (Some(Op::Decorate), [id, decoration, ..]) | (Some(Op::MemberDecorate), [id, _, decoration, ..]) => {
            unplaced.contains(id) && LAYOUT_DECORATIONS.iter().any(|each| *each as u32 == *decoration)
        }
        _ => false,
    }
}

fn redeclare(
    builder: &mut Builder,
    declarations: &Declarations,
    variable: &Variable,
    buffer: BufferKind,
    push_constants: PushConstants,
) -> Result<WordStorage, Message> {
    let old = declarations.element_type(variable.type_id);
    let bytes = Types::new(declarations).block(old).and_then(|block| u32::try_from(block.size).ok());
    let bytes = bytes.ok_or_else(|| Message::not_on_target("a buffer has a type that the target can't hold"))?;
    let uint = builder.uint_type();
    let vector = builder.vector_type(uint, VECTOR_BYTES / WORD_BYTES);
    let mut array = |element, stride, is_unsized| {
        let length = builder.uint(bytes.div_ceil(stride).max(1));
        let array = if is_unsized {
            builder.new_type(Op::TypeRuntimeArray, &[element])
        } else {
            builder.new_type(Op::TypeArray, &[element, length])
        };
        builder.decorate(array, Decoration::ArrayStride, &[stride]);
        vec![(WORDS.to_owned(), array, 0)]
    };
    let (words, members) = match (buffer, push_constants) {
        (BufferKind::Storage, _) => (WordStorage::Array, array(uint, WORD_BYTES, is_unsized(declarations, old))),
        (BufferKind::PushConstants, PushConstants::Members) => {
            let count = bytes.div_ceil(WORD_BYTES);
            let member = |index| (format!("{WORDS}_{}", index * WORD_BYTES), uint, index * WORD_BYTES);
            (WordStorage::Members(count), (0..count).map(member).collect())
        }
        _ => (WordStorage::Vectors, array(vector, VECTOR_BYTES, false)),
    };
    let block = builder.placed_struct(&declarations.name(old), &members);
    let is_old_style = buffer == BufferKind::Storage && variable.class == StorageClass::Uniform;
    builder.decorate(block, if is_old_style { Decoration::BufferBlock } else { Decoration::Block }, &[]);
    let has = |decoration| declarations.members(old).map(move |(member, _)| declarations.has(member, decoration));
    let of_all = [Decoration::NonWritable, Decoration::NonReadable, Decoration::Restrict].into_iter();
    let of_any = [Decoration::Coherent, Decoration::Volatile].into_iter();
    for decoration in of_all.filter(|each| has(*each).all(|is| is)).chain(of_any.filter(|each| has(*each).any(|is| is)))
    {
        builder.decorate_member(block, 0, decoration, &[]);
    }
    let type_id = with_element(builder, declarations, variable.type_id, block);
    builder.declare_variable(variable.id, variable.class, type_id);
    Ok(words)
}

/// For an array of buffers, one as long of `block`.
fn with_element(builder: &mut Builder, declarations: &Declarations, id: u32, block: u32) -> u32 {
    match declarations.type_of(id) {
        Some((op @ (Op::TypeArray | Op::TypeRuntimeArray), [element, length @ ..])) => {
            let element = with_element(builder, declarations, *element, block);
            builder.new_type(op, &[&[element], length].concat())
        }
        _ => block,
    }
}
