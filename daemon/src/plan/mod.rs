//! The manifest, its overrides and the files on disk, settled into the families of variants that they declare.

mod axes;
mod compilers;
mod families;
mod output_path;
mod programs;
mod select;
mod sources;
mod space;
mod variant;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use shaderd_compiler::Optimize;
use shaderd_proto::{Diagnostic, Project, RemoteOverrides};

use self::families::Settler;
pub use self::output_path::{slug, split_template};
use self::programs::Programs;
use self::sources::{Finder, Observed};
pub use self::sources::{Signature, project_path};
pub use self::variant::{Family, Variant};
use crate::error::{Error, Result};
use crate::files::{Snapshot, tidy};
use crate::manifest::Manifest;
use crate::manifest::defines::Setting;
use crate::toolchain::{Found, Locator, SearchPaths};

const DEFAULT_OUT: &str = "build/shaders";

/// What an outer build system sets over the manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    out: Option<String>,
    include: Vec<String>,
    defines: Vec<(String, Option<String>)>,
    debug: Option<bool>,
    optimize: Option<Optimize>,
    tools: SearchPaths,
    pub remote: RemoteOverrides,
}

impl Overrides {
    pub fn of(project: &Project, cache_dir: &std::path::Path) -> Result<Self> {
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
            remote: project.remote.clone().unwrap_or_default(),
            tools: SearchPaths::new(project.tools.clone().unwrap_or_default(), cache_dir),
        })
    }
}

pub struct Plan {
    pub manifest: Arc<Manifest>,
    pub out: PathBuf,
    pub warnings: Vec<Diagnostic>,
    root: PathBuf,
    shaders: IndexMap<String, Vec<Declared>>,
    pub programs: Programs,
    tools: Found,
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
        let out = root.join(project_path(out, root));
        let tools = Locator::new(&overrides.tools, snapshot);
        let (settler, mut finder) =
            (Settler { manifest: &manifest, overrides, root, tools: &tools }, Finder::new(&manifest, snapshot, &out));
        let mut shaders: IndexMap<String, Vec<Declared>> = IndexMap::new();
        for table in &manifest.tables.shader {
            let space = Arc::new(settler.space(table.get_ref())?);
            for (source, signature) in finder.find(table.get_ref())? {
                for family in settler.families(table.get_ref(), &space, &source, &signature)? {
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
        let (programs, tools) = (Programs::new(&manifest, &shaders)?, tools.finish());
        let Finder { observed, warnings, .. } = finder;
        Ok(Self {
            manifest,
            out,
            warnings,
            root: root.clone(),
            shaders,
            programs,
            tools,
            observed,
            buildable: OnceLock::new(),
        })
    }

    /// Whether the same manifest would give this plan again.
    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        self.observed.listings.iter().all(|(glob, listing)| snapshot.list(glob).has_same_files(listing))
            && self.observed.signatures.keys().all(|source| self.observed.source_is_current(source, snapshot))
            && self.tools.is_current(snapshot)
    }

    /// Whether it would give this shader again. That costs the same however large the project is.
    pub fn is_current_for(&self, shader: &str, snapshot: &Snapshot) -> bool {
        let is_current = |declared: &Declared| {
            self.observed.source_is_current(&declared.family.request.source, snapshot)
                && (declared.family.tool.is_none() || self.tools.is_current(snapshot))
        };
        self.shaders.get(shader).is_some_and(|families| families.iter().all(is_current))
    }

    pub fn families(&self) -> impl Iterator<Item = &Arc<Family>> {
        self.shaders.values().flatten().map(|declared| &declared.family)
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
