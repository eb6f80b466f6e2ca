//! Buffers that SPIRV-Cross or DXC would get wrong in HLSL, and not notice.

use std::collections::HashSet;

use spirv::{Op, StorageClass};

use crate::Message;
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;
use crate::spirv::rewrite::packing::{self, BufferKind, Rules};
use crate::spirv::rewrite::raw_buffers::{self, PushConstants};
use crate::spirv::rewrite::types_of_values;

pub fn without_misread(module: &Module) -> Result<Module, Message> {
    let declarations = &Declarations::read(module);
    let unmovable = unmovable_types(module, declarations);
    let garbled = garbled_structs(module, declarations);
    raw_buffers::apply(module, PushConstants::Array, |declarations, variable, buffer| {
        let parts = raw_buffers::parts(declarations, variable.type_id);
        let block = declarations.element_type(variable.type_id);
        parts.iter().any(|id| *id != block && garbled.contains(id))
            || match buffer {
                BufferKind::Storage => parts.iter().any(|id| unmovable.contains(id)),
                // A constant buffer gives each of a matrix's vectors a register.
                _ => !packing::has_strides_of(declarations, variable, Rules::Std140),
            }
    })
}

/// A struct in a buffer states the order of its matrices, in variables too. DXC garbles an array of matrices that is copied
/// whole between such a struct and a plain array.
fn garbled_structs(module: &Module, declarations: &Declarations) -> HashSet<u32> {
    if !types_of_values(module, |op| op == Op::TypeArray).values().any(|id| is_array_of_matrices(declarations, *id)) {
        return HashSet::new();
    }
    let has_such_array = |id: &u32| declarations.members(*id).any(|(_, of)| is_array_of_matrices(declarations, of));
    module.declared(Op::TypeStruct).map(|operands| operands[0]).filter(has_such_array).collect()
}

fn is_array_of_matrices(declarations: &Declarations, id: u32) -> bool {
    let Some((Op::TypeArray, &[element, _])) = declarations.type_of(id) else { return false };
    declarations.is(element, Op::TypeMatrix) || is_array_of_matrices(declarations, element)
}

/// The types that the code loads from a buffer or stores to one at once, though SPIRV-Cross can't. It takes a whole array
/// for another type, and loses its way in a struct's arrays of anything but scalars and vectors.
fn unmovable_types(module: &Module, declarations: &Declarations) -> HashSet<u32> {
    const CLASSES: [u32; 2] = [StorageClass::Uniform as u32, StorageClass::StorageBuffer as u32];
    let pointers = types_of_values(module, |op| op == Op::TypePointer);
    let unmovable = module.instructions().filter_map(|instruction| {
        let ((Op::Load, [_, _, pointer, ..]) | (Op::Store, [pointer, ..])) = (instruction.op?, instruction.operands)
        else {
            return None;
        };
        let (_, &[class, id]) = declarations.type_of(*pointers.get(pointer)?)? else { return None };
        let is_array = declarations.is(id, Op::TypeArray);
        (CLASSES.contains(&class) && (is_array || has_nest(declarations, id, false))).then_some(id)
    });
    unmovable.collect()
}

fn has_nest(declarations: &Declarations, id: u32, is_in_array: bool) -> bool {
    match declarations.type_of(id) {
        Some((Op::TypeMatrix | Op::TypeStruct, _)) if is_in_array => true,
        Some((Op::TypeArray, &[element, _])) => is_in_array || has_nest(declarations, element, true),
        _ => declarations.members(id).any(|(_, member)| has_nest(declarations, member, is_in_array)),
    }
}
