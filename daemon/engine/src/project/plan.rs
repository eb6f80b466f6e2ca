//! The families of variants that a project declares. No permutation is enumerated until a build needs it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use shaderd_proto::{Diagnostic, VariantName};

use super::doubtful::Doubtful;
use super::entry_points::Finding;
use super::families::{FamilyPlanner, KnownFamilies};
use super::manifest::Manifest;
use super::passed_over::PassedOver;
use super::programs::Programs;
use super::shaders::{Shaders, families_of};
use super::sources::{Observed, SourceFinder, looks_like_source};
use super::space::Point;
use super::subject::{Coverage, QuickSurveys, Scope, Subject, Surveyor, Surveys};
use super::toolchain::{FoundTools, ToolFinder};
use super::{Family, FamilyId, Overrides, Variant, axes, likely_mistakes, unused_settings};
use crate::error::{Error, Result};
use crate::vfs::{ProjectPath, Root, Snapshot};

const DEFAULT_OUT: &str = "build/shaders";

pub struct Plan {
    pub programs: Programs,
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) out: ProjectPath,
    pub(super) root: Root,
    pub(super) shaders: Shaders,
    pub(super) passed_over: Vec<PassedOver>,
    /// Some function is of one stage in one permutation, and of another in the next.
    pub(super) has_twins: bool,
    /// Whether the variants are within their limit and have a path each; found out by the first build.
    pub(super) buildable: OnceLock<Result<()>>,
    subjects: Vec<Subject>,
    /// For each subject, as [`Subject::findings`] gives them.
    findings: Vec<Vec<Finding>>,
    origins: HashMap<FamilyId, FamilyOrigin>,
    glob_warnings: Vec<Diagnostic>,
    manifest_warnings: OnceLock<Vec<Diagnostic>>,
    tools: FoundTools,
    observed: Observed,
}

/// What a family was made from.
#[derive(Clone, Copy)]
struct FamilyOrigin {
    subject: usize,
    /// Its place among its table's targets.
    target: usize,
}

/// What a plan is made from.
#[derive(Clone, Copy)]
pub(crate) struct PlanContext<'a> {
    pub overrides: &'a Overrides,
    pub snapshot: &'a Snapshot,
    pub surveyor: &'a dyn Surveyor,
}

impl Plan {
    /// Families that are as they were in `previous` keep their identity, and so their results.
    pub(super) fn new(
        manifest: Arc<Manifest>,
        context: PlanContext,
        scope: Scope,
        previous: Option<&Plan>,
    ) -> Result<(Self, Surveys)> {
        let PlanContext { overrides, snapshot, surveyor } = context;
        let root = snapshot.root();
        let out = overrides.out.as_deref().or(manifest.tables.project.out.as_deref());
        let out = root.parse(out.unwrap_or(DEFAULT_OUT));
        let tools = ToolFinder::new(&overrides.tools, snapshot);
        let known = KnownFamilies::new(previous.into_iter().flat_map(Self::all_families));
        let quick = QuickSurveys::new(snapshot);
        let planner = FamilyPlanner { manifest: &manifest, overrides, snapshot, tools: &tools, known, quick };

        let mut sources = SourceFinder::new(&manifest, snapshot, &out);
        let mut subjects = Vec::new();
        for (index, table) in manifest.tables.shader.iter().enumerate() {
            let space = Arc::new(axes::space(&manifest, table.get_ref())?);
            for found in sources.find(table.get_ref())? {
                subjects.push(planner.subject(index, &space, found)?);
            }
        }
        let SourceFinder { observed, warnings: glob_warnings, .. } = sources;
        let (findings, surveys) = find_entry_points(&manifest, &subjects, scope, surveyor)?;

        let mut shaders = Shaders::new();
        let mut origins: HashMap<FamilyId, FamilyOrigin> = HashMap::new();
        let mut has_twins = false;
        let mut passed_over = Vec::new();
        for (index, subject) in subjects.iter().enumerate() {
            let found = planner.families(subject, &findings[index])?;
            passed_over.extend(found.passed_over);
            for (target, family) in found.families {
                let namesakes = shaders.entry(family.shader.clone()).or_default();
                let is_twin =
                    |other: &&Arc<Family>| other.target == family.target && other.entry.name == family.entry.name;
                if let Some(twin) = namesakes.iter().find(is_twin) {
                    let first = origins[&twin.id].subject;
                    if first != index {
                        let span = |subject: usize| manifest.tables.shader[subjects[subject].table].span();
                        return Err(manifest.blame(span(index), declared_twice(twin, manifest.line(span(first).start))));
                    }
                    has_twins = true;
                }
                origins.insert(family.id, FamilyOrigin { subject: index, target });
                namesakes.push(family);
            }
        }
        drop(planner);
        if shaders.is_empty()
            && let Some(pair) = passed_over.first()
        {
            return Err(pair.reason.clone());
        }
        let plan = Self {
            programs: Programs::new(&manifest, &shaders, &passed_over)?,
            passed_over,
            tools: tools.finish(),
            manifest,
            out,
            root: root.clone(),
            shaders,
            has_twins,
            buildable: OnceLock::new(),
            subjects,
            findings,
            origins,
            glob_warnings,
            manifest_warnings: OnceLock::new(),
            observed,
        };
        Ok((plan, surveys))
    }

    /// The scope's surveys, if the same manifest would give this plan again as far as the scope goes.
    pub(super) fn confirm(&self, context: PlanContext, scope: Scope) -> Result<Option<Surveys>> {
        let PlanContext { snapshot, surveyor, .. } = context;
        if scope.coverage == Coverage::Named {
            return self.confirm_named(context, scope);
        }
        let quick = QuickSurveys::new(snapshot);
        let has_same_subjects = self.observed.is_current(snapshot)
            && self.tools.is_current(snapshot)
            && self.subjects.iter().all(|subject| subject.is_current(&quick));
        if !has_same_subjects {
            return Ok(None);
        }
        if self.subjects.iter().all(|subject| subject.probe_families().is_empty()) {
            return Ok(Some(Surveys::new()));
        }
        let (findings, surveys) = find_entry_points(&self.manifest, &self.subjects, scope, surveyor)?;
        // The order of a set does not count for its equality, but that of the families shows in a build's results.
        let is_same = |(now, before): (&Finding, &Finding)| now == before && now.entries.iter().eq(&before.entries);
        Ok(findings.iter().flatten().zip(self.findings.iter().flatten()).all(is_same).then_some(surveys))
    }

    fn confirm_named(&self, context: PlanContext, scope: Scope) -> Result<Option<Surveys>> {
        let snapshot = context.snapshot;
        let mut indices = IndexSet::new();
        for name in scope.names {
            let Some(families) = self.shaders.get(&name.shader) else { return Ok(None) };
            if families.iter().any(|family| family.tool.is_some() || family.finisher.is_some())
                && !self.tools.is_current(snapshot)
            {
                return Ok(None);
            }
            indices.extend(families.iter().map(|family| self.origins[&family.id].subject));
        }
        let quick = QuickSurveys::new(snapshot);
        let mut points = Vec::new();
        let mut probes = Vec::new();
        for subject in indices.iter().map(|index| &self.subjects[*index]) {
            if !self.observed.source_is_current(&subject.request.source, snapshot) || !subject.is_current(&quick) {
                return Ok(None);
            }
            points.push(subject.points(scope)?);
            probes.extend(subject.probe_variants(&points[points.len() - 1]));
        }
        let surveys = context.surveyor.survey(probes)?;
        for (index, points) in indices.into_iter().zip(points).filter(|(_, points)| !points.is_empty()) {
            let Ok(findings) = self.subjects[index].findings(&points, &surveys) else { return Ok(None) };
            let is_covered = |(now, before): (&Finding, &Finding)| {
                now.is_assumed == before.is_assumed && now.entries.is_subset(&before.entries) && now.doubt.is_none()
            };
            if !findings.iter().zip(&self.findings[index]).all(is_covered) {
                return Ok(None);
            }
        }
        Ok(Some(surveys))
    }

    /// Whether surveying more permutations could turn up a variant of this name.
    pub(super) fn may_overlook(&self, name: &VariantName) -> bool {
        self.subjects.iter().any(|subject| !subject.probe_families().is_empty() && subject.name.matches(&name.shader))
    }

    pub(super) fn has_entry_point(&self, variant: &Variant, surveys: &Surveys) -> bool {
        if surveys.is_empty() {
            return true;
        }
        let FamilyOrigin { subject: index, target } = self.origins[&variant.family.id];
        let subject = &self.subjects[index];
        let survey = subject.survey_of(target, &variant.point, surveys);
        survey.is_none_or(|survey| subject.rule.has(&variant.family.entry, &self.findings[index][target], survey))
    }

    pub(crate) fn families(&self) -> impl Iterator<Item = &Arc<Family>> {
        self.shaders.values().flatten()
    }

    pub(crate) fn has_shader(&self, name: &str) -> bool {
        self.shaders.contains_key(name)
    }

    /// The place of a shader's table, and its source.
    pub(crate) fn declaration_of(&self, shader: &str) -> Result<(usize, ProjectPath)> {
        let family = &families_of(&self.shaders, shader)?[0];
        Ok((self.table_of(family), family.request.source.clone()))
    }

    /// Every family, including the probes.
    pub(crate) fn all_families(&self) -> impl Iterator<Item = &Arc<Family>> {
        self.families().chain(self.subjects.iter().flat_map(Subject::probe_families))
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &ProjectPath> {
        self.observed.sources()
    }

    /// The files that a glob matches, and that are no shaders by their text or their names, such as a generated C header.
    pub(crate) fn stray_matches(&self) -> HashSet<ProjectPath> {
        let is_stray = |(subject, findings): &(&Subject, &Vec<Finding>)| {
            findings.iter().all(|finding| finding.entries.is_empty())
                && !looks_like_source(&subject.request.source, subject.rule.language)
        };
        let strays = self.subjects.iter().zip(&self.findings).filter(is_stray);
        strays.map(|(subject, _)| subject.request.source.clone()).collect()
    }

    pub(super) fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.glob_warnings.clone();
        warnings.extend_from_slice(self.manifest_warnings.get_or_init(|| self.review_manifest()));
        warnings
    }

    fn review_manifest(&self) -> Vec<Diagnostic> {
        let mut by_table = vec![Vec::new(); self.manifest.tables.shader.len()];
        for family in self.families() {
            by_table[self.table_of(family)].push(&**family);
        }
        [likely_mistakes::warnings(&self.manifest), unused_settings::warnings(&self.manifest, &by_table)].concat()
    }

    pub(super) fn doubtful(&self) -> Vec<Doubtful> {
        self.subjects
            .iter()
            .zip(&self.findings)
            .filter_map(|(subject, findings)| Doubtful::of(subject, findings))
            .collect()
    }

    pub(super) fn blame(&self, family: &Family, error: Error) -> Error {
        self.manifest.blame(self.manifest.tables.shader[self.table_of(family)].span(), error)
    }

    /// The index of the `[[shader]]` table that declares a family.
    fn table_of(&self, family: &Family) -> usize {
        self.subjects[self.origins[&family.id].subject].table
    }
}

/// All surveys are made at once, so that the workers share them.
fn find_entry_points(
    manifest: &Manifest,
    subjects: &[Subject],
    scope: Scope,
    surveyor: &dyn Surveyor,
) -> Result<(Vec<Vec<Finding>>, Surveys)> {
    let points = subjects.iter().map(|subject| subject.points(scope)).collect::<Result<Vec<IndexSet<Point>>>>()?;
    let probes = subjects.iter().zip(&points).flat_map(|(subject, points)| subject.probe_variants(points));
    let surveys = surveyor.survey(probes.collect())?;
    let mut findings = Vec::new();
    for (subject, points) in subjects.iter().zip(&points) {
        let table = manifest.tables.shader[subject.table].get_ref();
        let span = table.entry.as_ref().map_or(table.source.span(), |entry| entry.span());
        findings.push(subject.findings(points, &surveys).map_err(|error| manifest.blame(span, error))?);
    }
    Ok((findings, surveys))
}

fn declared_twice(first: &Family, line: u32) -> Error {
    let source = first.request.source.tidy();
    Error::invalid(format!("the name `{}` is already taken by `{source}`, in the table on line {line}", first.shader))
        .hint("give each shader its own `name`; with a glob, use a placeholder such as `{stem}`")
}
