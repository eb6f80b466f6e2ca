//! Slang takes a register's number for Metal's index, however high it is. This closes the gaps in a table that overflows.

use std::collections::{BTreeMap, HashMap};

use regex_lite::Captures;
use shaderd_proto::Layout;

use crate::emitted::metal::{self, ArgumentTable};
use crate::pattern::pattern;

pub fn fit(mut text: String, layout: &mut Layout) -> String {
    for table in ArgumentTable::ALL {
        if table.overflow(layout).is_some() {
            let moves = moves(&text, layout, table);
            text = renumbered(&text, table, &moves);
            move_bindings(layout, table, &moves);
        }
    }
    text
}

/// The new index for each old one. Resources that the code lacks get none if there is no room for them.
fn moves(text: &str, layout: &Layout, table: ArgumentTable) -> HashMap<u32, u32> {
    let mut counts = BTreeMap::new();
    let pushed =
        layout.push_constants.iter().filter_map(|block| block.metal_index.filter(|_| table == ArgumentTable::Buffer));
    let bound = layout.bindings.iter().flat_map(|binding| table.indices(binding));
    for (first, count) in bound.map(|run| (run.start, run.end - run.start)).chain(pushed.map(|index| (index, 1))) {
        counts.entry(first).and_modify(|known: &mut u32| *known = count.max(*known)).or_insert(count);
    }
    if counts.values().copied().fold(0, u32::saturating_add) > table.size() {
        let arguments = metal::arguments(text);
        counts.retain(|first, _| arguments.iter().any(|argument| (argument.table, argument.index) == (table, *first)));
    }
    let mut next = 0u32;
    let place = |(first, count)| {
        let start = next;
        next = next.saturating_add(count);
        (first, start)
    };
    counts.into_iter().map(place).collect()
}

fn renumbered(text: &str, table: ArgumentTable, moves: &HashMap<u32, u32>) -> String {
    let replace = |found: &Captures| match found[2].parse().ok().and_then(|old| moves.get(&old)) {
        Some(new) if &found[1] == table.name() => format!("[[{}({new})", table.name()),
        _ => found[0].to_owned(),
    };
    pattern!(r"\[\[(\w+)\((\d+)\)").replace_all(text, replace).into_owned()
}

fn move_bindings(layout: &mut Layout, table: ArgumentTable, moves: &HashMap<u32, u32>) {
    let moved = |index: Option<u32>| moves.get(&index?).copied();
    for binding in layout.bindings.iter_mut().filter(|binding| binding.parent.is_none()) {
        if ArgumentTable::of(binding) == table {
            binding.metal_index = moved(binding.metal_index);
        }
        if ArgumentTable::of_sampler(binding) == table {
            binding.metal_sampler_index = moved(binding.metal_sampler_index);
        }
    }
    for block in layout.push_constants.iter_mut().filter(|_| table == ArgumentTable::Buffer) {
        block.metal_index = moved(block.metal_index);
    }
}
