//! Turns a `[[shader]]` table and one source into a family's recipe for each entry point and target.

use std::collections::BTreeMap;
use std::sync::Arc;

use shaderd_compiler::template::{self, Segment};
use shaderd_compiler::{EntryPoint, Language, Request, Stage};
use toml::Spanned;

use super::Overrides;
use super::compilers::{Choice, Chooser};
use super::manifest::{Manifest, Setting, ShaderTable, TargetTable};
use super::output_path::{Field, OutputPath};
use super::sources::Signature;
use super::space::Space;
use super::toolchain::ToolFinder;
use super::variant::Recipe;
use crate::error::{Error, Result};
use crate::vfs::{ProjectPath, Root};

const DEFAULT_TARGET: &str = "spirv";

pub struct FamilyPlanner<'a> {
    pub manifest: &'a Manifest,
    pub overrides: &'a Overrides,
    pub root: &'a Root,
    pub tools: &'a ToolFinder<'a>,
}

impl FamilyPlanner<'_> {
    pub fn recipes(
        &self,
        table: &ShaderTable,
        space: &Arc<Space>,
        source: &ProjectPath,
        signature: &Signature,
    ) -> Result<Vec<Recipe>> {
        let Self { manifest, overrides, tools, .. } = *self;
        let request = self.request(table, source, signature.language);
        let default_target = TargetTable::default();
        let mut recipes = Vec::new();
        for entry in self.entry_points(table, source, signature)? {
            let source_fields = source_fields(source, &entry);
            let shader = match &table.name {
                Some(name) => {
                    fill_name(name.get_ref(), &source_fields).map_err(|error| manifest.blame(name.span(), error))?
                }
                None => source.to_string(),
            };
            let default_template =
                || Spanned::new(table.source.span(), OutputPath::default_template(&entry.name, space));
            let template = table.output.clone().unwrap_or_else(default_template);
            for (target_name, target) in self.targets(table, &default_target)? {
                let chooser = Chooser { manifest, overrides, tools, shader: table, target_name, target };
                let Choice { front, back, tool, extension } = chooser.choose(signature.language, &entry)?;
                let mut fields = vec![
                    Field { name: "name", value: &shader },
                    Field { name: "target", value: target_name },
                    Field { name: "ext", value: &extension },
                ];
                fields.extend(source_fields);
                let output = OutputPath::new(template.get_ref(), &fields, space);
                recipes.push(Recipe {
                    shader: shader.clone(),
                    target: target_name.to_owned(),
                    entry: entry.clone(),
                    request: Request { defines: self.defines(table, target)?, ..request.clone() },
                    front,
                    tool,
                    back,
                    space: space.clone(),
                    output: output.map_err(|error| manifest.blame(template.span(), error))?,
                    on_demand: table.on_demand,
                    warnings_as_errors: table.warnings_as_errors.or(target.warnings_as_errors).unwrap_or(false),
                    limits: manifest.tables.limits,
                });
            }
        }
        Ok(recipes)
    }

    /// Without its defines, which differ by target.
    fn request(&self, table: &ShaderTable, source: &ProjectPath, language: Language) -> Request {
        let tables = &self.manifest.tables;
        let include = self.overrides.include.iter().chain(&table.include).chain(&tables.project.include);
        let mut request = Request {
            source: source.clone(),
            include: include.map(|folder| self.root.parse(folder)).collect(),
            ..Request::default()
        };
        if language == Language::Wgsl {
            request.packages =
                tables.packages.iter().map(|(name, folder)| (name.clone(), self.root.parse(folder))).collect();
        }
        tables.limits.apply_to(request)
    }

    fn entry_points(
        &self,
        table: &ShaderTable,
        source: &ProjectPath,
        signature: &Signature,
    ) -> Result<Vec<EntryPoint>> {
        let stage = table.stage.as_ref().map(|name| self.stage(name)).transpose()?;
        if let Some(written) = &table.entry {
            let blame = |error| self.manifest.blame(written.span(), error);
            let names = written.get_ref().items();
            if signature.language == Language::Glsl && names != ["main"] {
                let error = Error::invalid("the entry point of GLSL is always `main`");
                return Err(blame(error.hint("to compile another function, set `defines = { its_name = \"main\" }`")));
            }
            return names.iter().map(|name| entry_point(name, stage, source, signature).map_err(blame)).collect();
        }
        let mut declared = signature.entry_points.clone();
        declared.retain(|entry| stage.is_none_or(|stage| stage == entry.stage));
        if declared.is_empty() {
            let main = entry_point("main", stage, source, signature);
            declared.push(main.map_err(|error| self.manifest.blame(table.source.span(), error))?);
        }
        Ok(declared)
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

    /// The project's, then the target's, the shader's and the client's, each over the one before.
    fn defines(&self, table: &ShaderTable, target: &TargetTable) -> Result<BTreeMap<String, String>> {
        let mut settings = BTreeMap::new();
        for (name, value) in
            [&self.manifest.tables.project.defines, &target.defines, &table.defines].into_iter().flatten()
        {
            let setting = Setting::new(name.get_ref(), value);
            settings.insert(name.get_ref().clone(), setting.map_err(|error| self.manifest.blame(name.span(), error))?);
        }
        settings.extend(self.overrides.defines.iter().cloned());
        Ok(settings.into_iter().filter_map(|(name, setting)| Some((name, setting.text?))).collect())
    }
}

/// `stage` is the manifest's.
fn entry_point(name: &str, stage: Option<Stage>, source: &ProjectPath, signature: &Signature) -> Result<EntryPoint> {
    let declared = &signature.entry_points;
    if let Some(entry) = declared.iter().find(|entry| entry.name == name)
        && stage.is_none_or(|stage| stage == entry.stage)
    {
        return Ok(entry.clone());
    }
    if let Some(stage) = stage.or(Stage::from_file_name(source)) {
        return Ok(EntryPoint::new(name, stage));
    }
    if !declared.is_empty() {
        return Err(Error::unknown("entry point", name, declared.iter().map(|entry| entry.name.as_str())));
    }
    Err(Error::invalid(format!("cannot tell the stage of `{source}`")).hint(match signature.language {
        Language::Glsl => "set `stage = \"fragment\"` or the like, or end the file's name in .vert, .frag, .comp …",
        _ => "mark its entry points with their stage, or set `stage` and `entry`",
    }))
}

fn source_fields<'a>(source: &'a ProjectPath, entry: &'a EntryPoint) -> [Field<'a>; 5] {
    let (dir, file) = source.rsplit_once('/').unwrap_or(("", source));
    [
        Field { name: "dir", value: dir },
        Field { name: "file", value: file },
        Field { name: "stem", value: file.rsplit_once('.').map_or(file, |(stem, _)| stem) },
        Field { name: "stage", value: entry.stage.name() },
        Field { name: "entry", value: &entry.name },
    ]
}

fn fill_name(template: &str, fields: &[Field]) -> Result<String> {
    let mut name = String::new();
    for Segment { text, placeholder } in template::split(template).map_err(Error::invalid)? {
        name += text;
        let Some(placeholder) = placeholder else { continue };
        let unknown = || Error::unknown("placeholder", placeholder, fields.iter().map(|field| field.name));
        name += fields.iter().find(|field| field.name == placeholder).ok_or_else(unknown)?.value;
    }
    if name.is_empty() || name.contains(char::is_control) {
        return Err(Error::invalid("a shader's name can't be empty or hold control characters"));
    }
    Ok(name)
}
