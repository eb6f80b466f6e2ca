//! Makes the declared capabilities follow the code that is left, and holds them to the target's list.

use std::ops::RangeInclusive;

use spirv::{Capability, Op};

use crate::BackOptions;
use crate::spirv_module::Module;

/// Capabilities that the optimiser's own pass never removes, each with all the opcodes that need it.
const NEEDED_BY: [(Capability, RangeInclusive<Op>); 6] = [
    (Capability::DerivativeControl, Op::DPdxFine..=Op::FwidthCoarse),
    (Capability::ImageQuery, Op::ImageQuerySizeLod..=Op::ImageQuerySamples),
    (Capability::GroupNonUniformShuffle, Op::GroupNonUniformShuffle..=Op::GroupNonUniformShuffleXor),
    (Capability::GroupNonUniformShuffleRelative, Op::GroupNonUniformShuffleUp..=Op::GroupNonUniformShuffleDown),
    (Capability::GroupNonUniformQuad, Op::GroupNonUniformQuadBroadcast..=Op::GroupNonUniformQuadSwap),
    (Capability::DemoteToHelperInvocation, Op::DemoteToHelperInvocation..=Op::IsHelperInvocationEXT),
];

const DEMOTE_EXTENSION: &str = "SPV_EXT_demote_to_helper_invocation";

pub fn trim(module: Module, options: &BackOptions) -> Result<Module, String> {
    let is_needed = |opcodes: &RangeInclusive<Op>| {
        let numbers = *opcodes.start() as u32..=*opcodes.end() as u32;
        module.instructions().filter_map(|instruction| instruction.op).any(|op| numbers.contains(&(op as u32)))
    };
    let is_declared =
        |capability: Capability| module.declared(Op::Capability).any(|operands| operands == [capability as u32]);
    let unneeded: Vec<_> = NEEDED_BY
        .iter()
        .filter(|(name, opcodes)| is_declared(*name) && !is_needed(opcodes))
        .map(|each| each.0)
        .collect();
    if unneeded.is_empty() {
        return Ok(module);
    }
    // The subgroup capabilities imply the basic one, which the rest of the code may be relying on.
    let mut has_basic = is_declared(Capability::GroupNonUniform);
    let trimmed =
        module.rewritten(|op, operands| match (op, operands.first().copied().and_then(Capability::from_u32)) {
            (Some(Op::Capability), Some(capability)) if unneeded.contains(&capability) => {
                operands[0] = Capability::GroupNonUniform as u32;
                format!("{capability:?}").starts_with("GroupNonUniform") && !std::mem::replace(&mut has_basic, true)
            }
            (Some(Op::Extension), _) => {
                !(unneeded.contains(&Capability::DemoteToHelperInvocation)
                    && crate::spirv_module::string(operands) == DEMOTE_EXTENSION)
            }
            _ => true,
        });
    // The optimiser can tell whether the basic one is needed, now that nothing declared implies it.
    if has_basic { super::passes::run_passes(&trimmed, options, "--trim-capabilities") } else { Ok(trimmed) }
}

pub fn check(needed: &[String], options: &BackOptions) -> Result<(), String> {
    let Some(allowed) = &options.capabilities else { return Ok(()) };
    let others: Vec<_> = needed.iter().filter(|name| !allowed.contains(name)).map(String::as_str).collect();
    if others.is_empty() {
        return Ok(());
    }
    Err(format!("this needs {}, which the target's `capabilities` does not list", others.join(" and ")))
}
