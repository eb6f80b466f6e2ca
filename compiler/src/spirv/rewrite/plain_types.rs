//! Vulkan forbids offsets and strides on the types of local, private and workgroup variables. naga puts them on all.
//!
//! A type that no buffer uses just loses them. Any other gets a twin that has none, and values are converted where they
//! are loaded from such a variable or stored to it.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};

use super::editor::{Editor, Instruction};
use crate::spirv::module::Module;

const FIRST_WITH_LOGICAL_COPIES: u8 = 4;

const LAYOUT_DECORATIONS: [Decoration; 5] =
    [Decoration::ArrayStride, Decoration::Offset, Decoration::MatrixStride, Decoration::ColMajor, Decoration::RowMajor];

pub fn apply(module: &Module) -> Module {
    let laid_out = types_in(module, |class| !is_plain(class));
    let stripped = without_layouts(module, |id| !laid_out.contains(&id));
    let mut editor = Editor::new(&stripped);
    let instructions = std::mem::take(&mut editor.instructions);
    let mut twins = Twins {
        editor,
        has_logical_copies: module.minor_version() >= FIRST_WITH_LOGICAL_COPIES,
        with_layout: laid_out,
        declarations: HashMap::new(),
        twins: HashMap::new(),
        old_pointees: HashMap::new(),
    };
    for instruction in instructions {
        twins.take(instruction);
    }
    twins.editor.finish()
}

/// The same rule holds for inputs and outputs, where Slang breaks it with the struct that it wraps a matrix in.
pub fn apply_to_interface(module: &Module) -> Module {
    let is_interface = |class| class == StorageClass::Input as u32 || class == StorageClass::Output as u32;
    let passed = types_in(module, is_interface);
    let laid_out = types_in(module, |class| !is_plain(class) && !is_interface(class));
    without_layouts(module, |id| passed.contains(&id) && !laid_out.contains(&id))
}

fn without_layouts(module: &Module, loses_it: impl Fn(u32) -> bool) -> Module {
    module.rewritten(|op, operands| match (op, &*operands) {
        (Some(Op::Decorate), &[id, decoration, ..]) | (Some(Op::MemberDecorate), &[id, _, decoration, ..]) => {
            !loses_it(id) || !LAYOUT_DECORATIONS.iter().any(|each| *each as u32 == decoration)
        }
        _ => true,
    })
}

fn is_plain(class: u32) -> bool {
    matches!(
        StorageClass::from_u32(class),
        Some(
            StorageClass::Function
                | StorageClass::Private
                | StorageClass::Workgroup
                | StorageClass::TaskPayloadWorkgroupEXT
                | StorageClass::RayPayloadKHR
                | StorageClass::IncomingRayPayloadKHR
                | StorageClass::UniformConstant
        )
    )
}

/// The types that a struct or an array is made of.
fn part_types(op: Option<Op>, operands: &[u32]) -> Option<&[u32]> {
    match op? {
        Op::TypeStruct => operands.get(1..),
        Op::TypeArray | Op::TypeRuntimeArray => operands.get(1..2),
        _ => None,
    }
}

/// The structs and arrays that variables of some storage classes are made of.
fn types_in(module: &Module, is_wanted: impl Fn(u32) -> bool) -> HashSet<u32> {
    let mut reached = HashSet::new();
    let mut composites = HashSet::new();
    // A type is declared after its parts.
    for instruction in Vec::from_iter(module.declarations()).into_iter().rev() {
        if let (Some(Op::TypePointer), &[_, class, pointee]) = (instruction.op, instruction.operands)
            && is_wanted(class)
        {
            reached.insert(pointee);
        } else if let Some(parts) = part_types(instruction.op, instruction.operands)
            && reached.contains(&instruction.operands[0])
        {
            composites.insert(instruction.operands[0]);
            reached.extend(parts);
        }
    }
    composites
}

struct Twins {
    /// Holds the instructions that have been rewritten so far.
    editor: Editor,
    has_logical_copies: bool,
    /// The types that have a layout, or a part that has.
    with_layout: HashSet<u32>,
    /// The instruction that declares each composite type and constant, by its id.
    declarations: HashMap<u32, Instruction>,
    /// The id of the twin of each type and constant that has one.
    twins: HashMap<u32, u32>,
    /// For each pointer type that now leads to a twin, and each pointer of such a type: the type that it led to.
    old_pointees: HashMap<u32, u32>,
}

impl Twins {
    fn take(&mut self, mut instruction: Instruction) {
        let op = instruction.op();
        if let Some(parts) = part_types(op, &instruction.operands) {
            let id = instruction.operands[0];
            if parts.iter().any(|part| self.with_layout.contains(part)) {
                self.with_layout.insert(id);
            }
            self.declarations.insert(id, instruction.clone());
        }
        match (op, instruction.operands.as_mut_slice()) {
            (Some(Op::Constant | Op::ConstantComposite | Op::ConstantNull), &mut [_, id, ..]) => {
                self.declarations.insert(id, instruction.clone());
            }
            (Some(Op::TypePointer), [id, class, pointee]) if is_plain(*class) && self.with_layout.contains(pointee) => {
                self.old_pointees.insert(*id, *pointee);
                *pointee = self.twin_type(*pointee);
            }
            (Some(Op::Variable), [pointer, id, _, initial @ ..]) if self.old_pointees.contains_key(pointer) => {
                self.old_pointees.insert(*id, self.old_pointees[pointer]);
                if let [value] = initial {
                    *value = self.twin_constant(*value);
                }
            }
            (Some(Op::AccessChain | Op::FunctionParameter | Op::CopyObject), [pointer, id, ..])
                if self.old_pointees.contains_key(pointer) =>
            {
                self.old_pointees.insert(*id, self.old_pointees[pointer]);
            }
            (Some(Op::Load), &mut [old, id, pointer, ..]) if self.old_pointees.contains_key(&pointer) => {
                let twin = self.twin_type(old);
                let loaded = self.editor.new_id();
                instruction.operands.splice(..2, [twin, loaded]);
                self.editor.instructions.push(instruction);
                instruction = self.conversion(loaded, twin, old, id);
            }
            (Some(Op::Store), [pointer, value, ..]) if self.old_pointees.contains_key(pointer) => {
                *value = self.stored_value(*value, self.old_pointees[pointer]);
            }
            _ => {}
        }
        self.editor.instructions.push(instruction);
    }

    fn stored_value(&mut self, value: u32, old: u32) -> u32 {
        if self.declarations.contains_key(&value) {
            return self.twin_constant(value);
        }
        let twin = self.twin_type(old);
        self.converted(value, old, twin)
    }

    fn twin_type(&mut self, id: u32) -> u32 {
        if !self.with_layout.contains(&id) {
            return id;
        }
        self.twin_of(id, |twins, declaration| {
            let parts = part_types(declaration.op(), &declaration.operands).map_or(0, <[u32]>::len);
            for part in &mut declaration.operands[1..=parts] {
                *part = twins.twin_type(*part);
            }
            0
        })
    }

    fn twin_constant(&mut self, id: u32) -> u32 {
        if self.declarations.get(&id).is_none_or(|constant| !self.with_layout.contains(&constant.operands[0])) {
            return id;
        }
        self.twin_of(id, |twins, declaration| {
            declaration.operands[0] = twins.twin_type(declaration.operands[0]);
            for part in &mut declaration.operands[2..] {
                *part = twins.twin_constant(*part);
            }
            1
        })
    }

    /// Declares a copy, once. `adapt` changes its operands, and says which of them is its id.
    fn twin_of(&mut self, id: u32, adapt: fn(&mut Self, &mut Instruction) -> usize) -> u32 {
        if let Some(twin) = self.twins.get(&id) {
            return *twin;
        }
        let mut declaration = self.declarations[&id].clone();
        let twin = self.editor.new_id();
        let id_operand = adapt(self, &mut declaration);
        declaration.operands[id_operand] = twin;
        let done = &mut self.editor.instructions;
        let end_of_declarations = done.iter().position(|each| each.op() == Some(Op::Function)).unwrap_or(done.len());
        done.insert(end_of_declarations, declaration.clone());
        self.declarations.insert(twin, declaration);
        self.twins.insert(id, twin);
        twin
    }

    fn converted(&mut self, value: u32, from: u32, to: u32) -> u32 {
        if from == to {
            return value;
        }
        let id = self.editor.new_id();
        let conversion = self.conversion(value, from, to, id);
        self.editor.instructions.push(conversion);
        id
    }

    /// The instruction that gives `id` the value in its other type. Those that it needs are added first.
    fn conversion(&mut self, value: u32, from: u32, to: u32, id: u32) -> Instruction {
        if self.has_logical_copies && self.declarations[&from].op() == Some(Op::TypeArray) {
            return Instruction::new(Op::CopyLogical, [to, id, value]);
        }
        let mut operands = vec![to, id];
        for (index, (part_from, part_to)) in (0..).zip(self.each_part(from).into_iter().zip(self.each_part(to))) {
            let part = self.editor.new_id();
            self.editor.instructions.push(Instruction::new(Op::CompositeExtract, [part_from, part, value, index]));
            operands.push(self.converted(part, part_from, part_to));
        }
        Instruction::new(Op::CompositeConstruct, operands)
    }

    /// The type of each member or element.
    fn each_part(&self, id: u32) -> Vec<u32> {
        match self.declarations[&id].parts() {
            (Some(Op::TypeArray), &[_, element, length]) => {
                vec![element; self.declarations[&length].operands[2] as usize]
            }
            (_, operands) => operands[1..].to_vec(),
        }
    }
}
