//! Files in the output folder: locked, replaced atomically, and removed only if they are ours.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use fs_err::File;
use shaderd_cache::{Digest, lock};
use tokio::sync::oneshot;

use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::project::is_allowed_output;
use crate::sys::{self, FolderLock, Stamp};
use crate::vfs::generated::{JOURNAL_NAME, SCRATCH_FOLDER, journal_entries};
use crate::vfs::may_be_source;

/// The least by which NTFS can tell two times apart.
const CLOCK_TICK: Duration = Duration::from_nanos(100);

pub struct Folder {
    pub path: PathBuf,
    /// Another build was writing to it, and had to be waited for.
    pub was_contended: bool,
    /// Lists each file before it is put in place, so that those of a killed build can be told from a user's.
    journal: Mutex<Option<File>>,
    staged: AtomicU64,
    /// The client's umask, if that differs from this process's.
    umask: Option<u32>,
    _lock: FolderLock,
}

/// What is at the path of an output.
pub enum FileState {
    Nothing,
    /// The file has the wanted contents. While it keeps this stamp, it need not be read again.
    Wanted(Option<Stamp>),
    /// The file that a build wrote before.
    Outdated,
    /// Someone else has written it.
    Foreign {
        may_be_source: bool,
    },
}

impl Folder {
    /// Waits until no other build, of any process, is writing to it.
    pub fn lock(path: &Path, umask: Option<u32>, cancel: &Cancel, before_waiting: impl FnOnce()) -> Result<Self> {
        let umask = umask.filter(|umask| sys::umask() != Some(*umask));
        create_folders(path, umask).map_err(Error::output)?;
        let taken = FolderLock::try_take(path).map_err(Error::output)?;
        let was_contended = taken.is_none();
        if was_contended {
            before_waiting();
        }
        let folder_lock = taken.map_or_else(|| wait_for_lock(path, cancel), Ok)?;
        Ok(Self {
            path: path.to_owned(),
            was_contended,
            journal: Mutex::default(),
            staged: AtomicU64::new(0),
            umask,
            _lock: folder_lock,
        })
    }

    /// The files that this build wrote, and any killed one before it.
    pub fn journalled(&self) -> io::Result<Vec<(String, Digest)>> {
        let journal = read_if_file(&self.scratch(JOURNAL_NAME))?.unwrap_or_default();
        Ok(journal_entries(&journal).into_iter().filter(|(path, _)| is_allowed_output(path)).collect())
    }

    /// `before` is the digest that a build last gave it. With a stamp that vouches for that, the file is not read.
    pub fn look(&self, path: &str, wanted: Digest, before: Option<(Digest, Option<Stamp>)>) -> FileState {
        let path = self.path.join(path);
        let (written, vouching) = before.map_or((None, None), |(digest, stamp)| (Some(digest), stamp));
        let unchanged = || if written == Some(wanted) { FileState::Wanted(vouching) } else { FileState::Outdated };
        if vouching.is_some_and(|stamp| sys::surely_has_stamp(&path, stamp)) {
            return unchanged();
        }
        let started = SystemTime::now();
        let Some(stamp) = Stamp::of_file_at(&path) else { return FileState::Nothing };
        if vouching == Some(stamp) {
            return unchanged();
        }
        let Ok(bytes) = shaderd_cache::read_file(&path) else { return FileState::Foreign { may_be_source: true } };
        match Digest::of(&bytes) {
            digest if digest == wanted => FileState::Wanted(stamp.if_old_at(started)),
            digest if Some(digest) == written => FileState::Outdated,
            _ => FileState::Foreign { may_be_source: may_be_source(&bytes) },
        }
    }

    pub fn write_output(&self, path: &str, digest: Digest, bytes: &[u8]) -> io::Result<Stamp> {
        self.add_to_journal(path, digest)?;
        self.replace(path, |file| file.write_all(bytes))
    }

    fn add_to_journal(&self, path: &str, digest: Digest) -> io::Result<()> {
        let mut journal = lock(&self.journal);
        let file = match &mut *journal {
            Some(file) => file,
            None => {
                create_folders(&self.scratch(""), self.umask)?;
                journal.insert(File::options().create(true).append(true).open(self.scratch(JOURNAL_NAME))?)
            }
        };
        // The newline comes first, in case a killed build left half a line.
        file.write_all(format!("\n{digest} {path}").as_bytes())
    }

    pub fn replace(&self, path: &str, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<Stamp> {
        let staged = self.scratch(&self.staged.fetch_add(1, Ordering::Relaxed).to_string());
        let mut file = shaderd_cache::creating_parent(&staged, || File::create(&staged))?;
        fill(&mut file)?;
        // Any later write, even in the same tick of the clock, now changes the stamp.
        file.set_modified(file.metadata()?.modified()? - CLOCK_TICK)?;
        // On Windows, a game could not open a file that is still open for writing.
        drop(file);
        let destination = self.path.join(path);
        if let Some(umask) = self.umask {
            sys::apply_umask(&staged, umask)?;
            create_folders(&destination.with_file_name(""), self.umask)?;
        }
        let written = Stamp::at(&staged).unwrap_or_default();
        shaderd_cache::replace_file(&staged, &destination)?;
        // If another has written to it already, the earlier stamp will never match.
        Ok(Stamp::at(&destination).filter(|moved| moved.is_same_but_for_a_move(&written)).unwrap_or(written))
    }

    /// If the two paths lead to one file, as they do where letter case is ignored, spells it as `new` and says so.
    pub fn respell(&self, old: &str, new: &str) -> bool {
        let stamps = Stamp::at(&self.path.join(old)).zip(Stamp::at(&self.path.join(new)));
        if !stamps.is_some_and(|(old, new)| old.is_same_file(&new)) {
            return false;
        }
        for (old, new) in Path::new(old).ancestors().zip(Path::new(new).ancestors()) {
            if let Some(name) = new.file_name().filter(|name| Some(*name) != old.file_name()) {
                // The old spelling works here too.
                let _ = std::fs::rename(self.path.join(old), self.path.join(old).with_file_name(name));
            }
        }
        true
    }

    /// Removes the file if it is still as it was written, and then the folders that this leaves empty.
    pub fn remove(&self, path: &str, digest: Digest) -> io::Result<()> {
        if read_if_file(&self.path.join(path))?.is_some_and(|bytes| Digest::of(&bytes) == digest) {
            shaderd_cache::remove_with_empty_folders(&self.path, Path::new(path))?;
        }
        Ok(())
    }

    /// Call this once index.json accounts for every file.
    pub fn clear_scratch(&self) {
        *lock(&self.journal) = None;
        let _ = std::fs::remove_dir_all(self.scratch(""));
    }

    fn scratch(&self, name: &str) -> PathBuf {
        self.path.join(SCRATCH_FOLDER).join(name)
    }
}

fn create_folders(path: &Path, umask: Option<u32>) -> io::Result<()> {
    let Some(umask) = umask else { return fs_err::create_dir_all(path) };
    let missing = Vec::from_iter(path.ancestors().take_while(|folder| !folder.exists()));
    fs_err::create_dir_all(path)?;
    missing.into_iter().try_for_each(|folder| sys::apply_umask(folder, umask))
}

/// Nothing can interrupt the wait for a lock, so another thread does it. After a cancellation that thread lets go of
/// the lock as soon as it has it.
fn wait_for_lock(path: &Path, cancel: &Cancel) -> Result<FolderLock> {
    let (sender, locked) = oneshot::channel();
    let path = path.to_owned();
    std::thread::Builder::new().spawn(move || sender.send(FolderLock::wait_for(&path)))?;
    cancel.wait(locked)?.expect("the thread always answers").map_err(Error::output)
}

/// A file that can't be read just now is an error, since to take it for absent would orphan outputs.
pub fn read_if_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    path.is_file().then(|| shaderd_cache::read_file(path)).transpose()
}
