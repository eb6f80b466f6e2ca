//! One request's view of the disk.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use shaderd_cache::{Digest, lock};
use shaderd_compiler::{FOLDER_INDEXES, FolderIndex, Source};

use super::overlay::Overlaid;
use super::reads::DependenciesId;
use super::spelling::Spellings;
use super::{
    Content, Dependencies, Fidelity, Files, Glob, Listing, Overlay, ProjectPath, Reads, Root, from_native, tidy_native,
};

/// The limit before the manifest has set one, and so the manifest's own.
const MAX_MANIFEST_BYTES: u64 = 64 << 20;

/// How long a save may leave a file missing or empty.
const SAVE_GRACE: Duration = Duration::from_millis(300);
const SAVE_POLL: Duration = Duration::from_millis(2);

/// What to do about a file that has just vanished or been emptied, as in the middle of an editor's save.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MidSave {
    TakeAsIs,
    Wait,
}

/// Looks at each file and glob once, and remembers all that it saw.
pub struct Snapshot {
    files: Arc<Files>,
    overlaid: Overlaid,
    /// The output folder, in which no module is looked for.
    out: OnceLock<ProjectPath>,
    mid_save: MidSave,
    /// One deadline for all files, so that removing thousands costs a single wait.
    grace_ends: OnceLock<Instant>,
    max_source_bytes: OnceLock<u64>,
    seen: RwLock<HashMap<ProjectPath, Seen>>,
    spellings: Spellings,
    listings: Mutex<HashMap<Glob, Arc<Listing>>>,
    tools: Mutex<HashMap<PathBuf, Option<Digest>>>,
    /// Many variants read the same paths, so these two are worked out once for them all.
    reads: Mutex<HashMap<Vec<ProjectPath>, Arc<Reads>>>,
    satisfied: Mutex<HashMap<DependenciesId, bool>>,
}

#[derive(Clone)]
struct Seen {
    content: Content,
    max_bytes: u64,
}

/// What a build system that goes by modification times must look at.
pub struct TimedInputs {
    pub files: Vec<String>,
    /// The folders in which a new file could matter.
    pub folders: Vec<String>,
}

impl Snapshot {
    pub fn new(files: Arc<Files>, mid_save: MidSave) -> Self {
        Self {
            files,
            overlaid: Overlaid::new(Overlay::default()),
            out: OnceLock::new(),
            mid_save,
            grace_ends: OnceLock::new(),
            max_source_bytes: OnceLock::new(),
            seen: RwLock::default(),
            spellings: Spellings::default(),
            listings: Mutex::default(),
            tools: Mutex::default(),
            reads: Mutex::default(),
            satisfied: Mutex::default(),
        }
    }

    pub fn with_overlay(self, overlay: Overlay) -> Self {
        Self { overlaid: Overlaid::new(overlay), ..self }
    }

    /// Only the first call counts.
    pub fn set_output_folder(&self, out: &ProjectPath) {
        self.out.get_or_init(|| out.clone());
    }

    pub fn files(&self) -> &Arc<Files> {
        &self.files
    }

    pub fn root(&self) -> &Root {
        self.files.root()
    }

    /// Holds for the files that have not been read yet. Only the first call counts.
    pub fn limit_sources(&self, max_bytes: u64) {
        self.max_source_bytes.get_or_init(|| max_bytes);
    }

    pub fn read(&self, path: &ProjectPath) -> Content {
        if let Some(seen) = self.seen.read().unwrap_or_else(PoisonError::into_inner).get(path) {
            return seen.content.clone();
        }
        let max_bytes = *self.max_source_bytes.get().unwrap_or(&MAX_MANIFEST_BYTES);
        let content = self.look(path, max_bytes);
        // Another thread may have looked meanwhile, and then its answer stands.
        let mut seen = self.seen.write().unwrap_or_else(PoisonError::into_inner);
        seen.entry(path.clone()).or_insert(Seen { content, max_bytes }).content.clone()
    }

    pub fn reads_of(&self, paths: &[ProjectPath]) -> Arc<Reads> {
        if let Some(known) = lock(&self.reads).get(paths) {
            return known.clone();
        }
        let reads = Reads::new(paths.iter().map(|path| (path.clone(), self.read(path))).collect());
        lock(&self.reads).entry(paths.to_vec()).or_insert_with(|| reads.into()).clone()
    }

    /// Whether a result that has these dependencies is true of this snapshot.
    pub fn satisfies(&self, dependencies: &Dependencies) -> bool {
        if let Some(known) = lock(&self.satisfied).get(&dependencies.id) {
            return *known;
        }
        let is_satisfied = dependencies.all_match(|path| self.read(path));
        lock(&self.satisfied).insert(dependencies.id, is_satisfied);
        is_satisfied
    }

    pub fn list(&self, glob: &Glob) -> Arc<Listing> {
        lock(&self.listings).entry(glob.clone()).or_insert_with(|| self.search(glob)).clone()
    }

    /// The digest of a program or library, if there is one at this absolute path.
    pub fn identify(&self, path: &Path) -> Option<Digest> {
        *lock(&self.tools).entry(path.to_owned()).or_insert_with(|| self.files.identify(path))
    }

    /// Whether all that was seen is still so.
    pub fn is_current(&self) -> bool {
        let now = Self {
            overlaid: Overlaid::new(self.overlaid.overlay.clone()),
            out: self.out.clone(),
            max_source_bytes: self.max_source_bytes.clone(),
            ..Self::new(self.files.clone(), MidSave::Wait)
        };
        let is_unchanged = |(path, seen): (&ProjectPath, &Seen)| {
            let content = now.look(path, seen.max_bytes);
            content.digest(Fidelity::Bytes) == seen.content.digest(Fidelity::Bytes)
                && content.correct_path() == seen.content.correct_path()
        };
        let listings = Vec::from_iter(lock(&self.listings).clone());
        self.all_seen().iter().all(is_unchanged)
            && self.tools_are_current()
            && listings.iter().all(|(glob, listing)| now.search(glob).has_same_files(listing))
    }

    pub fn tools_are_current(&self) -> bool {
        lock(&self.tools).iter().all(|(path, digest)| self.files.identify(path) == *digest)
    }

    /// Every source that was looked at, present or not.
    pub fn contents(&self) -> Vec<(ProjectPath, Content)> {
        self.all_seen().into_iter().map(|(path, seen)| (path, seen.content)).collect()
    }

    /// Every source and tool that was looked at, present or not.
    pub fn native_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.all_seen().keys().map(|path| self.root().native(path)).collect();
        paths.extend(lock(&self.tools).keys().cloned());
        paths
    }

    /// The folders in which a new file could match a glob that was listed.
    pub fn glob_folders(&self) -> Vec<PathBuf> {
        let globs: Vec<_> = lock(&self.listings).keys().cloned().collect();
        let folders = globs.iter().flat_map(|glob| self.files.search(glob).folders);
        folders.map(|folder| self.root().native(&folder)).collect()
    }

    pub fn timed_inputs(&self) -> TimedInputs {
        let mut files = BTreeSet::new();
        let mut places: BTreeSet<PathBuf> = self.glob_folders().into_iter().collect();
        for path in self.native_paths() {
            if path.is_file() {
                files.insert(name_for_build_system(&path));
            } else {
                places.extend(path.parent().map(Path::to_owned));
            }
        }
        let nearest_folders = places.iter().filter_map(|place| place.ancestors().find(|folder| folder.is_dir()));
        let folders: BTreeSet<String> = nearest_folders.map(name_for_build_system).collect();
        TimedInputs { files: files.into_iter().collect(), folders: folders.into_iter().collect() }
    }

    fn all_seen(&self) -> HashMap<ProjectPath, Seen> {
        self.seen.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn look(&self, path: &ProjectPath, max_bytes: u64) -> Content {
        if let Some(content) = self.overlaid.look(&self.files, path, max_bytes) {
            return content;
        }
        if let Some(index) = FOLDER_INDEXES.iter().find(|index| index.file_name == path.file_name()) {
            return self.index_of(&path.folder(), index);
        }
        loop {
            let content = self.files.look(path, max_bytes, &self.spellings);
            if content.source().is_some_and(|source| !source.text().is_empty()) {
                return content;
            }
            if matches!(content, Content::Absent)
                && let Some(direct) = self.overlaid.past_own_folder(path).filter(|direct| direct != path)
            {
                return self.read(&direct);
            }
            let may_be_saving = self.mid_save == MidSave::Wait && self.files.had_text(path);
            if !may_be_saving || Instant::now() >= *self.grace_ends.get_or_init(|| Instant::now() + SAVE_GRACE) {
                self.files.forget(path);
                return content;
            }
            std::thread::sleep(SAVE_POLL);
        }
    }

    fn index_of(&self, folder: &ProjectPath, index: &FolderIndex) -> Content {
        let skipped = self.out.get().cloned().unwrap_or_else(|| folder.join(index.file_name));
        let glob = match Glob::below(folder, index.pattern, &skipped) {
            Ok(glob) => glob,
            Err(error) => return Content::Unusable(error.to_string().into()),
        };
        let listing = self.list(&glob);
        let overlaid = self.overlaid.paths().filter(|path| glob.matches(path));
        let line =
            |path: &ProjectPath| Some(format!("{} {path}\n", (index.name_of)(self.read(path).source()?.text())?));
        let text: String = listing.files.iter().chain(overlaid).filter_map(line).collect();
        Content::Present(Source::new(text.into()).into())
    }

    fn search(&self, glob: &Glob) -> Arc<Listing> {
        let mut listing = self.files.search(glob);
        if self.mid_save == MidSave::Wait
            && let Some(previous) = self.files.last_listing(glob)
        {
            for path in &previous.files {
                if !listing.files.contains(path) && self.look(path, MAX_MANIFEST_BYTES).source().is_some() {
                    listing.files.insert(path.clone());
                }
            }
        }
        let listing = Arc::new(listing);
        self.files.keep_listing(glob, listing.clone());
        listing
    }
}

/// Such tools drop `..` as text, which is wrong after a symbolic link.
fn name_for_build_system(path: &Path) -> String {
    if path.components().all(|part| part != Component::ParentDir) {
        return tidy_native(path);
    }
    from_native(path.canonicalize().as_deref().unwrap_or(path)).to_string()
}
