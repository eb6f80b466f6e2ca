//! The only code that reads a project's files. Events and memory are never trusted: each request looks at the disk.

mod glob;
mod inputs;
mod snapshot;

use std::collections::HashMap;
use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub use glob::{Glob, Listing};
pub use inputs::{Inputs, Reads};
use shaderd_cache::Digest;
use shaderd_compiler::Source;
pub use snapshot::{Patience, Snapshot};

use crate::lock;
use crate::sys::{self, Stamp};

#[derive(Clone)]
pub enum Content {
    Absent,
    /// It exists but can't be a source, for this reason.
    Unusable(Arc<str>),
    Present(Arc<Source>),
}

impl Content {
    pub fn source(&self) -> Option<&Arc<Source>> {
        if let Self::Present(source) = self { Some(source) } else { None }
    }

    /// `None` if the file is absent.
    pub fn digest(&self, fidelity: Fidelity) -> Option<Digest> {
        Some(match (self, fidelity) {
            (Self::Absent, _) => return None,
            (Self::Unusable(reason), _) => Digest::of(&[b"\0", reason.as_bytes()].concat()),
            (Self::Present(source), Fidelity::Tokens) => Digest(source.token_digest()),
            (Self::Present(source), Fidelity::Text) => Digest(source.digest()),
            (Self::Present(source), Fidelity::Bytes) => Digest(source.file_digest()),
        })
    }
}

/// How much of a file a result depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fidelity {
    /// Not its comments or spacing.
    Tokens,
    /// Not its encoding or line ends.
    Text,
    Bytes,
}

/// The sources of one project as they were last read.
pub struct Files {
    pub root: PathBuf,
    known: Mutex<HashMap<Arc<str>, Known>>,
    listings: Mutex<HashMap<Glob, Arc<Listing>>>,
    programs: Mutex<HashMap<PathBuf, (Stamp, Digest)>>,
    /// A source that is not on the disk, and its path.
    supplied: Option<(&'static str, Vec<u8>)>,
}

#[derive(Clone)]
struct Known {
    source: Arc<Source>,
    /// Absent while the file is so new that another write could leave its stamp as it is.
    stamp: Option<Stamp>,
}

impl Files {
    pub fn new(root: PathBuf) -> Self {
        Self { root, known: Mutex::default(), listings: Mutex::default(), programs: Mutex::default(), supplied: None }
    }

    pub fn supplying(self, path: &'static str, bytes: &[u8]) -> Self {
        Self { supplied: Some((path, bytes.to_vec())), ..self }
    }

    fn had_text(&self, path: &str) -> bool {
        lock(&self.known).contains_key(path)
    }

    fn forget(&self, path: &str) {
        lock(&self.known).remove(path);
    }

    fn look(&self, path: &Arc<str>, max_bytes: u64) -> Content {
        match self.try_look(path, max_bytes) {
            Ok(Some(source)) => Content::Present(source),
            Ok(None) => Content::Absent,
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => Content::Absent,
            Err(error) => Content::Unusable(format!("cannot read `{}`: {error}", tidy(path)).into()),
        }
    }

    fn try_look(&self, path: &Arc<str>, max_bytes: u64) -> io::Result<Option<Arc<Source>>> {
        let too_large = || io::Error::other(format!("it is larger than {} MiB (`limits.source_mib`)", max_bytes >> 20));
        match self.supplied.as_ref().filter(|(name, _)| *name == &**path) {
            Some((_, bytes)) if bytes.len() as u64 > max_bytes => return Err(too_large()),
            Some((_, bytes)) => return Ok(Some(Source::decode(bytes).map_err(io::Error::other)?.into())),
            None => {}
        }
        let (full_path, started) = (self.root.join(&**path), SystemTime::now());
        let metadata = full_path.metadata()?;
        if metadata.is_dir() {
            return Ok(None);
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > max_bytes {
            return Err(too_large());
        }
        let (stamp, known) = (Stamp::of(&metadata), lock(&self.known).get(path).cloned());
        if let Some(known) = known.as_ref().filter(|known| known.stamp == Some(stamp)) {
            return Ok(Some(known.source.clone()));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        sys::open_without_blocking(&full_path)?.take(max_bytes).read_to_end(&mut bytes)?;
        let read = Source::decode(&bytes).map_err(io::Error::other)?;
        // Keeping the old one keeps its outline.
        let source = known
            .map(|known| known.source)
            .filter(|old| old.file_digest() == read.file_digest())
            .unwrap_or_else(|| read.into());
        let stamp = Some(stamp).filter(|stamp| stamp.was_old_at(started));
        if !source.text().is_empty() {
            lock(&self.known).insert(path.clone(), Known { source: source.clone(), stamp });
        }
        Ok(Some(source))
    }

    /// The digest of a program or library; `None` if there is none that can be read.
    fn identify(&self, path: &Path) -> Option<Digest> {
        let started = SystemTime::now();
        let stamp = Stamp::of(&path.metadata().ok().filter(|metadata| metadata.is_file())?);
        if let Some((_, digest)) = lock(&self.programs).get(path).filter(|(known, _)| *known == stamp) {
            return Some(*digest);
        }
        let digest =
            Digest(blake3::Hasher::new().update_reader(sys::open_without_blocking(path).ok()?).ok()?.finalize().into());
        lock(&self.programs).extend(stamp.was_old_at(started).then(|| (path.to_owned(), (stamp, digest))));
        Some(digest)
    }

    /// The file that `path` would name if letter case did not count.
    pub fn find_ignoring_case(&self, path: &str) -> Option<String> {
        let mut found = PathBuf::new();
        for part in Path::new(path) {
            if self.root.join(&found).join(part).exists() {
                found.push(part);
                continue;
            }
            let wanted = part.to_string_lossy().to_lowercase();
            let names = self.root.join(&found).read_dir().ok()?.flatten().map(|entry| entry.file_name());
            found.push(names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()?);
        }
        self.root.join(&found).is_file().then(|| tidy(&found.to_string_lossy()))
    }
}

/// A path as people should see it, with `a/../b` as `b`. After a symbolic link it may name another file.
pub fn tidy(path: &str) -> String {
    let mut tidy = PathBuf::new();
    for part in Path::new(path).components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && tidy.file_name().is_some() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    tidy.to_string_lossy().into_owned()
}
