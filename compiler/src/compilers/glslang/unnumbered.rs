//! glslang numbers only the resources that a variant uses, and leaves the others at binding 0. This gives them free numbers.

use std::collections::HashMap;

use shaderd_native::glslang::{Invocation, Resource, Shift};
use shaderd_proto::BindingKind;
use spirv::{Decoration, Op};

use super::includes::Includes;
use super::log::Wording;
use super::run::run;
use crate::Outcome;
use crate::spirv::module::Module;
use crate::spirv::reflect;

const RESOURCES: [Resource; 8] = [
    Resource::Sampler,
    Resource::Texture,
    Resource::Image,
    Resource::UniformBuffer,
    Resource::StorageBuffer,
    Resource::UnorderedAccess,
    Resource::CombinedSampler,
    Resource::AccelerationStructure,
];

pub fn run_and_number(invocation: &Invocation, includes: &mut Includes) -> Outcome<Vec<u8>> {
    let outcome = run(invocation, includes, Wording::Tidied);
    if !invocation.switches.auto_bind {
        return outcome;
    }
    outcome.map(|code| with_free_numbers(&code, invocation, includes).unwrap_or(code))
}

/// `None` if the code needs no change.
fn with_free_numbers(code: &[u8], invocation: &Invocation, includes: &mut Includes) -> Option<Vec<u8>> {
    let module = Module::parse(code).ok()?;
    let resources = reflect::resources(&module).ok()?;
    let at_zero = Vec::from_iter(resources.iter().map(|each| &each.binding).filter(|binding| binding.binding == 0));
    if at_zero.len() < 2 {
        return None;
    }
    // The code does not tell a 0 that was given from one that was left. A shift moves only the first.
    let shifts = RESOURCES.map(|resource| Shift::new(resource, None, 1));
    includes.restart();
    let shifted =
        Module::parse(&run(&Invocation { shifts: &shifts, ..*invocation }, includes, Wording::Tidied).output?).ok()?;

    let mut next_free: HashMap<u32, u32> = HashMap::new();
    let mut unnumbered = Vec::new();
    for (resource, moved) in resources.iter().zip(reflect::resources(&shifted).ok()?) {
        // No shift moves a tensor.
        if moved.binding.binding == 0 && !moved.binding.is(BindingKind::Tensor) {
            unnumbered.push(resource);
        } else {
            let next = next_free.entry(resource.binding.set).or_default();
            *next = (resource.binding.binding + 1).max(*next);
        }
    }
    let mut numbers = HashMap::new();
    for resource in unnumbered {
        let next = next_free.entry(resource.binding.set).or_default();
        numbers.insert(resource.id, *next);
        *next += 1;
    }
    let numbered = module.rewritten(|op, operands| {
        if let (Some(Op::Decorate), [id, decoration, binding]) = (op, operands)
            && *decoration == Decoration::Binding as u32
            && let Some(number) = numbers.get(id)
        {
            *binding = *number;
        }
        true
    });
    Some(numbered.to_bytes())
}
