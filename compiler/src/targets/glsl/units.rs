//! Texture units, image units and buffer binding points. A program's stages share them, and are compiled apart.

use std::ops::Range;

use shaderd_proto::{Binding, BindingKind};

use crate::Stage;
use crate::targets::cross::Slots;

/// Every version lets each stage use this many textures.
const TEXTURES_PER_STAGE: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    UniformBuffer,
    StorageBuffer,
    Texture,
    Image,
}

/// A resource's unit follows from its set and binding. A texture that needs more than that one would run into those of
/// other stages, so each stage of a program has a range of its own, at the top of what the version is sure to have.
pub struct Units {
    slots: Slots<Table>,
    per_set: u32,
    /// What has been given out of the stage's own range, which fills downwards.
    own: Option<Range<u32>>,
}

#[derive(Clone, Copy)]
pub struct Unit {
    pub number: u32,
    /// It is in the stage's own range, so no other stage may use its uniform's name.
    pub is_own: bool,
}

impl Units {
    /// `stage` is given if it is a program's.
    pub fn new(per_set: u32, stage: Option<Stage>, version: u32) -> Self {
        let order = [Stage::Fragment, Stage::Vertex, Stage::Geometry, Stage::TessEvaluation, Stage::TessControl];
        let all: u32 = match version {
            300 => 32,
            310 | 330 => 48,
            _ => 80,
        };
        let place = order.iter().position(|each| Some(*each) == stage);
        let top = place.map(|place| all.saturating_sub(place as u32 * TEXTURES_PER_STAGE));
        Self { slots: Slots::new(), per_set, own: top.map(|top| top..top) }
    }

    /// `views` has each binding's first view. A sampler has no unit.
    pub fn assign(&mut self, bindings: &[Binding], views: &[usize]) -> Vec<Option<Unit>> {
        let mut units: Vec<Option<Unit>> = vec![None; bindings.len()];
        let mut crowded = Vec::new();
        for (index, binding) in bindings.iter().enumerate() {
            let Some(table) = table(binding) else { continue };
            let wanted = binding.set.saturating_mul(self.per_set).saturating_add(binding.binding);
            let fits = binding.count == 1 && wanted >= self.slots.first_free(&table);
            if table == Table::Texture && self.own.is_some() && !fits {
                crowded.push(index);
                continue;
            }
            let take = || Unit { number: self.slots.take(table, wanted, binding.count), is_own: false };
            units[index] = Some(units[views[index]].unwrap_or_else(take));
        }
        for index in crowded {
            units[index] = Some(self.take_spare(bindings[index].count));
        }
        units
    }

    /// Texture units that no binding's number leads to.
    pub fn take_spare(&mut self, count: u32) -> Unit {
        let Some(own) = &mut self.own else {
            return Unit { number: self.slots.take(Table::Texture, 0, count), is_own: false };
        };
        let number = match own.start.checked_sub(count.max(1)) {
            Some(number) if number >= self.slots.first_free(&Table::Texture) => {
                own.start = number;
                number
            }
            _ => self.slots.take(Table::Texture, if own.start == own.end { 0 } else { own.end }, count),
        };
        Unit { number, is_own: true }
    }
}

fn table(binding: &Binding) -> Option<Table> {
    match binding.known_kind() {
        Some(BindingKind::Sampler) => None,
        Some(BindingKind::UniformBuffer) => Some(Table::UniformBuffer),
        Some(BindingKind::StorageBuffer) => Some(Table::StorageBuffer),
        Some(BindingKind::StorageImage | BindingKind::StorageTexelBuffer) => Some(Table::Image),
        _ => Some(Table::Texture),
    }
}
