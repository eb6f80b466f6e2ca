//! The sets and bindings that SDL's GPU API expects. Its registers for D3D are the same numbers.
//!
//! The host must bind every slot that is counted. So an unused resource keeps its slot only where it may be the stage's own,
//! and is otherwise taken out of the code and the layout.

mod groups;
mod limits;
mod textures;

use std::collections::HashMap;

use shaderd_proto::{Binding, BindingKind, Layout, SlotCounts};

use self::groups::{ResourceGroup, STAGES};
use self::textures::Textures;
use super::cross::binding_places;
use crate::layout::sort_bindings;
use crate::spirv::module::Module;
use crate::spirv::reflect;
use crate::spirv::rewrite::interface::{Address, with_addresses};
use crate::spirv::rewrite::{buffer_blocks, globals};
use crate::{BackOptions, Format, Message, Stage};

/// Resources keep their order within each group. A sampler shares the slot of a texture.
pub fn rebind(
    module: &Module,
    layout: &mut Layout,
    options: &BackOptions,
    is_from_glsl: bool,
) -> Result<Module, Message> {
    let stage = module.stage().filter(|stage| STAGES.contains(stage));
    let stage = stage.ok_or_else(|| Message::not_on_target(format!("SDL has no {} stage", layout.stage)))?;
    limits::check(layout, stage, options)?;
    let places = binding_places(module, &layout.bindings)?;
    let bindings = &mut layout.bindings;
    let keeps_sets = keeps_sets(bindings, stage);
    let own = own_places(bindings, stage, keeps_sets)?;
    let textures = Textures::new(bindings, &own, &reflect::sampled_pairs(module, &places))?;
    // In the other languages, one file usually declares the resources of several stages.
    let may_be_of_other_stages = !keeps_sets && !is_from_glsl;

    let mut next_bindings: HashMap<u32, u32> = HashMap::new();
    let mut counts = [0; ResourceGroup::ALL.len()];
    for group in ResourceGroup::ALL {
        let set = group.set(stage);
        let next_binding = next_bindings.entry(set).or_default();
        let members = own.iter().copied().filter(|place| group_of(bindings, *place, &textures, stage) == Some(group));
        for place in with_slots(group, members.collect(), bindings, &textures, may_be_of_other_stages)? {
            let binding = &mut bindings[place];
            (binding.set, binding.binding, binding.slot) = (set, *next_binding, Some(counts[group as usize]));
            *next_binding += 1;
            counts[group as usize] += 1;
        }
    }
    for (texture, sampler) in textures.pairs {
        let Binding { set, binding, slot, .. } = bindings[texture];
        (bindings[sampler].set, bindings[sampler].binding, bindings[sampler].slot) = (set, binding, slot);
    }
    let address = |place: &usize| Address { set: bindings[*place].set, binding: bindings[*place].binding };
    let module = with_addresses(module, |id| places.get(&id).map(address));
    let unbound = places.iter().filter(|(_, place)| bindings[**place].slot.is_none()).map(|(id, _)| *id).collect();
    bindings.retain(|binding| binding.slot.is_some());
    let [samplers, storage_textures, storage_buffers, writable_textures, writable_buffers, uniform_buffers] = counts;
    layout.slot_counts = Some(SlotCounts {
        samplers,
        storage_textures,
        storage_buffers,
        writable_textures,
        writable_buffers,
        uniform_buffers,
    });
    sort_bindings(layout);
    let mut module = globals::without_variables(&module, &unbound);
    if options.format == Format::Spirv {
        // SDL enables no extension for shaders.
        module = buffer_blocks::without_extension(module);
        layout.extensions = module.extensions().collect();
    }
    Ok(module)
}

fn is_in_set_of(stage: Stage, binding: &Binding) -> bool {
    ResourceGroup::of(binding, stage).is_ok_and(|group| group.set(stage) == binding.set)
}

/// Whether the source was written for SDL: each resource is in the set of some stage, and each used one in that of this stage.
fn keeps_sets(bindings: &[Binding], stage: Stage) -> bool {
    bindings.iter().all(|binding| {
        is_in_set_of(stage, binding) || (!binding.used && STAGES.iter().any(|other| is_in_set_of(*other, binding)))
    })
}

/// The places of the bindings that may be this stage's. The error is for a used one that SDL can't bind.
fn own_places(bindings: &[Binding], stage: Stage, keeps_sets: bool) -> Result<Vec<usize>, Message> {
    let address = |binding: &Binding| (binding.set, binding.binding, binding.is(BindingKind::Sampler));
    let mut own: Vec<usize> = Vec::new();
    for (place, binding) in bindings.iter().enumerate() {
        let group = ResourceGroup::of(binding, stage);
        let is_own = if binding.used {
            group.map(|_| true)?
        } else if binding.name.ends_with(".counter") {
            // DXC declares one for every writable structured buffer.
            false
        } else if keeps_sets {
            // The compute stage shares its sets with the others, so two stages' resources can have one address.
            let mut rivals =
                bindings.iter().filter(|other| other.used).chain(own.iter().map(|other| &bindings[*other]));
            is_in_set_of(stage, binding) && rivals.all(|other| address(other) != address(binding))
        } else {
            group.is_ok()
        };
        own.extend(is_own.then_some(place));
    }
    Ok(own)
}

/// The group in which a binding takes a slot, or `None` for a separate sampler.
fn group_of(bindings: &[Binding], place: usize, textures: &Textures, stage: Stage) -> Option<ResourceGroup> {
    if textures.storage.contains(&place) {
        return Some(ResourceGroup::StorageTexture);
    }
    ResourceGroup::of(&bindings[place], stage).ok().filter(|_| !bindings[place].is(BindingKind::Sampler))
}

/// Which of a group's `members` get a slot. Unused ones do if they can, so that no slot moves from one variant to the next.
fn with_slots(
    group: ResourceGroup,
    mut members: Vec<usize>,
    bindings: &[Binding],
    textures: &Textures,
    may_be_of_other_stages: bool,
) -> Result<Vec<usize>, Message> {
    let is_needed = |place: &usize| {
        bindings[*place].used
            || textures.pairs.iter().any(|(texture, sampler)| texture == place && bindings[*sampler].used)
    };
    let (limit, name) = group.limit();
    if members.len() > limit || (may_be_of_other_stages && !members.iter().any(is_needed)) {
        members.retain(is_needed);
    }
    if members.len() > limit {
        return Err(Message::unsupported(
            format!("it uses {} {name}, and SDL allows {limit}", members.len()),
            "use fewer",
        ));
    }
    Ok(members)
}
