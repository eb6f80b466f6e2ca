//! Turns a `[[shader]]` table and one source into a family for each entry point and target.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use shaderd_compiler::{EntryPoint, Language, Request, Stage};
use toml::{Spanned, Value};

use super::Overrides;
use super::compilers::Choice;
use super::output_path::{OutputPath, split_template};
use super::sources::{Signature, project_path};
use super::space::Space;
use super::variant::Family;
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::manifest::defines::Setting;
use crate::manifest::schema::{Shader, Table, Target};
use crate::toolchain::Locator;

pub struct Settler<'a> {
    pub manifest: &'a Manifest,
    pub overrides: &'a Overrides,
    pub root: &'a Path,
    pub tools: &'a Locator<'a>,
}

impl Settler<'_> {
    pub fn families(
        &self,
        table: &Shader,
        space: &Arc<Space>,
        source: &str,
        signature: &Signature,
    ) -> Result<Vec<Family>> {
        let tables = &self.manifest.tables;
        let (dir, file) = source.rsplit_once('/').unwrap_or(("", source));
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let include = self.overrides.include.iter().chain(&table.include).chain(&tables.project.include);
        let packages = tables.packages.iter().filter(|_| signature.language == Language::Wgsl);
        let request = Request {
            source: source.to_owned(),
            include: include.map(|folder| project_path(folder, self.root)).collect(),
            packages: packages.map(|(name, folder)| (name.clone(), project_path(folder, self.root))).collect(),
            max_include_depth: tables.limits.include_depth.into(),
            max_includes: tables.limits.includes as usize,
            ..Request::default()
        };

        let (default_target, mut families) = (Target::default(), Vec::new());
        for entry_point in self.entry_points(table, source, signature)? {
            let entry = entry_point.name.as_str();
            let source_fields =
                [("dir", dir), ("file", file), ("stem", stem), ("stage", entry_point.stage.name()), ("entry", entry)];
            let shader = match &table.name {
                Some(name) => fill_name(name.get_ref(), &source_fields)
                    .map_err(|error| self.manifest.blame(name.span(), error))?,
                None => source.to_owned(),
            };
            let default_template = || Spanned::new(table.source.span(), OutputPath::default_template(entry, space));
            let template = table.output.clone().unwrap_or_else(default_template);
            for (target_name, target) in self.targets(table, &default_target)? {
                let Choice { front, back, tool, extension } =
                    self.choose(table, (target_name, target), signature.language, &entry_point)?;
                let own_fields = [("name", shader.as_str()), ("target", target_name), ("ext", &extension)];
                let output = OutputPath::new(template.get_ref(), &[&own_fields[..], &source_fields].concat(), space);
                families.push(Family {
                    shader: shader.clone(),
                    target: target_name.to_owned(),
                    request: Request {
                        defines: self.defines([&tables.project.defines, &target.defines, &table.defines])?,
                        ..request.clone()
                    },
                    entry_point: entry_point.clone(),
                    front,
                    tool,
                    back,
                    space: space.clone(),
                    output: output.map_err(|error| self.manifest.blame(template.span(), error))?,
                    on_demand: table.on_demand,
                    warnings_as_errors: table.warnings_as_errors.or(target.warnings_as_errors).unwrap_or(false),
                    limits: tables.limits,
                });
            }
        }
        Ok(families)
    }

    fn entry_points(&self, table: &Shader, source: &str, signature: &Signature) -> Result<Vec<EntryPoint>> {
        let named_stage = |name: &Spanned<String>| {
            Stage::from_name(name.get_ref()).ok_or_else(|| {
                self.manifest.blame(name.span(), Error::unknown("stage", name.get_ref(), Stage::names()))
            })
        };
        let (stage, declared) = (table.stage.as_ref().map(named_stage).transpose()?, &signature.entry_points);
        let settle = |name: &str| match (
            declared.iter().find(|entry| entry.name == name),
            stage.or(Stage::from_file_name(source)),
        ) {
            (Some(entry), _) if stage.is_none_or(|stage| stage == entry.stage) => Ok(entry.clone()),
            (_, Some(stage)) => Ok(EntryPoint::new(name, stage)),
            _ if !declared.is_empty() => {
                Err(Error::unknown("entry point", name, declared.iter().map(|entry| entry.name.as_str())))
            }
            _ => Err(Error::invalid(format!("cannot tell the stage of `{source}`")).hint(match signature.language {
                Language::Glsl => {
                    "set `stage = \"fragment\"` or the like, or end the file's name in .vert, .frag, .comp …"
                }
                _ => "mark its entry points with their stage, or set `stage` and `entry`",
            })),
        };
        let of_stage: Vec<_> =
            declared.iter().filter(|entry| stage.is_none_or(|stage| stage == entry.stage)).cloned().collect();
        match &table.entry {
            Some(entry) if signature.language == Language::Glsl && entry.get_ref().items() != ["main"] => {
                let error = Error::invalid("the entry point of GLSL is always `main`");
                Err(self.manifest.blame(
                    entry.span(),
                    error.hint("to compile another function, set `defines = { its_name = \"main\" }`"),
                ))
            }
            Some(entry) => entry
                .get_ref()
                .items()
                .iter()
                .map(|name| settle(name).map_err(|error| self.manifest.blame(entry.span(), error)))
                .collect(),
            None if of_stage.is_empty() => {
                Ok(vec![settle("main").map_err(|error| self.manifest.blame(table.source.span(), error))?])
            }
            None => Ok(of_stage),
        }
    }

    fn targets<'t>(&'t self, table: &Shader, default: &'t Target) -> Result<Vec<(&'t str, &'t Target)>> {
        let mut all: Vec<_> =
            self.manifest.tables.targets.iter().map(|(name, target)| (name.get_ref().as_str(), target)).collect();
        if all.is_empty() {
            all.push(("spirv", default));
        }
        let Some(wanted) = &table.targets else { return Ok(all) };
        if let Some(unknown) = wanted.iter().find(|name| all.iter().all(|(known, _)| known != name.get_ref())) {
            let error = Error::unknown("target", unknown.get_ref(), all.iter().map(|(name, _)| *name));
            return Err(self.manifest.blame(unknown.span(), error));
        }
        all.retain(|(name, _)| wanted.iter().any(|wanted| wanted.get_ref() == name));
        Ok(all)
    }

    fn defines(&self, layers: [&Table<Value>; 3]) -> Result<BTreeMap<String, String>> {
        let mut defines = BTreeMap::new();
        for (name, value) in layers.into_iter().flatten() {
            let setting =
                Setting::new(name.get_ref(), value).map_err(|error| self.manifest.blame(name.span(), error))?;
            defines.insert(name.get_ref().clone(), setting.text);
        }
        defines.extend(self.overrides.defines.iter().cloned());
        Ok(defines.into_iter().filter_map(|(name, text)| Some((name, text?))).collect())
    }
}

fn fill_name(template: &str, fields: &[(&str, &str)]) -> Result<String> {
    let mut name = String::new();
    for (text, placeholder) in split_template(template)? {
        name += text;
        if let Some(placeholder) = placeholder {
            let field = fields.iter().find(|field| field.0 == placeholder);
            name +=
                field.ok_or_else(|| Error::unknown("placeholder", placeholder, fields.iter().map(|field| field.0)))?.1;
        }
    }
    if name.is_empty() || name.contains(char::is_control) {
        return Err(Error::invalid("a shader's name can't be empty or hold control characters"));
    }
    Ok(name)
}
