//! What SPIRV-Cross can't write as HLSL, or would write with another meaning.

use spirv::{GlslStd450Op as Function, LoopControl, Op};

use super::builder::Builder;
use super::editor::{Editor, Instruction, types_of_values};
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;

/// Drops the hint to unroll a loop, which in HLSL is an error if the compiler can't tell how often the loop runs.
pub fn without_unrolling(module: &Module) -> Module {
    module.rewritten(|op, operands| {
        if let (Some(Op::LoopMerge), [_, _, control, ..]) = (op, operands) {
            *control &= !LoopControl::UNROLL.bits();
        }
        true
    })
}

/// SPIRV-Cross writes a store as an exchange too, but may not declare the variable for the old value.
pub fn with_exchanges_for_atomic_stores(module: Module) -> Module {
    if module.operands_of(Op::AtomicStore).next().is_none() {
        return module;
    }
    let types = types_of_values(&module, |op| op == Op::TypeInt);
    let mut editor = Editor::new(&module);
    for instruction in std::mem::take(&mut editor.instructions) {
        let replacement = match instruction.parts() {
            (Some(Op::AtomicStore), &[pointer, scope, semantics, value]) if let Some(&type_id) = types.get(&value) => {
                Instruction::new(Op::AtomicExchange, [type_id, editor.new_id(), pointer, scope, semantics, value])
            }
            _ => instruction,
        };
        editor.instructions.push(replacement);
    }
    editor.finish()
}

/// HLSL's `sign` gives an integer, and its `frexp` a fraction that is never negative.
pub fn with_signs_as_floats(module: &Module) -> Module {
    let declarations = Declarations::read(module);
    let (mut builder, instructions) = Builder::new(module);
    for instruction in instructions {
        let (type_id, id, function, arguments) = match instruction.parts() {
            (Some(Op::ExtInst), &[type_id, id, set, number, ref arguments @ ..])
                if set == builder.standard_set
                    && let Some(function @ (Function::FSign | Function::Frexp | Function::FrexpStruct)) =
                        Function::from_u32(number) =>
            {
                (type_id, id, function, arguments)
            }
            _ => {
                builder.keep(instruction);
                continue;
            }
        };
        let result = builder.call(function, type_id, arguments);
        let signed = |builder: &mut Builder, type_id, fraction| {
            let magnitude = builder.call(Function::FAbs, type_id, &[fraction]);
            let sign = builder.call(Function::FSign, type_id, &arguments[..1]);
            builder.value(Op::FMul, type_id, &[magnitude, sign])
        };
        match function {
            Function::FSign => {
                let int = builder.shared_type(Op::TypeInt, &[32, 1]);
                let ints = builder.vector_type(int, declarations.shape(type_id).1);
                let as_int = builder.value(Op::ConvertFToS, ints, &[result]);
                builder.define(id, Op::ConvertSToF, type_id, &[as_int]);
            }
            Function::Frexp => {
                let fraction = signed(&mut builder, type_id, result);
                builder.define(id, Op::CopyObject, type_id, &[fraction]);
            }
            _ => {
                let floats = declarations.part(type_id, 0).unwrap_or(0);
                let fraction = builder.value(Op::CompositeExtract, floats, &[result, 0]);
                let fraction = signed(&mut builder, floats, fraction);
                builder.define(id, Op::CompositeInsert, type_id, &[fraction, result, 0]);
            }
        }
    }
    builder.finish()
}

/// SPIRV-Cross writes `quantizeToF16` with GLSL's functions, and can declare the result of `asinh` twice.
pub fn with_functions_spelt_out(module: &Module) -> Module {
    const ASINH: u32 = Function::Asinh as u32;
    let declarations = &Declarations::read(module);
    let (mut builder, instructions) = Builder::new(module);
    for instruction in instructions {
        match instruction.parts() {
            (Some(Op::QuantizeToF16), &[type_id, id, x]) => {
                let result = quantized(&mut builder, declarations, type_id, x);
                builder.define(id, Op::CopyObject, type_id, &[result]);
            }
            (Some(Op::ExtInst), &[type_id, id, set, ASINH, x]) if set == builder.standard_set => {
                let result = asinh(&mut builder, declarations, type_id, x);
                builder.define(id, Op::CopyObject, type_id, &[result]);
            }
            _ => builder.keep(instruction),
        }
    }
    builder.finish()
}

fn quantized(builder: &mut Builder, declarations: &Declarations, type_id: u32, x: u32) -> u32 {
    let (float, count) = declarations.shape(type_id);
    let (uint, pair) = (builder.uint_type(), builder.vector_type(float, 2));
    let components = Vec::from_iter((0..count).map(|index| {
        let component = if count == 1 { x } else { builder.value(Op::CompositeExtract, float, &[x, index]) };
        let both = builder.value(Op::CompositeConstruct, pair, &[component, component]);
        let bits = builder.call(Function::PackHalf2x16, uint, &[both]);
        let both = builder.call(Function::UnpackHalf2x16, pair, &[bits]);
        builder.value(Op::CompositeExtract, float, &[both, 0])
    }));
    if count == 1 { components[0] } else { builder.value(Op::CompositeConstruct, type_id, &components) }
}

fn asinh(builder: &mut Builder, declarations: &Declarations, type_id: u32, x: u32) -> u32 {
    const HALF_ONE: u32 = 0x3c00;
    let (float, count) = declarations.shape(type_id);
    let is_half = matches!(declarations.type_of(float), Some((_, [16, ..])));
    let one = builder.constant(float, count, if is_half { HALF_ONE } else { 1f32.to_bits() });
    let square = builder.value(Op::FMul, type_id, &[x, x]);
    let sum = builder.value(Op::FAdd, type_id, &[square, one]);
    let root = builder.call(Function::Sqrt, type_id, &[sum]);
    let power = builder.value(Op::FAdd, type_id, &[x, root]);
    builder.call(Function::Log, type_id, &[power])
}
