//! Checks the stages of each program against each other. Variants with equal layouts are checked once.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use shaderd_cache::Digest;
use shaderd_compiler::Stage;
use shaderd_proto::{Diagnostic, GetLayoutResponse, Layout, VariantName};

use super::{Call, Have, linkage};
use crate::error::Result;
use crate::files::{Patience, tidy};
use crate::lock;
use crate::plan::{Family, Plan, Variant};

const MAX_REMEMBERED: usize = 100_000;

/// What is wrong between two layouts, by their digests and whether the first feeds the second.
pub type Mismatches = HashMap<(Digest, Digest, bool), Arc<[String]>>;

/// A family's variants: by their values on the axes that it shares with another, then by layout.
type Groups<'a> = BTreeMap<Vec<(&'a str, &'a str)>, BTreeMap<Digest, Vec<usize>>>;

impl Call<'_> {
    /// `stages` are positions in `variants` with the digests of their layouts. Errors go to the later stage of a pair.
    pub(super) fn check_programs(
        &self,
        plan: &Plan,
        variants: &[Variant],
        stages: &[(usize, Digest)],
        read_layout: &dyn Fn(usize) -> Result<Layout>,
    ) -> Result<BTreeMap<usize, Vec<Diagnostic>>> {
        let mut by_family: HashMap<_, Vec<_>> = HashMap::new();
        stages
            .iter()
            .for_each(|stage| by_family.entry(Arc::as_ptr(&variants[stage.0].family)).or_default().push(*stage));
        let groups = |family: &Arc<Family>, other: &Family| {
            let mut groups = Groups::new();
            for (position, layout) in by_family.get(&Arc::as_ptr(family)).into_iter().flatten() {
                groups
                    .entry(variants[*position].settings_shared_with(other))
                    .or_default()
                    .entry(*layout)
                    .or_default()
                    .push(*position);
            }
            groups
        };
        let mut errors: BTreeMap<usize, Vec<Diagnostic>> = BTreeMap::new();
        for (program, families) in &plan.programs.stages {
            for (earlier, later, feeds) in pairs(families) {
                let producers = groups(earlier, later);
                for (settings, consumers) in groups(later, earlier) {
                    let combinations = consumers
                        .iter()
                        .flat_map(|b| producers.get(&settings).into_iter().flatten().map(move |a| (a, b)));
                    for ((a, producing), (b, consuming)) in combinations {
                        let check =
                            || Ok(linkage::mismatches(&read_layout(producing[0])?, &read_layout(consuming[0])?, feeds));
                        for problem in self.mismatches((*a, *b, feeds), check)?.iter() {
                            let error = Diagnostic {
                                file: tidy(&later.request.source),
                                ..Diagnostic::error(format!("program `{program}`: {problem}"))
                            };
                            consuming
                                .iter()
                                .for_each(|position| errors.entry(*position).or_default().push(error.clone()));
                        }
                    }
                }
            }
        }
        errors.values_mut().for_each(Vec::dedup);
        Ok(errors)
    }

    /// The merged layout, if `name` is a program's.
    pub fn program_layout(&self, name: &VariantName) -> Result<Option<GetLayoutResponse>> {
        let plan = self.session.plan(&self.session.snapshot(Patience::None), None)?;
        let Some(names) = plan.programs.expand(name).transpose()? else { return Ok(None) };
        let wanted: Vec<_> = names.iter().map(|name| (name, Have::default())).collect();
        let stages = self.fetch(&wanted, Patience::None).0?.1.into_iter().collect::<Result<Vec<_>>>()?;
        let diagnostics = stages.iter().flat_map(|stage| stage.diagnostics.clone()).collect();
        let layouts: Option<Vec<_>> = stages.into_iter().map(|stage| stage.update?.0.layout).collect();
        Ok(Some(GetLayoutResponse { layout: layouts.map(linkage::merge), diagnostics }))
    }

    fn mismatches(
        &self,
        key: (Digest, Digest, bool),
        check: impl FnOnce() -> Result<Vec<String>>,
    ) -> Result<Arc<[String]>> {
        let mut known = lock(&self.session.mismatches);
        if known.len() > MAX_REMEMBERED {
            known.clear();
        }
        match known.get(&key) {
            Some(problems) => Ok(problems.clone()),
            None => Ok(known.entry(key).or_insert(check()?.into()).clone()),
        }
    }
}

/// Each two stages of one target, and whether the first one's outputs are the second one's inputs.
fn pairs(families: &[Arc<Family>]) -> impl Iterator<Item = (&Arc<Family>, &Arc<Family>, bool)> {
    let all = families
        .iter()
        .enumerate()
        .flat_map(|(index, earlier)| families[index + 1..].iter().map(move |later| (earlier, later)));
    all.filter(|(earlier, later)| earlier.target == later.target).map(|(earlier, later)| {
        let (first, second) = (earlier.front.stage, later.front.stage);
        let is_between = |other: &Arc<Family>| {
            other.target == earlier.target && first < other.front.stage && other.front.stage < second
        };
        (
            earlier,
            later,
            first < second && second <= Stage::Fragment && first != Stage::Task && !families.iter().any(is_between),
        )
    })
}
