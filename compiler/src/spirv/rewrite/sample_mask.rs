//! SPIR-V's sample mask is an array. naga declares it as WGSL's single number.

use spirv::{BuiltIn, Op};

use super::editor::{Editor, Instruction};
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;

pub fn as_array(module: Module) -> Module {
    let declarations = Declarations::read(&module);
    let mut editor = Editor::new(&module);
    for variable in &declarations.variables {
        let is_mask = declarations.is_built_in(variable.id, BuiltIn::SampleMask);
        if is_mask && declarations.is(variable.type_id, Op::TypeInt) {
            wrap(&mut editor, variable.id, variable.type_id);
        }
    }
    editor.finish()
}

fn wrap(editor: &mut Editor, variable: u32, number_type: u32) {
    let [zero, one, array, array_pointer] = [(); 4].map(|()| editor.new_id());
    let mut number_pointer = 0;
    for mut instruction in std::mem::take(&mut editor.instructions) {
        match (instruction.op(), instruction.operands.as_mut_slice()) {
            (Some(Op::Variable), [pointer, id, class, ..]) if *id == variable => {
                editor.instructions.extend([
                    Instruction::new(Op::Constant, [number_type, zero, 0]),
                    Instruction::new(Op::Constant, [number_type, one, 1]),
                    Instruction::new(Op::TypeArray, [array, number_type, one]),
                    Instruction::new(Op::TypePointer, [array_pointer, *class, array]),
                ]);
                number_pointer = std::mem::replace(pointer, array_pointer);
            }
            (Some(Op::Load), [_, _, pointer, ..]) | (Some(Op::Store), [pointer, ..]) if *pointer == variable => {
                *pointer = editor.new_id();
                editor.instructions.push(Instruction::new(Op::AccessChain, [number_pointer, *pointer, variable, zero]));
            }
            _ => {}
        }
        editor.instructions.push(instruction);
    }
}
