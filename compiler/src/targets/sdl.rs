//! The sets and bindings that SDL's GPU API expects. Its registers for D3D are the same numbers.

use std::collections::{HashMap, HashSet};

use shaderd_proto::{Binding, BindingKind, Layout, SlotCounts};

use super::cross::{Address, binding_places, with_addresses};
use crate::spirv_module::Module;
use crate::{Message, Stage, reflect};

/// What SDL has a function to bind. Within a set they come in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Sampler,
    StorageTexture,
    StorageBuffer,
    WritableTexture,
    WritableBuffer,
    UniformBuffer,
}

impl Group {
    const ALL: [Self; 6] = [
        Self::Sampler,
        Self::StorageTexture,
        Self::StorageBuffer,
        Self::WritableTexture,
        Self::WritableBuffer,
        Self::UniformBuffer,
    ];

    fn set(self, stage: Stage) -> u32 {
        match (stage, self) {
            (Stage::Compute, Self::UniformBuffer) => 2,
            (Stage::Compute, Self::WritableTexture | Self::WritableBuffer) => 1,
            (Stage::Vertex, Self::UniformBuffer) => 1,
            (Stage::Fragment, Self::UniformBuffer) => 3,
            (Stage::Fragment, _) => 2,
            _ => 0,
        }
    }

    /// How many a stage may have, and what they are called.
    fn limit(self) -> (u32, &'static str) {
        match self {
            Self::Sampler => (16, "sampled textures"),
            Self::StorageTexture => (8, "textures with no sampler"),
            Self::StorageBuffer => (8, "read-only storage buffers"),
            Self::WritableTexture => (8, "writable images"),
            Self::WritableBuffer => (8, "writable storage buffers"),
            Self::UniformBuffer => (4, "uniform buffers"),
        }
    }
}

/// Resources keep their order within each group. A sampler shares the slot of a texture.
pub fn rebind(module: &Module, layout: &mut Layout) -> Result<Module, Message> {
    let stage = module.stage().filter(|stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute));
    let stage = stage.ok_or_else(|| Message::not_on_target(format!("SDL has no {} stage", layout.stage)))?;
    if let Some(block) = layout.push_constants.iter().find(|block| block.used) {
        let problem = format!("`{}` is a block of push constants, which SDL does not have", block.name);
        return Err(Message::unsupported(problem, "make it a uniform buffer"));
    }
    let places = binding_places(module, &layout.bindings)?;
    let uses = reflect::sampled_pairs(module, &places);
    let pairs = pair_samplers(&layout.bindings, &uses)?;
    let sampled = pairs.iter().chain(&uses).map(|(texture, _)| *texture).collect();
    let groups = groups(&layout.bindings, &sampled, stage)?;
    let bindings = &mut layout.bindings;
    let mut next_bindings: HashMap<u32, u32> = HashMap::new();
    let mut counts = [0; Group::ALL.len()];
    for group in Group::ALL {
        let set = group.set(stage);
        let next_binding = next_bindings.entry(set).or_default();
        let count = &mut counts[group as usize];
        for (binding, _) in bindings.iter_mut().zip(&groups).filter(|(_, own)| **own == Some(group)) {
            (binding.set, binding.binding, binding.slot) = (set, *next_binding, Some(*count));
            *next_binding += 1;
            *count += 1;
        }
        let (limit, name) = group.limit();
        if *count > limit {
            return Err(Message::unsupported(
                format!("it declares {count} {name}, and SDL allows {limit}"),
                "declare fewer",
            ));
        }
    }
    for (texture, sampler) in pairs {
        let Binding { set, binding, slot, .. } = bindings[texture];
        (bindings[sampler].set, bindings[sampler].binding, bindings[sampler].slot) = (set, binding, slot);
    }
    let address = |place: usize| Address { set: bindings[place].set, binding: bindings[place].binding };
    let module = with_addresses(module, &places, address);
    let [samplers, storage_textures, storage_buffers, writable_textures, writable_buffers, uniform_buffers] = counts;
    layout.slot_counts = Some(SlotCounts {
        samplers,
        storage_textures,
        storage_buffers,
        writable_textures,
        writable_buffers,
        uniform_buffers,
    });
    reflect::sort_bindings(layout);
    Ok(module)
}

fn positions(bindings: &[Binding], kind: BindingKind) -> Vec<usize> {
    (0..bindings.len()).filter(|position| bindings[*position].is(kind)).collect()
}

/// Gives each separate sampler a texture of its own. As in `uses`, a pair is the places of a texture and a sampler.
fn pair_samplers(bindings: &[Binding], uses: &HashSet<(usize, usize)>) -> Result<Vec<(usize, usize)>, Message> {
    let mut samplers = positions(bindings, BindingKind::Sampler);
    let mut textures = positions(bindings, BindingKind::SampledImage);
    if samplers.len() > textures.len() {
        let problem = "it declares more samplers than textures, and SDL binds each sampler with a texture";
        return Err(Message::unsupported(problem, "declare a texture for each"));
    }
    let address = |place: usize| (bindings[place].set, bindings[place].binding);
    let is_only_loaded = |texture: usize| bindings[texture].used && uses.iter().all(|(other, _)| *other != texture);
    let preferences: [&dyn Fn(usize, usize) -> bool; 4] = [
        &|texture, sampler| address(texture) == address(sampler) && !is_only_loaded(texture),
        &|texture, sampler| uses.contains(&(texture, sampler)),
        &|texture, _| !is_only_loaded(texture),
        &|_, _| true,
    ];
    let mut pairs = Vec::new();
    for fits in preferences {
        samplers.retain(|&sampler| {
            let found = textures.iter().position(|texture| fits(*texture, sampler));
            pairs.extend(found.map(|index| (textures.remove(index), sampler)));
            found.is_none()
        });
    }
    Ok(pairs)
}

/// That of each binding; `None` for a sampler. `sampled` has the places of the textures that have or need one.
fn groups(bindings: &[Binding], sampled: &HashSet<usize>, stage: Stage) -> Result<Vec<Option<Group>>, Message> {
    let mut groups = Vec::new();
    for (place, binding) in bindings.iter().enumerate() {
        let refuse = |what: &str, way_out| Err(Message::unsupported(format!("`{}` is {what}", binding.name), way_out));
        let is_read_only = binding.access.as_deref() == Some("read");
        groups.push(match binding.known_kind() {
            _ if binding.count != 1 => return refuse("an array, which SDL can't bind", "declare each by itself"),
            Some(BindingKind::Sampler) => None,
            Some(BindingKind::CombinedImageSampler) => Some(Group::Sampler),
            Some(BindingKind::SampledImage) if sampled.contains(&place) => Some(Group::Sampler),
            Some(BindingKind::SampledImage) => Some(Group::StorageTexture),
            Some(BindingKind::UniformBuffer) => Some(Group::UniformBuffer),
            Some(BindingKind::StorageBuffer) if is_read_only => Some(Group::StorageBuffer),
            Some(BindingKind::StorageImage) if is_read_only => {
                return refuse(
                    "a read-only image, which SDL binds as a texture",
                    "declare it as a texture with no sampler",
                );
            }
            Some(BindingKind::StorageBuffer | BindingKind::StorageImage) if stage != Stage::Compute => {
                return refuse("writable, which SDL allows only in a compute shader", "make it read-only");
            }
            Some(BindingKind::StorageBuffer) => Some(Group::WritableBuffer),
            Some(BindingKind::StorageImage) => Some(Group::WritableTexture),
            _ => {
                return refuse(
                    &format!("of the kind {}, which SDL does not have", binding.kind),
                    "use a buffer or a texture",
                );
            }
        });
    }
    Ok(groups)
}
