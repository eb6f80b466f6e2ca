//! Host structs for a layout's blocks, with every byte accounted for.

use std::collections::HashMap;

use indexmap::IndexSet;
use shaderd_proto::{Layout, Member};

use super::names::{Named, camel};
use crate::blocks::{Block, Components, Scalar, blocks, by_offset, element_size, element_type};

/// The alignments above one byte that a host struct can have, largest first.
const ALIGNMENTS: [u64; 3] = [8, 4, 2];

/// A shape comes after the shapes of its fields.
pub type ShapeId = usize;

#[derive(Default)]
pub struct Shapes(IndexSet<Shape>);

#[derive(PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type's name as the host spells it. Some compilers give only the name of its instance, as in `push` for `Push`.
    name: String,
    pub size: u64,
    pub alignment: u64,
    /// The fields are aligned less than the host would have them.
    pub is_packed: bool,
    pub fields: Vec<Field>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Field {
    /// `None` for padding.
    pub member: Option<ShaderMember>,
    pub offset: u64,
    pub base: Base,
    /// Outermost first.
    pub dimensions: Vec<u64>,
}

/// A member as the shader declares it.
#[derive(PartialEq, Eq, Hash)]
pub struct ShaderMember {
    pub name: String,
    /// With a matrix's order, which its size does not tell.
    pub type_name: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    Scalar(Scalar),
    Struct(ShapeId),
}

/// What one layout declares.
#[derive(Default)]
pub struct Declared {
    pub shapes: Vec<ShapeUse>,
    /// Where each runtime-sized array starts, and its stride. No host struct can hold one.
    pub constants: Vec<Named<u64>>,
}

pub struct ShapeUse {
    pub id: ShapeId,
    /// The type's name in the shader.
    pub name: String,
    /// The path of the block or member that has the shape.
    pub path: String,
}

/// Targets pad the end of one block differently. A host struct with the most padding serves them all.
pub struct PaddedSizes<'a>(HashMap<String, Vec<Block<'a>>>);

impl<'a> PaddedSizes<'a> {
    pub fn new(layouts: impl Iterator<Item = &'a Layout>) -> Self {
        let mut largest: HashMap<String, Vec<Block>> = HashMap::new();
        for block in layouts.flat_map(blocks).filter(|block| block.may_grow) {
            let namesakes = largest.entry(camel(block.type_name)).or_default();
            match namesakes.iter_mut().find(|known| are_alike(known.members, block.members)) {
                Some(known) => known.size = known.size.max(block.size),
                None => namesakes.push(block),
            }
        }
        Self(largest)
    }

    fn of(&self, block: &Block) -> u64 {
        let mut namesakes = self.0.get(&camel(block.type_name)).into_iter().flatten();
        namesakes
            .find(|known| block.may_grow && are_alike(known.members, block.members))
            .map_or(block.size, |known| known.size)
    }
}

/// The host type for one element of a member.
struct Element {
    base: Base,
    dimensions: Vec<u64>,
}

struct ShapeBuilder<'a> {
    shapes: &'a mut Shapes,
    struct_arrays: Vec<&'a Member>,
    declared: Declared,
}

impl Shapes {
    pub fn get(&self, id: ShapeId) -> &Shape {
        &self.0[id]
    }

    pub fn declare(&mut self, layout: &Layout, sizes: &PaddedSizes) -> Declared {
        let mut builder =
            ShapeBuilder { shapes: self, struct_arrays: struct_arrays(layout), declared: Declared::default() };
        for block in blocks(layout) {
            // Writing past a buffer's last member is harmless, and past the push constants' is not.
            let size = sizes.of(&block);
            let limit = if block.is_uniform_buffer { u64::MAX } else { size };
            builder.shape(block.type_name, block.name, block.members, size, limit);
        }
        builder.declared
    }

    fn size(&self, base: Base, dimensions: &[u64]) -> u64 {
        let base_size = match base {
            Base::Scalar(scalar) => scalar.bytes,
            Base::Struct(id) => self.get(id).size,
        };
        base_size * dimensions.iter().product::<u64>()
    }

    fn alignment(&self, base: Base) -> u64 {
        match base {
            Base::Scalar(scalar) => scalar.bytes,
            Base::Struct(id) => self.get(id).alignment,
        }
    }

    /// Whether a struct that is packed to `alignment` has this size, with each field at its offset.
    fn allows_alignment(&self, fields: &[Field], size: u64, alignment: u64) -> bool {
        let is_aligned = |field: &Field| field.offset.is_multiple_of(self.alignment(field.base).min(alignment));
        size.is_multiple_of(alignment) && fields.iter().all(is_aligned)
    }
}

impl Field {
    fn padding(from: u64, to: u64) -> Self {
        Self { member: None, offset: from, base: Base::Scalar(Scalar::BYTE), dimensions: vec![to - from] }
    }
}

impl ShapeBuilder<'_> {
    /// Its last member may grow it from `size` up to `limit`. `None` if it has nothing for a host to fill.
    fn shape(&mut self, name: &str, path: &str, members: &[Member], size: u64, limit: u64) -> Option<ShapeId> {
        let members = by_offset(members);
        let mut fields = Vec::new();
        let mut end = 0;
        for (index, member) in members.iter().enumerate() {
            let next_offset = members.get(index + 1).map_or(limit, |next| next.offset);
            let room = next_offset.saturating_sub(member.offset);
            let Some(field) = self.field(&format!("{path} {}", member.name), member, room) else { continue };
            if member.offset > end {
                fields.push(Field::padding(end, member.offset));
            }
            end = member.offset + self.shapes.size(field.base, &field.dimensions);
            fields.push(field);
        }
        let natural = fields.iter().map(|field| self.shapes.alignment(field.base)).max()?;
        let size = size.max(end);
        if size > end {
            fields.push(Field::padding(end, size));
        }
        let alignment = ALIGNMENTS
            .into_iter()
            .find(|&alignment| alignment <= natural && self.shapes.allows_alignment(&fields, size, alignment))
            .unwrap_or(1);
        let shape = Shape { name: camel(name), size, alignment, is_packed: alignment < natural, fields };
        let (id, _) = self.shapes.0.insert_full(shape);
        self.declared.shapes.push(ShapeUse { id, name: name.to_owned(), path: path.to_owned() });
        Some(id)
    }

    /// `room` is the bytes until the next member.
    fn field(&mut self, path: &str, member: &Member, room: u64) -> Option<Field> {
        let Element { base, mut dimensions } = self.element(path, member, room);
        if let Some(outermost) = member.array.first()
            && outermost.length == 0
        {
            self.declared.constants.push(Named { words: format!("{path} offset"), value: member.offset });
            self.declared.constants.push(Named { words: format!("{path} stride"), value: outermost.stride });
            return None;
        }
        let mut bytes = self.shapes.size(base, &dimensions);
        let mut has_host_strides = true;
        for dimension in member.array.iter().rev() {
            has_host_strides &= dimension.stride == bytes;
            bytes = bytes.saturating_mul(dimension.length.into());
            dimensions.insert(0, dimension.length.into());
        }
        let shader_member = ShaderMember { name: member.name.clone(), type_name: type_name(member) };
        let field = Field { member: Some(shader_member), offset: member.offset, base, dimensions };
        if has_host_strides && (1..=room).contains(&bytes) {
            return Some(field);
        }
        // D3D puts the next member into the padding of an array's last element, so the array is left flat.
        let scalar = Components::of(member).map_or(Scalar::BYTE, |components| components.scalar);
        let count = member.size.min(room) / scalar.bytes;
        if count == 0 {
            return None;
        }
        Some(Field { base: Base::Scalar(scalar), dimensions: vec![count], ..field })
    }

    /// One element with its padding.
    fn element(&mut self, path: &str, member: &Member, room: u64) -> Element {
        if let Some(components) = Components::of(member) {
            return Element {
                base: Base::Scalar(components.scalar),
                dimensions: scalar_dimensions(member, components),
            };
        }
        let size = self.struct_size(member, room);
        match self.shape(element_type(member), path, &member.members, size, size) {
            Some(id) => Element { base: Base::Struct(id), dimensions: Vec::new() },
            None => Element { base: Base::Scalar(Scalar::BYTE), dimensions: vec![size] },
        }
    }

    /// A struct that is also an array's element is padded alike where there is room, so that one host type serves both.
    fn struct_size(&self, member: &Member, room: u64) -> u64 {
        if member.array_stride.is_none()
            && let Some(array) = self.struct_arrays.iter().find(|array| array.members == member.members)
            && element_size(array) <= room
        {
            return element_size(array);
        }
        element_size(member)
    }
}

/// Compilers differ on whether they still call a `bool` that, where it takes as many bytes as a `uint`.
fn type_name(member: &Member) -> String {
    let has_words = Components::of(member).is_some_and(|components| components.scalar != Scalar::BYTE);
    let name = match member.r#type.strip_prefix("bool") {
        Some(rest) if has_words => format!("uint{rest}"),
        _ => member.r#type.clone(),
    };
    if member.row_major() { name + ", row-major" } else { name }
}

/// Whether the same bytes mean the same in both.
fn are_alike(ours: &[Member], theirs: &[Member]) -> bool {
    let is_same = |(a, b): (&Member, &Member)| {
        (&a.name, a.offset, &a.array, a.matrix_stride) == (&b.name, b.offset, &b.array, b.matrix_stride)
            && type_name(a) == type_name(b)
            && are_alike(&a.members, &b.members)
    };
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_same)
}

/// The layout's arrays of structs, outermost first.
fn struct_arrays(layout: &Layout) -> Vec<&Member> {
    let mut members: Vec<&Member> = blocks(layout).flat_map(|block| block.members).collect();
    let mut next = 0;
    while let Some(member) = members.get(next) {
        members.extend(&member.members);
        next += 1;
    }
    members.retain(|member| !member.members.is_empty() && member.array_stride.is_some());
    members
}

/// A vector in an array or a matrix is widened to its stride.
fn scalar_dimensions(member: &Member, Components { scalar, count }: Components) -> Vec<u64> {
    if let Some(stride) = member.matrix_stride {
        let vectors = if member.row_major() { member.rows() } else { member.columns() };
        return vec![vectors.into(), stride / scalar.bytes];
    }
    let length = member.array_stride.map_or(count, |stride| stride / scalar.bytes);
    if length == 1 { Vec::new() } else { vec![length] }
}
