//! HLSL can place the members of a constant buffer, and not those of a struct inside one. So the gaps in such structs are
//! filled with members of their own.

use std::collections::HashMap;
use std::convert::identity;

use shaderd_proto::Member;
use spirv::{Decoration, Op, StorageClass};

use super::editor::{Editor, Instruction, types_of_values};
use crate::spirv::module::{Module, string_words};
use crate::spirv::reflect::{Declarations, Types};

const PAD_BYTES: u64 = 4;

/// For each member of a struct, the offsets of the pads that come before it.
type Pads = Vec<Vec<u32>>;

/// Fills the gaps in the structs of constant buffers. Returns `None` if no struct has one.
pub fn apply(module: &Module) -> Option<Module> {
    let declarations = Declarations::read(module);
    let value_types = types_of_values(module, |op| op.is_type());
    let mut padding = Padding { declarations: &declarations, pads: HashMap::new(), types: value_types };
    let types = Types::new(&declarations);
    let is_constant = |class| matches!(class, StorageClass::Uniform | StorageClass::PushConstant);
    for variable in declarations.variables.iter().filter(|variable| is_constant(variable.class)) {
        let block = declarations.element_type(variable.type_id);
        for (_, member_type) in declarations.members(block).filter(|_| declarations.has(block, Decoration::Block)) {
            padding.find_gaps(&types, member_type);
        }
    }
    if padding.pads.is_empty() {
        return None;
    }
    padding.pad_copies(module);
    Some(padding.rewrite(module))
}

/// Where D3D would let the next member start.
fn packed_end(member: &Member) -> u64 {
    let element = match member.matrix_stride {
        _ if !member.members.is_empty() => member.members.iter().map(packed_end).max().unwrap_or(0),
        Some(stride) => {
            let (count, length) =
                if member.row_major() { (member.rows(), member.columns()) } else { (member.columns(), member.rows()) };
            u64::from(count - 1) * stride + u64::from(length) * PAD_BYTES
        }
        None if member.array.is_empty() => member.size,
        None => {
            let length = member.r#type.split('[').next().and_then(|name| name.chars().last()?.to_digit(5));
            u64::from(length.unwrap_or(1)) * PAD_BYTES
        }
    };
    let earlier_elements = member.array_stride.map_or(0, |stride| member.size.saturating_sub(stride));
    member.offset + earlier_elements + element
}

struct Padding<'a> {
    declarations: &'a Declarations<'a>,
    /// The padding of each struct, by its id.
    pads: HashMap<u32, Pads>,
    types: HashMap<u32, u32>,
}

impl Padding<'_> {
    fn find_gaps(&mut self, types: &Types, type_id: u32) {
        let id = self.declarations.element_type(type_id);
        let Some(block) = types.block(id) else { return };
        let mut end = 0u64;
        let mut pads = Pads::new();
        for member in &block.members {
            let gap = (end.next_multiple_of(PAD_BYTES)..member.offset).step_by(PAD_BYTES as usize);
            pads.push(gap.map(|offset| offset as u32).collect());
            end = packed_end(member);
        }
        if pads.iter().any(|before| !before.is_empty()) {
            self.pads.insert(id, pads);
        }
        for (_, member_type) in self.declarations.members(id) {
            self.find_gaps(types, member_type);
        }
    }

    /// A struct that is copied to or from a padded one, member by member, needs as many members.
    fn pad_copies(&mut self, module: &Module) {
        let copies = module.operands_of(Op::CopyLogical);
        let mut pending: Vec<_> = copies.filter_map(|copy| Some([copy[0], *self.types.get(&copy[2])?])).collect();
        let mut pairs = Vec::new();
        while let Some(pair) = pending.pop() {
            let parts = self.declarations.members(pair[0]).count().max(1) as u32;
            let part_pair =
                |index| Some([self.declarations.part(pair[0], index)?, self.declarations.part(pair[1], index)?]);
            pending.extend((0..parts).filter_map(part_pair).filter(|[a, b]| a != b));
            pairs.extend([pair, [pair[1], pair[0]]]);
        }
        while let Some(&[from, to]) =
            pairs.iter().find(|[a, b]| self.pads.contains_key(a) && !self.pads.contains_key(b))
        {
            self.pads.insert(to, self.pads[&from].clone());
        }
    }

    fn new_index(&self, id: u32, index: u32) -> u32 {
        let before = self.pads.get(&id).into_iter().flatten().take(index as usize + 1);
        index + before.map(|pads| pads.len() as u32).sum::<u32>()
    }

    /// The members of a struct, or the parts of its value, with `pad` in each gap.
    fn with_pads(&self, id: u32, parts: &[u32], pad: u32) -> Vec<u32> {
        let Some(pads) = self.pads.get(&id) else { return parts.to_vec() };
        parts.iter().zip(pads).flat_map(|(part, before)| before.iter().map(move |_| pad).chain([*part])).collect()
    }

    /// Renumbers a path that leads into a value of this type. `read` gives a step's index, and `write` the step for an index.
    fn renumber(
        &self,
        mut type_id: u32,
        path: &mut [u32],
        read: impl Fn(u32) -> u32,
        mut write: impl FnMut(u32) -> u32,
    ) {
        for step in path {
            let index = read(*step);
            if self.pads.contains_key(&type_id) {
                *step = write(self.new_index(type_id, index));
            }
            type_id = self.declarations.part(type_id, index).unwrap_or(0);
        }
    }

    fn rewrite(&self, module: &Module) -> Module {
        let mut editor = Editor::new(module);
        // SPIRV-Cross does not mind that the module may have this type already.
        let [uint, zero] = [editor.new_id(), editor.new_id()];
        let mut additions =
            vec![Instruction::new(Op::TypeInt, [uint, 32, 0]), Instruction::new(Op::Constant, [uint, zero, 0])];
        let mut instructions = std::mem::take(&mut editor.instructions);
        for instruction in &mut instructions {
            let type_of = |value: &u32| self.types.get(value).copied().unwrap_or(0);
            match (instruction.op(), instruction.operands.as_mut_slice()) {
                (Some(Op::MemberName | Op::MemberDecorate), [id, index, ..]) => *index = self.new_index(*id, *index),
                (Some(Op::TypeStruct), [id, members @ ..]) => {
                    instruction.operands = [vec![*id], self.with_pads(*id, members, uint)].concat();
                }
                (Some(Op::CompositeConstruct | Op::ConstantComposite), [type_id, id, parts @ ..]) => {
                    instruction.operands = [vec![*type_id, *id], self.with_pads(*type_id, parts, zero)].concat();
                }
                (Some(Op::CompositeExtract), [_, _, value, path @ ..])
                | (Some(Op::CompositeInsert), [_, _, _, value, path @ ..]) => {
                    self.renumber(type_of(value), path, identity, identity);
                }
                (Some(Op::AccessChain | Op::InBoundsAccessChain), [_, _, base, path @ ..]) => {
                    let read = |constant| self.declarations.integer(constant).unwrap_or(0) as u32;
                    let write = |index| {
                        let constant = editor.new_id();
                        additions.push(Instruction::new(Op::Constant, [uint, constant, index]));
                        constant
                    };
                    self.renumber(self.declarations.part(type_of(base), 0).unwrap_or(0), path, read, write);
                }
                _ => {}
            }
        }
        let first_type = instructions.iter().position(|each| each.op().is_some_and(|op| op.is_type())).unwrap_or(0);
        instructions.splice(first_type..first_type, self.annotations().into_iter().chain(additions));
        editor.instructions = instructions;
        editor.finish()
    }

    /// The name and the offset of each pad.
    fn annotations(&self) -> Vec<Instruction> {
        let mut annotations = Vec::new();
        for (&id, pads) in &self.pads {
            for (index, before) in (0..).zip(pads) {
                let first = self.new_index(id, index) - before.len() as u32;
                for (place, offset) in (first..).zip(before) {
                    let name = string_words(&format!("padding_at_{offset}"));
                    annotations.push(Instruction::new(Op::MemberName, [&[id, place], &name[..]].concat()));
                    annotations
                        .push(Instruction::new(Op::MemberDecorate, [id, place, Decoration::Offset as u32, *offset]));
                }
            }
        }
        annotations
    }
}
