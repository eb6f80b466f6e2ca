//! Checks that a plan's variants are within their limit, and have an output path each.

use std::collections::{HashMap, HashSet};

use shaderd_cache::Digest;

use super::output_path::objection_to_path;
use super::plan::Plan;
use super::{Variant, is_allowed_output, layout_path};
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
    // Windows and macOS take names that differ only in letter case for one, and a project should build anywhere.
    let sources_under_out: HashSet<String> =
        sources.filter_map(|path| Some(absolute(path).below(&out)?.to_lowercase())).collect();
    let mut owners = HashMap::with_capacity(variants.len() * 2);
    for variant in variants {
        for path in paths_of(variant) {
            let lowercase = path.to_lowercase();
            let problem = match owners.insert(Digest::of(lowercase.as_bytes()), variant) {
                Some(other) => collision(other, variant, &path),
                None if sources_under_out.contains(&lowercase) => {
                    format!("{} would be written over the source `{path}`", variant.name())
                }
                None if !is_allowed_output(&path) => {
                    let reason = objection_to_path(&path).map(|reason| format!(": {reason}")).unwrap_or_default();
                    format!("{} can't be written to `{path}`{reason}", variant.name())
                }
                None => continue,
            };
            let hint = "change `output`; it can hold {name}, {target}, {stage}, {permutation} and each axis";
            return Err(plan.blame(&variant.family, Error::invalid(problem).hint(hint)));
        }
    }
    Ok(())
}

fn paths_of(variant: &Variant) -> [String; 2] {
    let artifact = variant.artifact_path();
    [artifact.clone(), layout_path(&artifact)]
}

fn collision(first: &Variant, second: &Variant, path: &str) -> String {
    let both = format!("{} and {} would", first.name(), second.name());
    let paths = paths_of(first);
    match paths.iter().find(|other| *other != path && other.to_lowercase() == path.to_lowercase()) {
        Some(other) => format!("{both} be written to `{other}` and `{path}`, which are one file on Windows and macOS"),
        None => format!("{both} both be written to `{path}`"),
    }
}
