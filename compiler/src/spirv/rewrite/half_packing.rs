//! Slang's `f16tof32` and `f32tof16` go by way of 16-bit types, which a device or a target may lack. DXC's need none.

use std::collections::{HashMap, HashSet};

use spirv::{Capability, GlslStd450Op as Function, Op};

use super::builder::Builder;
use super::editor::{Instruction, annotates, types_of_values};
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;

/// Three instructions in a row, of which the first two have 16-bit results.
struct Conversion {
    is_to_float: bool,
    operand: u32,
    operand_type: u32,
    narrow_values: [u32; 2],
    type_id: u32,
    id: u32,
}

/// Rewrites the conversions without 16-bit types. `None` if the module has no such types, or another use for them.
pub fn without_narrow_types(module: &Module) -> Option<Module> {
    let narrow_types = narrow_types(module)?;
    let declarations = &Declarations::read(module);
    let types = types_of_values(module, |op| matches!(op, Op::TypeInt | Op::TypeFloat | Op::TypeVector));
    let (mut builder, instructions) = Builder::new(module);
    let mut gone = narrow_types.clone();
    let mut rest = &instructions[..];
    while let Some((first, others)) = rest.split_first() {
        if let Some(conversion) = Conversion::starting(rest, declarations, &types) {
            gone.extend(conversion.narrow_values);
            conversion.write(&mut builder, declarations);
            rest = &rest[3..];
        } else {
            builder.keep(first.clone());
            rest = others;
        }
    }
    let is_needed = types.iter().any(|(id, type_id)| narrow_types.contains(type_id) && !gone.contains(id));
    let is_unneeded = |op, operands: &[u32]| match (op, operands) {
        (Some(Op::Capability), &[number]) => [Capability::Int16 as u32, Capability::Float16 as u32].contains(&number),
        (Some(Op::TypeInt | Op::TypeFloat | Op::TypeVector), [id, ..]) => gone.contains(id),
        _ => annotates(op, operands, &gone),
    };
    (!is_needed).then(|| builder.finish().rewritten(|op, operands| !is_unneeded(op, operands)))
}

/// The scalars and vectors of 16 bits. `None` if there are none, or another type is made of one.
fn narrow_types(module: &Module) -> Option<HashSet<u32>> {
    let mut narrow = HashSet::new();
    for declaration in module.declarations() {
        match (declaration.op, declaration.operands) {
            (Some(Op::TypeInt | Op::TypeFloat), &[id, 16, ..]) => _ = narrow.insert(id),
            (Some(Op::TypeVector), &[id, scalar, _]) if narrow.contains(&scalar) => _ = narrow.insert(id),
            (Some(Op::TypeInt | Op::TypeFloat | Op::TypeVector), _) => {}
            (Some(Op::TypePointer), [_, _, part]) | (Some(Op::TypeMatrix | Op::TypeImage), [_, part, ..])
                if narrow.contains(part) =>
            {
                return None;
            }
            (Some(Op::TypePointer | Op::TypeMatrix | Op::TypeImage), _) => {}
            (Some(op), parts) if op.is_type() && parts.iter().any(|part| narrow.contains(part)) => return None,
            _ => {}
        }
    }
    Some(narrow).filter(|narrow| !narrow.is_empty())
}

impl Conversion {
    fn starting(instructions: &[Instruction], declarations: &Declarations, types: &HashMap<u32, u32>) -> Option<Self> {
        let [first, cast, last] = instructions.first_chunk()?.each_ref().map(Instruction::parts);
        let ((from, &[narrow_type, narrowed, operand]), (Some(Op::Bitcast), &[_, recast, cast_operand])) =
            (first, cast)
        else {
            return None;
        };
        let (to, &[type_id, id, last_operand]) = last else { return None };
        let is_to_float = match (from?, to?) {
            (Op::UConvert, Op::FConvert) => true,
            (Op::FConvert, Op::UConvert) => false,
            _ => return None,
        };
        let operand_type = *types.get(&operand)?;
        let bits = |type_id| Some(*declarations.type_of(declarations.shape(type_id).0)?.1.first()?);
        let is_match = (cast_operand, last_operand) == (narrowed, recast)
            && [operand_type, narrow_type, type_id].map(bits) == [32, 16, 32].map(Some);
        is_match.then_some(Self { is_to_float, operand, operand_type, narrow_values: [narrowed, recast], type_id, id })
    }

    fn write(&self, builder: &mut Builder, declarations: &Declarations) {
        let (from, count) = declarations.shape(self.operand_type);
        let (to, _) = declarations.shape(self.type_id);
        let float = if self.is_to_float { to } else { from };
        let pair = builder.vector_type(float, 2);
        let results = Vec::from_iter((0..count).map(|index| {
            let component = if count == 1 {
                self.operand
            } else {
                builder.value(Op::CompositeExtract, from, &[self.operand, index])
            };
            if self.is_to_float {
                let both = builder.call(Function::UnpackHalf2x16, pair, &[component]);
                return builder.value(Op::CompositeExtract, float, &[both, 0]);
            }
            let zero = builder.constant(float, 1, 0);
            let both = builder.value(Op::CompositeConstruct, pair, &[component, zero]);
            builder.call(Function::PackHalf2x16, to, &[both])
        }));
        let op = if count == 1 { Op::CopyObject } else { Op::CompositeConstruct };
        builder.define(self.id, op, self.type_id, &results);
    }
}
