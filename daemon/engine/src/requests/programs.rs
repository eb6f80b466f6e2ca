//! Checks the stages of each program against each other. Variants with equal layouts are checked once.

use std::collections::{BTreeMap, HashMap};

use shaderd_cache::Digest;
use shaderd_proto::{Diagnostic, Layout};

use crate::error::Result;
use crate::project::linkage::{self, LayoutPair, Linker};
use crate::project::{Family, FamilyId, Plan, StagePair, Variant};
use crate::session::Session;

/// A variant that compiled, and is a stage of some program.
#[derive(Clone, Copy)]
pub struct StageLayout {
    /// Its place in its request.
    pub position: usize,
    pub layout: Digest,
}

/// The positions of a family's variants: by their values on the axes that it shares with another, then by layout.
type Grouped<'a> = BTreeMap<Vec<(&'a str, &'a str)>, BTreeMap<Digest, Vec<usize>>>;

/// The errors, by position. They go to the later stage of a pair.
pub fn check(
    session: &Session,
    plan: &Plan,
    variants: &[Variant],
    stages: &[StageLayout],
    layout_at: &dyn Fn(usize) -> Result<Layout>,
) -> Result<BTreeMap<usize, Vec<Diagnostic>>> {
    let mut by_family: HashMap<FamilyId, Vec<StageLayout>> = HashMap::new();
    for stage in stages {
        by_family.entry(variants[stage.position].family.id).or_default().push(*stage);
    }
    let grouped = |family: &Family, other: &Family| {
        let mut grouped = Grouped::new();
        for stage in by_family.get(&family.id).into_iter().flatten() {
            let layouts = grouped.entry(variants[stage.position].settings_shared_with(other)).or_default();
            layouts.entry(stage.layout).or_default().push(stage.position);
        }
        grouped
    };
    let mut errors: BTreeMap<usize, Vec<Diagnostic>> = BTreeMap::new();
    for StagePair { program, earlier, later, feeds } in plan.programs.pairs() {
        let error = |problem: &String| Diagnostic {
            file: later.request.source.tidy(),
            ..Diagnostic::error(format!("program `{program}`: {problem}"))
        };
        let linker = Linker::of(earlier, later);
        let earlier_groups = grouped(earlier, later);
        for (settings, later_layouts) in grouped(later, earlier) {
            let Some(earlier_layouts) = earlier_groups.get(&settings) else { continue };
            for (later_layout, consumers) in later_layouts {
                for (earlier_layout, producers) in earlier_layouts {
                    let pair = LayoutPair { earlier: *earlier_layout, later: later_layout, feeds, linker };
                    let find =
                        || Ok(linkage::mismatches(&layout_at(producers[0])?, &layout_at(consumers[0])?, feeds, linker));
                    let problems = session.mismatches.get_or_find(pair, find)?;
                    if problems.is_empty() {
                        continue;
                    }
                    for position in &consumers {
                        errors.entry(*position).or_default().extend(problems.iter().map(error));
                    }
                }
            }
        }
    }
    errors.values_mut().for_each(Vec::dedup);
    Ok(errors)
}
