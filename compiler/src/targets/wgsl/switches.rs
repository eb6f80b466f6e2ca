//! Finds the ways out of a `switch` that naga would take for a plain `break`.

use std::collections::{BTreeMap, HashMap, HashSet};

use spirv::Op;

use crate::Message;
use crate::spirv::module::Module;

#[derive(Default)]
struct BasicBlock {
    merge: Option<u32>,
    continue_target: Option<u32>,
    /// A switch's default comes first.
    successors: Vec<u32>,
    is_switch: bool,
}

struct ControlFlow {
    /// The function's blocks, by their labels.
    blocks: BTreeMap<u32, BasicBlock>,
    /// The header of each loop, by its merge block and by its continue target.
    loops: HashMap<u32, u32>,
}

pub fn check(module: &Module) -> Result<(), Message> {
    let blocks = blocks(module);
    let exits =
        blocks.iter().filter_map(|(header, block)| Some([(block.continue_target?, *header), (block.merge?, *header)]));
    let flow = ControlFlow { loops: exits.flatten().collect(), blocks };
    for switch in flow.blocks.values().filter(|block| block.is_switch) {
        let Some((default, cases)) = switch.successors.split_first() else { continue };
        let from_default = flow.reached(&[*default], switch.merge);
        if cases.iter().any(|case| from_default.contains(case)) {
            return Err(Message::unsupported("a `default` falls through into a `case`", "end it with `break`"));
        }
        // The optimiser makes this of a `return`.
        let inside = flow.reached(&switch.successors, switch.merge);
        let ends_outer_loop = |label: &u32| {
            flow.loops
                .get(label)
                .is_some_and(|header| !inside.contains(header) && flow.blocks[header].merge == Some(*label))
        };
        if inside.iter().any(ends_outer_loop) {
            let problem = "a loop is left from inside a `switch`";
            return Err(Message::unsupported(problem, "set a flag there, and leave the loop after the `switch`"));
        }
    }
    Ok(())
}

impl ControlFlow {
    /// The blocks on the way from `starts` to `merge`, and the first of each way that goes on with a loop around them.
    fn reached(&self, starts: &[u32], merge: Option<u32>) -> HashSet<u32> {
        let mut reached = HashSet::new();
        let mut pending = starts.to_vec();
        while let Some(label) = pending.pop() {
            let is_new = Some(label) != merge && reached.insert(label);
            if is_new && self.loops.get(&label).is_none_or(|header| reached.contains(header)) {
                pending.extend(self.blocks.get(&label).into_iter().flat_map(|block| &block.successors));
            }
        }
        reached
    }
}

fn blocks(module: &Module) -> BTreeMap<u32, BasicBlock> {
    let mut blocks: BTreeMap<u32, BasicBlock> = BTreeMap::new();
    let mut label = 0;
    for instruction in module.instructions() {
        if let (Some(Op::Label), &[id]) = (instruction.op, instruction.operands) {
            label = id;
        }
        let block = blocks.entry(label).or_default();
        match (instruction.op, instruction.operands) {
            (Some(Op::SelectionMerge), &[merge, ..]) => block.merge = Some(merge),
            (Some(Op::LoopMerge), &[merge, next, ..]) => {
                (block.merge, block.continue_target) = (Some(merge), Some(next))
            }
            (Some(Op::Branch), &[target]) => block.successors = vec![target],
            (Some(Op::BranchConditional), &[_, yes, no, ..]) => block.successors = vec![yes, no],
            (Some(Op::Switch), [_, targets @ ..]) => {
                block.successors = targets.iter().step_by(2).copied().collect();
                block.is_switch = true;
            }
            _ => {}
        }
    }
    blocks
}
