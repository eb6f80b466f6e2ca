//! Gives a loop that runs once, such as `do { … } while (false)`, its structure back.
//!
//! Slang takes the loop away, or writes it as a `switch`, and leaves each `continue` and `break` as a jump that SPIR-V
//! does not allow. The jumps have the right targets, so a loop that never turns back is put around them.

use std::collections::{BTreeMap, HashMap, HashSet};

use petgraph::Direction::Incoming;
use petgraph::algo::dominators::{self, Dominators};
use petgraph::graphmap::DiGraphMap;
use spirv::{LoopControl, Op};

use super::editor::{Editor, Instruction};
use crate::spirv::module::Module;

/// No block has this label. It stands before every function.
const ROOT: u32 = 0;

pub fn with_loops_restored(module: Module) -> Module {
    let ends = ControlFlow::new(&module).lost_loops();
    if ends.is_empty() {
        return module;
    }
    let mut editor = Editor::new(&module);
    let bodies: HashMap<u32, u32> = ends.keys().map(|start| (*start, editor.new_id())).collect();
    let mut back_edges = HashMap::new();
    let mut block = ROOT;
    let mut is_switch_replaced = false;
    for mut instruction in std::mem::take(&mut editor.instructions) {
        match instruction.parts() {
            (Some(Op::Label), &[label]) => {
                block = label;
                editor.instructions.extend(back_edges.remove(&label).into_iter().flatten());
            }
            (Some(Op::SelectionMerge), &[merge, ..]) if ends.contains_key(&block) => {
                let (header, latch, end) = (editor.new_id(), editor.new_id(), ends[&block]);
                editor.instructions.extend(step_to(header));
                editor.instructions.push(Instruction::new(Op::LoopMerge, [end, latch, LoopControl::NONE.bits()]));
                editor.instructions.extend(step_to(bodies[&block]));
                back_edges.insert(end, [Instruction::new(Op::Label, [latch]), Instruction::new(Op::Branch, [header])]);
                is_switch_replaced = merge == end;
                if is_switch_replaced {
                    continue;
                }
            }
            (Some(Op::Switch), &[_, only_case]) if std::mem::take(&mut is_switch_replaced) => {
                instruction = Instruction::new(Op::Branch, [only_case]);
            }
            (Some(Op::Phi), _) => {
                for parent in instruction.operands.iter_mut().skip(3).step_by(2) {
                    *parent = *bodies.get(parent).unwrap_or(parent);
                }
            }
            _ => {}
        }
        editor.instructions.push(instruction);
    }
    editor.finish()
}

/// Ends one block and starts the next.
fn step_to(label: u32) -> [Instruction; 2] {
    [Instruction::new(Op::Branch, [label]), Instruction::new(Op::Label, [label])]
}

/// The blocks of all functions, by their labels.
#[derive(Default)]
struct ControlFlow {
    /// As in SPIR-V's rules of structure, a header also leads to its merge block and its continue target.
    edges: DiGraphMap<u32, ()>,
    /// The merge block of each `if` and `switch`.
    selections: HashMap<u32, u32>,
    /// How many places each `switch` leads to.
    switches: HashMap<u32, usize>,
    /// Where the rules expect paths to meet.
    declared_joins: HashSet<u32>,
}

impl ControlFlow {
    fn new(module: &Module) -> Self {
        let labels: HashSet<u32> = module.operands_of(Op::Label).map(|operands| operands[0]).collect();
        let mut flow = Self::default();
        flow.edges.add_node(ROOT);
        let mut block = ROOT;
        for each in module.instructions() {
            match (each.op, each.operands) {
                (Some(Op::FunctionEnd), _) => block = ROOT,
                (Some(Op::Label), &[label]) => {
                    if block == ROOT {
                        flow.lead(ROOT, &[label]);
                    }
                    block = label;
                }
                (Some(Op::SelectionMerge), &[merge, ..]) => {
                    flow.selections.insert(block, merge);
                    flow.declare(block, &[merge]);
                }
                (Some(Op::LoopMerge), &[merge, latch, ..]) => {
                    flow.declared_joins.insert(block);
                    flow.declare(block, &[merge, latch]);
                }
                (Some(Op::Branch), &[target]) => flow.lead(block, &[target]),
                (Some(Op::BranchConditional), &[_, then, otherwise, ..]) => flow.lead(block, &[then, otherwise]),
                (Some(Op::Switch), [_, cases @ ..]) => {
                    // Between the labels stand values of one word, or of two.
                    let has_short_values = cases.iter().step_by(2).all(|word| labels.contains(word));
                    let cases = Vec::from_iter(cases.iter().copied().step_by(if has_short_values { 2 } else { 3 }));
                    flow.switches.insert(block, cases.len());
                    flow.declare(block, &cases);
                }
                _ => {}
            }
        }
        flow
    }

    fn lead(&mut self, block: u32, targets: &[u32]) {
        self.edges.extend(targets.iter().map(|target| (block, *target)));
    }

    fn declare(&mut self, header: u32, joins: &[u32]) {
        self.declared_joins.extend(joins);
        self.lead(header, joins);
    }

    /// The first block of each loop that has lost its structure, and the block that follows that loop.
    fn lost_loops(&self) -> BTreeMap<u32, u32> {
        let tree = dominators::simple_fast(&self.edges, ROOT);
        let lost_before = |end: u32| {
            let start = tree.immediate_dominator(end)?;
            let merge = *self.selections.get(&start)?;
            let mut sources = self.edges.neighbors_directed(end, Incoming);
            let is_lost = if merge == end {
                self.switches.get(&start) == Some(&1)
                    && sources.any(|source| self.is_in_inner_switch(source, start, &tree))
            } else {
                let is_past_merge =
                    |source| tree.dominators(source).is_some_and(|mut path| path.any(|each| each == merge));
                !self.declared_joins.contains(&end) && sources.any(is_past_merge)
            };
            is_lost.then_some((start, end))
        };
        self.edges.nodes().filter_map(lost_before).collect()
    }

    fn is_in_inner_switch(&self, block: u32, outer: u32, tree: &Dominators<u32>) -> bool {
        let path = Vec::from_iter(tree.dominators(block).into_iter().flatten().take_while(|each| *each != outer));
        let is_left = |switch| self.selections.get(switch).is_some_and(|merge| path.contains(merge));
        path.iter().any(|each| self.switches.contains_key(each) && !is_left(each))
    }
}
