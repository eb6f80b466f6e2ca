//! Converts a vertex's position to another clip space, wherever the stage hands it on.

use spirv::{BuiltIn, Op, StorageClass};

use super::editor::{Editor, Instruction};
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;
use crate::{DepthRange, Stage};

const Y: u32 = 1;
const Z: u32 = 2;
const W: u32 = 3;

/// The output that holds the position.
struct PositionOutput {
    variable: u32,
    /// Its place in the variable's block, if it is in one.
    member: Option<u32>,
    vector_type: u32,
    float_type: u32,
}

pub fn convert(module: &Module, flips_y: bool, depth: DepthRange) -> Module {
    let declarations = Declarations::read(module);
    let Some(entry) = module.entry_points().next() else { return module.clone() };
    let Some(output) = find_output(&declarations, entry.interface) else { return module.clone() };
    let mut editor = Editor::new(module);
    let original = std::mem::take(&mut editor.instructions);
    let first_function = original.iter().position(|each| each.op() == Some(Op::Function)).unwrap_or(original.len());
    let (declared, functions) = original.split_at(first_function);
    editor.instructions.extend_from_slice(declared);

    let half = editor.value(Op::Constant, output.float_type, &[0.5f32.to_bits()]);
    let member_access = output.member.map(|member| {
        let pointer_operands = [StorageClass::Output as u32, output.vector_type];
        let pointer_type = shared_type(&mut editor, module, Op::TypePointer, &pointer_operands);
        let int = shared_type(&mut editor, module, Op::TypeInt, &[32, 1]);
        (pointer_type, editor.value(Op::Constant, int, &[member]))
    });
    let emits_vertices = entry.stage == Some(Stage::Geometry);
    let mut function = 0;
    for instruction in functions {
        let hands_on = match instruction.parts() {
            (Some(Op::Function), &[_, id, ..]) => {
                function = id;
                false
            }
            (Some(Op::Return), _) => !emits_vertices && function == entry.function,
            (Some(Op::EmitVertex | Op::EmitStreamVertex), _) => true,
            _ => false,
        };
        if !hands_on {
            editor.instructions.push(instruction.clone());
            continue;
        }
        let pointer = match member_access {
            Some((pointer_type, index)) => editor.value(Op::AccessChain, pointer_type, &[output.variable, index]),
            None => output.variable,
        };
        let position = editor.value(Op::Load, output.vector_type, &[pointer]);
        let converted = converted(&mut editor, &output, position, flips_y, depth, half);
        editor.instructions.extend([Instruction::new(Op::Store, [pointer, converted]), instruction.clone()]);
        // An output is undefined once it is emitted, but shaders count on its staying.
        if emits_vertices {
            editor.instructions.push(Instruction::new(Op::Store, [pointer, position]));
        }
    }
    editor.finish()
}

fn find_output(declarations: &Declarations, interface: &[u32]) -> Option<PositionOutput> {
    let outputs = declarations.variables.iter().filter(|variable| variable.class == StorageClass::Output);
    outputs.filter(|variable| interface.contains(&variable.id)).find_map(|variable| {
        let (member, vector_type) = if declarations.is_built_in(variable.id, BuiltIn::Position) {
            (None, variable.type_id)
        } else {
            let mut members = (0..).zip(declarations.members(variable.type_id));
            let (index, (_, type_id)) =
                members.find(|(_, (member, _))| declarations.is_built_in(*member, BuiltIn::Position))?;
            (Some(index), type_id)
        };
        Some(PositionOutput {
            variable: variable.id,
            member,
            vector_type,
            float_type: declarations.part(vector_type, 0)?,
        })
    })
}

/// Declares a type unless the module has it, since no scalar type may be declared twice.
fn shared_type(editor: &mut Editor, module: &Module, op: Op, operands: &[u32]) -> u32 {
    if let Some(declared) = module.declared(op).find(|declared| declared[1..] == *operands) {
        return declared[0];
    }
    let id = editor.new_id();
    editor.instructions.push(Instruction::new(op, [&[id], operands].concat()));
    id
}

fn converted(
    editor: &mut Editor,
    output: &PositionOutput,
    mut position: u32,
    flips_y: bool,
    depth: DepthRange,
    half: u32,
) -> u32 {
    let PositionOutput { vector_type, float_type, .. } = *output;
    if flips_y {
        let y = editor.value(Op::CompositeExtract, float_type, &[position, Y]);
        let flipped = editor.value(Op::FNegate, float_type, &[y]);
        position = editor.value(Op::CompositeInsert, vector_type, &[flipped, position, Y]);
    }
    if depth == DepthRange::ZeroToOne {
        return position;
    }
    let [z, w] = [Z, W].map(|component| editor.value(Op::CompositeExtract, float_type, &[position, component]));
    let z = if depth == DepthRange::MinusOneToOne {
        let doubled = editor.value(Op::FAdd, float_type, &[z, z]);
        editor.value(Op::FSub, float_type, &[doubled, w])
    } else {
        let sum = editor.value(Op::FAdd, float_type, &[z, w]);
        editor.value(Op::FMul, float_type, &[sum, half])
    };
    editor.value(Op::CompositeInsert, vector_type, &[z, position, Z])
}
