//! The manifest, its overrides and the files on disk, settled into the families of variants that they declare.

mod families;
mod output_path;
mod select;
mod sources;
mod space;
mod variant;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use shaderd_compiler::Optimize;
use shaderd_proto::{Diagnostic, Project};

use self::families::Settler;
use self::sources::{Finder, Observed, Signature};
pub use self::variant::{Family, Variant};
use crate::error::{Error, Result};
use crate::files::{Snapshot, tidy};
use crate::manifest::Manifest;
use crate::manifest::defines::Setting;

const DEFAULT_OUT: &str = "build/shaders";

/// What an outer build system sets over the manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    out: Option<String>,
    include: Vec<String>,
    defines: Vec<(String, Option<String>)>,
    debug: Option<bool>,
    optimize: Option<Optimize>,
}

impl Overrides {
    pub fn of(project: &Project) -> Result<Self> {
        let define =
            |argument: &String| Setting::from_argument(argument).map(|(name, value)| (name.to_owned(), value.text));
        let optimize = |level: &str| {
            Optimize::deserialize(level.into_deserializer())
                .map_err(|error: serde::de::value::Error| Error::invalid(format!("--optimize: {error}")))
        };
        Ok(Self {
            out: project.out.clone(),
            include: project.include.clone(),
            defines: project.defines.iter().map(define).collect::<Result<_>>()?,
            debug: project.debug,
            optimize: project.optimize.as_deref().map(optimize).transpose()?,
        })
    }
}

pub struct Plan {
    pub manifest: Arc<Manifest>,
    pub out: PathBuf,
    pub warnings: Vec<Diagnostic>,
    root: PathBuf,
    shaders: IndexMap<String, Vec<Declared>>,
    /// The programs that each shader is a stage of.
    programs: HashMap<String, Vec<usize>>,
    observed: Observed,
    /// Whether the variants are within their limit and have a path each; found out by the first build.
    buildable: OnceLock<Result<()>>,
}

struct Declared {
    family: Arc<Family>,
    /// Its table's place in the manifest.
    span: Range<usize>,
}

impl Plan {
    /// Families that are as they were in `previous` keep their identity, and so their results.
    pub fn new(
        manifest: Arc<Manifest>,
        overrides: &Overrides,
        snapshot: &Snapshot,
        previous: Option<&Plan>,
    ) -> Result<Self> {
        let root = &snapshot.files.root;
        let out = overrides.out.as_ref().or(manifest.tables.project.out.as_ref()).map_or(DEFAULT_OUT, String::as_str);
        let out = root.join(sources::project_path(out, root));
        let (settler, mut finder) =
            (Settler { manifest: &manifest, overrides, root }, Finder::new(&manifest, snapshot, &out));
        let mut shaders: IndexMap<String, Vec<Declared>> = IndexMap::new();
        for table in &manifest.tables.shader {
            let space = Arc::new(settler.space(table.get_ref())?);
            for (source, signature) in finder.find(table.get_ref())? {
                for family in settler.families(table.get_ref(), &space, &source, signature)? {
                    let namesakes = shaders.entry(family.shader.clone()).or_default();
                    if let Some(twin) = namesakes.iter().find(|other| is_same_variant(&other.family, &family)) {
                        return Err(manifest.blame(table.span(), declared_twice(&family, twin, &manifest)));
                    }
                    let before = previous.and_then(|plan| plan.shaders.get(&family.shader)).into_iter().flatten();
                    let unchanged = before.map(|declared| &declared.family).find(|old| ***old == family).cloned();
                    namesakes.push(Declared { family: unchanged.unwrap_or_else(|| family.into()), span: table.span() });
                }
            }
        }
        let programs = programs(&manifest, &shaders)?;
        let Finder { observed, warnings, .. } = finder;
        Ok(Self {
            manifest,
            out,
            warnings,
            root: root.clone(),
            shaders,
            programs,
            observed,
            buildable: OnceLock::new(),
        })
    }

    /// Whether the same manifest would give this plan again.
    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        self.observed.listings.iter().all(|(glob, listing)| snapshot.list(glob).files == listing.files)
            && self.observed.signatures.keys().all(|source| self.source_is_current(source, snapshot))
    }

    /// Whether it would give this shader again. That costs the same however large the project is.
    pub fn is_current_for(&self, shader: &str, snapshot: &Snapshot) -> bool {
        let is_current = |declared: &Declared| self.source_is_current(&declared.family.request.source, snapshot);
        self.shaders.get(shader).is_some_and(|families| families.iter().all(is_current))
    }

    pub fn families(&self) -> impl Iterator<Item = &Arc<Family>> {
        self.shaders.values().flatten().map(|declared| &declared.family)
    }

    /// Whether an engine would put the two variants in one pipeline.
    pub fn are_stages_of_one_program(&self, a: &Variant, b: &Variant) -> bool {
        let programs = |variant: &Variant| self.programs.get(&variant.family.shader).map_or(&[][..], Vec::as_slice);
        let settings_agree = || {
            let mut pairs =
                a.family.space.settings(&a.point).flat_map(|a| b.family.space.settings(&b.point).map(move |b| (a, b)));
            pairs.all(|(a, b)| a.0 != b.0 || a.1 == b.1)
        };
        a.family.front.stage != b.family.front.stage
            && a.family.target == b.family.target
            && programs(a).iter().any(|program| programs(b).contains(program))
            && settings_agree()
    }

    fn source_is_current(&self, source: &str, snapshot: &Snapshot) -> bool {
        self.observed.signatures.get(source) == Some(&Signature::of(source, snapshot))
    }
}

fn is_same_variant(a: &Family, b: &Family) -> bool {
    a.target == b.target && a.front.entry == b.front.entry
}

fn declared_twice(family: &Family, twin: &Declared, manifest: &Manifest) -> Error {
    let (source, line) = (tidy(&twin.family.request.source), manifest.line(twin.span.start));
    Error::invalid(format!("the name `{}` is already taken by `{source}`, in the table on line {line}", family.shader))
        .hint("give each shader its own `name`; with a glob, use a placeholder such as `{stem}`")
}

fn programs(manifest: &Manifest, shaders: &IndexMap<String, Vec<Declared>>) -> Result<HashMap<String, Vec<usize>>> {
    let (mut programs, mut names) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    for (index, program) in manifest.tables.program.iter().enumerate() {
        if !names.insert(program.name.get_ref()) {
            return Err(manifest
                .blame(program.name.span(), Error::invalid(format!("two programs are named `{}`", program.name))));
        }
        for shader in &program.shaders {
            if !shaders.contains_key(shader.get_ref()) {
                let error = Error::unknown("shader", shader.get_ref(), shaders.keys().map(String::as_str));
                return Err(manifest.blame(shader.span(), error));
            }
            programs.entry(shader.get_ref().clone()).or_default().push(index);
        }
    }
    Ok(programs)
}
