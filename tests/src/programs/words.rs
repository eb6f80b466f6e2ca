//! Reads and changes the SPIR-V of a random program.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use spirv::{Decoration, Op};

const HEADER_WORDS: usize = 5;
/// Where the header has the first id that is not in use.
const BOUND_BYTES: Range<usize> = 12..16;

struct Instruction {
    op: Op,
    operands: Vec<u32>,
}

fn parse(code: &[u8]) -> Vec<Instruction> {
    let words = Vec::from_iter(code.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let mut rest = &words[HEADER_WORDS..];
    let next = || {
        let (first, operands) = rest.split_off(..(*rest.first()? >> 16) as usize)?.split_first()?;
        Some(Instruction { op: Op::from_u32(first & 0xffff)?, operands: operands.to_vec() })
    };
    std::iter::from_fn(next).collect()
}

/// Each id that has the decoration, with its argument.
fn decorated(instructions: &[Instruction], decoration: Decoration) -> HashMap<u32, Option<u32>> {
    let found = instructions.iter().filter(|each| each.op == Op::Decorate && each.operands[1] == decoration as u32);
    found.map(|each| (each.operands[0], each.operands.get(2).copied())).collect()
}

/// Does what a pipeline's specialization does. `values` are by the constants' numbers.
pub fn specialized(code: &[u8], values: &[i64]) -> Vec<u8> {
    let instructions = parse(code);
    let numbers = decorated(&instructions, Decoration::SpecId);
    let mut bytes = code[..HEADER_WORDS * 4].to_vec();
    let mut bound = u32::from_le_bytes(bytes[BOUND_BYTES].try_into().unwrap());
    let instructions = with_wide_conditions(instructions, &mut bound);
    bytes[BOUND_BYTES].copy_from_slice(&bound.to_le_bytes());
    for Instruction { mut op, mut operands } in instructions {
        if let Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse = op
            && let Some(&Some(number)) = numbers.get(&operands[1])
        {
            let value = values[number as usize];
            if op != Op::SpecConstant {
                op = if value == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
            }
            for (word, new) in operands[2..].iter_mut().zip([value as u32, (value >> 32) as u32]) {
                *word = new;
            }
        }
        let first = (operands.len() as u32 + 1) << 16 | op as u32;
        bytes.extend([first].into_iter().chain(operands).flat_map(u32::to_le_bytes));
    }
    bytes
}

/// Where one constant chooses between two vectors, Mesa lets it choose only their first components. This gives it one each.
fn with_wide_conditions(instructions: Vec<Instruction>, bound: &mut u32) -> Vec<Instruction> {
    const SELECT: u32 = Op::Select as u32;
    let of = |op: Op| instructions.iter().filter(move |each| each.op == op).map(|each| each.operands.clone());
    let Some(boolean) = of(Op::TypeBool).next().map(|operands| operands[0]) else { return instructions };
    let sizes: HashMap<u32, u32> = of(Op::TypeVector).map(|operands| (operands[0], operands[2])).collect();
    let declared =
        of(Op::TypeVector).filter(|operands| operands[1] == boolean).map(|operands| (operands[2], operands[0]));
    let mut new_id = || std::mem::replace(bound, *bound + 1);
    let mut masks: HashMap<u32, u32> = declared.collect();
    let mut scalars = HashSet::new();
    let mut widened = Vec::new();
    for mut instruction in instructions {
        match (instruction.op, &mut instruction.operands[..]) {
            (Op::TypeBool, _) => {
                widened.push(instruction);
                for size in 2..=4 {
                    let id = *masks.entry(size).or_insert_with(&mut new_id);
                    widened.push(Instruction { op: Op::TypeVector, operands: vec![id, boolean, size] });
                }
                continue;
            }
            (Op::TypeVector, [_, component, _]) if *component == boolean => continue,
            (Op::SpecConstantOp, [type_id, _, SELECT, condition, ..])
                if scalars.contains(condition)
                    && let Some(size) = sizes.get(type_id) =>
            {
                let mask = new_id();
                let operands = [vec![masks[size], mask], vec![*condition; *size as usize]].concat();
                widened.push(Instruction { op: Op::SpecConstantComposite, operands });
                *condition = mask;
            }
            (op, [type_id, id, ..]) if op.is_constant() && *type_id == boolean => _ = scalars.insert(*id),
            _ => {}
        }
        widened.push(instruction);
    }
    widened
}

/// In these programs, each index into an array of descriptors is non-uniform, and each product of doubles is precise.
pub fn lost_decoration(code: &[u8]) -> Option<&'static str> {
    let instructions = parse(code);
    let [non_uniform, precise, bindings] = [Decoration::NonUniform, Decoration::NoContraction, Decoration::Binding]
        .map(|decoration| decorated(&instructions, decoration));
    let mut double = None;
    let mut constants = HashSet::new();
    // The pointers into a descriptor that an index has picked at run time, and the images loaded from them.
    let mut picked = HashSet::new();
    for Instruction { op, operands } in &instructions {
        match (op, &operands[..]) {
            (Op::TypeFloat, &[id, 64]) => double = Some(id),
            (Op::Constant | Op::ConstantNull, &[_, id, ..]) => _ = constants.insert(id),
            (Op::CopyObject, &[_, id, original]) if constants.contains(&original) => _ = constants.insert(id),
            (Op::FMul, &[type_id, id, ..]) if Some(type_id) == double && !precise.contains_key(&id) => {
                return Some("NoContraction");
            }
            (Op::AccessChain, &[_, id, base, index, ..]) => {
                let is_array = bindings.get(&base).is_some_and(|binding| *binding >= Some(2));
                if picked.contains(&base) || is_array && !constants.contains(&index) {
                    picked.insert(id);
                }
            }
            (Op::Load | Op::ImageSampleExplicitLod, &[_, id, resource, ..]) if picked.contains(&resource) => {
                if !non_uniform.contains_key(&resource) {
                    return Some("NonUniform");
                }
                picked.insert(id);
            }
            _ => {}
        }
    }
    None
}
