//! From what a request names to variants.

use std::sync::Arc;

use indexmap::IndexSet;
use shaderd_compiler::Language;
use shaderd_proto::{BuildRequest, Diagnostic, UsageList, VariantName};

use super::doubtful::Doubtful;
use super::passed_over::PassedOver;
use super::plan::Plan;
use super::shaders::families_of;
use super::subject::{MAX_SAMPLES, Surveys};
use super::{Family, Variant, buildable};
use crate::error::{Error, Result};

/// A plan, with the surveys that one request has made. They say which variants have which entry points.
pub struct Planned {
    pub plan: Arc<Plan>,
    pub(super) surveys: Surveys,
}

/// The variants of one build.
pub struct Selection {
    pub variants: Vec<Variant>,
    /// An error among them stands for something that could not be planned.
    pub diagnostics: Vec<Diagnostic>,
    pub doubtful: Vec<Doubtful>,
}

pub fn is_selected(request: &BuildRequest, shader: &str, target: &str) -> bool {
    let allows = |names: &[String], name| names.is_empty() || names.iter().any(|wanted| wanted == name);
    allows(&request.shaders, shader) && allows(&request.targets, target)
}

/// A name may leave out its target or its entry point.
fn is_named_by(name: &VariantName, target: &str, entry: &str) -> bool {
    (name.target.is_empty() || name.target == target) && (name.entry.is_empty() || name.entry == entry)
}

impl Planned {
    pub fn variant(&self, name: &VariantName) -> Result<Variant> {
        let passed_over = self
            .plan
            .passed_over
            .iter()
            .find(|pair| pair.shader == name.shader && is_named_by(name, &pair.target, &pair.entry));
        let in_context = |error: Error| error.context(format!("shader `{}`", name.shader));
        let families = self.plan.shaders.get(&name.shader).map_or(&[][..], Vec::as_slice);
        let is_named = |family: &Arc<Family>| is_named_by(name, &family.target, &family.entry.name);
        if let Some(pair) = passed_over.filter(|_| !families.iter().any(is_named)) {
            return Err(in_context(pair.reason.clone()));
        }
        self.pick(self.families_of(&name.shader)?, name).map_err(in_context)
    }

    pub fn select(&self, request: &BuildRequest) -> Result<Selection> {
        let plan = &self.plan;
        self.check_names(request)?;
        let mut selection = Selection { variants: Vec::new(), diagnostics: plan.warnings(), doubtful: plan.doubtful() };
        // A manifest that a tool or a bad merge has emptied must not take every output with it.
        if plan.manifest.shader_count() == 0 {
            let warning =
                Diagnostic::warning("it has no `[[shader]]` table, so nothing is built and no output is removed");
            let hint = Some("declare a shader, or remove the output folder by hand".to_owned());
            selection.diagnostics.push(Diagnostic { file: plan.manifest.path.to_string(), hint, ..warning });
            selection.doubtful.push(Doubtful::EVERY_SHADER);
        }
        if let Some(usage) = &request.usage {
            self.add_used(usage, request, &mut selection);
            buildable::check_count(plan, selection.variants.len() as u64)?;
            buildable::check_paths(plan, &selection.variants)?;
            return Ok(selection);
        }
        let passed_over = plan.passed_over.iter().filter(|pair| is_selected(request, &pair.shader, &pair.target));
        selection.diagnostics.extend(passed_over.map(PassedOver::diagnostic));
        plan.buildable.get_or_init(|| buildable::check(plan)).clone()?;
        for family in plan.families().filter(|family| is_selected(request, &family.shader, &family.target)) {
            if !family.on_demand {
                selection.variants.extend(family.variants()?.filter(|variant| self.exists(variant)));
            } else if !request.shaders.is_empty() {
                let mut skipped =
                    Diagnostic::warning(format!("`{}` is `on_demand`, so `build` skips it", family.shader));
                skipped.hint = Some("use `shaderd get`, or `shaderd build --usage FILE`".to_owned());
                selection.diagnostics.push(skipped);
            }
        }
        if plan.has_twins {
            buildable::check_paths(plan, &selection.variants)?;
        }
        selection.diagnostics.dedup();
        Ok(selection)
    }

    /// Every variant of each family, or samples where those are too many.
    pub fn variants_and_samples(&self) -> Vec<Variant> {
        let is_buildable = self.plan.buildable.get_or_init(|| buildable::check(&self.plan)).is_ok();
        let mut variants = Vec::new();
        for family in self.plan.families() {
            let is_small = || family.space.count().is_ok_and(|count| count <= MAX_SAMPLES as u64);
            let is_enumerated = (is_buildable && !family.on_demand) || is_small();
            let all = is_enumerated.then(|| family.space.points().ok()).flatten();
            let points = all.unwrap_or_else(|| family.space.samples().take(MAX_SAMPLES).collect());
            variants.extend(points.into_iter().map(|point| Variant { family: family.clone(), point }));
        }
        variants.retain(|variant| self.exists(variant));
        variants
    }

    /// False if a condition removes its entry point.
    fn exists(&self, variant: &Variant) -> bool {
        self.plan.has_entry_point(variant, &self.surveys)
    }

    /// `families` are those of the name's shader.
    fn pick(&self, families: &[Arc<Family>], name: &VariantName) -> Result<Variant> {
        let mut families = Vec::from_iter(families);
        narrow(&mut families, "target", &name.target, |family| &family.target)?;
        if !name.entry.is_empty() {
            narrow(&mut families, "entry", &name.entry, |family| &family.entry.name)?;
        }
        let first = families[0];
        let variant_of = |family: &Arc<Family>| {
            Ok(Variant { point: family.space.point(&name.permutation)?, family: family.clone() })
        };
        families.retain(|family| variant_of(family).map_or(true, |variant| self.exists(&variant)));
        if families.is_empty() {
            let is_wgsl = Language::from_file_name(&first.request.source) == Language::Wgsl;
            let condition = if is_wgsl { "`@if`" } else { "a condition" };
            let entry = &first.entry.name;
            return Err(Error::invalid(format!("{condition} removes the entry point `{entry}` from this permutation")));
        }
        narrow(&mut families, "entry", &name.entry, |family| &family.entry.name)?;
        variant_of(families[0])
    }

    fn add_used(&self, usage: &UsageList, request: &BuildRequest, selection: &mut Selection) {
        let mut variants = IndexSet::new();
        for name in &usage.variants {
            match self.variant(name) {
                Ok(variant) if is_selected(request, &variant.family.shader, &variant.family.target) => {
                    variants.insert(variant);
                }
                Ok(_) => {}
                Err(error) => {
                    let skipped = format!("the usage list's {name} is skipped: {}", error.diagnostic.message);
                    selection.diagnostics.push(Diagnostic::warning(skipped));
                }
            }
        }
        selection.variants.extend(variants);
    }

    fn families_of(&self, shader: &str) -> Result<&[Arc<Family>]> {
        families_of(&self.plan.shaders, shader).map_err(|unknown| match self.plan.programs.shaders_of(shader) {
            Some(stages) => unknown.hint(format!("that is a program; name its shaders: {stages}")),
            None => unknown,
        })
    }

    fn check_names(&self, request: &BuildRequest) -> Result<()> {
        let plan = &self.plan;
        for name in request.shaders.iter().filter(|name| plan.passed_over.iter().all(|pair| pair.shader != **name)) {
            self.families_of(name)?;
        }
        let declared = plan.manifest.tables.targets.keys().map(|name| name.get_ref().as_str());
        let targets: IndexSet<&str> = declared.chain(plan.families().map(|family| family.target.as_str())).collect();
        match request.targets.iter().find(|name| !targets.contains(name.as_str())) {
            Some(unknown) => Err(Error::unknown("target", unknown, targets)),
            None => Ok(()),
        }
    }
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
