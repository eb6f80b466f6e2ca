//! A content-addressed cache: blobs as files, small records in sled, and a size cap. [`remote`] and [`server`]
//! share it with a team.
//!
//! Several processes may share one folder. Anything in it may vanish or be damaged at any time, which
//! costs a miss and never gives a wrong answer.

mod blobs;
mod digest;
mod eviction;
mod index;
mod lease;
mod reapi;
mod record;
pub mod remote;
pub mod server;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use blobs::Blobs;
pub use digest::{Digest, Key, KeyHasher};
pub use eviction::Usage;
pub use index::Index;
pub use lease::Lease;
pub use record::{Record, encode};

/// A new format gets a new folder, so versions never read or damage each other's data.
const FORMAT_FOLDER: &str = "v1";

pub struct Cache {
    pub blobs: Blobs,
    pub index: Index,
    folder: PathBuf,
}

impl Cache {
    /// Opens the cache under `root`, creating it if need be.
    pub fn open(root: &Path) -> io::Result<Self> {
        let folder = root.join(FORMAT_FOLDER);
        fs_err::create_dir_all(&folder)?;
        Ok(Self { blobs: Blobs::new(&folder), index: Index::open(&folder)?, folder })
    }

    /// The folder of this format version, for data that callers keep beside the cache.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Protects every blob that is stored or used from now until the lease is dropped.
    pub fn lease(&self) -> io::Result<Lease> {
        Lease::take(&self.leases_folder())
    }

    fn leases_folder(&self) -> PathBuf {
        self.folder.join("leases")
    }
}

/// Runs `create`, and again after making the folder that `path` is in if that was missing.
pub fn creating_parent<T>(path: &Path, create: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    in_folder(path.parent().unwrap_or(path), create)
}

fn in_folder<T>(folder: &Path, mut create: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs_err::create_dir_all(folder)?;
            create()
        }
        result => result,
    }
}

/// Locks data that stays usable even if a holder panicked, so that one bad request can't take the process with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
