//! The sources of one project as they were last read, so that a file that has not changed is not read or lexed again.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use shaderd_cache::{Digest, lock};
use shaderd_compiler::Source;

use super::spelling::{Spellings, same_but_for_case};
use super::{Content, Disk, Glob, Listing, ProjectPath, RealDisk, Root, Status};
use crate::sys::{self, Stamp};

pub struct Files {
    root: Root,
    disk: Arc<dyn Disk>,
    sources: Mutex<HashMap<ProjectPath, KnownSource>>,
    listings: Mutex<HashMap<Glob, Arc<Listing>>>,
    tools: Mutex<HashMap<PathBuf, KnownTool>>,
}

#[derive(Clone)]
struct KnownSource {
    source: Arc<Source>,
    stamp: Option<Stamp>,
}

struct KnownTool {
    digest: Digest,
    stamp: Stamp,
}

impl Files {
    pub fn new(root: Root, disk: Arc<dyn Disk>) -> Arc<Self> {
        Self { root, disk, sources: Mutex::default(), listings: Mutex::default(), tools: Mutex::default() }.into()
    }

    /// The real files under an absolute folder.
    pub fn in_folder(folder: &Path) -> Arc<Self> {
        let root = Root::new(folder);
        Self::new(root.clone(), Arc::new(RealDisk::new(root)))
    }

    pub fn root(&self) -> &Root {
        &self.root
    }

    pub fn is_folder(&self, path: &ProjectPath) -> bool {
        matches!(self.disk.status(path), Ok(Status::Folder))
    }

    /// Where a path leads once every link on the way has been followed. No file need be there.
    pub(super) fn location(&self, path: &ProjectPath) -> ProjectPath {
        let folder = path.folder();
        match self.disk.real_path(path) {
            Some(real) => real,
            None if folder == *path => folder,
            None => ProjectPath::verbatim(&self.location(&folder).join(path.file_name()).tidy()),
        }
    }

    /// The file that `path` would name if letter case did not count.
    pub fn find_ignoring_case(&self, path: &ProjectPath) -> Option<ProjectPath> {
        let mut found = ProjectPath::verbatim(path.start());
        for part in path.parts() {
            let exact = found.join(part);
            if self.disk.status(&exact).is_ok_and(|status| status != Status::Absent) {
                found = exact;
                continue;
            }
            found = found.join(same_but_for_case(self.disk.names_in(&found).iter(), part)?);
        }
        matches!(self.disk.status(&found), Ok(Status::File { .. })).then_some(found)
    }

    pub(super) fn look(&self, path: &ProjectPath, max_bytes: u64, spellings: &Spellings) -> Content {
        match self.try_look(path, max_bytes, spellings) {
            Ok(Some(source)) => Content::Present(source),
            Ok(None) => Content::Absent,
            Err(error) => Content::unreadable(path, error),
        }
    }

    fn try_look(&self, path: &ProjectPath, max_bytes: u64, spellings: &Spellings) -> io::Result<Option<Arc<Source>>> {
        let stamp = match self.disk.status(path)? {
            Status::Absent | Status::Folder => return Ok(None),
            Status::Special => return Err(io::Error::other("it is not a regular file")),
            Status::File { size, .. } if size > max_bytes => {
                let limit = max_bytes >> 20;
                return Err(io::Error::other(format!("it is larger than {limit} MiB (`limits.source_mib`)")));
            }
            Status::File { stamp, .. } => stamp,
        };
        let correct_path = if sys::IGNORES_CASE { spellings.correct(&*self.disk, path) } else { None };
        let is_spelt_alike = |known: &&KnownSource| known.source.correct_path() == correct_path.as_ref();
        let known = lock(&self.sources).get(path).filter(is_spelt_alike).cloned();
        if let Some(known) = &known
            && stamp.is_some()
            && known.stamp == stamp
        {
            return Ok(Some(known.source.clone()));
        }
        let Some(bytes) = self.disk.read(path, max_bytes)? else { return Ok(None) };
        let real_path = self.disk.real_path(correct_path.as_ref().unwrap_or(path));
        let read = Source::decode(&bytes).map_err(io::Error::other)?.at(real_path).spelt(correct_path);
        let source = match known {
            // Keeping the old one keeps its outline.
            Some(known)
                if known.source.file_digest() == read.file_digest() && known.source.real_path() == read.real_path() =>
            {
                known.source
            }
            _ => Arc::new(read),
        };
        if !source.text().is_empty() {
            lock(&self.sources).insert(path.clone(), KnownSource { source: source.clone(), stamp });
        }
        Ok(Some(source))
    }

    /// Whether the file was there, and not empty, when it was last looked at.
    pub(super) fn had_text(&self, path: &ProjectPath) -> bool {
        lock(&self.sources).contains_key(path)
    }

    pub(super) fn forget(&self, path: &ProjectPath) {
        lock(&self.sources).remove(path);
    }

    pub(super) fn search(&self, glob: &Glob) -> Listing {
        self.disk.search(glob)
    }

    pub(super) fn last_listing(&self, glob: &Glob) -> Option<Arc<Listing>> {
        lock(&self.listings).get(glob).cloned()
    }

    pub(super) fn keep_listing(&self, glob: &Glob, listing: Arc<Listing>) {
        lock(&self.listings).insert(glob.clone(), listing);
    }

    /// The digest of a program or library; `None` if there is none that can be read. The operating system is to run
    /// or load it, so it is never on another [`Disk`] than the real one.
    pub(super) fn identify(&self, path: &Path) -> Option<Digest> {
        let started = SystemTime::now();
        let stamp = Stamp::of_file_at(path)?;
        if let Some(known) = lock(&self.tools).get(path).filter(|known| known.stamp == stamp) {
            return Some(known.digest);
        }
        let file = sys::open_without_blocking(path).ok()?;
        let digest = Digest(blake3::Hasher::new().update_reader(file).ok()?.finalize().into());
        if let Some(stamp) = stamp.if_old_at(started) {
            lock(&self.tools).insert(path.to_owned(), KnownTool { digest, stamp });
        }
        Some(digest)
    }
}
