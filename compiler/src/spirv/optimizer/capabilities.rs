//! Makes the declared capabilities follow the code that is left, and holds them to the target's list.

use std::ops::RangeInclusive;

use spirv::{Capability, Op};

use super::passes::{TRIM, run_passes};
use crate::BackOptions;
use crate::spirv::module::{Module, string};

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
    let mut unneeded = Vec::new();
    for (capability, opcodes) in NEEDED_BY {
        if module.has_capability(capability) && !uses_any(&module, opcodes) {
            unneeded.push(capability);
        }
    }
    if unneeded.is_empty() {
        return Ok(module);
    }
    let mut has_basic = module.has_capability(Capability::GroupNonUniform);
    let trimmed = module.rewritten(|op, operands| match op {
        Some(Op::Capability) => {
            let Some(capability) = operands.first().copied().and_then(Capability::from_u32) else { return true };
            if !unneeded.contains(&capability) {
                return true;
            }
            if has_basic || !is_subgroup(capability) {
                return false;
            }
            // The subgroup capabilities imply the basic one, which the rest of the code may be relying on.
            operands[0] = Capability::GroupNonUniform as u32;
            has_basic = true;
            true
        }
        Some(Op::Extension) if unneeded.contains(&Capability::DemoteToHelperInvocation) => {
            string(operands) != DEMOTE_EXTENSION
        }
        _ => true,
    });
    // The optimiser can tell whether the basic one is needed, now that nothing declared implies it.
    if has_basic { run_passes(&trimmed, options, TRIM) } else { Ok(trimmed) }
}

fn uses_any(module: &Module, opcodes: RangeInclusive<Op>) -> bool {
    let numbers = *opcodes.start() as u32..=*opcodes.end() as u32;
    module.instructions().filter_map(|instruction| instruction.op).any(|op| numbers.contains(&(op as u32)))
}

fn is_subgroup(capability: Capability) -> bool {
    format!("{capability:?}").starts_with("GroupNonUniform")
}

pub fn check(needed: &[String], options: &BackOptions) -> Result<(), String> {
    let Some(allowed) = &options.capabilities else { return Ok(()) };
    let others: Vec<_> = needed.iter().filter(|name| !allowed.contains(name)).map(String::as_str).collect();
    if others.is_empty() {
        return Ok(());
    }
    Err(format!("this needs {}, which the target's `capabilities` does not list", others.join(" and ")))
}
