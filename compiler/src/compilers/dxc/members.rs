//! The contents of DXIL's buffers. Reflection gives each offset, and D3D's rules give the sizes and strides.

use shaderd_proto::{ArrayDimension, Block, Member};

use super::reflection::{Field, TypeShape};
use crate::layout::{end_of, into_array, shaped};

/// Values of `D3D_SHADER_VARIABLE_CLASS`.
mod class {
    pub const SCALAR: u32 = 0;
    pub const VECTOR: u32 = 1;
    pub const ROW_MAJOR_MATRIX: u32 = 2;
    pub const COLUMN_MAJOR_MATRIX: u32 = 3;
    pub const STRUCT: u32 = 5;
}

const REGISTER_BYTES: u64 = 16;

pub struct Members<'a> {
    /// A constant buffer starts each element of an array, and each vector of a matrix, in a new register.
    pub is_in_registers: bool,
    pub struct_names: &'a [String],
}

impl Members<'_> {
    /// A `ConstantBuffer<T>` has one variable of its own name, and the block is that.
    pub fn constants(&self, name: &str, variables: &[Field]) -> Block {
        if let [only] = variables
            && only.name == name
            && only.shape.class == class::STRUCT
            && only.shape.elements <= 1
        {
            return self.block(self.struct_name(only), &only.members);
        }
        self.block(name.to_owned(), variables)
    }

    /// An element that is no struct is one member with no name.
    pub fn structured(&self, element: &Field, stride: u32) -> Block {
        let block = match self.member(element) {
            Some(whole) if whole.members.is_empty() || !whole.array.is_empty() => {
                let whole = Member { name: String::new(), ..whole };
                Block { r#type: whole.r#type.clone(), size: whole.size, members: vec![whole], ..Block::default() }
            }
            _ => self.block(self.struct_name(element), &element.members),
        };
        Block { stride: Some(stride.into()), ..block }
    }

    fn block(&self, r#type: String, fields: &[Field]) -> Block {
        let members = self.members(fields);
        Block { r#type, size: end_of(&members), members, ..Block::default() }
    }

    fn members(&self, fields: &[Field]) -> Vec<Member> {
        fields.iter().filter_map(|field| self.member(field)).collect()
    }

    /// `None` for what takes up no bytes.
    fn member(&self, field: &Field) -> Option<Member> {
        let mut member = self.element(field).filter(|element| element.size > 0)?;
        // Bit fields go by the first one's name, as in DXC's SPIR-V.
        let first_bits = field.members.first().filter(|_| field.shape.class == class::SCALAR);
        member.name = first_bits.unwrap_or(field).name.clone();
        member.offset = field.offset.into();
        let length = field.shape.elements;
        if length == 0 {
            return Some(member);
        }
        let stride = member.size.next_multiple_of(if self.is_in_registers { REGISTER_BYTES } else { alignment(field) });
        let packed_size = u64::from(length - 1) * stride + member.size;
        let array = into_array(member, vec![ArrayDimension { length, stride, constant: None }]);
        // A constant buffer packs the next member into an array's last element.
        Some(if self.is_in_registers { Member { size: packed_size, ..array } } else { array })
    }

    fn element(&self, field: &Field) -> Option<Member> {
        let TypeShape { class, rows, columns, .. } = field.shape;
        let (scalar, scalar_size) = scalar(field.shape);
        let sized = |r#type, size| Member { r#type, size, ..Member::default() };
        Some(match class {
            class::SCALAR => sized(scalar.to_owned(), scalar_size),
            class::VECTOR if columns == 1 => sized(scalar.to_owned(), scalar_size),
            class::VECTOR => sized(shaped(scalar, &[columns]), u64::from(columns) * scalar_size),
            class::ROW_MAJOR_MATRIX | class::COLUMN_MAJOR_MATRIX => {
                let row_major = class == class::ROW_MAJOR_MATRIX;
                let (vectors, length) = if row_major { (rows, columns) } else { (columns, rows) };
                let vector_size = u64::from(length) * scalar_size;
                let stride = vector_size.next_multiple_of(if self.is_in_registers { REGISTER_BYTES } else { 1 });
                Member {
                    columns: Some(columns),
                    rows: Some(rows),
                    matrix_stride: Some(stride),
                    row_major: Some(row_major),
                    ..sized(shaped(scalar, &[columns, rows]), u64::from(vectors - 1) * stride + vector_size)
                }
            }
            class::STRUCT => {
                let Block { r#type, size, members, .. } = self.block(self.struct_name(field), &field.members);
                Member { members, ..sized(r#type, size) }
            }
            _ => return None,
        })
    }

    /// Reflection means to cut `struct.` from a name, and cuts all of those letters: `state` becomes `ate`.
    fn struct_name(&self, field: &Field) -> String {
        let fits = |name: &&String| name.trim_start_matches(['s', 't', 'r', 'u', 'c']) == field.type_name;
        match self.struct_names.iter().filter(fits).collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            _ => field.type_name.clone(),
        }
    }
}

/// The alignment that a field has in a structured buffer.
fn alignment(field: &Field) -> u64 {
    match field.shape.class {
        class::STRUCT => field.members.iter().map(alignment).max().unwrap_or(1),
        _ => scalar(field.shape).1,
    }
}

/// The name and size, by `D3D_SHADER_VARIABLE_TYPE`. In memory, the types such as `min16float` have 32 bits.
fn scalar(shape: TypeShape) -> (&'static str, u64) {
    match shape.scalar {
        1 => ("bool", 4),
        2 | 55 | 56 => ("int", 4),
        19 | 57 => ("uint", 4),
        39 => ("double", 8),
        58 => ("int16", 2),
        59 => ("uint16", 2),
        60 => ("half", 2),
        61 => ("int64", 8),
        62 => ("uint64", 8),
        _ => ("float", 4),
    }
}
