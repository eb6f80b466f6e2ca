//! The families of variants that a project declares. No permutation is enumerated until a build needs it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use indexmap::{IndexMap, IndexSet};
use shaderd_cache::Digest;
use shaderd_proto::{BuildRequest, Diagnostic, UsageList, VariantName};

use super::families::FamilyPlanner;
use super::manifest::Manifest;
use super::programs::Programs;
use super::select::{self, Selection, is_selected};
use super::sources::{Observed, SourceFinder};
use super::toolchain::{FoundTools, ToolFinder};
use super::variant::Recipe;
use super::{Family, FamilyId, Overrides, PerFile, Variant, axes, is_allowed_output};
use crate::error::{Error, Result};
use crate::vfs::{ProjectPath, Root, Snapshot};

const DEFAULT_OUT: &str = "build/shaders";

/// The families of each shader, by its name: one for each entry point and target.
pub type Shaders = IndexMap<String, Vec<Arc<Family>>>;

pub struct Plan {
    pub programs: Programs,
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) out: ProjectPath,
    root: Root,
    shaders: Shaders,
    /// Where each family's table is in the manifest.
    tables: HashMap<FamilyId, Range<usize>>,
    warnings: Vec<Diagnostic>,
    tools: FoundTools,
    observed: Observed,
    /// Whether the variants are within their limit and have a path each; found out by the first build.
    buildable: OnceLock<Result<()>>,
}

impl Plan {
    /// Families that are as they were in `previous` keep their identity, and so their results.
    pub(crate) fn new(
        manifest: Arc<Manifest>,
        overrides: &Overrides,
        snapshot: &Snapshot,
        previous: Option<&Plan>,
    ) -> Result<Self> {
        let root = snapshot.root();
        let out = overrides.out.as_deref().or(manifest.tables.project.out.as_deref());
        let out = root.parse(out.unwrap_or(DEFAULT_OUT));
        let tools = ToolFinder::new(&overrides.tools, snapshot);
        let planner = FamilyPlanner { manifest: &manifest, overrides, root, tools: &tools };
        let mut sources = SourceFinder::new(&manifest, snapshot, &out);

        let mut shaders = Shaders::new();
        let mut tables: HashMap<FamilyId, Range<usize>> = HashMap::new();
        for table in &manifest.tables.shader {
            let space = Arc::new(axes::space(&manifest, table.get_ref())?);
            for (source, signature) in sources.find(table.get_ref())? {
                for recipe in planner.recipes(table.get_ref(), &space, &source, &signature)? {
                    let namesakes = shaders.entry(recipe.shader.clone()).or_default();
                    let is_twin =
                        |other: &&Arc<Family>| other.target == recipe.target && other.entry.name == recipe.entry.name;
                    if let Some(twin) = namesakes.iter().find(is_twin) {
                        let line = manifest.line(tables[&twin.id].start);
                        return Err(manifest.blame(table.span(), declared_twice(twin, line)));
                    }
                    let unchanged = previous.and_then(|previous| previous.family_with(&recipe));
                    let family = unchanged.unwrap_or_else(|| Family::new(recipe).into());
                    tables.insert(family.id, table.span());
                    namesakes.push(family);
                }
            }
        }
        let SourceFinder { observed, warnings, .. } = sources;
        Ok(Self {
            programs: Programs::new(&manifest, &shaders)?,
            tools: tools.finish(),
            manifest,
            out,
            root: root.clone(),
            shaders,
            tables,
            warnings,
            observed,
            buildable: OnceLock::new(),
        })
    }

    /// Whether the same manifest would give this plan again.
    pub(crate) fn is_current(&self, snapshot: &Snapshot) -> bool {
        self.observed.is_current(snapshot) && self.tools.is_current(snapshot)
    }

    /// Whether it would give this shader again. That costs the same however large the project is.
    pub(crate) fn is_current_for(&self, shader: &str, snapshot: &Snapshot) -> bool {
        let is_current = |family: &Arc<Family>| {
            self.observed.source_is_current(&family.request.source, snapshot)
                && (family.tool.is_none() || self.tools.is_current(snapshot))
        };
        self.shaders.get(shader).is_some_and(|families| families.iter().all(is_current))
    }

    pub(crate) fn families(&self) -> impl Iterator<Item = &Arc<Family>> {
        self.shaders.values().flatten()
    }

    pub(crate) fn variant(&self, name: &VariantName) -> Result<Variant> {
        let families = select::families_of(&self.shaders, &name.shader)?;
        select::variant(families, name).map_err(|error| error.context(format!("shader `{}`", name.shader)))
    }

    /// The variants of one build.
    pub(crate) fn select(&self, request: &BuildRequest) -> Result<Selection> {
        self.check_names(request)?;
        let mut selection = Selection { variants: Vec::new(), warnings: self.warnings.clone() };
        if let Some(usage) = &request.usage {
            self.add_used(usage, request, &mut selection);
            self.check_count(selection.variants.len() as u64)?;
            self.check_paths(&selection.variants)?;
            return Ok(selection);
        }
        self.buildable.get_or_init(|| self.check_buildable()).clone()?;
        for family in self.families().filter(|family| is_selected(request, &family.shader, &family.target)) {
            if !family.on_demand {
                selection.variants.extend(family.variants()?);
            } else if !request.shaders.is_empty() {
                let mut skipped =
                    Diagnostic::warning(format!("`{}` is `on_demand`, so `build` skips it", family.shader));
                skipped.hint = Some("use `shaderd get`, or `shaderd build --usage FILE`".to_owned());
                selection.warnings.push(skipped);
            }
        }
        selection.warnings.dedup();
        Ok(selection)
    }

    fn family_with(&self, recipe: &Recipe) -> Option<Arc<Family>> {
        self.shaders.get(&recipe.shader)?.iter().find(|family| family.recipe == *recipe).cloned()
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
                    selection.warnings.push(Diagnostic::warning(skipped));
                }
            }
        }
        selection.variants.extend(variants);
    }

    fn check_names(&self, request: &BuildRequest) -> Result<()> {
        for name in &request.shaders {
            select::families_of(&self.shaders, name)?;
        }
        let declared = self.manifest.tables.targets.keys().map(|name| name.get_ref().as_str());
        let targets: IndexSet<&str> = declared.chain(self.families().map(|family| family.target.as_str())).collect();
        match request.targets.iter().find(|name| !targets.contains(name.as_str())) {
            Some(unknown) => Err(Error::unknown("target", unknown, targets)),
            None => Ok(()),
        }
    }

    fn check_buildable(&self) -> Result<()> {
        let built = || self.families().filter(|family| !family.on_demand);
        let mut total = 0u64;
        for family in built() {
            let count = family.space.count().map_err(|error| self.blame(family, error))?;
            total = total.saturating_add(count);
            self.check_count(total).map_err(|error| self.blame(family, error))?;
        }
        let mut variants = Vec::new();
        for family in built() {
            variants.extend(family.variants()?);
        }
        self.check_paths(&variants)
    }

    fn check_count(&self, count: u64) -> Result<()> {
        let limit = self.manifest.tables.limits.variants;
        if count <= limit {
            return Ok(());
        }
        Err(Error::invalid(format!("the project has at least {count} variants to build, and the limit is {limit}"))
            .hint("exclude some, set `on_demand = true` on the largest shader, or raise `limits.variants`"))
    }

    fn check_paths(&self, variants: &[Variant]) -> Result<()> {
        let absolute = |path: &ProjectPath| ProjectPath::verbatim(&self.root.path().join(path).tidy());
        let out = absolute(&self.out);
        let sources = self.observed.sources().chain([&self.manifest.path]);
        let sources_under_out: HashSet<ProjectPath> = sources.filter_map(|path| absolute(path).below(&out)).collect();
        let mut owners = HashMap::with_capacity(variants.len() * 2);
        for variant in variants {
            for path in PerFile::paths(&variant.artifact_path()).into_array() {
                let problem = match owners.insert(Digest::of(path.as_bytes()), variant) {
                    Some(other) => format!("{} and {} would both be written to `{path}`", other.name(), variant.name()),
                    None if sources_under_out.contains(path.as_str()) => {
                        format!("{} would be written over the source `{path}`", variant.name())
                    }
                    None if !is_allowed_output(&path) => format!("{} can't be written to `{path}`", variant.name()),
                    None => continue,
                };
                let hint = "change `output`; it can hold {name}, {target}, {stage}, {permutation} and each axis";
                return Err(self.blame(&variant.family, Error::invalid(problem).hint(hint)));
            }
        }
        Ok(())
    }

    fn blame(&self, family: &Family, error: Error) -> Error {
        self.manifest.blame(self.tables[&family.id].clone(), error)
    }
}

fn declared_twice(first: &Family, line: u32) -> Error {
    let source = first.request.source.tidy();
    Error::invalid(format!("the name `{}` is already taken by `{source}`, in the table on line {line}", first.shader))
        .hint("give each shader its own `name`; with a glob, use a placeholder such as `{stem}`")
}
