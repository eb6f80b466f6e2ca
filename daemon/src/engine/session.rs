//! What the daemon remembers of one project. All of it is checked against the disk before it is used.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shaderd_cache::Digest;

use super::built::Built;
use super::programs::Mismatches;
use crate::error::{Error, Result};
use crate::files::{Content, Files, Patience, Snapshot};
use crate::lock;
use crate::manifest::Manifest;
use crate::manifest::schema::mib;
use crate::outputs::Ledger;
use crate::plan::{Overrides, Plan, Variant};

pub struct Session {
    pub manifest: PathBuf,
    pub(super) overrides: Overrides,
    pub(super) settings: Mutex<Settings>,
    pub ledger: Mutex<Ledger>,
    files: Arc<Files>,
    plan: Mutex<Option<Arc<Plan>>>,
    results: Mutex<HashMap<Variant, Arc<Built>>>,
    /// The variants that are known to be in the usage record.
    pub(super) requested: Mutex<HashSet<Variant>>,
    pub(super) mismatches: Mutex<Mismatches>,
}

/// Those of the local client that used the project last. None of them decides a result.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub cache_size: Option<u64>,
    pub poll: bool,
}

/// The manifest's path with its folder resolved, so that every way of naming a project gives one session.
pub fn locate(manifest: &str) -> Result<PathBuf> {
    let path = Path::new(manifest);
    let (Some(folder), Some(name)) = (path.parent().filter(|_| path.is_absolute()), path.file_name()) else {
        return Err(Error::invalid(format!("the manifest's path must be absolute, and `{manifest}` is not")));
    };
    Ok(fs_err::canonicalize(folder)?.join(name))
}

impl Session {
    pub fn new(manifest: PathBuf, overrides: Overrides, files: Arc<Files>) -> Self {
        let (settings, ledger, plan, results, requested, mismatches) = Default::default();
        Self { manifest, overrides, settings, ledger, files, plan, results, requested, mismatches }
    }

    pub fn settings(&self) -> Settings {
        *lock(&self.settings)
    }

    pub fn root(&self) -> &Path {
        &self.files.root
    }

    pub fn snapshot(&self, patience: Patience) -> Snapshot {
        Snapshot::new(self.files.clone(), patience)
    }

    /// The plan as of `snapshot`. If `only` names shaders, it may be out of date about the others.
    pub fn plan(&self, snapshot: &Snapshot, only: Option<&[&str]>) -> Result<Arc<Plan>> {
        let previous = lock(&self.plan).clone();
        let manifest = self.read_manifest(snapshot, previous.as_deref())?;
        snapshot.limit_sources(mib(manifest.tables.limits.source_mib));
        let is_current = |plan: &&Arc<Plan>| {
            Arc::ptr_eq(&plan.manifest, &manifest)
                && only.map_or_else(
                    || plan.is_current(snapshot),
                    |names| names.iter().all(|name| plan.is_current_for(name, snapshot)),
                )
        };
        if let Some(plan) = previous.as_ref().filter(is_current) {
            return Ok(plan.clone());
        }
        let plan = Arc::new(Plan::new(manifest, &self.overrides, snapshot, previous.as_deref())?);
        *lock(&self.plan) = Some(plan.clone());
        let families: HashSet<_> = plan.families().map(Arc::as_ptr).collect();
        // Results that are only remembered would never be offered to a new team cache.
        let has_same_remote =
            previous.is_none_or(|previous| previous.manifest.tables.remote == plan.manifest.tables.remote);
        lock(&self.results).retain(|variant, _| has_same_remote && families.contains(&Arc::as_ptr(&variant.family)));
        lock(&self.requested).retain(|variant| families.contains(&Arc::as_ptr(&variant.family)));
        Ok(plan)
    }

    /// The variant's last result, which may be out of date.
    pub(super) fn remembered(&self, variant: &Variant) -> Option<Arc<Built>> {
        lock(&self.results).get(variant).cloned()
    }

    pub(super) fn remember(&self, variant: &Variant, built: Arc<Built>) {
        lock(&self.results).insert(variant.clone(), built);
    }

    /// Whether this is the code of one of the project's variants.
    pub fn has_code(&self, digest: Digest) -> bool {
        lock(&self.results).values().any(|built| built.product.is_some_and(|product| product.code == digest))
    }

    fn read_manifest(&self, snapshot: &Snapshot, previous: Option<&Plan>) -> Result<Arc<Manifest>> {
        let name = self.manifest.file_name().unwrap_or_default().to_string_lossy();
        match (snapshot.read(&name), previous) {
            (Content::Present(source), Some(plan)) if plan.manifest.source.digest() == source.digest() => {
                Ok(plan.manifest.clone())
            }
            (Content::Present(source), _) => Ok(Manifest::parse(&name, source)?.into()),
            (Content::Unusable(reason), _) => Err(Error::invalid(&*reason)),
            (Content::Absent, _) => {
                Err(Error::invalid(format!("there is no manifest at `{}`", self.manifest.display()))
                    .hint("`shaderd init` writes one"))
            }
        }
    }
}
