//! Programs: stages that an engine puts in one pipeline.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use shaderd_proto::VariantName;

use super::{Declared, Family, Variant};
use crate::error::{Error, Result};
use crate::manifest::Manifest;

pub struct Programs {
    /// Each program's families, for all targets, in pipeline order.
    pub stages: IndexMap<String, Vec<Arc<Family>>>,
    /// The programs of each family, by its address.
    memberships: HashMap<usize, Vec<usize>>,
}

impl Programs {
    pub(super) fn new(manifest: &Manifest, shaders: &IndexMap<String, Vec<Declared>>) -> Result<Self> {
        let mut programs = Self { stages: IndexMap::new(), memberships: HashMap::new() };
        for (index, program) in manifest.tables.program.iter().enumerate() {
            let mut stages = Vec::new();
            for written in &program.shaders {
                stages.extend(
                    families_named(written.get_ref(), shaders)
                        .map_err(|error| manifest.blame(written.span(), error))?,
                );
            }
            stages.sort_by_key(|family| family.front.stage);
            stages
                .iter()
                .for_each(|family| programs.memberships.entry(Arc::as_ptr(family).addr()).or_default().push(index));
            if programs.stages.insert(program.name.get_ref().clone(), stages).is_some() {
                return Err(manifest
                    .blame(program.name.span(), Error::invalid(format!("two programs are named `{}`", program.name))));
            }
        }
        Ok(programs)
    }

    pub fn has_stage(&self, variant: &Variant) -> bool {
        !self.of(variant).is_empty()
    }

    /// Whether they are stages of one program, and agree on the axes that they share.
    pub fn go_together(&self, a: &Variant, b: &Variant) -> bool {
        !Arc::ptr_eq(&a.family, &b.family)
            && a.family.target == b.family.target
            && self.of(a).iter().any(|program| self.of(b).contains(program))
            && a.settings_shared_with(&b.family) == b.settings_shared_with(&a.family)
    }

    /// If `name` is a program's: the name of each of its stages, with the axes that apply to it.
    pub fn expand(&self, name: &VariantName) -> Option<Result<Vec<VariantName>>> {
        let all = self.stages.get(&name.shader).filter(|_| name.entry.is_empty())?;
        let stages: Vec<_> =
            all.iter().filter(|family| name.target.is_empty() || family.target == name.target).collect();
        let axes = || stages.iter().flat_map(|family| &family.space.axes).map(|axis| axis.name.as_str());
        if stages.is_empty() {
            return Some(Err(Error::unknown("target", &name.target, all.iter().map(|family| family.target.as_str()))));
        }
        if let Some(unknown) = name.permutation.keys().find(|axis| axes().all(|known| known != *axis)) {
            return Some(Err(Error::unknown("axis", unknown, axes())));
        }
        let stage_name = |family: &&Arc<Family>| {
            let mut stage =
                VariantName { shader: family.shader.clone(), entry: family.front.entry.clone(), ..name.clone() };
            stage.permutation.retain(|axis, _| family.space.axes.iter().any(|known| known.name == *axis));
            stage
        };
        Some(Ok(stages.iter().map(stage_name).collect()))
    }

    fn of(&self, variant: &Variant) -> &[usize] {
        self.memberships.get(&Arc::as_ptr(&variant.family).addr()).map_or(&[], Vec::as_slice)
    }
}

impl Variant {
    /// Its values on the axes that `other` has too, by axis name.
    pub fn settings_shared_with(&self, other: &Family) -> Vec<(&str, &str)> {
        let shared = self
            .family
            .space
            .settings(&self.point)
            .filter(|(name, _)| other.space.axes.iter().any(|axis| axis.name == *name));
        let mut shared: Vec<_> = shared.map(|(name, value)| (name, value.label.as_str())).collect();
        shared.sort_unstable();
        shared
    }
}

/// `SHADER` for all its entry points, or `SHADER:ENTRY`.
fn families_named(written: &str, shaders: &IndexMap<String, Vec<Declared>>) -> Result<Vec<Arc<Family>>> {
    let split = written.rsplit_once(':').filter(|_| !shaders.contains_key(written));
    let (shader, entry) = split.map_or((written, None), |(shader, entry)| (shader, Some(entry)));
    let declared =
        shaders.get(shader).ok_or_else(|| Error::unknown("shader", shader, shaders.keys().map(String::as_str)))?;
    let families = || declared.iter().map(|declared| &declared.family);
    match entry {
        Some(entry) if families().all(|family| family.front.entry != entry) => {
            Err(Error::unknown("entry point", entry, families().map(|family| family.front.entry.as_str())))
        }
        _ => Ok(families().filter(|family| entry.is_none_or(|entry| family.front.entry == entry)).cloned().collect()),
    }
}
