//! Constants, with specialization constants at their defaults.

use shaderd_proto::{SpecializationConstant, WorkgroupSizeConstant};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::declarations::{Constant, Declarations};
use super::types::Types;
use super::usage::Usage;

pub fn specialization_constants(declarations: &Declarations, usage: &Usage) -> Vec<SpecializationConstant> {
    let describe = |(result, constant): (&u32, &Constant)| {
        let id = declarations.value(*result, Decoration::SpecId)?;
        let r#type = Types::new(declarations).name(constant.type_id);
        let bits = declarations.integer(*result)?;
        let default = match r#type.as_str() {
            "bool" => (bits != 0).to_string(),
            "half" => format!("{:?}", half::f16::from_bits(bits as u16).to_f32()),
            "bfloat16" => format!("{:?}", half::bf16::from_bits(bits as u16).to_f32()),
            "float" => format!("{:?}", f32::from_bits(bits as u32)),
            "double" => format!("{:?}", f64::from_bits(bits as u64)),
            "uint64" => (bits as u64).to_string(),
            _ => bits.to_string(),
        };
        Some(SpecializationConstant {
            name: declarations.name(*result),
            id,
            r#type,
            default,
            used: usage.has_constant(id),
        })
    };
    let mut constants: Vec<_> = declarations.constants.iter().filter_map(describe).collect();
    // `local_size_x_id` declares a nameless constant, whose id a named one may share.
    constants.sort_by_key(|constant| {
        (constant.id, constant.name.is_empty(), constant.name.clone(), constant.default.clone())
    });
    constants.dedup_by(|later, earlier| later.id == earlier.id && later.name.is_empty());
    constants
}

pub fn workgroup_size(declarations: &Declarations) -> (Vec<u32>, Vec<WorkgroupSizeConstant>) {
    let mode = |wanted| declarations.modes.iter().find_map(|mode| mode.strip_prefix(&[wanted as u32]));
    let is_size = |id: u32| declarations.value(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
    // The built-in takes precedence over either execution mode.
    let built_in = declarations.constants.iter().find(|(id, _)| is_size(**id)).map(|(_, constant)| constant.operands);
    let Some(ids) = built_in.or(mode(ExecutionMode::LocalSizeId)) else {
        return (mode(ExecutionMode::LocalSize).unwrap_or_default().to_vec(), Vec::new());
    };
    let constant =
        |(dimension, id): (u32, &u32)| Some(WorkgroupSizeConstant { dimension, id: declarations.spec_id(*id)? });
    let size = ids.iter().map(|id| declarations.integer(*id).unwrap_or(1) as u32).collect();
    (size, (0..).zip(ids).filter_map(constant).collect())
}

impl Declarations<'_> {
    /// The id of the specialization constant that `id` is, perhaps with its sign converted.
    pub fn spec_id(&self, id: u32) -> Option<u32> {
        const ADD: u32 = Op::IAdd as u32;
        match *self.constants.get(&id)? {
            Constant { op: Op::SpecConstantOp, operands: &[ADD, value, zero], .. }
                if self.constants.get(&zero).is_some_and(|zero| zero.op == Op::Constant && zero.operands == [0]) =>
            {
                self.spec_id(value)
            }
            _ => self.value(id, Decoration::SpecId),
        }
    }

    /// A scalar's value: extended by its sign if it is signed, and its bits if it is a float.
    pub fn integer(&self, id: u32) -> Option<i64> {
        let constant = self.constants.get(&id)?;
        let value = match (constant.op, constant.operands) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => 0,
            (Op::Constant | Op::SpecConstant, &[word]) => word.into(),
            (Op::Constant | Op::SpecConstant, &[low, high]) => i64::from(high) << 32 | i64::from(low),
            (Op::SpecConstantOp, [op, operands @ ..]) => self.operation(Op::from_u32(*op)?, operands)?,
            _ => return None,
        };
        Some(match self.type_of(constant.type_id)? {
            (Op::TypeInt, &[bits @ 1..64, 0]) => value & ((1 << bits) - 1),
            (Op::TypeInt, &[bits @ 1..64, _]) => value << (64 - bits) >> (64 - bits),
            _ => value,
        })
    }

    fn operation(&self, op: Op, operands: &[u32]) -> Option<i64> {
        if let (Op::CompositeExtract, [composite, path @ ..]) = (op, operands) {
            let part = |id: u32, index: &u32| self.constants.get(&id)?.operands.get(*index as usize).copied();
            return self.integer(path.iter().try_fold(*composite, part)?);
        }
        let values: Vec<i64> = operands.iter().map(|id| self.integer(*id)).collect::<Option<_>>()?;
        Some(match (op, &values[..]) {
            (Op::SConvert | Op::UConvert, &[a]) => a,
            (Op::SNegate, &[a]) => a.wrapping_neg(),
            (Op::Not, &[a]) => !a,
            (Op::LogicalNot, &[a]) => (a == 0).into(),
            (Op::IAdd, &[a, b]) => a.wrapping_add(b),
            (Op::ISub, &[a, b]) => a.wrapping_sub(b),
            (Op::IMul, &[a, b]) => a.wrapping_mul(b),
            (Op::UDiv | Op::SDiv, &[a, b]) => a.checked_div(b).unwrap_or(0),
            (Op::UMod | Op::SMod | Op::SRem, &[a, b]) => a.checked_rem(b).unwrap_or(0),
            (Op::ShiftLeftLogical, &[a, b]) => a.wrapping_shl(b as u32),
            (Op::ShiftRightLogical | Op::ShiftRightArithmetic, &[a, b]) => a.wrapping_shr(b as u32),
            (Op::BitwiseAnd | Op::LogicalAnd, &[a, b]) => a & b,
            (Op::BitwiseOr | Op::LogicalOr, &[a, b]) => a | b,
            (Op::BitwiseXor, &[a, b]) => a ^ b,
            (Op::IEqual | Op::LogicalEqual, &[a, b]) => (a == b).into(),
            (Op::INotEqual | Op::LogicalNotEqual, &[a, b]) => (a != b).into(),
            (Op::ULessThan | Op::SLessThan, &[a, b]) | (Op::UGreaterThan | Op::SGreaterThan, &[b, a]) => (a < b).into(),
            (Op::ULessThanEqual | Op::SLessThanEqual, &[a, b]) => (a <= b).into(),
            (Op::UGreaterThanEqual | Op::SGreaterThanEqual, &[a, b]) => (a >= b).into(),
            (Op::Select, &[0, _, value] | &[_, value, _]) => value,
            _ => return None,
        })
    }
}
