//! Writes a module anew, for rewrites that need types, constants and variables of their own.

use std::collections::HashMap;

use spirv::{Decoration, GlslStd450Op, Op, StorageClass};

use super::editor::{Editor, Instruction};
use crate::spirv::module::{Module, STANDARD_SET, string, string_words};

/// From this version of SPIR-V on, an entry point lists all its globals.
const FIRST_WITH_WHOLE_INTERFACE: u8 = 4;

pub struct Builder {
    editor: Editor,
    /// The ids of types and constants, by their other operands.
    known: HashMap<(Op, Vec<u32>), u32>,
    names: Vec<Instruction>,
    decorations: Vec<Instruction>,
    declarations: Vec<Instruction>,
    /// The new variables that the entry point must list.
    interface: Vec<u32>,
    /// Whether an entry point lists more than its inputs and outputs.
    pub lists_all_globals: bool,
    /// The id of `GLSL.std.450`.
    pub standard_set: u32,
}

impl Builder {
    /// Starts an empty copy of the module, and returns the old instructions. [Keep](Self::keep) those that are to stay.
    pub fn new(module: &Module) -> (Self, Vec<Instruction>) {
        let mut editor = Editor::new(module);
        let mut instructions = std::mem::take(&mut editor.instructions);
        let mut known = HashMap::new();
        for each in module.declarations() {
            match (each.op, each.operands) {
                (
                    Some(op @ (Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypePointer)),
                    [id, rest @ ..],
                ) => known.insert((op, rest.to_vec()), *id),
                (Some(Op::Constant), &[type_id, id, bits]) => known.insert((Op::Constant, vec![type_id, bits]), id),
                _ => None,
            };
        }
        let imported = module.declared(Op::ExtInstImport).find(|operands| string(&operands[1..]) == STANDARD_SET);
        let standard_set = imported.map_or_else(|| editor.new_id(), |operands| operands[0]);
        if imported.is_none() {
            let import = Instruction::new(Op::ExtInstImport, [vec![standard_set], string_words(STANDARD_SET)].concat());
            let model = instructions.iter().position(|each| each.op() == Some(Op::MemoryModel));
            instructions.insert(model.unwrap_or(0), import);
        }
        let builder = Self {
            editor,
            known,
            names: Vec::new(),
            decorations: Vec::new(),
            declarations: Vec::new(),
            interface: Vec::new(),
            lists_all_globals: module.minor_version() >= FIRST_WITH_WHOLE_INTERFACE,
            standard_set,
        };
        (builder, instructions)
    }

    pub fn new_id(&mut self) -> u32 {
        self.editor.new_id()
    }

    pub fn keep(&mut self, instruction: Instruction) {
        self.editor.instructions.push(instruction);
    }

    /// Adds an instruction that has a result, and returns that.
    pub fn value(&mut self, op: Op, type_id: u32, operands: &[u32]) -> u32 {
        self.editor.value(op, type_id, operands)
    }

    /// Adds an instruction whose result already has its id.
    pub fn define(&mut self, id: u32, op: Op, type_id: u32, operands: &[u32]) {
        self.keep(Instruction::new(op, [&[type_id, id], operands].concat()));
    }

    pub fn call(&mut self, function: GlslStd450Op, type_id: u32, arguments: &[u32]) -> u32 {
        self.value(Op::ExtInst, type_id, &[&[self.standard_set, function as u32], arguments].concat())
    }

    pub fn store(&mut self, pointer: u32, value: u32) {
        self.keep(Instruction::new(Op::Store, [pointer, value]));
    }

    /// A type that is not shared, and so may be decorated.
    pub fn new_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.declarations.push(Instruction::new(op, [&[id], operands].concat()));
        id
    }

    pub fn shared_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let key = (op, operands.to_vec());
        let id = self.known.get(&key).copied().unwrap_or_else(|| self.new_type(op, operands));
        self.known.insert(key, id);
        id
    }

    pub fn uint_type(&mut self) -> u32 {
        self.shared_type(Op::TypeInt, &[32, 0])
    }

    /// The type of a vector, or the scalar type itself if there is one component.
    pub fn vector_type(&mut self, scalar: u32, components: u32) -> u32 {
        if components == 1 { scalar } else { self.shared_type(Op::TypeVector, &[scalar, components]) }
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: u32) -> u32 {
        self.shared_type(Op::TypePointer, &[class as u32, pointee])
    }

    fn shared_constant(&mut self, op: Op, type_id: u32, operands: &[u32]) -> u32 {
        *self.known.entry((op, [&[type_id], operands].concat())).or_insert_with(|| {
            let id = self.editor.new_id();
            self.declarations.push(Instruction::new(op, [&[type_id, id], operands].concat()));
            id
        })
    }

    /// A scalar of 32 bits, or a vector that has it in each component.
    pub fn constant(&mut self, scalar: u32, components: u32, bits: u32) -> u32 {
        let one = self.shared_constant(Op::Constant, scalar, &[bits]);
        if components == 1 {
            return one;
        }
        let vector = self.vector_type(scalar, components);
        self.shared_constant(Op::ConstantComposite, vector, &vec![one; components as usize])
    }

    pub fn uint(&mut self, value: u32) -> u32 {
        let uint = self.uint_type();
        self.constant(uint, 1, value)
    }

    pub fn new_variable(&mut self, class: StorageClass, type_id: u32, name: &str) -> u32 {
        let id = self.new_id();
        self.declare_variable(id, class, type_id);
        self.name(id, name);
        if self.lists_all_globals || matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        id
    }

    /// Declares a global variable under an existing id, whose old declaration must not be kept.
    pub fn declare_variable(&mut self, id: u32, class: StorageClass, type_id: u32) {
        let pointer = self.pointer_type(class, type_id);
        self.declarations.push(Instruction::new(Op::Variable, [pointer, id, class as u32]));
    }

    pub fn name(&mut self, id: u32, name: &str) {
        self.names.push(Instruction::new(Op::Name, [vec![id], string_words(name)].concat()));
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration, operands: &[u32]) {
        self.decorations.push(Instruction::new(Op::Decorate, [&[id, decoration as u32], operands].concat()));
    }

    pub fn decorate_member(&mut self, id: u32, index: u32, decoration: Decoration, operands: &[u32]) {
        let operands = [&[id, index, decoration as u32], operands].concat();
        self.decorations.push(Instruction::new(Op::MemberDecorate, operands));
    }

    /// A struct whose members are each given as a name, a type and an offset.
    pub fn placed_struct(&mut self, name: &str, members: &[(String, u32, u32)]) -> u32 {
        let id = self.new_type(Op::TypeStruct, &Vec::from_iter(members.iter().map(|(_, type_id, _)| *type_id)));
        self.name(id, name);
        for (index, (name, _, offset)) in (0..).zip(members) {
            self.names.push(Instruction::new(Op::MemberName, [vec![id, index], string_words(name)].concat()));
            self.decorate_member(id, index, Decoration::Offset, &[*offset]);
        }
        id
    }

    pub fn finish(mut self) -> Module {
        let instructions = &mut self.editor.instructions;
        if let Some(entry) = instructions.iter_mut().find(|each| each.op() == Some(Op::EntryPoint)) {
            entry.operands.extend(self.interface);
        }
        let mut insert = |added: Vec<Instruction>, comes_later: fn(Op) -> bool| {
            let place = instructions.iter().position(|each| each.op().is_some_and(comes_later));
            let place = place.unwrap_or(instructions.len());
            instructions.splice(place..place, added);
        };
        insert(self.declarations, |op| op == Op::Function);
        insert(self.decorations, |op| op.is_type());
        insert(self.names, |op| op == Op::ModuleProcessed || op.is_annotation() || op.is_type());
        self.editor.finish()
    }
}
