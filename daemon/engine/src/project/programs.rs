//! Programs: stages that an engine puts in one pipeline.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use shaderd_compiler::Stage;
use shaderd_proto::VariantName;

use super::manifest::Manifest;
use super::passed_over::PassedOver;
use super::shaders::{Shaders, families_of};
use super::{Family, FamilyId, Variant};
use crate::error::{Error, Result};

pub struct Programs {
    /// Each program's families, for all targets, in pipeline order.
    stages: IndexMap<String, Vec<Arc<Family>>>,
    /// The programs of each family, by their places in `stages`.
    memberships: HashMap<FamilyId, Vec<usize>>,
}

/// Two stages of one program and one target.
pub struct StagePair<'a> {
    pub program: &'a str,
    pub earlier: &'a Family,
    pub later: &'a Family,
    /// The outputs of the earlier are the inputs of the later.
    pub feeds: bool,
}

impl Programs {
    pub(super) fn new(manifest: &Manifest, shaders: &Shaders, passed_over: &[PassedOver]) -> Result<Self> {
        let mut programs = Self { stages: IndexMap::new(), memberships: HashMap::new() };
        for (index, program) in manifest.tables.program.iter().enumerate() {
            let mut stages = Vec::new();
            let mut lacking_targets = Vec::new();
            for written in &program.shaders {
                let is_named = |pair: &&PassedOver| {
                    [pair.shader.clone(), format!("{}:{}", pair.shader, pair.entry)].contains(written.get_ref())
                };
                lacking_targets.extend(passed_over.iter().filter(is_named).map(|pair| &pair.target));
                match families_named(written.get_ref(), shaders) {
                    Ok(families) => stages.extend(families),
                    Err(_) if passed_over.iter().any(|pair| is_named(&pair)) => {}
                    Err(error) => return Err(manifest.blame(written.span(), error)),
                }
            }
            // A target that can't take one of its stages does not have the program.
            stages.retain(|family| !lacking_targets.contains(&&family.target));
            stages.sort_by_key(|family| family.entry.stage);
            check_positions(&stages).map_err(|error| manifest.blame(program.name.span(), error))?;
            for family in &stages {
                programs.memberships.entry(family.id).or_default().push(index);
            }
            if programs.stages.insert(program.name.get_ref().clone(), stages).is_some() {
                let error = Error::invalid(format!("two programs are named `{}`", program.name));
                return Err(manifest.blame(program.name.span(), error));
            }
        }
        Ok(programs)
    }

    /// Their names as a list to show, if there is such a program.
    pub(super) fn shaders_of(&self, program: &str) -> Option<String> {
        let names: IndexSet<_> =
            self.stages.get(program)?.iter().map(|family| format!("`{}`", family.shader)).collect();
        Some(Vec::from_iter(names).join(", "))
    }

    /// Whether they are stages of one program, and agree on the axes that they share.
    pub fn go_together(&self, a: &Variant, b: &Variant) -> bool {
        a.family.id != b.family.id
            && a.family.target == b.family.target
            && self.of(a).iter().any(|program| self.of(b).contains(program))
            && a.settings_shared_with(&b.family) == b.settings_shared_with(&a.family)
    }

    pub(crate) fn has_stage(&self, variant: &Variant) -> bool {
        !self.of(variant).is_empty()
    }

    pub(crate) fn pairs(&self) -> Vec<StagePair<'_>> {
        let mut pairs = Vec::new();
        for (program, families) in &self.stages {
            for (index, earlier) in families.iter().enumerate() {
                for later in families[index + 1..].iter().filter(|later| later.target == earlier.target) {
                    pairs.push(StagePair { program, earlier, later, feeds: feeds(earlier, later, families) });
                }
            }
        }
        pairs
    }

    /// If `name` is a program's: the name of each of its stages, with the axes that apply to it.
    pub(crate) fn stage_names(&self, name: &VariantName) -> Result<Option<Vec<VariantName>>> {
        let Some(all) = self.stages.get(&name.shader).filter(|_| name.entry.is_empty()) else { return Ok(None) };
        let stages: Vec<_> =
            all.iter().filter(|family| name.target.is_empty() || family.target == name.target).collect();
        if stages.is_empty() {
            return Err(Error::unknown("target", &name.target, all.iter().map(|family| family.target.as_str())));
        }
        let axes = || stages.iter().flat_map(|family| &family.space.axes).map(|axis| axis.name.as_str());
        if let Some(unknown) = name.permutation.keys().find(|axis| axes().all(|known| known != *axis)) {
            return Err(Error::unknown("axis", unknown, axes()));
        }
        let stage_name = |family: &&Arc<Family>| {
            let mut stage =
                VariantName { shader: family.shader.clone(), entry: family.entry.name.clone(), ..name.clone() };
            stage.permutation.retain(|axis, _| family.space.has_axis(axis));
            stage
        };
        Ok(Some(stages.iter().map(stage_name).collect()))
    }

    fn of(&self, variant: &Variant) -> &[usize] {
        self.memberships.get(&variant.family.id).map_or(&[], Vec::as_slice)
    }
}

/// A position that is converted before the last stage would be converted twice. `stages` are in pipeline order.
fn check_positions(stages: &[Arc<Family>]) -> Result<()> {
    for early in stages.iter().filter(|family| family.back.conventions.moves_positions()) {
        let is_later = |other: &&Arc<Family>| {
            other.target == early.target
                && other.entry.stage > early.entry.stage
                && other.entry.stage.writes_positions()
        };
        if let Some(later) = stages.iter().find(is_later) {
            let problem =
                format!("`{}` would convert its positions before `{}` reads them", early.shader, later.shader);
            return Err(
                Error::invalid(problem).hint("set `flip_y = false` and `depth_range = \"zero_to_one\"` in its table")
            );
        }
    }
    Ok(())
}

fn feeds(earlier: &Family, later: &Family, program: &[Arc<Family>]) -> bool {
    let first = earlier.entry.stage;
    let second = later.entry.stage;
    let is_between =
        |other: &Arc<Family>| other.target == earlier.target && first < other.entry.stage && other.entry.stage < second;
    first < second && second <= Stage::Fragment && first != Stage::Task && !program.iter().any(is_between)
}

/// `SHADER` for all its entry points, or `SHADER:ENTRY`.
fn families_named(written: &str, shaders: &Shaders) -> Result<Vec<Arc<Family>>> {
    let Some((shader, entry)) = written.rsplit_once(':').filter(|_| !shaders.contains_key(written)) else {
        return Ok(families_of(shaders, written)?.to_vec());
    };
    let families = families_of(shaders, shader)?;
    let named: Vec<_> = families.iter().filter(|family| family.entry.name == entry).cloned().collect();
    if named.is_empty() {
        return Err(Error::unknown("entry point", entry, families.iter().map(|family| family.entry.name.as_str())));
    }
    Ok(named)
}
