//! What naga would read as other code than it is.

use spirv::{GlslStd450Op, Op};

use super::editor::{Editor, Instruction, types_of_values};
use crate::spirv_module::{Module, string, string_words};

const STANDARD_SET: &str = "GLSL.std.450";
const BIT_SEARCHES: [GlslStd450Op; 3] = [GlslStd450Op::FindILsb, GlslStd450Op::FindSMsb, GlslStd450Op::FindUMsb];

/// naga takes a signed modulus by way of floats, which have too few digits. And it gives the result of a search or a
/// count of bits the type of its operand, so that `findMSB(0u)` is not negative.
pub fn with_exact_integers(module: &Module) -> Module {
    let types = types_of_values(module, |op| matches!(op, Op::TypeInt | Op::TypeVector));
    let mut editor = Editor::new(module);
    let imported = module.declared(Op::ExtInstImport).find(|operands| string(&operands[1..]) == STANDARD_SET);
    let set = imported.map_or_else(|| editor.new_id(), |operands| operands[0]);
    for instruction in std::mem::take(&mut editor.instructions) {
        let is_search = |number: u32| BIT_SEARCHES.iter().any(|search| *search as u32 == number);
        let looks_at_bits = match instruction.parts() {
            (Some(Op::ExtInst), &[_, _, its_set, number, _]) => its_set == set && is_search(number),
            (op, _) => op == Some(Op::BitCount),
        };
        match instruction.parts() {
            (Some(Op::MemoryModel), _) if imported.is_none() => {
                let import = Instruction::new(Op::ExtInstImport, [&[set][..], &string_words(STANDARD_SET)].concat());
                editor.instructions.extend([import, instruction]);
            }
            (Some(Op::SMod), &[type_id, id, left, right]) => add_modulus(&mut editor, set, [type_id, id, left, right]),
            (Some(op), &[type_id, id, ref middle @ .., operand])
                if looks_at_bits && let Some(&its_type) = types.get(&operand).filter(|its| **its != type_id) =>
            {
                let found = editor.new_id();
                let search = Instruction::new(op, [&[its_type, found], middle, &[operand]].concat());
                editor.instructions.extend([search, Instruction::new(Op::Bitcast, [type_id, id, found])]);
            }
            _ => editor.instructions.push(instruction),
        }
    }
    editor.finish()
}

/// The remainder, plus the divisor if the two have opposite signs.
fn add_modulus(editor: &mut Editor, set: u32, [type_id, id, left, right]: [u32; 4]) {
    let mut add = |op, operands: &[u32]| {
        let result = editor.new_id();
        editor.instructions.push(Instruction::new(op, [&[type_id, result], operands].concat()));
        result
    };
    let remainder = add(Op::SRem, &[left, right]);
    let signs = [remainder, right].map(|value| add(Op::ExtInst, &[set, GlslStd450Op::SSign as u32, value]));
    let product = add(Op::IMul, &signs);
    let zero = add(Op::ISub, &[product, product]);
    let minus_one_if_opposite = add(Op::ExtInst, &[set, GlslStd450Op::SMin as u32, product, zero]);
    let correction = add(Op::IMul, &[right, minus_one_if_opposite]);
    editor.instructions.push(Instruction::new(Op::ISub, [type_id, id, remainder, correction]));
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
