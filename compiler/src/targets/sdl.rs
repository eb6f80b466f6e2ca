//! The sets and bindings that SDL's GPU API expects. Its registers for D3D are the same numbers.

use std::collections::HashMap;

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

/// Resources keep their order within each group. A sampler shares the slot of the texture that has its rank.
pub fn rebind(module: &Module, layout: &mut Layout) -> Result<Module, Message> {
    let stage = module.stage().filter(|stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute));
    let stage = stage.ok_or_else(|| Message::not_on_target(format!("SDL has no {} stage", layout.stage)))?;
    if let Some(block) = layout.push_constants.iter().find(|block| block.used) {
        let problem = format!("`{}` is a block of push constants, which SDL does not have", block.name);
        return Err(Message::unsupported(problem, "make it a uniform buffer"));
    }
    let places = binding_places(module, &layout.bindings)?;
    let groups = groups(&layout.bindings, stage)?;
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
    for (sampler, texture) in
        positions(bindings, BindingKind::Sampler).into_iter().zip(positions(bindings, BindingKind::SampledImage))
    {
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

/// That of each binding; `None` for a sampler.
fn groups(bindings: &[Binding], stage: Stage) -> Result<Vec<Option<Group>>, Message> {
    let mut spare_samplers = positions(bindings, BindingKind::Sampler).len();
    if spare_samplers > positions(bindings, BindingKind::SampledImage).len() {
        let problem = "it declares more samplers than textures, and SDL binds each sampler with a texture";
        return Err(Message::unsupported(problem, "declare a texture for each"));
    }
    let mut groups = Vec::new();
    for binding in bindings {
        let refuse = |what: &str, way_out| Err(Message::unsupported(format!("`{}` is {what}", binding.name), way_out));
        let is_read_only = binding.access.as_deref() == Some("read");
        groups.push(match binding.known_kind() {
            _ if binding.count != 1 => return refuse("an array, which SDL can't bind", "declare each by itself"),
            Some(BindingKind::Sampler) => None,
            Some(BindingKind::CombinedImageSampler) => Some(Group::Sampler),
            Some(BindingKind::SampledImage) if spare_samplers > 0 => {
                spare_samplers -= 1;
                Some(Group::Sampler)
            }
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
