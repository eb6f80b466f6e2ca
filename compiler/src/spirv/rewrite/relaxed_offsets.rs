//! Moves the members of buffers from where std140 and std430 have them to where DXC puts them.
//!
//! Its rules differ in one point: a vector is aligned like its components, unless it would then lie across two 16-byte rows.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};

use crate::spirv::module::Module;
use crate::spirv::reflect::{Declarations, IdOrMember};

const ROW_BYTES: u32 = 16;
const POINTER_BYTES: u32 = 8;

/// Members with one of the `placed` names keep their offsets. `None` if a buffer has a type that is not known.
pub fn apply(module: &Module, placed: &HashSet<&str>) -> Option<Module> {
    let declarations = Declarations::read(module);
    let mut packer = Packer { declarations: &declarations, placed, numbers: HashMap::new(), known: HashMap::new() };
    for variable in &declarations.variables {
        let block = declarations.element_type(variable.type_id);
        if declarations.has(IdOrMember::Member(block, 0), Decoration::Offset) {
            let is_constants = variable.class == StorageClass::Uniform && declarations.has(block, Decoration::Block);
            packer.extent(block, None, if is_constants { ROW_BYTES } else { 1 })?;
        }
    }
    Some(module.rewritten(|op, operands| {
        let (target, number) = match (op, operands) {
            (Some(Op::Decorate), [id, kind, stride]) if *kind == Decoration::ArrayStride as u32 => {
                (IdOrMember::Id(*id), stride)
            }
            (Some(Op::MemberDecorate), [id, index, kind, offset]) if *kind == Decoration::Offset as u32 => {
                (IdOrMember::Member(*id, *index), offset)
            }
            _ => return true,
        };
        *number = packer.numbers.get(&target).copied().unwrap_or(*number);
        true
    }))
}

#[derive(Clone, Copy)]
struct Extent {
    size: u32,
    alignment: u32,
}

struct Packer<'a> {
    declarations: &'a Declarations<'a>,
    placed: &'a HashSet<&'a str>,
    /// Each member's new offset, and each array's new stride.
    numbers: HashMap<IdOrMember, u32>,
    /// The structs that are done.
    known: HashMap<u32, Extent>,
}

impl Packer<'_> {
    /// `member` has the decorations of a matrix. Arrays and structs are aligned to at least `least`.
    fn extent(&mut self, id: u32, member: Option<IdOrMember>, least: u32) -> Option<Extent> {
        let declarations = self.declarations;
        Some(match declarations.type_of(id)? {
            (Op::TypeInt | Op::TypeFloat, [bits, ..]) => Extent { size: bits / 8, alignment: bits / 8 },
            (Op::TypePointer, _) => Extent { size: POINTER_BYTES, alignment: POINTER_BYTES },
            (Op::TypeVector, &[component, count]) => {
                let size = self.extent(component, None, least)?.size;
                Extent { size: size * count, alignment: size * count.next_power_of_two() }
            }
            (Op::TypeMatrix, &[column, columns]) => {
                let stride = declarations.value(member?, Decoration::MatrixStride)?;
                let rows = *declarations.type_of(column)?.1.get(1)?;
                let vectors = if declarations.has(member?, Decoration::RowMajor) { rows } else { columns };
                Extent { size: stride * vectors, alignment: stride }
            }
            (Op::TypeArray | Op::TypeRuntimeArray, [element, length @ ..]) => {
                let element = self.extent(*element, member, least)?;
                let alignment = element.alignment.max(least);
                let stride = element.size.checked_next_multiple_of(alignment)?;
                self.numbers.insert(IdOrMember::Id(id), stride);
                let length = length.first().map_or(Some(0), |length| declarations.integer(*length))?;
                Extent { size: stride.checked_mul(length.try_into().ok()?)?, alignment }
            }
            (Op::TypeStruct, _) => self.pack_struct(id, least)?,
            _ => return None,
        })
    }

    fn pack_struct(&mut self, id: u32, least: u32) -> Option<Extent> {
        if let Some(extent) = self.known.get(&id) {
            return Some(*extent);
        }
        let declarations = self.declarations;
        let mut whole = Extent { size: 0, alignment: least };
        for (member, type_id) in declarations.members(id) {
            let extent = self.extent(type_id, Some(member), least)?;
            let offset = match declarations.type_of(type_id)? {
                _ if self.placed.contains(declarations.name(member).as_str()) => {
                    declarations.value(member, Decoration::Offset)?
                }
                (Op::TypeVector, &[_, count]) => place_vector(whole.size, extent, extent.size / count)?,
                _ => whole.size.checked_next_multiple_of(extent.alignment)?,
            };
            self.numbers.insert(member, offset);
            whole.size = whole.size.max(offset.checked_add(extent.size)?);
            whole.alignment = whole.alignment.max(extent.alignment);
        }
        whole.size = whole.size.checked_next_multiple_of(whole.alignment)?;
        self.known.insert(id, whole);
        Some(whole)
    }
}

/// A vector of 64-bit components keeps its whole alignment.
fn place_vector(end: u32, vector: Extent, component_size: u32) -> Option<u32> {
    let offset = end.checked_next_multiple_of(if component_size <= 4 { component_size } else { vector.alignment })?;
    let straddles = offset % ROW_BYTES + vector.size > ROW_BYTES;
    if straddles { offset.checked_next_multiple_of(ROW_BYTES) } else { Some(offset) }
}
