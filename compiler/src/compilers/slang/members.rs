//! The bytes of a buffer, from Slang's reflection.

use shaderd_proto::{ArrayDimension, Block, Member, NamedBlock};

use super::reflection::{Type, TypeLayout, category, kind};
use crate::reflect::{end_of, into_array, shaped};

const ROW_MAJOR: u32 = 1;

/// Names and sizes, by `SlangScalarType`.
const SCALARS: [(&str, u64); 19] = [
    ("", 0),
    ("void", 0),
    ("bool", 4),
    ("int", 4),
    ("uint", 4),
    ("int64", 8),
    ("uint64", 8),
    ("half", 2),
    ("float", 4),
    ("double", 8),
    ("int8", 1),
    ("uint8", 1),
    ("int16", 2),
    ("uint16", 2),
    ("int64", 8),
    ("uint64", 8),
    ("bfloat16", 2),
    ("float8_e4m3", 1),
    ("float8_e5m2", 1),
];

pub struct Members<'a> {
    /// D3D's rules leave the last column or row of a matrix unpadded.
    pub packs_matrices: bool,
    /// What pointers lead to.
    pub referenced: Vec<(String, TypeLayout<'a>)>,
}

impl<'a> Members<'a> {
    /// Contents that are no struct are one member with no name.
    pub fn block(&mut self, contents: TypeLayout<'a>) -> Block {
        let whole = self.member(contents);
        let (r#type, size) = (whole.r#type.clone(), whole.size);
        Block {
            r#type,
            size,
            members: if contents.kind() == kind::STRUCT { whole.members } else { vec![whole] },
            stride: None,
        }
    }

    pub fn buffer_references(&mut self) -> Vec<NamedBlock> {
        let mut blocks = Vec::new();
        while let Some((name, layout)) = self.referenced.get(blocks.len()).cloned() {
            let Block { size, members, .. } = self.block(layout);
            blocks.push(NamedBlock { name, size, members, used: true, ..NamedBlock::default() });
        }
        blocks
    }

    pub fn member(&mut self, mut layout: TypeLayout<'a>) -> Member {
        let (whole_size, mut array) = (bytes(layout.size(category::BYTES)), Vec::new());
        while layout.kind() == kind::ARRAY {
            array.push(ArrayDimension {
                length: length(layout),
                stride: bytes(layout.element_stride(category::BYTES)),
                constant: None,
            });
            layout = layout.element();
        }
        let mut element = Member { size: bytes(layout.size(category::BYTES)), ..Member::default() };
        let (of, (scalar, scalar_size)) = (layout.of(), scalar(layout.of()));
        element.r#type = match layout.kind() {
            kind::SCALAR => scalar.to_owned(),
            kind::VECTOR => shaped(scalar, &[of.columns()]),
            kind::MATRIX => {
                let row_major = layout.matrix_mode() == ROW_MAJOR;
                let (vectors, length) = if row_major { (of.rows(), of.columns()) } else { (of.columns(), of.rows()) };
                let stride = match u64::from(vectors) {
                    vectors @ 2.. if self.packs_matrices => {
                        element.size.saturating_sub(u64::from(length) * scalar_size) / (vectors - 1)
                    }
                    vectors => element.size / vectors.max(1),
                };
                (element.columns, element.rows) = (Some(of.columns()), Some(of.rows()));
                (element.matrix_stride, element.row_major) = (Some(stride), Some(row_major));
                shaped(scalar, &[of.columns(), of.rows()])
            }
            kind::STRUCT => {
                for field in layout.fields().filter(|field| field.layout().size(category::BYTES) > 0) {
                    let (name, offset) = (field.declaration().name(), bytes(field.offset(category::BYTES)));
                    element.members.push(Member { name, offset, ..self.member(field.layout()) });
                }
                element.size = end_of(&element.members);
                of.name()
            }
            kind::POINTER => {
                let name = layout.element().of().name();
                if self.referenced.iter().all(|(known, _)| *known != name) {
                    self.referenced.push((name.clone(), layout.element()));
                }
                element.reference = Some(name);
                "pointer".to_owned()
            }
            kind::CONSTANT_BUFFER..=kind::PARAMETER_BLOCK => "handle".to_owned(),
            _ => of.name(),
        };
        let member = into_array(element, array);
        // D3D packs the next member into an array's last element.
        Member { size: if member.array.is_empty() { member.size } else { member.size.min(whole_size) }, ..member }
    }
}

pub fn scalar(of: Type) -> (&'static str, u64) {
    SCALARS.get(of.scalar() as usize).copied().unwrap_or_default()
}

/// 0 for an unbounded array.
pub fn length(array: TypeLayout) -> u32 {
    array.of().length().try_into().unwrap_or(0)
}

/// Slang marks an unbounded or unknown size with a huge one.
pub fn bytes(size: usize) -> u64 {
    u32::try_from(size).map_or(0, u64::from)
}
