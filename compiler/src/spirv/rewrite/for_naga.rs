//! What naga does not read, or would read as other code than it is.

use std::collections::HashMap;

use spirv::{GlslStd450Op as Function, Op};

use super::builder::Builder;
use super::editor::{Editor, Instruction, types_of_values};
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;

const SIGN_BIT: u32 = 1 << 31;

/// Spells out each operation that naga gets wrong, or that WGSL has no function for.
pub fn with_operations_spelled_out(module: &Module) -> Module {
    let declarations = &Declarations::read(module);
    let types =
        types_of_values(module, |op| matches!(op, Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypePointer));
    let (builder, instructions) = Builder::new(module);
    let mut lowering = Lowering { builder, declarations, types };
    for instruction in instructions {
        if lowering.replace(&instruction).is_none() {
            lowering.builder.keep(instruction);
        }
    }
    lowering.builder.finish()
}

struct Lowering<'a> {
    builder: Builder,
    declarations: &'a Declarations<'a>,
    /// The type of each value, by their ids.
    types: HashMap<u32, u32>,
}

impl Lowering<'_> {
    /// Writes the replacement for an instruction, or returns `None` if it can stay.
    fn replace(&mut self, instruction: &Instruction) -> Option<()> {
        let (Some(op), &[type_id, id, ref operands @ ..]) = instruction.parts() else { return None };
        let value = match (op, operands) {
            (Op::SMod, &[left, right]) => self.modulus(type_id, left, right),
            (Op::BitCount, _) => self.in_type_of_operand(op, type_id, operands)?,
            (Op::IsNan, &[value]) => self.compared_with_infinity(Op::UGreaterThan, type_id, value)?,
            (Op::IsInf, &[value]) => self.compared_with_infinity(Op::IEqual, type_id, value)?,
            (Op::OuterProduct, &[column, row]) => self.outer_product(type_id, column, row)?,
            (Op::IAddCarry | Op::ISubBorrow, &[left, right]) => self.with_carry(op, type_id, left, right)?,
            (Op::UMulExtended | Op::SMulExtended, &[left, right]) => self.wide_product(op, type_id, left, right)?,
            (Op::ExtInst, &[set, number, ref arguments @ ..]) if set == self.builder.standard_set => {
                match (Function::from_u32(number)?, arguments) {
                    (Function::FindILsb | Function::FindSMsb | Function::FindUMsb, _) => {
                        self.in_type_of_operand(op, type_id, operands)?
                    }
                    (Function::Modf, &[value, other]) => self.split_into(Function::ModfStruct, value, other)?,
                    (Function::Frexp, &[value, other]) => self.split_into(Function::FrexpStruct, value, other)?,
                    (function @ (Function::ModfStruct | Function::FrexpStruct), &[value]) => {
                        let parts = self.split(function, value, self.declarations.part(type_id, 1)?)?;
                        self.builder.value(Op::CompositeConstruct, type_id, &parts)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        self.builder.define(id, Op::CopyObject, type_id, &[value]);
        Some(())
    }

    /// naga goes by way of floats, which have too few digits. It is the remainder, plus the divisor if their signs differ.
    fn modulus(&mut self, type_id: u32, left: u32, right: u32) -> u32 {
        let builder = &mut self.builder;
        let remainder = builder.value(Op::SRem, type_id, &[left, right]);
        let signs = [remainder, right].map(|value| builder.call(Function::SSign, type_id, &[value]));
        let product = builder.value(Op::IMul, type_id, &signs);
        let zero = builder.value(Op::ISub, type_id, &[product, product]);
        let minus_one_if_opposite = builder.call(Function::SMin, type_id, &[product, zero]);
        let correction = builder.value(Op::IMul, type_id, &[right, minus_one_if_opposite]);
        builder.value(Op::ISub, type_id, &[remainder, correction])
    }

    /// naga gives a search or a count of bits the type of its operand, so that `findMSB(0u)` is not negative.
    fn in_type_of_operand(&mut self, op: Op, type_id: u32, operands: &[u32]) -> Option<u32> {
        let its_type = *self.types.get(operands.last()?).filter(|its_type| **its_type != type_id)?;
        let found = self.builder.value(op, its_type, operands);
        Some(self.builder.value(Op::Bitcast, type_id, &[found]))
    }

    /// Tests for NaN or infinity by comparing the bits of the magnitude with those of infinity.
    fn compared_with_infinity(&mut self, comparison: Op, type_id: u32, mut value: u32) -> Option<u32> {
        let (scalar, count) = self.declarations.shape(*self.types.get(&value)?);
        let builder = &mut self.builder;
        let [float, uint] = [builder.shared_type(Op::TypeFloat, &[32]), builder.uint_type()];
        let [floats, uints] = [float, uint].map(|scalar| builder.vector_type(scalar, count));
        if scalar != float {
            value = builder.value(Op::FConvert, floats, &[value]);
        }
        let [mask, infinity] = [!SIGN_BIT, f32::INFINITY.to_bits()].map(|bits| builder.constant(uint, count, bits));
        let bits = builder.value(Op::Bitcast, uints, &[value]);
        let magnitude = builder.value(Op::BitwiseAnd, uints, &[bits, mask]);
        Some(builder.value(comparison, type_id, &[magnitude, infinity]))
    }

    fn outer_product(&mut self, matrix: u32, column: u32, row: u32) -> Option<u32> {
        let (_, &[column_type, count]) = self.declarations.type_of(matrix)? else { return None };
        let (scalar, _) = self.declarations.shape(column_type);
        let columns = Vec::from_iter((0..count).map(|index| {
            let factor = self.builder.value(Op::CompositeExtract, scalar, &[row, index]);
            self.builder.value(Op::VectorTimesScalar, column_type, &[column, factor])
        }));
        Some(self.builder.value(Op::CompositeConstruct, matrix, &columns))
    }

    fn with_carry(&mut self, op: Op, pair: u32, left: u32, right: u32) -> Option<u32> {
        let type_id = self.declarations.part(pair, 0)?;
        let (scalar, count) = self.declarations.shape(type_id);
        let builder = &mut self.builder;
        let result = builder.value(if op == Op::IAddCarry { Op::IAdd } else { Op::ISub }, type_id, &[left, right]);
        let bool_type = builder.shared_type(Op::TypeBool, &[]);
        let bools = builder.vector_type(bool_type, count);
        let has_wrapped =
            builder.value(Op::ULessThan, bools, &if op == Op::IAddCarry { [result, left] } else { [left, right] });
        let [one, zero] = [1, 0].map(|bits| builder.constant(scalar, count, bits));
        let carry = builder.value(Op::Select, type_id, &[has_wrapped, one, zero]);
        Some(builder.value(Op::CompositeConstruct, pair, &[result, carry]))
    }

    /// A long multiplication with digits of 16 bits.
    fn wide_product(&mut self, op: Op, pair: u32, left: u32, right: u32) -> Option<u32> {
        let type_id = self.declarations.part(pair, 0)?;
        let (_, count) = self.declarations.shape(type_id);
        let builder = &mut self.builder;
        let uint = builder.uint_type();
        let uints = builder.vector_type(uint, count);
        let [mask, digit_bits, to_sign] = [0xffff, 16, 31].map(|bits| builder.constant(uint, count, bits));
        let [left, right] = [left, right].map(|value| builder.value(Op::Bitcast, uints, &[value]));
        let mut compute = |op, left, right| builder.value(op, uints, &[left, right]);
        let [[left_low, left_high], [right_low, right_high]] = [left, right]
            .map(|value| [compute(Op::BitwiseAnd, value, mask), compute(Op::ShiftRightLogical, value, digit_bits)]);
        let mut high = compute(Op::IMul, left_high, right_high);
        let lowest = compute(Op::IMul, left_low, right_low);
        let mut middle = compute(Op::ShiftRightLogical, lowest, digit_bits);
        for (one, other) in [(left_high, right_low), (left_low, right_high)] {
            let product = compute(Op::IMul, one, other);
            let sum = compute(Op::IAdd, product, middle);
            let carry = compute(Op::ShiftRightLogical, sum, digit_bits);
            high = compute(Op::IAdd, high, carry);
            middle = compute(Op::BitwiseAnd, sum, mask);
        }
        if op == Op::SMulExtended {
            // A negative factor has been read as 2^32 more than it is.
            for (factor, other) in [(left, right), (right, left)] {
                let is_negative = compute(Op::ShiftRightLogical, factor, to_sign);
                let excess = compute(Op::IMul, is_negative, other);
                high = compute(Op::ISub, high, excess);
            }
        }
        let halves = [compute(Op::IMul, left, right), high].map(|half| builder.value(Op::Bitcast, type_id, &[half]));
        Some(builder.value(Op::CompositeConstruct, pair, &halves))
    }

    /// The two results of `modf` or `frexp`. To naga they come in a struct of WGSL's own, which no variable can hold.
    fn split(&mut self, function: Function, value: u32, second_type: u32) -> Option<[u32; 2]> {
        let first_type = *self.types.get(&value)?;
        let pair = self.builder.new_type(Op::TypeStruct, &[first_type, second_type]);
        let both = self.builder.call(function, pair, &[value]);
        Some(
            [(first_type, 0), (second_type, 1)]
                .map(|(part, index)| self.builder.value(Op::CompositeExtract, part, &[both, index])),
        )
    }

    /// Stores the second result, and returns the first.
    fn split_into(&mut self, function: Function, value: u32, pointer: u32) -> Option<u32> {
        let [first, second] = self.split(function, value, self.declarations.part(*self.types.get(&pointer)?, 0)?)?;
        self.builder.store(pointer, second);
        Some(first)
    }
}

/// naga gives a case that shares the default's block no code at all.
pub fn without_cases_of_default(module: &Module) -> Module {
    let mut editor = Editor::new(module);
    for instruction in &mut editor.instructions {
        if let (Some(Op::Switch), &[selector, default, ref cases @ ..]) = instruction.parts() {
            let own = cases.as_chunks().0.iter().filter(|[_, label]| *label != default).flatten();
            *instruction =
                Instruction::new(Op::Switch, Vec::from_iter([selector, default].into_iter().chain(own.copied())));
        }
    }
    editor.finish()
}
