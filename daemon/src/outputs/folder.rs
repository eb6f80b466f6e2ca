//! Files in the output folder: locked, replaced atomically, and removed only if they are ours.

use std::fs::TryLockError;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use fs_err::File;
use shaderd_cache::Digest;

use super::is_allowed;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::lock;
use crate::sys::Stamp;

/// Holds files being written, and the journal. It only outlasts a build that was killed.
pub const SCRATCH: &str = ".shaderd";

const LOCK_POLL: Duration = Duration::from_millis(5);

pub struct Folder {
    pub path: PathBuf,
    /// Lists each file before it is put in place, so that those of a killed build can be told from a user's.
    journal: Mutex<Option<File>>,
    staged: AtomicU64,
    _lock: std::fs::File,
}

impl Folder {
    /// Waits until no other build, of any process, is writing to it, and tells whether one was.
    pub fn lock(path: &Path, cancel: &Cancel) -> Result<(Self, bool)> {
        fs_err::create_dir_all(path).map_err(Error::output)?;
        let handle = File::open(path).map_err(Error::output)?.into_file();
        let mut waited = false;
        // Some network file systems have no locks. Replacing files is still atomic there.
        while matches!(handle.try_lock(), Err(TryLockError::WouldBlock)) {
            cancel.check()?;
            std::thread::sleep(LOCK_POLL);
            waited = true;
        }
        Ok((
            Self { path: path.to_owned(), journal: Mutex::default(), staged: AtomicU64::new(0), _lock: handle },
            waited,
        ))
    }

    /// The files that this build wrote, and any killed one before it.
    pub fn journalled(&self) -> io::Result<Vec<(String, Digest)>> {
        let entry = |line: &str| {
            let (digest, path) = line.split_once(' ').filter(|(_, path)| is_allowed(path))?;
            Some((path.to_owned(), digest.parse().ok()?))
        };
        Ok(String::from_utf8_lossy(&read_if_file(&self.scratch("journal"))?.unwrap_or_default())
            .lines()
            .filter_map(entry)
            .collect())
    }

    /// Whether the file has this digest. `stamp` saves reading it, and is brought up to date.
    pub fn holds(&self, path: &str, digest: Digest, stamp: &mut Option<Stamp>) -> bool {
        let (path, started) = (self.path.join(path), SystemTime::now());
        let Some(found) = path.metadata().ok().filter(|metadata| metadata.is_file()).as_ref().map(Stamp::of) else {
            return false;
        };
        if *stamp == Some(found) {
            return true;
        }
        let matches = std::fs::read(path).is_ok_and(|bytes| Digest::of(&bytes) == digest);
        *stamp = Some(found).filter(|found| matches && found.was_old_at(started));
        matches
    }

    pub fn write_output(&self, path: &str, digest: Digest, bytes: &[u8]) -> io::Result<Stamp> {
        let mut journal = lock(&self.journal);
        if journal.is_none() {
            fs_err::create_dir_all(self.scratch(""))?;
            *journal = Some(File::options().create(true).append(true).open(self.scratch("journal"))?);
        }
        // The newline comes first, in case a killed build left half a line.
        journal.iter_mut().try_for_each(|journal| journal.write_all(format!("\n{digest} {path}").as_bytes()))?;
        drop(journal);
        self.replace(path, |file| file.write_all(bytes))
    }

    pub fn replace(&self, path: &str, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Stamp> {
        let staged = self.scratch(&self.staged.fetch_add(1, Ordering::Relaxed).to_string());
        let mut file = shaderd_cache::creating_parent(&staged, || File::create(&staged))?;
        fill(&mut file)?;
        // Any later write, even in the same tick of the clock, now changes the stamp.
        file.set_modified(file.metadata()?.modified()? - Duration::from_nanos(1))?;
        let destination = self.path.join(path);
        shaderd_cache::creating_parent(&destination, || fs_err::rename(&staged, &destination))?;
        Ok(Stamp::of(&file.metadata()?))
    }

    /// Removes the file if it is still as it was written, and then the folders that this leaves empty.
    pub fn remove(&self, path: &str, digest: Digest) -> io::Result<()> {
        if read_if_file(&self.path.join(path))?.is_some_and(|bytes| Digest::of(&bytes) == digest) {
            fs_err::remove_file(self.path.join(path))?;
            let folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            let _ = folders.map(|folder| self.path.join(folder)).try_for_each(std::fs::remove_dir);
        }
        Ok(())
    }

    /// Call this once index.json accounts for every file.
    pub fn clear_scratch(&self) {
        let _ = std::fs::remove_dir_all(self.scratch(""));
    }

    fn scratch(&self, name: &str) -> PathBuf {
        self.path.join(SCRATCH).join(name)
    }
}

/// A file that can't be read just now is an error, since to take it for absent would orphan outputs.
pub fn read_if_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    path.is_file().then(|| fs_err::read(path)).transpose()
}
