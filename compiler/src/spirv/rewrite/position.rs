//! Converts a vertex's position to another clip space, wherever the stage hands it on.

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::editor::{Editor, Instruction};
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;
use crate::{DepthRange, Stage};

const Y: u32 = 1;
const Z: u32 = 2;
const W: u32 = 3;

/// The output that holds the position.
struct Output {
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

    let mut writer = Writer { editor, output };
    let half = writer.emit(Op::Constant, writer.output.float_type, &[0.5f32.to_bits()]);
    let access = writer.output.member.map(|member| writer.declare_access(module, member));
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
            writer.editor.instructions.push(instruction.clone());
            continue;
        }
        let pointer = match access {
            Some(Access { pointer_type, index }) => {
                writer.emit(Op::AccessChain, pointer_type, &[writer.output.variable, index])
            }
            None => writer.output.variable,
        };
        let position = writer.emit(Op::Load, writer.output.vector_type, &[pointer]);
        let converted = writer.converted(position, flips_y, depth, half);
        writer.editor.instructions.extend([Instruction::new(Op::Store, [pointer, converted]), instruction.clone()]);
        // An output is undefined once it is emitted, but shaders count on its staying.
        if emits_vertices {
            writer.editor.instructions.push(Instruction::new(Op::Store, [pointer, position]));
        }
    }
    writer.editor.finish()
}

fn find_output(declarations: &Declarations, interface: &[u32]) -> Option<Output> {
    let position = Some(BuiltIn::Position as u32);
    let outputs = declarations.variables.iter().filter(|variable| variable.class == StorageClass::Output);
    outputs.filter(|variable| interface.contains(&variable.id)).find_map(|variable| {
        let (member, vector_type) = if declarations.value(variable.id, Decoration::BuiltIn) == position {
            (None, variable.type_id)
        } else {
            let mut members = (0..).zip(declarations.members(variable.type_id));
            let (index, (_, type_id)) =
                members.find(|(_, (member, _))| declarations.value(*member, Decoration::BuiltIn) == position)?;
            (Some(index), type_id)
        };
        Some(Output { variable: variable.id, member, vector_type, float_type: declarations.part(vector_type, 0)? })
    })
}

/// What it takes to point at a member of the output.
#[derive(Clone, Copy)]
struct Access {
    pointer_type: u32,
    index: u32,
}

struct Writer {
    editor: Editor,
    output: Output,
}

impl Writer {
    /// Returns the id of the result.
    fn emit(&mut self, op: Op, result_type: u32, operands: &[u32]) -> u32 {
        let id = self.editor.new_id();
        self.editor.instructions.push(Instruction::new(op, [&[result_type, id], operands].concat()));
        id
    }

    /// No scalar type may be declared twice.
    fn type_id(&mut self, module: &Module, op: Op, operands: &[u32]) -> u32 {
        if let Some(declared) = module.declared(op).find(|declared| declared[1..] == *operands) {
            return declared[0];
        }
        let id = self.editor.new_id();
        self.editor.instructions.push(Instruction::new(op, [&[id], operands].concat()));
        id
    }

    fn declare_access(&mut self, module: &Module, member: u32) -> Access {
        let pointer_type =
            self.type_id(module, Op::TypePointer, &[StorageClass::Output as u32, self.output.vector_type]);
        let signed_integer = self.type_id(module, Op::TypeInt, &[32, 1]);
        Access { pointer_type, index: self.emit(Op::Constant, signed_integer, &[member]) }
    }

    fn converted(&mut self, mut position: u32, flips_y: bool, depth: DepthRange, half: u32) -> u32 {
        let Output { vector_type, float_type, .. } = self.output;
        if flips_y {
            let y = self.emit(Op::CompositeExtract, float_type, &[position, Y]);
            let flipped = self.emit(Op::FNegate, float_type, &[y]);
            position = self.emit(Op::CompositeInsert, vector_type, &[flipped, position, Y]);
        }
        if depth == DepthRange::ZeroToOne {
            return position;
        }
        let [z, w] = [Z, W].map(|component| self.emit(Op::CompositeExtract, float_type, &[position, component]));
        let z = if depth == DepthRange::MinusOneToOne {
            let doubled = self.emit(Op::FAdd, float_type, &[z, z]);
            self.emit(Op::FSub, float_type, &[doubled, w])
        } else {
            let sum = self.emit(Op::FAdd, float_type, &[z, w]);
            self.emit(Op::FMul, float_type, &[sum, half])
        };
        self.emit(Op::CompositeInsert, vector_type, &[z, position, Z])
    }
}
