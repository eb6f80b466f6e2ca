//! The bytes of a buffer, from Slang's reflection.

use shaderd_proto::{ArrayDimension, Block, Member, NamedBlock};

use super::reflection::{ProgramLayout, ROW_MAJOR, Type, TypeLayout, category, kind};
use crate::layout::{end_of, into_array, numbered, shaped};

#[derive(Clone, Copy, Default)]
pub struct Scalar {
    pub name: &'static str,
    size: u64,
}

/// Indexed by `SlangScalarType`.
const SCALARS: [Scalar; 19] = [
    Scalar { name: "", size: 0 },
    Scalar { name: "void", size: 0 },
    Scalar { name: "bool", size: 4 },
    Scalar { name: "int", size: 4 },
    Scalar { name: "uint", size: 4 },
    Scalar { name: "int64", size: 8 },
    Scalar { name: "uint64", size: 8 },
    Scalar { name: "half", size: 2 },
    Scalar { name: "float", size: 4 },
    Scalar { name: "double", size: 8 },
    Scalar { name: "int8", size: 1 },
    Scalar { name: "uint8", size: 1 },
    Scalar { name: "int16", size: 2 },
    Scalar { name: "uint16", size: 2 },
    Scalar { name: "int64", size: 8 },
    Scalar { name: "uint64", size: 8 },
    Scalar { name: "bfloat16", size: 2 },
    Scalar { name: "float8_e4m3", size: 1 },
    Scalar { name: "float8_e5m2", size: 1 },
];

pub struct Members<'a> {
    program: ProgramLayout<'a>,
    /// D3D's rules leave the last column or row of a matrix unpadded.
    packs_matrices: bool,
    /// What pointers lead to.
    referenced: Vec<Pointee<'a>>,
}

#[derive(Clone)]
struct Pointee<'a> {
    name: String,
    layout: TypeLayout<'a>,
}

impl<'a> Members<'a> {
    pub fn new(program: ProgramLayout<'a>, packs_matrices: bool) -> Self {
        Self { program, packs_matrices, referenced: Vec::new() }
    }

    /// Contents that are no struct are one member with no name.
    pub fn block(&mut self, contents: TypeLayout<'a>) -> Block {
        let whole = self.member(contents);
        let r#type = whole.r#type.clone();
        let size = whole.size;
        let members = if contents.kind() == kind::STRUCT { whole.members } else { vec![whole] };
        Block { r#type, size, members, ..Block::default() }
    }

    pub fn buffer_references(&mut self) -> Vec<NamedBlock> {
        let mut blocks = Vec::new();
        while let Some(Pointee { name, layout }) = self.referenced.get(blocks.len()).cloned() {
            let Block { size, members, .. } = self.block(layout);
            blocks.push(NamedBlock { name, size, members, used: true, ..NamedBlock::default() });
        }
        blocks
    }

    pub fn member(&mut self, mut layout: TypeLayout<'a>) -> Member {
        let whole_size = bytes(layout.size(category::BYTES));
        let mut array = Vec::new();
        while layout.kind() == kind::ARRAY {
            array.push(ArrayDimension {
                length: self.program.length_of(layout),
                stride: bytes(layout.element_stride(category::BYTES)),
                constant: None,
            });
            layout = layout.element();
        }
        let mut member = into_array(self.element(layout), array);
        if !member.array.is_empty() {
            // D3D packs the next member into an array's last element.
            member.size = member.size.min(whole_size);
        }
        member
    }

    /// Describes a type that is not an array.
    fn element(&mut self, layout: TypeLayout<'a>) -> Member {
        let of = layout.of();
        let size = bytes(layout.size(category::BYTES));
        let named = |r#type| Member { r#type, size, ..Member::default() };
        match layout.kind() {
            kind::SCALAR => named(scalar(of).name.to_owned()),
            kind::VECTOR => named(shaped(scalar(of).name, &[of.columns()])),
            kind::MATRIX => self.matrix(layout, size),
            kind::STRUCT => {
                let members = self.fields(layout);
                Member { size: end_of(&members), members, ..named(of.name()) }
            }
            kind::POINTER => {
                Member { reference: Some(self.reference_name(layout.element())), ..named("pointer".to_owned()) }
            }
            kind::CONSTANT_BUFFER..=kind::PARAMETER_BLOCK => named("handle".to_owned()),
            _ => named(of.name()),
        }
    }

    /// Adds a pointer's target to the list if it is new. Slang calls all vectors `vector`, and all `Box<T>` `Box`.
    fn reference_name(&mut self, layout: TypeLayout<'a>) -> String {
        if let Some(known) = self.referenced.iter().find(|known| known.layout.of().raw() == layout.of().raw()) {
            return known.name.clone();
        }
        let type_name = if layout.kind() == kind::STRUCT { layout.of().name() } else { self.member(layout).r#type };
        let mut names = (0..).map(|namesakes| numbered(type_name.clone(), namesakes));
        let name = names.find(|name| self.referenced.iter().all(|known| known.name != *name)).unwrap_or_default();
        self.referenced.push(Pointee { name: name.clone(), layout });
        name
    }

    fn matrix(&self, layout: TypeLayout, size: u64) -> Member {
        let of = layout.of();
        let row_major = layout.matrix_mode() == ROW_MAJOR;
        let vector_count = u64::from(if row_major { of.rows() } else { of.columns() });
        let vector_length = u64::from(if row_major { of.columns() } else { of.rows() });
        let stride = if self.packs_matrices && vector_count >= 2 {
            size.saturating_sub(vector_length * scalar(of).size) / (vector_count - 1)
        } else {
            size / vector_count.max(1)
        };
        Member {
            r#type: shaped(scalar(of).name, &[of.columns(), of.rows()]),
            size,
            columns: Some(of.columns()),
            rows: Some(of.rows()),
            matrix_stride: Some(stride),
            row_major: Some(row_major),
            ..Member::default()
        }
    }

    /// The fields of a struct that take up bytes.
    fn fields(&mut self, layout: TypeLayout<'a>) -> Vec<Member> {
        let mut members = Vec::new();
        for field in layout.fields().filter(|field| field.layout().size(category::BYTES) > 0) {
            let name = field.declaration().name();
            let offset = bytes(field.offset(category::BYTES));
            members.push(Member { name, offset, ..self.member(field.layout()) });
        }
        members
    }
}

pub fn scalar(of: Type) -> Scalar {
    SCALARS.get(of.scalar() as usize).copied().unwrap_or_default()
}

/// Slang marks an unbounded or unknown size with a huge one.
pub fn bytes(size: usize) -> u64 {
    u32::try_from(size).map_or(0, u64::from)
}
