//! WGSL's matrices are all column-major. naga transposes a row-major one where it is loaded, which is not always enough.

use std::collections::HashMap;

use spirv::{Decoration, Op};

use crate::Message;
use crate::reflect::{Declarations, Target, Types};
use crate::spirv_module::Module;

/// Where a pointer leads.
#[derive(Clone, Copy)]
struct Pointee {
    type_id: u32,
    /// It is a row-major member, or a part of one.
    is_row_major: bool,
}

pub fn check(module: &Module) -> Result<(), Message> {
    let declarations = &Declarations::read(module);
    let refuse = |what: &str| {
        let way_out = "give it the other order, or compile HLSL with Slang";
        Err(Message::unsupported(format!("a row-major matrix {what}"), way_out))
    };
    let mut members = module.declared(Op::TypeStruct).flat_map(|operands| declarations.members(operands[0]));
    if members
        .any(|(member, type_id)| declarations.has(member, Decoration::RowMajor) && is_oblong(declarations, type_id))
    {
        return refuse("is not square");
    }
    let variables = declarations.variables.iter();
    let mut pointers: HashMap<u32, Pointee> =
        variables.map(|variable| (variable.id, Pointee { type_id: variable.type_id, is_row_major: false })).collect();
    for instruction in module.instructions() {
        match (instruction.op, instruction.operands) {
            (Some(Op::AccessChain), [_, id, base, indices @ ..]) => {
                let pointee = pointers.get(base).and_then(|base| follow(declarations, *base, indices));
                pointers.extend(pointee.map(|pointee| (*id, pointee)));
            }
            (Some(Op::Store), [pointer, ..])
                if let Some(pointee) = pointers.get(pointer)
                    && (pointee.is_row_major || holds_row_major(declarations, pointee.type_id)) =>
            {
                return refuse("is written");
            }
            (Some(Op::Load), [_, _, pointer, ..]) if let Some(pointee) = pointers.get(pointer) => {
                let is_array = matches!(declarations.type_of(pointee.type_id), Some((Op::TypeArray, _)));
                if holds_row_major(declarations, pointee.type_id) || (is_array && pointee.is_row_major) {
                    return refuse("is copied with its struct or array");
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn follow(declarations: &Declarations, mut pointee: Pointee, indices: &[u32]) -> Option<Pointee> {
    for index in indices {
        let index = declarations.integer(*index).unwrap_or(0) as u32;
        pointee.is_row_major |= declarations.has(Target::Member(pointee.type_id, index), Decoration::RowMajor);
        pointee.type_id = declarations.part(pointee.type_id, index)?;
    }
    Some(pointee)
}

fn holds_row_major(declarations: &Declarations, id: u32) -> bool {
    let (_, element) = Types::new(declarations).peel_arrays(id);
    let mut members = declarations.members(element);
    members.any(|(member, type_id)| {
        declarations.has(member, Decoration::RowMajor) || holds_row_major(declarations, type_id)
    })
}

/// Whether it is a matrix that is not square, or an array of such.
fn is_oblong(declarations: &Declarations, id: u32) -> bool {
    let (_, element) = Types::new(declarations).peel_arrays(id);
    let Some((Op::TypeMatrix, [column, count])) = declarations.type_of(element) else { return false };
    declarations.type_of(*column).is_some_and(|(_, vector)| vector.last() != Some(count))
}
