//! Which entry points a source has, given what its compiler found and what its table and its name say.

use indexmap::IndexSet;
use shaderd_compiler::{Declared, EntryPoint, Language, Problem, Stage, Survey};

use crate::error::{Error, Result};
use crate::vfs::ProjectPath;

/// What is known before the source is read.
pub struct EntryRule {
    pub language: Language,
    /// The table's `stage`, which wins over any other.
    pub stage: Option<Stage>,
    /// The stage that the file's extension gives, which wins over one that is only implied.
    pub file_stage: Option<Stage>,
    /// The table's `entry`.
    pub names: Option<Vec<String>>,
    /// A glob has matched the file, which may be only a header.
    pub may_be_header: bool,
}

/// The entry points of all variants of one source for one target.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Finding {
    /// Empty for a header.
    pub entries: IndexSet<EntryPoint>,
    /// No variant was found to have any, so they are taken on the word of the table or the file's name.
    pub is_assumed: bool,
    /// Why some variant may have more.
    pub doubt: Option<String>,
}

impl EntryRule {
    /// WESL's conditions can remove even an entry point that the table names.
    pub fn needs_survey(&self) -> bool {
        let has_one_name = self.language == Language::Glsl && !self.may_be_header;
        self.stage.is_none() || self.language == Language::Wgsl || !(self.names.is_some() || has_one_name)
    }

    /// The entry points of the one variant that was surveyed.
    pub fn entries(&self, survey: &Survey) -> Vec<EntryPoint> {
        match &self.names {
            Some(names) => names.iter().filter_map(|name| self.named(name, survey)).collect(),
            None => self.unnamed(survey),
        }
    }

    /// Whether a variant with this survey has one of the finding's entry points. If in doubt it has, and fails.
    pub fn has(&self, entry: &EntryPoint, finding: &Finding, survey: &Survey) -> bool {
        finding.is_assumed || survey.problem.is_some() || self.entries(survey).contains(entry)
    }

    pub fn finding(&self, source: &ProjectPath, surveys: &[&Survey]) -> Result<Finding> {
        let mut finding = Finding::default();
        for survey in surveys {
            match &survey.problem {
                Some(Problem::Invalid(reason)) => return Err(Error::invalid(format!("`{source}`: {reason}"))),
                Some(Problem::Unreadable(reason)) if finding.doubt.is_none() => finding.doubt = Some(reason.clone()),
                _ => {}
            }
            finding.entries.extend(self.entries(survey));
            if survey.declared.len().max(finding.entries.len()) > Survey::MAX_ENTRY_POINTS {
                let limit = Survey::MAX_ENTRY_POINTS;
                return Err(Error::invalid(format!("`{source}` has more than {limit} entry points")));
            }
        }
        if self.may_be_header && !surveys.iter().any(|survey| self.is_shader(survey)) {
            return Ok(Finding { doubt: finding.doubt, ..Finding::default() });
        }
        let is_missing = |name: &&String| finding.entries.iter().all(|entry| entry.name != **name);
        if let Some(missing) = self.names.iter().flatten().find(is_missing)
            && (finding.doubt.is_none() || self.given_stage().is_none())
        {
            return Err(self.not_found(source, missing, surveys, &finding));
        }
        if finding.entries.is_empty() {
            let stage = self.given_stage().ok_or_else(|| self.not_found(source, "main", &[], &finding))?;
            let names = self.names.clone().unwrap_or_else(|| vec!["main".to_owned()]);
            finding.entries.extend(names.iter().map(|name| EntryPoint::new(name, stage)));
            finding.is_assumed = true;
        }
        Ok(finding)
    }

    fn given_stage(&self) -> Option<Stage> {
        self.stage.or(self.file_stage)
    }

    fn is_shader(&self, survey: &Survey) -> bool {
        let is_claimed = self.stage.is_some() && (survey.has_main || self.names.is_some());
        !survey.declared.is_empty() || self.file_stage.is_some() || is_claimed
    }

    /// In WGSL every entry point is marked. Elsewhere any function can be one, if it is given a stage.
    fn named(&self, name: &str, survey: &Survey) -> Option<EntryPoint> {
        let stage = match survey.declared.iter().find(|declared| declared.entry.name == name) {
            Some(Declared { entry, is_implied: true }) => self.given_stage().unwrap_or(entry.stage),
            Some(Declared { entry, is_implied: false }) => self.stage.unwrap_or(entry.stage),
            None if self.language == Language::Wgsl => return None,
            None => self.given_stage()?,
        };
        Some(EntryPoint::new(name, stage))
    }

    fn unnamed(&self, survey: &Survey) -> Vec<EntryPoint> {
        let mut entries: Vec<EntryPoint> = survey.declared.iter().map(|declared| declared.entry.clone()).collect();
        let Some(given) = self.given_stage() else { return entries };
        if entries.iter().all(|entry| entry.stage != given) {
            // Compute, task and mesh shaders all have `[numthreads]`.
            for (entry, declared) in entries.iter_mut().zip(&survey.declared) {
                let could_be = given.has_workgroups() && entry.stage.has_workgroups();
                if declared.is_implied && (could_be || entry.name == "main") {
                    entry.stage = given;
                }
            }
        }
        entries.retain(|entry| self.stage.is_none_or(|stage| stage == entry.stage));
        let names_a_stage = self.stage.is_none() && survey.declared.iter().any(|declared| !declared.is_implied);
        if survey.has_main && !names_a_stage && entries.iter().all(|entry| entry.stage != given) {
            return vec![EntryPoint::new("main", given)];
        }
        entries
    }

    fn not_found(&self, source: &ProjectPath, name: &str, surveys: &[&Survey], finding: &Finding) -> Error {
        let mut known =
            surveys.iter().flat_map(|survey| &survey.declared).map(|each| each.entry.name.as_str()).peekable();
        if known.peek().is_some() {
            return Error::unknown("entry point", name, known);
        }
        if let Some(doubt) = &finding.doubt {
            return Error::invalid(format!("cannot find the entry points of `{source}`: {doubt}"))
                .hint("fix that, or set `stage` and `entry`");
        }
        Error::invalid(format!("cannot tell the stage of `{source}`")).hint(match self.language {
            Language::Glsl => "set `stage = \"fragment\"` or the like, or end the file's name in .vert, .frag, .comp …",
            Language::Wgsl => "mark its entry points with their stage",
            Language::Hlsl | Language::Slang => "mark its entry points with their stage, or set `stage` and `entry`",
        })
    }
}
