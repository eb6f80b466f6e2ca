//! Host structs for a layout's blocks, with every byte accounted for.

use indexmap::IndexSet;
use shaderd_proto::{Layout, Member};

use crate::blocks::{Scalar, blocks, by_offset};

/// A shape comes after the shapes of its fields.
pub type ShapeId = usize;

#[derive(Default)]
pub struct Shapes(IndexSet<Shape>);

#[derive(PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type's name in the shader.
    pub name: String,
    pub size: u64,
    pub alignment: u64,
    /// The fields are aligned less than the host would have them.
    pub is_packed: bool,
    pub fields: Vec<Field>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Field {
    /// The member's name and type in the shader; `None` for padding.
    pub member: Option<(String, String)>,
    pub offset: u64,
    pub base: Base,
    /// Outermost first.
    pub dimensions: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    Scalar(Scalar),
    Struct(ShapeId),
}

/// What one layout declares.
#[derive(Default)]
pub struct Declared {
    /// Each with the path of the block or member that has it.
    pub shapes: Vec<(ShapeId, String)>,
    /// Where each runtime-sized array starts, and its stride. No host struct can hold one.
    pub constants: Vec<(String, u64)>,
}

struct Builder<'a> {
    shapes: &'a mut Shapes,
    /// The layout's arrays of structs.
    arrays: Vec<&'a Member>,
    declared: Declared,
}

impl Shapes {
    pub fn get(&self, id: ShapeId) -> &Shape {
        &self.0[id]
    }

    pub fn declare(&mut self, layout: &Layout) -> Declared {
        let mut arrays: Vec<&Member> = blocks(layout).flat_map(|block| block.members).collect();
        let mut next = 0;
        while let Some(member) = arrays.get(next) {
            arrays.extend(&member.members);
            next += 1;
        }
        arrays.retain(|member| !member.members.is_empty() && member.array_stride.is_some());
        let mut builder = Builder { shapes: self, arrays, declared: Declared::default() };
        for block in blocks(layout) {
            // Writing past a buffer's last member is harmless, and past the push constants' is not.
            let limit = if block.kind == "uniform_buffer" { u64::MAX } else { block.size };
            builder.shape(block.type_name, block.name, block.members, block.size, limit);
        }
        builder.declared
    }

    fn size_and_alignment(&self, base: Base) -> (u64, u64) {
        match base {
            Base::Scalar(scalar) => (scalar.bytes, scalar.bytes),
            Base::Struct(id) => (self.get(id).size, self.get(id).alignment),
        }
    }
}

impl Builder<'_> {
    /// Its last member may grow it from `size` up to `limit`. `None` if it has nothing for a host to fill.
    fn shape(&mut self, name: &str, path: &str, members: &[Member], size: u64, limit: u64) -> Option<ShapeId> {
        let (members, mut fields, mut end) = (by_offset(members), Vec::new(), 0);
        let padding = |from: u64, to: u64| {
            (to > from).then(|| Field {
                member: None,
                offset: from,
                base: Base::Scalar(Scalar::BYTE),
                dimensions: vec![to - from],
            })
        };
        for (index, member) in members.iter().enumerate() {
            let room = members.get(index + 1).map_or(limit, |next| next.offset).saturating_sub(member.offset);
            if let Some(field) = self.field(&format!("{path} {}", member.name), member, room) {
                fields.extend(padding(end, member.offset));
                end = member.offset
                    + self.shapes.size_and_alignment(field.base).0 * field.dimensions.iter().product::<u64>();
                fields.push(field);
            }
        }
        let alignments: Vec<_> =
            fields.iter().map(|field| (field.offset, self.shapes.size_and_alignment(field.base).1)).collect();
        let (natural, size) = (alignments.iter().map(|(_, alignment)| *alignment).max()?, size.max(end));
        fields.extend(padding(end, size));
        let fits = |cap: &u64| {
            size.is_multiple_of(*cap) && alignments.iter().all(|(offset, own)| offset.is_multiple_of(*own.min(cap)))
        };
        let alignment = [8, 4, 2].into_iter().filter(|cap| *cap <= natural).find(fits).unwrap_or(1);
        let (id, _) = self.shapes.0.insert_full(Shape {
            name: name.to_owned(),
            size,
            alignment,
            is_packed: alignment < natural,
            fields,
        });
        self.declared.shapes.push((id, path.to_owned()));
        Some(id)
    }

    /// `room` is the bytes until the next member.
    fn field(&mut self, path: &str, member: &Member, room: u64) -> Option<Field> {
        let (base, mut dimensions) = self.element(path, member, room);
        if let Some(outermost) = member.array.first().filter(|dimension| dimension.length == 0) {
            self.declared
                .constants
                .extend([(format!("{path} offset"), member.offset), (format!("{path} stride"), outermost.stride)]);
            return None;
        }
        let mut bytes = self.shapes.size_and_alignment(base).0 * dimensions.iter().product::<u64>();
        let mut has_host_strides = true;
        for dimension in member.array.iter().rev() {
            has_host_strides &= dimension.stride == bytes;
            bytes = bytes.saturating_mul(dimension.length.into());
            dimensions.insert(0, dimension.length.into());
        }
        let field = Field {
            member: Some((member.name.clone(), member.r#type.clone())),
            offset: member.offset,
            base,
            dimensions,
        };
        if has_host_strides && (1..=room).contains(&bytes) {
            return Some(field);
        }
        // D3D puts the next member into the padding of an array's last element, so the array is left flat.
        let scalar = Scalar::of(member).map_or(Scalar::BYTE, |(scalar, _)| scalar);
        let count = member.size.min(room) / scalar.bytes;
        (count > 0).then(|| Field { base: Base::Scalar(scalar), dimensions: vec![count], ..field })
    }

    /// One element with its padding: a vector in an array or a matrix is widened to its stride.
    fn element(&mut self, path: &str, member: &Member, room: u64) -> (Base, Vec<u64>) {
        let size = member.array_stride.unwrap_or(member.size);
        if let Some((scalar, count)) = Scalar::of(member) {
            let vectors = if member.row_major == Some(true) { member.rows() } else { member.columns() };
            let dimensions =
                match (member.matrix_stride, member.array_stride.map_or(count, |stride| stride / scalar.bytes)) {
                    (Some(stride), _) => vec![vectors.into(), stride / scalar.bytes],
                    (None, 1) => Vec::new(),
                    (None, length) => vec![length],
                };
            return (Base::Scalar(scalar), dimensions);
        }
        // A struct that is also an array's element is padded alike where there is room, so that one host type serves both.
        let as_element =
            self.arrays.iter().find(|array| array.members == member.members).and_then(|array| array.array_stride);
        let size = member.array_stride.or(as_element.filter(|stride| *stride <= room)).unwrap_or(size);
        let name = member.r#type.split('[').next().unwrap_or_default();
        self.shape(name, path, &member.members, size, size)
            .map_or((Base::Scalar(Scalar::BYTE), vec![size]), |id| (Base::Struct(id), Vec::new()))
    }
}
