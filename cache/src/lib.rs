//! A content-addressed cache: blobs as files, small records in sled, and a size cap. [`remote`] and [`server`]
//! share it with a team.
//!
//! Several processes may share one folder. Anything in it may vanish or be damaged at any time, which
//! costs a miss and never gives a wrong answer.

mod blobs;
mod cache;
mod digest;
mod index;
mod lease;
mod reapi;
mod record;
pub mod remote;
pub mod server;

use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use blobs::Blobs;
pub use cache::{Cache, Usage};
pub use digest::{Digest, Key, KeyHasher};
pub use index::Index;
pub use lease::Lease;
pub use record::{Record, encode};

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
