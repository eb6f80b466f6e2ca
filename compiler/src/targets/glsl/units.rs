//! Texture units, image units and buffer binding points. A program's stages share them, and are compiled apart.

use std::ops::Range;

use shaderd_proto::{Binding, BindingKind};

use crate::Stage;

/// Every version lets each stage use this many textures.
const TEXTURES_PER_STAGE: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum UnitKind {
    UniformBuffer,
    StorageBuffer,
    Texture,
    Image,
}

/// A resource's unit follows from its set and binding. A texture that needs more than that one would run into those of
/// other stages, so each stage of a program has a range of its own, at the top of what the version is sure to have.
pub struct Units {
    taken: Vec<(UnitKind, Range<u32>)>,
    per_set: u32,
    /// The end of the stage's own range, which fills downwards. Only a program's stages have one.
    top: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Unit {
    pub number: u32,
    /// It is in the stage's own range, so no other stage may use its uniform's name.
    pub is_own: bool,
}

impl Units {
    /// `stage` is given only if the shader is one stage of a program.
    pub fn new(per_set: u32, stage: Option<Stage>, version: u32) -> Self {
        let order = [Stage::Fragment, Stage::Vertex, Stage::Geometry, Stage::TessEvaluation, Stage::TessControl];
        let all: u32 = match version {
            300 => 32,
            310 | 330 => 48,
            _ => 80,
        };
        let place = order.iter().position(|each| Some(*each) == stage);
        let top = place.map(|place| all.saturating_sub(place as u32 * TEXTURES_PER_STAGE));
        Self { taken: Vec::new(), per_set, top }
    }

    /// `views` has each binding's first view. A sampler has no unit.
    pub fn assign(&mut self, bindings: &[Binding], views: &[usize]) -> Vec<Option<Unit>> {
        let mut units: Vec<Option<Unit>> = vec![None; bindings.len()];
        let mut crowded = Vec::new();
        for (index, binding) in bindings.iter().enumerate() {
            let Some(kind) = unit_kind(binding) else { continue };
            let wanted = binding.set.saturating_mul(self.per_set).saturating_add(binding.binding);
            let is_free = self.is_free(kind, wanted, binding.count);
            units[index] = match self.top {
                _ if views[index] != index => units[views[index]],
                Some(_) if kind == UnitKind::Texture && (binding.count != 1 || !is_free) => {
                    crowded.push(index);
                    None
                }
                // What else this stage declares must not move it, since another stage may declare less.
                Some(_) if is_free => Some(self.take(kind, wanted, binding.count)),
                _ => Some(self.take(kind, wanted.max(self.end(kind)), binding.count)),
            };
        }
        for index in crowded {
            units[index] = Some(self.take_spare(bindings[index].count));
        }
        units
    }

    /// Texture units that no binding's number leads to.
    pub fn take_spare(&mut self, count: u32) -> Unit {
        let highest = self.top.and_then(|top| top.checked_sub(count.max(1)));
        let own =
            highest.and_then(|highest| (0..=highest).rfind(|first| self.is_free(UnitKind::Texture, *first, count)));
        let unit = self.take(UnitKind::Texture, own.unwrap_or(self.end(UnitKind::Texture)), count);
        Unit { is_own: self.top.is_some(), ..unit }
    }

    fn take(&mut self, kind: UnitKind, first: u32, count: u32) -> Unit {
        self.taken.push((kind, first..first.saturating_add(count.max(1))));
        Unit { number: first, is_own: false }
    }

    fn taken_in(&self, kind: UnitKind) -> impl Iterator<Item = &Range<u32>> {
        self.taken.iter().filter(move |(other, _)| *other == kind).map(|(_, range)| range)
    }

    fn is_free(&self, kind: UnitKind, first: u32, count: u32) -> bool {
        self.taken_in(kind).all(|range| range.end <= first || first.saturating_add(count.max(1)) <= range.start)
    }

    fn end(&self, kind: UnitKind) -> u32 {
        self.taken_in(kind).map(|range| range.end).max().unwrap_or(0)
    }
}

fn unit_kind(binding: &Binding) -> Option<UnitKind> {
    match binding.known_kind() {
        Some(BindingKind::Sampler) => None,
        Some(BindingKind::UniformBuffer) => Some(UnitKind::UniformBuffer),
        Some(BindingKind::StorageBuffer) => Some(UnitKind::StorageBuffer),
        Some(BindingKind::StorageImage | BindingKind::StorageTexelBuffer) => Some(UnitKind::Image),
        _ => Some(UnitKind::Texture),
    }
}
