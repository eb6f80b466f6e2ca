//! Whether a target's language, by its own rules, would put a buffer's members where the SPIR-V has them.

use spirv::{Decoration, Op, StorageClass};

use crate::spirv::reflect::{Declarations, IdOrMember, TypeLayout, Variable};

const REGISTER_BYTES: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Std140,
    Std430,
    /// std430, with no row-major matrices.
    Wgsl,
    /// Like `Wgsl`, but arrays and structs must happen to lie as in std140.
    WgslUniform,
    /// Like `Wgsl`, with no arrays.
    WgslImmediate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BufferKind {
    Uniform,
    Storage,
    PushConstants,
}

impl BufferKind {
    /// The kind of buffer that a variable is, or `None` if it is no buffer.
    pub fn of(declarations: &Declarations, variable: &Variable) -> Option<Self> {
        let block = declarations.element_type(variable.type_id);
        match variable.class {
            StorageClass::Uniform if !declarations.has(block, Decoration::BufferBlock) => Some(Self::Uniform),
            StorageClass::Uniform | StorageClass::StorageBuffer => Some(Self::Storage),
            StorageClass::PushConstant => Some(Self::PushConstants),
            _ => None,
        }
    }
}

pub fn follows(declarations: &Declarations, variable: &Variable, rules: Rules) -> bool {
    let block = declarations.element_type(variable.type_id);
    PackingCheck { declarations, rules }.layout(block, block.into()).is_some()
}

/// Whether its matrices have the strides that the rules give, which SPIRV-Cross does not check.
pub fn has_strides_of(declarations: &Declarations, variable: &Variable, rules: Rules) -> bool {
    PackingCheck { declarations, rules }.has_strides(declarations.element_type(variable.type_id))
}

struct PackingCheck<'a> {
    declarations: &'a Declarations<'a>,
    rules: Rules,
}

impl PackingCheck<'_> {
    /// `None` if something in the type is not where the rules put it. `member` is the one that holds the type.
    fn layout(&self, id: u32, member: IdOrMember) -> Option<TypeLayout> {
        let declarations = self.declarations;
        match declarations.type_of(id)? {
            (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => Some(vector(u64::from(bits / 8), 1)),
            (Op::TypeVector, &[scalar, count]) => Some(vector(self.layout(scalar, member)?.size, count)),
            (Op::TypeMatrix, &[column, columns]) => {
                let (_, &[scalar, rows]) = declarations.type_of(column)? else { return None };
                let is_row_major = declarations.has(member, Decoration::RowMajor);
                if is_row_major && !matches!(self.rules, Rules::Std140 | Rules::Std430) {
                    return None;
                }
                let (count, length) = if is_row_major { (rows, columns) } else { (columns, rows) };
                let stride = declarations.value(member, Decoration::MatrixStride)?;
                self.repeated(vector(self.layout(scalar, member)?.size, length), count.into(), stride)
            }
            (Op::TypeArray | Op::TypeRuntimeArray, [element, length @ ..]) if self.rules != Rules::WgslImmediate => {
                let length = length.first().map_or(Some(1), |length| declarations.integer(*length))?;
                let stride = declarations.value(id, Decoration::ArrayStride)?;
                let is_allowed = self.rules != Rules::WgslUniform || u64::from(stride) % REGISTER_BYTES == 0;
                self.repeated(self.layout(*element, member)?, length as u64, stride).filter(|_| is_allowed)
            }
            (Op::TypeStruct, _) => self.members(id),
            _ => None,
        }
    }

    fn has_strides(&self, id: u32) -> bool {
        self.declarations.members(id).all(|(member, type_id)| {
            let element = self.declarations.element_type(type_id);
            match self.declarations.type_of(element) {
                Some((Op::TypeMatrix, _)) => self.layout(element, member).is_some(),
                _ => self.has_strides(element),
            }
        })
    }

    fn repeated(&self, element: TypeLayout, count: u64, stride: u32) -> Option<TypeLayout> {
        let alignment = self.aggregate_alignment(element.alignment);
        let natural = element.size.next_multiple_of(alignment);
        (natural == u64::from(stride)).then_some(TypeLayout { size: count.saturating_mul(natural), alignment })
    }

    fn members(&self, id: u32) -> Option<TypeLayout> {
        let declarations = self.declarations;
        let (mut end, mut alignment) = (0, 1);
        let mut first_free = 0;
        for (member, type_id) in declarations.members(id) {
            let layout = self.layout(type_id, member)?;
            let offset = u64::from(declarations.value(member, Decoration::Offset)?);
            let is_aggregate = matches!(declarations.type_of(type_id), Some((Op::TypeStruct | Op::TypeArray, _)));
            let has_own_registers = is_aggregate && self.rules == Rules::WgslUniform;
            let is_allowed = offset >= first_free && (!has_own_registers || offset % REGISTER_BYTES == 0);
            if offset != u64::next_multiple_of(end, layout.alignment) || !is_allowed {
                return None;
            }
            end = offset.checked_add(layout.size)?;
            first_free = if has_own_registers { end.next_multiple_of(REGISTER_BYTES) } else { end };
            alignment = layout.alignment.max(alignment);
        }
        let alignment = self.aggregate_alignment(alignment);
        Some(TypeLayout { size: end.next_multiple_of(alignment), alignment })
    }

    fn aggregate_alignment(&self, of_parts: u64) -> u64 {
        if self.rules == Rules::Std140 { of_parts.max(REGISTER_BYTES) } else { of_parts }
    }
}

fn vector(scalar_bytes: u64, count: u32) -> TypeLayout {
    TypeLayout {
        size: scalar_bytes * u64::from(count),
        alignment: scalar_bytes.max(1) * u64::from(count.next_power_of_two()),
    }
}
