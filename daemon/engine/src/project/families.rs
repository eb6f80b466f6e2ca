//! Turns a `[[shader]]` table and one source into families: its probes, and one for each entry point and target.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexSet;
use shaderd_compiler::{BackOptions, EntryPoint, Language, Request, Stage};
use toml::Spanned;

use super::compilers::{Choice, Chooser};
use super::entry_points::{EntryRule, Finding};
use super::manifest::{DefineValue, Manifest, Options, ShaderTable, TargetTable, is_identifier, macro_name};
use super::names::{NamePattern, shader_name, source_fields};
use super::output_path::{Field, OutputPath};
use super::passed_over::PassedOver;
use super::sources::SourceFile;
use super::space::Space;
use super::subject::{Probes, QuickSurveys, Subject};
use super::toolchain::ToolFinder;
use super::variant::Recipe;
use super::{Family, Overrides};
use crate::error::{Error, Result};
use crate::vfs::{ProjectPath, Snapshot};

const DEFAULT_TARGET: &str = "spirv";

/// The families of an earlier plan, by their source.
pub struct KnownFamilies<'a>(HashMap<&'a ProjectPath, Vec<&'a Arc<Family>>>);

impl<'a> KnownFamilies<'a> {
    pub fn new(families: impl Iterator<Item = &'a Arc<Family>>) -> Self {
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        for family in families {
            known.entry(&family.request.source).or_default().push(family);
        }
        Self(known)
    }

    fn get_or_make(&self, recipe: Recipe) -> Arc<Family> {
        let known = self.0.get(&recipe.request.source).into_iter().flatten().find(|family| family.recipe == recipe);
        known.map_or_else(|| Family::new(recipe).into(), |family| Arc::clone(family))
    }
}

pub struct SubjectFamilies {
    /// Each with its target's place among the table's.
    pub families: Vec<(usize, Arc<Family>)>,
    pub passed_over: Vec<PassedOver>,
}

pub struct FamilyPlanner<'a> {
    pub manifest: &'a Manifest,
    pub overrides: &'a Overrides,
    pub snapshot: &'a Snapshot,
    pub tools: &'a ToolFinder<'a>,
    pub known: KnownFamilies<'a>,
    pub quick: QuickSurveys<'a>,
}

impl FamilyPlanner<'_> {
    /// `index` is the table's place in the manifest.
    pub fn subject(&self, index: usize, space: &Arc<Space>, found: SourceFile) -> Result<Subject> {
        let table = self.manifest.tables.shader[index].get_ref();
        let request = self.request(table, &found.path, found.language);
        let rule = self.entry_rule(table, &found)?;
        let name = NamePattern::new(table.name.as_ref().map(|name| name.get_ref().as_str()), &found.path);
        let name_span = table.name.as_ref().map_or(table.source.span(), Spanned::span);
        let probes = match self.quick.of(&rule, &request) {
            Some(survey) => Probes::Unneeded(survey),
            None => Probes::ByTarget(self.probes(table, space, &request, found.language)?),
        };
        let is_enumerated = matches!(probes, Probes::ByTarget(_))
            && !table.on_demand
            && space.count().is_ok_and(|count| count <= self.manifest.tables.limits.variants);
        let name = name.map_err(|error| self.manifest.blame(name_span, error))?;
        Ok(Subject { table: index, request, rule, name, space: space.clone(), is_enumerated, probes })
    }

    pub fn families(&self, subject: &Subject, findings: &[Finding]) -> Result<SubjectFamilies> {
        let manifest = self.manifest;
        let Subject { request, space, .. } = subject;
        let table = manifest.tables.shader[subject.table].get_ref();
        let default_target = TargetTable::default();
        let entries: IndexSet<&EntryPoint> = findings.iter().flat_map(|finding| &finding.entries).collect();
        let mut families = Vec::new();
        let mut passed_over = Vec::new();
        for entry in entries {
            let source_fields = source_fields(&request.source, entry);
            let shader = match &table.name {
                Some(name) => {
                    shader_name(name.get_ref(), &source_fields).map_err(|error| manifest.blame(name.span(), error))?
                }
                None => request.source.to_string(),
            };
            let default_template =
                || Spanned::new(table.source.span(), OutputPath::default_template(&entry.name, space));
            let template = table.output.clone().unwrap_or_else(default_template);
            for (index, (target_name, target)) in self.targets(table, &default_target)?.into_iter().enumerate() {
                if findings.get(index).is_some_and(|finding| !finding.entries.contains(entry)) {
                    continue;
                }
                let chooser = self.chooser(table, target_name, target);
                if let Some(reason) = chooser.obstacle(subject.rule.language, entry.stage)? {
                    passed_over.push(PassedOver {
                        shader: shader.clone(),
                        entry: entry.name.clone(),
                        target: target_name.to_owned(),
                        reason,
                        is_error: false,
                    });
                    continue;
                }
                let Choice { front, back, tool, finisher, extension } =
                    chooser.choose(subject.rule.language, entry, self.is_in_program(&shader, &entry.name))?;
                let mut fields = vec![
                    Field { name: "name", value: &shader },
                    Field { name: "target", value: target_name },
                    Field { name: "ext", value: &extension },
                ];
                fields.extend(source_fields);
                let output = OutputPath::new(template.get_ref(), &fields, space);
                let recipe = Recipe {
                    shader: shader.clone(),
                    target: target_name.to_owned(),
                    entry: entry.clone(),
                    request: self.with_defines(table, target, request, subject.rule.language)?,
                    front,
                    tool,
                    finisher,
                    back,
                    space: space.clone(),
                    output: output.map_err(|error| manifest.blame(template.span(), error))?,
                    blob: table.blob.clone(),
                    on_demand: table.on_demand,
                    warnings_as_errors: chooser.options.warnings_as_errors.unwrap_or(false),
                    limits: manifest.tables.limits,
                };
                families.push((index, self.known.get_or_make(recipe)));
            }
        }
        let is_missed = |pair: &PassedOver| {
            let has_other_entries = families.iter().any(|(_, family)| family.target == pair.target);
            let is_asked_for = if table.targets.is_some() { !has_other_entries } else { families.is_empty() };
            is_asked_for && !subject.rule.may_be_header
        };
        for pair in &mut passed_over {
            pair.is_error = is_missed(pair);
        }
        Ok(SubjectFamilies { families, passed_over })
    }

    fn is_in_program(&self, shader: &str, entry: &str) -> bool {
        let mut stages = self.manifest.tables.program.iter().flat_map(|program| &program.shaders);
        stages.any(|written| match written.get_ref().strip_prefix(shader) {
            Some(rest) => rest.is_empty() || rest.strip_prefix(':') == Some(entry),
            None => false,
        })
    }

    fn probes(
        &self,
        table: &ShaderTable,
        space: &Arc<Space>,
        request: &Request,
        language: Language,
    ) -> Result<Vec<Arc<Family>>> {
        let mut probes = Vec::new();
        for (target_name, target) in self.targets(table, &TargetTable::default())? {
            let (front, tool) = self.chooser(table, target_name, target).choose_for_survey(language);
            let request = self.with_defines(table, target, request, language)?;
            let plain = Recipe::plain(request, front, BackOptions::for_survey(), target_name.to_owned());
            let limits = self.manifest.tables.limits;
            probes.push(self.known.get_or_make(Recipe {
                tool,
                space: space.clone(),
                on_demand: true,
                limits,
                ..plain
            }));
        }
        Ok(probes)
    }

    fn chooser<'c>(&'c self, shader: &'c ShaderTable, target_name: &'c str, target: &'c TargetTable) -> Chooser<'c> {
        let mut options = Options::of(shader, target);
        options.debug = self.overrides.debug.or(options.debug);
        options.optimize = self.overrides.optimize.or(options.optimize);
        Chooser { manifest: self.manifest, tools: self.tools, shader, target_name, target, options }
    }

    /// The compile request for a source, without the defines, which differ by target.
    fn request(&self, table: &ShaderTable, source: &ProjectPath, language: Language) -> Request {
        let tables = &self.manifest.tables;
        let include = self.overrides.include.iter().chain(&table.include).chain(&tables.project.include);
        let mut request = Request {
            source: source.clone(),
            include: include.map(|folder| self.snapshot.root().parse(folder)).collect(),
            ..Request::default()
        };
        if language == Language::Glsl {
            let forced = tables.project.force_include.iter().chain(&table.force_include);
            request.force_include = forced.map(|path| self.snapshot.root().parse(path)).collect();
            request.default_version = table.glsl_version.or(tables.project.glsl_version).map(|version| version.0);
        }
        if language == Language::Wgsl {
            // An override must be able to be turned off.
            request.text_of_false = Some("false".to_owned());
            request.packages = tables
                .packages
                .iter()
                .map(|(name, folder)| (name.clone(), self.snapshot.root().parse(folder)))
                .collect();
        }
        tables.limits.apply_to(request)
    }

    fn entry_rule(&self, table: &ShaderTable, found: &SourceFile) -> Result<EntryRule> {
        let file_stage = Stage::from_file_name(&found.path);
        if let Some(written) = &table.entry
            && found.language == Language::Glsl
            && written.get_ref().items() != ["main"]
            // A glob may match any file, and that counts as GLSL.
            && (!found.is_from_glob || file_stage.is_some() || table.stage.is_some())
        {
            let error = Error::invalid("the entry point of GLSL is always `main`")
                .hint("to compile another function, set `defines = { its_name = \"main\" }`");
            return Err(self.manifest.blame(written.span(), error));
        }
        Ok(EntryRule {
            language: found.language,
            stage: table.stage.as_ref().map(|name| self.stage(name)).transpose()?,
            file_stage,
            names: table.entry.as_ref().map(|written| written.get_ref().items().to_vec()),
            may_be_header: found.is_from_glob,
        })
    }

    fn stage(&self, name: &Spanned<String>) -> Result<Stage> {
        let unknown = || self.manifest.blame(name.span(), Error::unknown("stage", name.get_ref(), Stage::names()));
        Stage::from_name(name.get_ref()).ok_or_else(unknown)
    }

    fn targets<'t>(&'t self, table: &ShaderTable, default: &'t TargetTable) -> Result<Vec<(&'t str, &'t TargetTable)>> {
        let mut all: Vec<_> =
            self.manifest.tables.targets.iter().map(|(name, target)| (name.get_ref().as_str(), target)).collect();
        if all.is_empty() {
            all.push((DEFAULT_TARGET, default));
        }
        let Some(wanted) = &table.targets else { return Ok(all) };
        if let Some(unknown) = wanted.iter().find(|name| all.iter().all(|(known, _)| known != name.get_ref())) {
            let error = Error::unknown("target", unknown.get_ref(), all.iter().map(|(name, _)| *name));
            return Err(self.manifest.blame(unknown.span(), error));
        }
        all.retain(|(name, _)| wanted.iter().any(|wanted| wanted.get_ref() == name));
        Ok(all)
    }

    /// Adds the defines of the project, the target, the shader and the client. Each wins over those before it.
    fn with_defines(
        &self,
        table: &ShaderTable,
        target: &TargetTable,
        request: &Request,
        language: Language,
    ) -> Result<Request> {
        let mut settings = Vec::new();
        for (head, value) in
            [&self.manifest.tables.project.defines, &target.defines, &table.defines].into_iter().flatten()
        {
            let setting = DefineValue::of_define(head.get_ref(), value);
            settings.push((head.get_ref().clone(), setting.map_err(|error| self.manifest.blame(head.span(), error))?));
        }
        settings.extend(self.overrides.defines.iter().cloned());
        if language != Language::Glsl {
            if let Some(head) = table.defines.keys().find(|head| !is_identifier(head.get_ref())) {
                let error = Error::invalid("only GLSL takes a define with parameters").hint("put it in a header");
                return Err(self.manifest.blame(head.span(), error));
            }
            settings.retain(|(head, _)| is_identifier(head));
        }
        let last = BTreeMap::from_iter(settings.iter().map(|(head, setting)| (macro_name(head), (head, setting))));
        let define = |(head, setting): (&String, &DefineValue)| {
            Some((head.clone(), setting.text.clone().or(request.text_of_false.clone())?))
        };
        Ok(Request { defines: last.into_values().filter_map(define).collect(), ..request.clone() })
    }
}
