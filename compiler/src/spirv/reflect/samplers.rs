//! What only the instructions that use a sampler show: whether it compares depths, and which textures it reads.

use std::collections::{HashMap, HashSet};

use spirv::Op;

use crate::spirv::module::{Module, reachable};

fn compares(op: Option<Op>) -> bool {
    matches!(
        op,
        Some(
            Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSampleProjDrefExplicitLod
                | Op::ImageDrefGather
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageSparseSampleDrefExplicitLod
                | Op::ImageSparseDrefGather
        )
    )
}

/// The ids through which a sampler reaches a comparison, from its variable on.
pub fn comparing_ids(module: &Module) -> HashSet<u32> {
    let comparisons = module.instructions().filter(|instruction| compares(instruction.op));
    let compared: Vec<u32> = comparisons.filter_map(|instruction| instruction.operands.get(2).copied()).collect();
    if compared.is_empty() { HashSet::new() } else { reached_from(compared, &sources(module)) }
}

/// Each texture and separate sampler that are used together, as the values that `variables` has for their ids.
pub fn sampled_pairs(module: &Module, variables: &HashMap<u32, usize>) -> HashSet<(usize, usize)> {
    let sources = sources(module);
    let variables_behind =
        |id| Vec::from_iter(reached_from(vec![id], &sources).iter().filter_map(|id| variables.get(id).copied()));
    let mut pairs = HashSet::new();
    for operands in module.operands_of(Op::SampledImage) {
        if let &[_, _, texture, sampler] = operands {
            for sampler in variables_behind(sampler) {
                pairs.extend(variables_behind(texture).into_iter().map(|texture| (texture, sampler)));
            }
        }
    }
    pairs
}

fn reached_from(ids: Vec<u32>, sources: &HashMap<u32, Vec<u32>>) -> HashSet<u32> {
    reachable(ids, |id| sources.get(&id).map(Vec::as_slice))
}

/// For each id, those that a sampler or a separate texture in it can have come from.
fn sources(module: &Module) -> HashMap<u32, Vec<u32>> {
    let mut sources: HashMap<u32, Vec<u32>> = HashMap::new();
    let mut parameters: HashMap<u32, Vec<u32>> = HashMap::new();
    let mut calls = Vec::new();
    let mut function = 0;
    for instruction in module.instructions() {
        match (instruction.op, instruction.operands) {
            (Some(Op::Function), &[_, id, ..]) => function = id,
            (Some(Op::FunctionParameter), &[_, id]) => parameters.entry(function).or_default().push(id),
            (Some(Op::FunctionCall), [_, _, callee, arguments @ ..]) => calls.push((callee, arguments)),
            (Some(Op::Load | Op::AccessChain | Op::CopyObject), &[_, id, source, ..])
            | (Some(Op::SampledImage), &[_, id, _, source])
            | (Some(Op::Store), &[id, source, ..]) => sources.entry(id).or_default().push(source),
            _ => {}
        }
    }
    for (callee, arguments) in calls {
        for (parameter, argument) in parameters.get(callee).into_iter().flatten().zip(arguments) {
            sources.entry(*parameter).or_default().push(*argument);
        }
    }
    sources
}
