//! Checks that a plan's variants are within their limit, and have an output path each.

use std::collections::{HashMap, HashSet};

use shaderd_cache::Digest;

use super::plan::Plan;
use super::{PerFile, Variant, is_allowed_output};
use crate::error::{Error, Result};
use crate::vfs::ProjectPath;

pub fn check(plan: &Plan) -> Result<()> {
    let built = || plan.families().filter(|family| !family.on_demand);
    let mut total = 0u64;
    for family in built() {
        let count = family.space.count().map_err(|error| plan.blame(family, error))?;
        total = total.saturating_add(count);
        check_count(plan, total).map_err(|error| plan.blame(family, error))?;
    }
    // Twins share their paths, so only the variants that exist can be checked.
    if plan.has_twins {
        return Ok(());
    }
    let mut variants = Vec::new();
    for family in built() {
        variants.extend(family.variants()?);
    }
    check_paths(plan, &variants)
}

pub fn check_count(plan: &Plan, count: u64) -> Result<()> {
    let limit = plan.manifest.tables.limits.variants;
    if count <= limit {
        return Ok(());
    }
    Err(Error::invalid(format!("the project has at least {count} variants to build, and the limit is {limit}"))
        .hint("exclude some, set `on_demand = true` on the largest shader, or raise `limits.variants`"))
}

pub fn check_paths(plan: &Plan, variants: &[Variant]) -> Result<()> {
    let absolute = |path: &ProjectPath| ProjectPath::verbatim(&plan.root.path().join(path).tidy());
    let out = absolute(&plan.out);
    let sources = plan.sources().chain([&plan.manifest.path]);
    let sources_under_out: HashSet<ProjectPath> = sources.filter_map(|path| absolute(path).below(&out)).collect();
    let mut owners = HashMap::with_capacity(variants.len() * 2);
    for variant in variants {
        for path in PerFile::paths(&variant.artifact_path()).into_array() {
            let problem = match owners.insert(Digest::of(path.as_bytes()), variant) {
                Some(other) => format!("{} and {} would both be written to `{path}`", other.name(), variant.name()),
                None if sources_under_out.contains(path.as_str()) => {
                    format!("{} would be written over the source `{path}`", variant.name())
                }
                None if !is_allowed_output(&path) => format!("{} can't be written to `{path}`", variant.name()),
                None => continue,
            };
            let hint = "change `output`; it can hold {name}, {target}, {stage}, {permutation} and each axis";
            return Err(plan.blame(&variant.family, Error::invalid(problem).hint(hint)));
        }
    }
    Ok(())
}
