//! One file of one `[[shader]]` table, and how to find out its entry points.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use shaderd_compiler::{Language, Request, Survey};
use shaderd_proto::VariantName;

use super::entry_points::{EntryRule, Finding};
use super::names::NamePattern;
use super::space::{Point, Space};
use super::{Family, Variant};
use crate::error::Result;
use crate::vfs::{Reader, Snapshot};

/// How many permutations stand for all, where those are too many to survey.
pub const MAX_SAMPLES: usize = 256;

/// Runs the variants of probes, whose results are surveys.
pub trait Surveyor {
    fn survey(&self, probes: Vec<Variant>) -> Result<Surveys>;
}

/// The survey that each variant of a probe has given.
pub type Surveys = HashMap<Variant, Arc<Survey>>;

/// How much of a plan must be up to date.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub coverage: Coverage,
    /// The variants that will be asked for by name.
    pub names: &'a [VariantName],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    /// Every variant that a build makes.
    All,
    /// Each source's first permutation.
    Defaults,
    /// It may be out of date about all but the named variants. That costs the same however large the project is.
    Named,
}

impl Scope<'_> {
    pub const ALL: Self = Self { coverage: Coverage::All, names: &[] };
}

pub struct Subject {
    /// The table's place in the manifest.
    pub table: usize,
    /// The compile request, without defines.
    pub request: Request,
    pub rule: EntryRule,
    pub name: NamePattern,
    pub space: Arc<Space>,
    /// Whether a build makes every one of its variants.
    pub is_enumerated: bool,
    pub probes: Probes,
}

pub enum Probes {
    /// One survey holds for every variant and target.
    Unneeded(Survey),
    /// For each of the table's targets, a family whose variants are surveyed.
    ByTarget(Vec<Arc<Family>>),
}

/// The surveys that take no compiler. Many tables can name one source, so each is made once.
pub struct QuickSurveys<'a> {
    snapshot: &'a Snapshot,
    known: RefCell<HashMap<Request, Option<Survey>>>,
}

impl<'a> QuickSurveys<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, known: RefCell::default() }
    }

    /// The survey of all variants, or `None` if a compiler must look at each.
    pub fn of(&self, rule: &EntryRule, request: &Request) -> Option<Survey> {
        if !rule.needs_survey() || self.snapshot.read(&request.source).source().is_none() {
            return Some(Survey::default());
        }
        if rule.language != Language::Glsl {
            return None;
        }
        if let Some(known) = self.known.borrow().get(request) {
            return known.clone();
        }
        let survey = shaderd_compiler::survey_of_all_glsl_variants(request, &mut Reader::new(self.snapshot));
        self.known.borrow_mut().insert(request.clone(), survey.clone());
        survey
    }
}

impl Subject {
    /// Whether it would be given the same probes again.
    pub fn is_current(&self, quick: &QuickSurveys) -> bool {
        match (&self.probes, quick.of(&self.rule, &self.request)) {
            (Probes::Unneeded(known), Some(now)) => *known == now,
            (Probes::ByTarget(_), None) => true,
            _ => false,
        }
    }

    pub fn probe_families(&self) -> &[Arc<Family>] {
        match &self.probes {
            Probes::Unneeded(_) => &[],
            Probes::ByTarget(families) => families,
        }
    }

    /// The permutations to survey. Link-time axes can't change an entry point, so they stay at their first values.
    pub fn points(&self, scope: Scope) -> Result<IndexSet<Point>> {
        let mut points = IndexSet::new();
        if self.probe_families().is_empty() {
            return Ok(points);
        }
        match scope.coverage {
            Coverage::All if self.is_enumerated => points.extend(self.space.points()?),
            Coverage::All => points.extend(self.space.samples().take(MAX_SAMPLES)),
            Coverage::Defaults | Coverage::Named => {}
        }
        if points.is_empty() && scope.coverage != Coverage::Named {
            points.extend(self.space.samples().next());
        }
        let named = scope.names.iter().filter(|name| self.name.matches(&name.shader));
        points.extend(named.filter_map(|name| self.space.point(&name.permutation).ok()));
        Ok(points.iter().map(|point| self.space.without_link_time_axes(point)).collect())
    }

    pub fn probe_variants(&self, points: &IndexSet<Point>) -> Vec<Variant> {
        let of_family = |family: &Arc<Family>| {
            Vec::from_iter(points.iter().map(|point| Variant { family: family.clone(), point: point.clone() }))
        };
        self.probe_families().iter().flat_map(of_family).collect()
    }

    /// The source's entry points: a finding for each target, or one for all of them.
    pub fn findings(&self, points: &IndexSet<Point>, surveys: &Surveys) -> Result<Vec<Finding>> {
        let source = &self.request.source;
        let of_target = |family: &Arc<Family>| {
            let survey = |point: &Point| &*surveys[&Variant { family: family.clone(), point: point.clone() }];
            self.rule.finding(source, &Vec::from_iter(points.iter().map(survey)))
        };
        match &self.probes {
            Probes::Unneeded(survey) => Ok(vec![self.rule.finding(source, &[survey])?]),
            Probes::ByTarget(families) => families.iter().map(of_target).collect(),
        }
    }

    /// `None` if it has no probes, or that permutation was not surveyed. `target` is its place among the table's.
    pub fn survey_of<'s>(&self, target: usize, point: &[u32], surveys: &'s Surveys) -> Option<&'s Survey> {
        let family = self.probe_families().get(target)?.clone();
        surveys.get(&Variant { family, point: self.space.without_link_time_axes(point) }).map(Arc::as_ref)
    }
}
