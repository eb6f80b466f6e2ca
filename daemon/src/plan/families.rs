//! Settles the options of a `[[shader]]` table, for one source and each target.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use shaderd_compiler::{BackOptions, FrontOptions, Language, Optimize, Request, Stage};
use toml::{Spanned, Value};

use super::Overrides;
use super::output_path::{OutputPath, split_template};
use super::sources::{Signature, project_path};
use super::space::{Axis, Exclusion, Space};
use super::variant::Family;
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::manifest::defines::Setting;
use crate::manifest::schema::{Shader, Table, Target};

/// The search over axes is recursive.
const MAX_AXES: usize = 1024;

pub struct Settler<'a> {
    pub manifest: &'a Manifest,
    pub overrides: &'a Overrides,
    pub root: &'a Path,
}

impl Settler<'_> {
    pub fn space(&self, table: &Shader) -> Result<Space> {
        let shared = &self.manifest.tables.axes;
        let mut space = Space::default();
        for name in &table.shared_axes {
            let (name, values) = self.named(shared, "shared axis", name)?;
            self.add_axis(&mut space, name, values)?;
        }
        for (name, values) in &table.axes {
            self.add_axis(&mut space, name, values)?;
        }
        for rule in &table.exclude {
            let condition = |(name, value): (&Spanned<String>, &Value)| {
                let resolve = || {
                    let axis = space.axis(name.get_ref())?;
                    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
                    let positions =
                        values.map(|value| space.axes[axis].position(&Setting::new(name.get_ref(), value)?.label));
                    Ok((axis, positions.collect::<Result<_>>()?))
                };
                resolve().map_err(|error| self.manifest.blame(name.span(), error))
            };
            let exclusion: Exclusion = rule.get_ref().iter().map(condition).collect::<Result<_>>()?;
            if exclusion.is_empty() {
                return Err(self
                    .manifest
                    .blame(rule.span(), Error::invalid("an empty exclusion would exclude everything")));
            }
            space.exclusions.push(exclusion);
        }
        Ok(space)
    }

    pub fn families(
        &self,
        table: &Shader,
        space: &Arc<Space>,
        source: &str,
        signature: Signature,
    ) -> Result<Vec<Family>> {
        let tables = &self.manifest.tables;
        let (stage, entry) = (self.stage(table, source, signature)?, self.entry(table)?);
        let (dir, file) = source.rsplit_once('/').unwrap_or(("", source));
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let source_fields = [("dir", dir), ("file", file), ("stem", stem), ("stage", stage.name()), ("entry", entry)];
        let shader = match &table.name {
            Some(name) => {
                fill_name(name.get_ref(), &source_fields).map_err(|error| self.manifest.blame(name.span(), error))?
            }
            None => source.to_owned(),
        };
        let include = self.overrides.include.iter().chain(&table.include).chain(&tables.project.include);
        let include: Vec<_> = include.map(|folder| project_path(folder, self.root)).collect();

        let default_target = Target::default();
        let mut families = Vec::new();
        for (target_name, target) in self.targets(table, &default_target)? {
            let vulkan = table.env.or(target.env).unwrap_or_default().version();
            let spirv = table.spirv.or(target.spirv).unwrap_or(vulkan.default_spirv());
            let debug = self.overrides.debug.or(table.debug).or(target.debug).unwrap_or(false);
            let optimize =
                self.overrides.optimize.or(table.optimize).or(target.optimize).unwrap_or(Optimize::Performance);
            let capabilities = table.capabilities.as_ref().or(target.capabilities.as_ref()).cloned();

            let own_fields = [("name", shader.as_str()), ("target", target_name), ("ext", target.format.extension())];
            let template = table.output.clone();
            let template = template
                .unwrap_or_else(|| Spanned::new(table.source.span(), OutputPath::default_template(entry, space)));
            let output = OutputPath::new(template.get_ref(), &[&own_fields[..], &source_fields].concat(), space);
            families.push(Family {
                shader: shader.clone(),
                target: target_name.to_owned(),
                request: Request {
                    source: source.to_owned(),
                    include: include.clone(),
                    defines: self.defines([&tables.project.defines, &target.defines, &table.defines])?,
                    max_include_depth: tables.limits.include_depth.into(),
                },
                front: FrontOptions {
                    language: table.language.unwrap_or(Language::Glsl),
                    stage,
                    entry: entry.to_owned(),
                    vulkan,
                    spirv,
                    debug,
                },
                back: BackOptions { vulkan, optimize, debug, capabilities },
                space: space.clone(),
                output: output.map_err(|error| self.manifest.blame(template.span(), error))?,
                on_demand: table.on_demand,
                warnings_as_errors: table.warnings_as_errors.or(target.warnings_as_errors).unwrap_or(false),
                limits: tables.limits,
            });
        }
        Ok(families)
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

    fn stage(&self, table: &Shader, source: &str, signature: Signature) -> Result<Stage> {
        let blame_source = |error| self.manifest.blame(table.source.span(), error);
        if table.language.is_none()
            && [".hlsl", ".slang", ".wgsl", ".wesl"].iter().any(|ending| source.ends_with(ending))
        {
            return Err(blame_source(Error::invalid(format!(
                "`{source}` is not GLSL, the only language that shaderd compiles"
            ))));
        }
        match &table.stage {
            Some(name) => Stage::from_name(name.get_ref()).ok_or_else(|| {
                self.manifest.blame(name.span(), Error::unknown("stage", name.get_ref(), Stage::names()))
            }),
            None => {
                signature.stage.ok_or_else(|| {
                    let error = Error::invalid(format!("cannot tell the stage of `{source}`"));
                    blame_source(error.hint(
                        "set `stage = \"fragment\"` or the like, or end the file's name in .vert, .frag, .comp …",
                    ))
                })
            }
        }
    }

    fn entry(&self, table: &Shader) -> Result<&'static str> {
        match &table.entry {
            Some(entry) if entry.get_ref().items() != ["main"] => {
                let error = Error::invalid("the entry point of GLSL is always `main`");
                Err(self.manifest.blame(
                    entry.span(),
                    error.hint("to compile another function, set `defines = { its_name = \"main\" }`"),
                ))
            }
            _ => Ok("main"),
        }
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

    fn add_axis(&self, space: &mut Space, name: &Spanned<String>, values: &[Value]) -> Result<()> {
        let refuse =
            |problem: &str| self.manifest.blame(name.span(), Error::invalid(format!("the axis `{name}` {problem}")));
        let settings = values.iter().map(|value| Setting::new(name.get_ref(), value));
        let values: Vec<_> =
            settings.collect::<Result<_>>().map_err(|error| self.manifest.blame(name.span(), error))?;
        let mut labels = std::collections::HashSet::new();
        if let Some(repeated) = values.iter().find(|value| !labels.insert(&value.label)) {
            return Err(refuse(&format!("has the value `{}` twice", repeated.label)));
        }
        if values.is_empty() {
            return Err(refuse("has no values"));
        }
        if space.axes.iter().any(|axis| axis.name == *name.get_ref()) {
            return Err(refuse("is declared twice for one shader"));
        }
        if space.axes.len() == MAX_AXES {
            return Err(refuse(&format!("is one more than the {MAX_AXES} that a shader may have")));
        }
        space.axes.push(Axis { name: name.get_ref().clone(), values });
        Ok(())
    }

    fn named<'t, T>(
        &self,
        table: &'t Table<T>,
        what: &str,
        name: &Spanned<String>,
    ) -> Result<(&'t Spanned<String>, &'t T)> {
        let unknown = || Error::unknown(what, name.get_ref(), table.keys().map(|known| known.get_ref().as_str()));
        table.get_key_value(name).ok_or_else(|| self.manifest.blame(name.span(), unknown()))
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
