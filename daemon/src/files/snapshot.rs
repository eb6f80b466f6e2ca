//! One request's view of the disk.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use shaderd_cache::Digest;

use super::{Content, Fidelity, Files, Glob, Listing, tidy};
use crate::lock;

/// The limit before the manifest has set one, and so the manifest's own.
const MAX_MANIFEST_BYTES: u64 = 64 << 20;

/// How long a save may leave a file missing or empty.
const SAVE_GRACE: Duration = Duration::from_millis(300);
const SAVE_POLL: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    None,
    /// An editor may be in the middle of a save: wait a moment for a file that has just vanished or been emptied.
    WaitForSaves,
}

/// Looks at each file and glob once, and remembers all that it saw.
pub struct Snapshot {
    pub files: Arc<Files>,
    patience: Patience,
    /// One deadline for all files, so that removing thousands costs a single wait.
    grace_ends: OnceLock<Instant>,
    max_source_bytes: OnceLock<u64>,
    seen: RwLock<HashMap<Arc<str>, Seen>>,
    listings: Mutex<HashMap<Glob, Arc<Listing>>>,
    programs: Mutex<HashMap<PathBuf, Option<Digest>>>,
}

#[derive(Clone)]
struct Seen {
    content: Content,
    max_bytes: u64,
}

impl Snapshot {
    pub fn new(files: Arc<Files>, patience: Patience) -> Self {
        let (seen, listings, programs) = Default::default();
        Self {
            files,
            patience,
            grace_ends: OnceLock::new(),
            max_source_bytes: OnceLock::new(),
            seen,
            listings,
            programs,
        }
    }

    pub fn limit_sources(&self, max_bytes: u64) {
        self.max_source_bytes.get_or_init(|| max_bytes);
    }

    pub fn read(&self, path: &str) -> Content {
        self.read_shared(path).1
    }

    /// Also gives the path as a string that all its readers share.
    pub(super) fn read_shared(&self, path: &str) -> (Arc<str>, Content) {
        if let Some((path, seen)) = self.seen.read().unwrap_or_else(PoisonError::into_inner).get_key_value(path) {
            return (path.clone(), seen.content.clone());
        }
        let (path, max_bytes) = (Arc::from(path), *self.max_source_bytes.get().unwrap_or(&MAX_MANIFEST_BYTES));
        let content = self.look(&path, max_bytes);
        let mut seen = self.seen.write().unwrap_or_else(PoisonError::into_inner);
        (path.clone(), seen.entry(path).or_insert(Seen { content, max_bytes }).content.clone())
    }

    pub fn list(&self, glob: &Glob) -> Arc<Listing> {
        lock(&self.listings).entry(glob.clone()).or_insert_with(|| self.walk(glob)).clone()
    }

    /// The digest of a program or library, if there is one at this absolute path.
    pub fn identify(&self, path: &Path) -> Option<Digest> {
        *lock(&self.programs).entry(path.to_owned()).or_insert_with(|| self.files.identify(path))
    }

    /// Whether all that was seen is still so.
    pub fn is_current(&self) -> bool {
        let now = Self::new(self.files.clone(), Patience::WaitForSaves);
        let listings = Vec::from_iter(lock(&self.listings).clone());
        self.all_seen().iter().all(|(path, seen)| {
            now.look(path, seen.max_bytes).digest(Fidelity::Bytes) == seen.content.digest(Fidelity::Bytes)
        }) && self.programs_are_current()
            && listings.iter().all(|(glob, listing)| now.walk(glob).has_same_files(listing))
    }

    pub fn programs_are_current(&self) -> bool {
        lock(&self.programs).iter().all(|(path, digest)| self.files.identify(path) == *digest)
    }

    /// Every path that was looked at, present or not.
    pub fn paths(&self) -> Vec<PathBuf> {
        let sources = self.all_seen().into_keys().map(|path| self.files.root.join(&*path));
        sources.chain(lock(&self.programs).keys().cloned()).collect()
    }

    /// For a build system that goes by modification times: the files that were read, and the folders in which a new
    /// file could matter.
    pub fn timed_inputs(&self) -> [Vec<String>; 2] {
        let (files, absent): (BTreeSet<_>, BTreeSet<_>) = self.paths().into_iter().partition(|path| path.is_file());
        let searched = self.glob_folders().into_iter().map(|folder| self.files.root.join(folder));
        let places = absent.iter().filter_map(|path| path.parent().map(Path::to_owned)).chain(searched);
        let folders =
            places.filter_map(|place| Some(place.ancestors().find(|folder| folder.is_dir())?.to_owned())).collect();
        // Such tools drop `..` as text, which is wrong after a symbolic link.
        let name = |path: PathBuf| match path.components().any(|part| part == Component::ParentDir) {
            true => path.canonicalize().unwrap_or(path).to_string_lossy().into_owned(),
            false => tidy(&path.to_string_lossy()),
        };
        [files, folders].map(|paths| paths.into_iter().map(name).collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Every source that was looked at, present or not.
    pub fn contents(&self) -> Vec<(Arc<str>, Content)> {
        self.all_seen().into_iter().map(|(path, seen)| (path, seen.content)).collect()
    }

    /// The folders in which a new file could match a glob that was listed.
    pub fn glob_folders(&self) -> Vec<String> {
        let globs: Vec<_> = lock(&self.listings).keys().cloned().collect();
        globs.iter().flat_map(|glob| glob.walk(&self.files.root).folders).collect()
    }

    fn all_seen(&self) -> HashMap<Arc<str>, Seen> {
        self.seen.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn look(&self, path: &Arc<str>, max_bytes: u64) -> Content {
        loop {
            let content = self.files.look(path, max_bytes);
            if content.source().is_some_and(|source| !source.text().is_empty()) {
                return content;
            }
            let may_be_saving = self.patience == Patience::WaitForSaves && self.files.had_text(path);
            if !may_be_saving || Instant::now() >= *self.grace_ends.get_or_init(|| Instant::now() + SAVE_GRACE) {
                self.files.forget(path);
                return content;
            }
            std::thread::sleep(SAVE_POLL);
        }
    }

    fn walk(&self, glob: &Glob) -> Arc<Listing> {
        let mut listing = glob.walk(&self.files.root);
        let previous =
            lock(&self.files.listings).get(glob).cloned().filter(|_| self.patience == Patience::WaitForSaves);
        for path in previous.iter().flat_map(|previous| &previous.files) {
            if !listing.files.contains(path) && self.look(&path.as_str().into(), MAX_MANIFEST_BYTES).source().is_some()
            {
                listing.files.insert(path.clone());
            }
        }
        let listing = Arc::new(listing);
        lock(&self.files.listings).insert(glob.clone(), listing.clone());
        listing
    }
}
