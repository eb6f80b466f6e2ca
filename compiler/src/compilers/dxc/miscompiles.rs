//! Refuses the uses of matrices for which DXC gives wrong DXIL, and no message.

use std::collections::{HashMap, HashSet};

use petgraph::visit::{Dfs, Walker};

use super::pointers::{MATRIX, Place, Pointers};
use crate::Message;

/// In the module's data layout. Without it, `min16float` has 32 bits in a buffer.
const HAS_16_BIT_TYPES: &str = "-f16:16-";

/// Takes the disassembly of a module that only the front end has seen. That has no function which nothing calls.
pub fn check(disassembly: &str) -> Result<(), Message> {
    if !disassembly.contains(MATRIX) {
        return Ok(());
    }
    let pointers = Pointers::read(disassembly);
    if copies_to_other_order(&pointers) {
        let problem = "DXC garbles an array of matrices that is copied whole between `row_major` and `column_major`";
        return Err(Message::unsupported(problem, "copy each matrix, or give both arrays the same order"));
    }
    if subscripts_in(&pointers, Place::ByteAddressBuffers, false) {
        let problem = "DXC reads a part of a matrix from the wrong place, in a struct that `Load<T>` has just returned";
        return Err(Message::unsupported(problem, "copy the whole matrix to a variable first"));
    }
    if disassembly.contains(HAS_16_BIT_TYPES) && subscripts_in(&pointers, Place::StructuredBuffers, true) {
        let problem = "DXC looks for a part of a 16-bit matrix in the wrong place, in a structured buffer";
        return Err(Message::unsupported(
            problem,
            "copy the whole matrix to a variable first, of a 32-bit type in Slang",
        ));
    }
    Ok(())
}

/// DXC copies the bytes, and turns no matrix.
fn copies_to_other_order(pointers: &Pointers) -> bool {
    let mut copy_of = HashMap::new();
    for &copy in &pointers.copies {
        if !copy_of.contains_key(&copy) {
            copy_of.extend(Dfs::new(&pointers.alike, copy).iter(&pointers.alike).map(|place| (place, copy)));
        }
    }
    let mut first_orders = HashMap::new();
    let mut orders = pointers.orders.iter().filter_map(|(place, order)| Some((copy_of.get(place)?, order)));
    orders.any(|(copy, order)| *first_orders.entry(copy).or_insert(order) != order)
}

fn subscripts_in(pointers: &Pointers, buffers: Place, only_16_bits: bool) -> bool {
    let inside: HashSet<Place> = Dfs::new(&pointers.derived, buffers).iter(&pointers.derived).collect();
    pointers.subscripts.iter().any(|each| (each.has_16_bits || !only_16_bits) && inside.contains(&each.matrix))
}
