//! Refuses the uses of matrices for which DXC gives wrong DXIL, and no message.

use std::collections::{HashMap, HashSet};

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use super::disassembly::{Nodes, source_name};
use super::pointers::{Address, MATRIX, Pointers};
use crate::pattern::pattern;
use crate::{MatrixOrder, Message};

/// In the module's data layout. Without it, `min16float` has 32 bits in a buffer.
const HAS_16_BIT_TYPES: &str = "-f16:16-";

/// Takes the disassembly of a module that only the front end has seen, and a way to get what `-ast-dump` prints.
pub fn check(disassembly: &str, syntax_tree: impl FnOnce() -> Result<String, Message>) -> Result<(), Message> {
    if !disassembly.contains(MATRIX) {
        return Ok(());
    }
    let nodes = Nodes::read(disassembly);
    let mut pointers = Pointers::read(disassembly, &nodes);
    let is_copied = |name: &&str| {
        let inside = reached(&pointers.derived, [Address::Value { function: "", name }]);
        pointers.copies.iter().any(|(from, _)| inside.contains(from))
    };
    let copied_tables = Vec::from_iter(pointers.tables.iter().copied().filter(is_copied));
    if !copied_tables.is_empty() {
        let tree = syntax_tree()?;
        for name in copied_tables {
            let orders = declared_orders(&tree, source_name(name), default_order(&nodes));
            pointers.orders.extend(orders.map(|order| (Address::Value { function: "", name }, order)));
        }
    }
    if mixes_orders(&pointers) {
        let problem = "DXC garbles an array of matrices that is copied whole between `row_major` and `column_major`";
        return Err(Message::unsupported(problem, "copy each matrix, or give both arrays the same order"));
    }
    if let Some(function) = subscript_in(&pointers, Address::ByteAddressBuffers, false) {
        let problem = format!("in `{function}`, DXC misreads a part of a matrix in a struct from `Load<T>`");
        return Err(Message::unsupported(problem, "copy that one matrix to a variable first"));
    }
    if disassembly.contains(HAS_16_BIT_TYPES)
        && let Some(function) = subscript_in(&pointers, Address::StructuredBuffers, true)
    {
        let problem = format!("in `{function}`, DXC misplaces a part of a 16-bit matrix from a structured buffer");
        return Err(Message::unsupported(
            problem,
            "copy that one matrix to a variable first, of a 32-bit type in Slang",
        ));
    }
    Ok(())
}

/// Whether the same bytes are taken for rows in one place, and for columns in another.
fn mixes_orders(pointers: &Pointers) -> bool {
    let mut known = HashMap::new();
    pointers.orders.iter().any(|&(place, order)| {
        if !known.contains_key(&place) {
            known.extend(Dfs::new(&pointers.alike, place).iter(&pointers.alike).map(|alike| (alike, order)));
        }
        known[&place] != order
    })
}

/// The first function that indexes a matrix inside these buffers. DXC turns a copy of an array back into the buffer's own.
fn subscript_in<'a>(pointers: &Pointers<'a>, buffers: Address<'a>, only_16_bits: bool) -> Option<&'a str> {
    let mut with_copies = pointers.derived.clone();
    with_copies.extend(pointers.copies.iter().copied());
    let elements = reached(&with_copies, [buffers]).into_iter().filter(|place| pointers.elements.contains(place));
    let inside = reached(&pointers.derived, elements.chain([buffers]));
    let mut subscripts = pointers.subscripts.iter().filter(|each| each.has_16_bits || !only_16_bits);
    subscripts.find(|each| inside.contains(&each.matrix)).map(|each| source_name(each.function))
}

fn reached<'a>(
    graph: &DiGraphMap<Address<'a>, ()>,
    starts: impl IntoIterator<Item = Address<'a>>,
) -> HashSet<Address<'a>> {
    let mut search = Dfs::empty(graph);
    search.stack.extend(starts);
    search.iter(graph).collect()
}

/// The lowest bit of `HLOptions` is for `-Zpr`.
fn default_order(nodes: &Nodes) -> MatrixOrder {
    let options = nodes.operands("!dx.options").first().and_then(|node| nodes.text(node));
    if options.is_some_and(|number| number.ends_with(['1', '3', '5', '7', '9'])) {
        MatrixOrder::Row
    } else {
        MatrixOrder::Column
    }
}

/// The matrix order of each array of this name that is used and has an initial value.
fn declared_orders(tree: &str, name: &str, default: MatrixOrder) -> impl Iterator<Item = MatrixOrder> {
    let variable = pattern!(r"-VarDecl .* used (\w+) '(.*\].*)' .*cinit");
    let found = tree.lines().filter(|line| line.contains("-VarDecl ")).filter_map(|line| variable.captures(line));
    found.filter(move |found| &found[1] == name).map(move |found| match &found[2] {
        type_name if type_name.contains("row_major ") => MatrixOrder::Row,
        type_name if type_name.contains("column_major ") => MatrixOrder::Column,
        _ => default,
    })
}
