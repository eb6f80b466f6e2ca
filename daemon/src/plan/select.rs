//! From what a request names to variants.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use shaderd_cache::Digest;
use shaderd_proto::{BuildRequest, Diagnostic, VariantName};

use super::{Declared, Family, Plan, Variant};
use crate::error::{Error, Result};
use crate::files::tidy;
use crate::outputs;

/// The variants of one build.
pub struct Selection {
    pub variants: Vec<Variant>,
    pub warnings: Vec<Diagnostic>,
}

impl Plan {
    pub fn variant(&self, name: &VariantName) -> Result<Variant> {
        let mut families: Vec<&Arc<Family>> =
            self.shader(&name.shader)?.iter().map(|declared| &declared.family).collect();
        let in_shader = |error: Error| error.context(format!("shader `{}`", name.shader));
        narrow(&mut families, "target", &name.target, |family| &family.target).map_err(in_shader)?;
        narrow(&mut families, "entry", &name.entry, |family| &family.front.entry).map_err(in_shader)?;
        let point = families[0].space.point(&name.permutation).map_err(in_shader)?;
        let removed = || {
            in_shader(Error::invalid(format!(
                "`@if` removes the entry point `{}` from this permutation",
                families[0].front.entry
            )))
        };
        Some(Variant { point, family: families[0].clone() }).filter(Variant::exists).ok_or_else(removed)
    }

    pub fn select(&self, request: &BuildRequest) -> Result<Selection> {
        request.shaders.iter().try_for_each(|name| self.shader(name).map(drop))?;
        let declared = self.manifest.tables.targets.keys().map(|name| name.get_ref().as_str());
        let targets: IndexSet<&str> = declared.chain(self.families().map(|family| family.target.as_str())).collect();
        if let Some(unknown) = request.targets.iter().find(|name| !targets.contains(name.as_str())) {
            return Err(Error::unknown("target", unknown, targets));
        }
        let is_wanted = |family: &Family| outputs::is_selected(request, &family.shader, &family.target);
        let mut selection = Selection { variants: Vec::new(), warnings: self.warnings.clone() };

        if let Some(usage) = &request.usage {
            let mut variants = IndexSet::new();
            for name in &usage.variants {
                match self.variant(name) {
                    Ok(variant) => variants.extend(is_wanted(&variant.family).then_some(variant)),
                    Err(error) => {
                        let skipped = format!("the usage list's {name} is skipped: {}", error.diagnostic.message);
                        selection.warnings.push(Diagnostic::warning(skipped));
                    }
                }
            }
            selection.variants = variants.into_iter().collect();
            self.check_limit(selection.variants.len() as u64)?;
            self.check_paths(&selection.variants)?;
            return Ok(selection);
        }

        self.buildable.get_or_init(|| self.check_buildable()).clone()?;
        for family in self.families().filter(|family| is_wanted(family)) {
            if !family.on_demand {
                selection.variants.extend(variants_of(family)?);
            } else if !request.shaders.is_empty() {
                let mut skipped =
                    Diagnostic::warning(format!("`{}` is `on_demand`, so `build` skips it", family.shader));
                skipped.hint = Some("use `shaderd get`, or `shaderd build --usage FILE`".to_owned());
                selection.warnings.push(skipped);
            }
        }
        selection.warnings.dedup();
        Ok(selection)
    }

    fn shader(&self, name: &str) -> Result<&[Declared]> {
        let unknown = || Error::unknown("shader", name, self.shaders.keys().map(String::as_str));
        self.shaders.get(name).map(Vec::as_slice).ok_or_else(unknown)
    }

    fn check_buildable(&self) -> Result<()> {
        let built = || self.families().filter(|family| !family.on_demand);
        let mut total = 0u64;
        for family in built() {
            let count = family.space.count().map_err(|error| self.blame(family, error))?;
            total = total.saturating_add(count);
            self.check_limit(total).map_err(|error| self.blame(family, error))?;
        }
        self.check_paths(&built().map(variants_of).collect::<Result<Vec<_>>>()?.concat())
    }

    fn check_limit(&self, count: u64) -> Result<()> {
        let limit = self.manifest.tables.limits.variants;
        if count <= limit {
            return Ok(());
        }
        Err(Error::invalid(format!("the project has at least {count} variants to build, and the limit is {limit}"))
            .hint("exclude some, set `on_demand = true` on the largest shader, or raise `limits.variants`"))
    }

    fn check_paths(&self, variants: &[Variant]) -> Result<()> {
        let out = tidy(&self.out.to_string_lossy());
        let under_out = |source: &String| {
            Some(tidy(self.root.join(source).to_str()?).strip_prefix(&out)?.strip_prefix('/')?.to_owned())
        };
        let sources: HashSet<String> =
            self.observed.signatures.keys().chain([&self.manifest.file_name]).filter_map(under_out).collect();
        let mut owners = HashMap::with_capacity(variants.len() * 2);
        for variant in variants {
            let artifact = variant.artifact_path();
            for path in [&artifact, &outputs::layout_path(&artifact)] {
                let problem = match owners.insert(Digest::of(path.as_bytes()), variant) {
                    Some(other) => format!("{} and {} would both be written to `{path}`", other.name(), variant.name()),
                    None if sources.contains(path) => {
                        format!("{} would be written over the source `{path}`", variant.name())
                    }
                    None if !outputs::is_allowed(path) => format!("{} can't be written to `{path}`", variant.name()),
                    None => continue,
                };
                let hint = "change `output`; it can hold {name}, {target}, {stage}, {permutation} and each axis";
                return Err(self.blame(&variant.family, Error::invalid(problem).hint(hint)));
            }
        }
        Ok(())
    }

    fn blame(&self, family: &Arc<Family>, error: Error) -> Error {
        let declared = self.shaders[&family.shader].iter().find(|declared| Arc::ptr_eq(&declared.family, family));
        self.manifest.blame(declared.map(|declared| declared.span.clone()).unwrap_or_default(), error)
    }
}

fn variants_of(family: &Arc<Family>) -> Result<Vec<Variant>> {
    Ok(family
        .space
        .points()?
        .into_iter()
        .map(|point| Variant { family: family.clone(), point })
        .filter(Variant::exists)
        .collect())
}

/// Keeps the families whose `field` is `wanted`. An empty name will do where they all agree.
fn narrow(families: &mut Vec<&Arc<Family>>, what: &str, wanted: &str, field: fn(&Family) -> &String) -> Result<()> {
    let known: IndexSet<&str> = families.iter().map(|family| field(family).as_str()).collect();
    if wanted.is_empty() && known.len() > 1 {
        let choices = known.into_iter().collect::<Vec<_>>().join(", ");
        return Err(Error::invalid(format!("there is more than one {what}"))
            .hint(format!("pick one with `--{what}`: {choices}")));
    }
    if !wanted.is_empty() && !known.contains(wanted) {
        return Err(Error::unknown(what, wanted, known));
    }
    families.retain(|family| wanted.is_empty() || field(family) == wanted);
    Ok(())
}
