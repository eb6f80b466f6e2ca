//! The first vertex and the first instance of a draw. Vulkan's indices include them, D3D's don't, and not every API tells them.

use std::collections::HashSet;

use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

use super::builder::Builder;
use super::editor::annotates;
use crate::spirv::module::{Module, string};
use crate::spirv::reflect::Declarations;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Vertex,
    Instance,
}

impl Base {
    pub const BOTH: [Self; 2] = [Self::Vertex, Self::Instance];

    /// What it is called in the buffer that the host fills.
    pub fn member_name(self) -> &'static str {
        ["base_vertex", "base_instance"][self as usize]
    }

    fn built_in(self) -> BuiltIn {
        [BuiltIn::BaseVertex, BuiltIn::BaseInstance][self as usize]
    }

    fn index(self) -> BuiltIn {
        [BuiltIn::VertexIndex, BuiltIn::InstanceIndex][self as usize]
    }
}

/// Where the code finds a base that the API does not tell.
#[derive(Clone, Copy)]
pub enum Supply<'a> {
    Zero,
    /// GL's uniforms, by the order of [`Base`].
    Uniforms([&'a str; 2]),
    /// A uniform buffer in set 0 that has both.
    Buffer {
        name: &'a str,
        binding: u32,
    },
}

fn variables(module: &Module, built_in: BuiltIn) -> HashSet<u32> {
    let marks =
        module.declared(Op::Decorate).filter(|operands| operands[1..] == [Decoration::BuiltIn as u32, built_in as u32]);
    marks.map(|operands| operands[0]).collect()
}

fn loads(module: &Module, built_in: BuiltIn) -> HashSet<u32> {
    let variables = variables(module, built_in);
    let loads = module.instructions().take_while(|_| !variables.is_empty()).filter(|each| each.op == Some(Op::Load));
    loads.filter(|load| variables.contains(&load.operands[2])).map(|load| load.operands[1]).collect()
}

/// If the code only ever subtracts the base from the index, as for HLSL's `SV_InstanceID`, a module that reads the index
/// alone. It is right for an API that counts from 0.
pub fn counting_from_zero(module: &Module, base: Base) -> Option<Module> {
    let [indices, bases] = [base.index(), base.built_in()].map(|built_in| loads(module, built_in));
    if indices.is_empty() {
        return Some(module.clone());
    }
    let (mut builder, instructions) = Builder::new(module);
    let mut reads_base = false;
    for instruction in instructions {
        match instruction.parts() {
            (Some(Op::ISub), &[type_id, id, left, right]) if indices.contains(&left) && bases.contains(&right) => {
                builder.define(id, Op::CopyObject, type_id, &[left]);
                continue;
            }
            (Some(Op::Load), [_, id, ..]) if indices.contains(id) || bases.contains(id) => {}
            _ if instruction.value_operands().iter().any(|id| indices.contains(id)) => return None,
            _ => reads_base |= instruction.value_operands().iter().any(|id| bases.contains(id)),
        }
        builder.keep(instruction);
    }
    let module = builder.finish();
    Some(if reads_base { module } else { supplied(&module, &[base], Supply::Zero) })
}

/// Adds the base to each read of the index, for an API whose index counts from 0.
pub fn with_base_added(module: &Module, base: Base) -> Module {
    combined_with_base(module, base, Op::IAdd)
}

pub fn with_base_subtracted(module: &Module, base: Base) -> Module {
    combined_with_base(module, base, Op::ISub)
}

fn combined_with_base(module: &Module, base: Base, op: Op) -> Module {
    let indices = loads(module, base.index());
    if indices.is_empty() {
        return module.clone();
    }
    let (mut builder, instructions) = Builder::new(module);
    let declared = variables(module, base.built_in());
    let mut variable = Declarations::read(module)
        .variables
        .iter()
        .find(|each| declared.contains(&each.id))
        .map(|each| (each.id, each.type_id));
    for instruction in instructions {
        match instruction.parts() {
            (Some(Op::Load), &[type_id, id, pointer, ..]) if indices.contains(&id) => {
                let (variable, its_type) = *variable.get_or_insert_with(|| {
                    let variable = builder.new_variable(StorageClass::Input, type_id, base.member_name());
                    builder.decorate(variable, Decoration::BuiltIn, &[base.built_in() as u32]);
                    (variable, type_id)
                });
                let terms =
                    [builder.value(Op::Load, type_id, &[pointer]), builder.value(Op::Load, its_type, &[variable])];
                builder.define(id, op, type_id, &terms);
            }
            _ => builder.keep(instruction),
        }
    }
    builder.finish()
}

/// Replaces the built-ins of these bases.
pub fn supplied(module: &Module, bases: &[Base], supply: Supply) -> Module {
    let built_ins = Vec::from_iter(bases.iter().map(|base| (*base, variables(module, base.built_in()))));
    let gone: HashSet<u32> = built_ins.iter().flat_map(|(_, ids)| ids).copied().collect();
    if gone.is_empty() {
        return module.clone();
    }
    let declarations = Declarations::read(module);
    let needs_capability = [BuiltIn::BaseVertex, BuiltIn::BaseInstance, BuiltIn::DrawIndex]
        .iter()
        .any(|built_in| !variables(module, *built_in).is_subset(&gone));
    let (mut builder, instructions) = Builder::new(module);
    let mut supplier = Supplier { supply, variables: [None; 2] };
    for mut instruction in instructions {
        match instruction.parts() {
            (Some(Op::Capability), &[number]) if number == Capability::DrawParameters as u32 && !needs_capability => {}
            (Some(Op::Extension), name) if string(name) == "SPV_KHR_shader_draw_parameters" && !needs_capability => {}
            (Some(Op::Variable), [_, id, ..]) if gone.contains(id) => {}
            (op, operands) if annotates(op, operands, &gone) => {}
            (Some(Op::Load), &[type_id, id, pointer, ..])
                if let Some((base, _)) = built_ins.iter().find(|(_, ids)| ids.contains(&pointer)) =>
            {
                let value = supplier.load(&mut builder, *base);
                let is_signed = matches!(declarations.type_of(type_id), Some((_, [_, 1])));
                builder.define(id, if is_signed { Op::CopyObject } else { Op::Bitcast }, type_id, &[value]);
            }
            (op, _) => {
                if op == Some(Op::EntryPoint) {
                    instruction.unlist(&gone);
                }
                builder.keep(instruction);
            }
        }
    }
    builder.finish()
}

struct Supplier<'a> {
    supply: Supply<'a>,
    /// The variable of each base, once it has been declared.
    variables: [Option<u32>; 2],
}

impl Supplier<'_> {
    /// Adds the instructions that read a base, and returns the id of that `int`.
    fn load(&mut self, builder: &mut Builder, base: Base) -> u32 {
        let int = builder.shared_type(Op::TypeInt, &[32, 1]);
        let pointer = match self.supply {
            Supply::Zero => return builder.constant(int, 1, 0),
            Supply::Uniforms(names) => *self.variables[base as usize]
                .get_or_insert_with(|| builder.new_variable(StorageClass::UniformConstant, int, names[base as usize])),
            Supply::Buffer { name, binding } => {
                let buffer = *self.variables[0].get_or_insert_with(|| {
                    let members = Base::BOTH.map(|base| (base.member_name().to_owned(), int, base as u32 * 4));
                    let block = builder.placed_struct("ShaderdDraw", &members);
                    builder.decorate(block, Decoration::Block, &[]);
                    let buffer = builder.new_variable(StorageClass::Uniform, block, name);
                    builder.decorate(buffer, Decoration::DescriptorSet, &[0]);
                    builder.decorate(buffer, Decoration::Binding, &[binding]);
                    buffer
                });
                let (pointer, member) = (builder.pointer_type(StorageClass::Uniform, int), builder.uint(base as u32));
                builder.value(Op::AccessChain, pointer, &[buffer, member])
            }
        };
        builder.value(Op::Load, int, &[pointer])
    }
}
