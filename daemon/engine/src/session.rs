//! What the daemon remembers of one project. All of it is checked against the disk before it is used.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shaderd_cache::{Digest, lock};

use crate::built::Memory;
use crate::error::{Error, Result};
use crate::outputs::{Ledger, Listing};
use crate::project::linkage::KnownMismatches;
use crate::project::manifest::{DefineValue, Focus, Manifest, mib};
use crate::project::{self, FamilyId, Overrides, Plan, PlanContext, Planned, Scope, Surveyor};
use crate::vfs::{Content, Files, MidSave, Overlay, ProjectPath, Root, Snapshot};

pub struct Session {
    /// For compiles with no project, it is the folder that they run in.
    manifest: PathBuf,
    files: Arc<Files>,
    /// As it was last read. A session for supplied sources shares its project's.
    parsed: Arc<Mutex<Option<Arc<Manifest>>>>,
    overlay: Overlay,
    /// In a session for supplied sources, the one source that is planned.
    focus: Option<Focus>,
    plan: Mutex<Option<Arc<Plan>>>,
    preferences: Mutex<Preferences>,
    pub(crate) overrides: Overrides,
    pub(crate) memory: Memory,
    pub(crate) ledger: Mutex<Ledger>,
    pub(crate) mismatches: KnownMismatches,
}

/// Those of the local client that used the project last. None of them decides a result.
#[derive(Clone, Copy, Default)]
pub struct Preferences {
    pub cache_size: Option<u64>,
    pub poll: bool,
}

impl Session {
    pub(crate) fn new(manifest: PathBuf, overrides: Overrides, files: Arc<Files>) -> Self {
        Self {
            manifest,
            files,
            overrides,
            parsed: Arc::default(),
            overlay: Overlay::default(),
            focus: None,
            plan: Mutex::default(),
            preferences: Mutex::default(),
            memory: Memory::default(),
            ledger: Mutex::default(),
            mismatches: KnownMismatches::default(),
        }
    }

    pub(crate) fn with_overlay(self, overlay: Overlay) -> Self {
        Self { overlay, ..self }
    }

    /// A session for one variant, in which a client's files and defines come before the project's.
    pub(crate) fn with_supplied(&self, overlay: Overlay, defines: &[(String, DefineValue)], focus: Focus) -> Self {
        let overrides = Overrides { defines: [&self.overrides.defines, defines].concat(), ..self.overrides.clone() };
        Self {
            parsed: self.parsed.clone(),
            overlay,
            focus: Some(focus),
            preferences: Mutex::new(self.preferences()),
            ..Self::new(self.manifest.clone(), overrides, self.files.clone())
        }
    }

    pub(crate) fn has_supplied_sources(&self) -> bool {
        self.focus.is_some()
    }

    pub(crate) fn manifest_name(&self) -> ProjectPath {
        ProjectPath::verbatim(&self.manifest.file_name().unwrap_or_default().to_string_lossy())
    }

    pub fn manifest(&self) -> &Path {
        &self.manifest
    }

    pub fn root(&self) -> &Root {
        self.files.root()
    }

    pub fn preferences(&self) -> Preferences {
        *lock(&self.preferences)
    }

    /// Whether this is the code of one of the project's variants.
    pub fn has_code(&self, digest: Digest) -> bool {
        self.memory.has_code(digest)
    }

    /// Where the last build wrote.
    pub fn output_folder(&self) -> PathBuf {
        lock(&self.ledger).folder().to_owned()
    }

    /// What that folder's index lists.
    pub fn output_listing(&self) -> Listing {
        lock(&self.ledger).listing()
    }

    pub(crate) fn set_preferences(&self, preferences: Preferences) {
        *lock(&self.preferences) = preferences;
    }

    pub(crate) fn snapshot(&self, mid_save: MidSave) -> Snapshot {
        Snapshot::new(self.files.clone(), mid_save).with_overlay(self.overlay.clone())
    }

    /// The plan as of `snapshot`.
    pub(crate) fn plan(&self, snapshot: &Snapshot, surveyor: &dyn Surveyor, scope: Scope) -> Result<Planned> {
        let previous = lock(&self.plan).clone();
        let mut manifest = self.whole_manifest(snapshot)?;
        if let Some(focus) = &self.focus {
            manifest = manifest.excerpt(focus).into();
        }
        snapshot.limit_sources(mib(manifest.tables.limits.source_mib));
        let context = PlanContext { overrides: &self.overrides, snapshot, surveyor };
        let planned = project::plan(manifest, context, scope, previous.as_ref())?;
        let plan = &planned.plan;
        snapshot.set_output_folder(&plan.out);
        if self.has_supplied_sources() && plan.families().any(|family| family.front.compiler.program().is_some()) {
            return Err(Error::invalid("an outside compiler reads the disk, so it can't take supplied sources"));
        }
        if previous.as_ref().is_some_and(|previous| Arc::ptr_eq(previous, plan)) {
            return Ok(planned);
        }
        *lock(&self.plan) = Some(plan.clone());
        let families: HashSet<FamilyId> = plan.all_families().map(|family| family.id).collect();
        // Results that are only remembered would never be offered to a new team cache.
        let has_same_remote =
            previous.is_none_or(|previous| previous.manifest.tables.remote == plan.manifest.tables.remote);
        self.memory.retain(|variant| has_same_remote && families.contains(&variant.family.id));
        Ok(planned)
    }

    pub(crate) fn whole_manifest(&self, snapshot: &Snapshot) -> Result<Arc<Manifest>> {
        let path = self.manifest_name();
        let content = snapshot.read(&path);
        let mut parsed = lock(&self.parsed);
        match (content, &*parsed) {
            (Content::Present(source), Some(known)) if known.source.digest() == source.digest() => Ok(known.clone()),
            (Content::Present(source), _) => Ok(parsed.insert(Manifest::parse(path, source)?.into()).clone()),
            (Content::Unusable(reason), _) => Err(Error::invalid(&*reason)),
            (Content::Absent, _) => {
                let error = Error::invalid(format!("there is no manifest at `{}`", self.manifest.display()));
                Err(error.hint("`shaderd init` writes one"))
            }
        }
    }
}
