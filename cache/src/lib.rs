//! A content-addressed cache: blobs as files, small records in sled, and a size cap. [`remote`] and [`server`]
//! share it with a team.
//!
//! Several processes may share one folder. Anything in it may vanish or be damaged at any time, which
//! costs a miss and never gives a wrong answer.

mod blobs;
mod cache;
mod digest;
mod files;
pub mod gate;
mod index;
mod lease;
mod reapi;
mod record;
pub mod remote;
pub mod server;
mod sys;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use blobs::Blobs;
pub use cache::{Cache, Usage};
pub use digest::{Digest, Key, KeyHasher};
pub use files::{
    creating_parent, open_lock_file, persist, read_file, remove_file, remove_with_empty_folders, replace_file, retrying,
};
pub use index::{Answerer, Exchange, Index, Keeper, Serving, Transport};
pub use lease::Lease;
pub use record::{Record, encode};
pub use sys::is_exhaustion;

/// Locks data that stays usable even if a holder panicked, so that one bad request can't take the process with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
