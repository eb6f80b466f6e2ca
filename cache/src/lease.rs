//! Keeps eviction, in any process, away from what a running build uses.
//!
//! A lease is a locked file. Using a blob sets its time to now, so every blob that the build has used is at
//! least as new as that file.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use tempfile::NamedTempFile;

use crate::blobs::children;
use crate::files::in_folder;
use crate::sys;

pub struct Lease {
    _file: NamedTempFile,
}

impl Lease {
    pub(crate) fn take(folder: &Path) -> io::Result<Self> {
        // 1. We create the file. 2. A collector finds it unlocked, and removes it as abandoned. 3. We lock it.
        // So it only counts if it is still there afterwards.
        loop {
            let file = in_folder(folder, || tempfile::Builder::new().make_in(folder, sys::create_private))?;
            file.as_file().lock()?;
            if file.path().exists() {
                return Ok(Self { _file: file });
            }
        }
    }
}

/// When the oldest lease that is still held was taken. Leases of dead processes are removed.
pub(crate) fn oldest(folder: &Path) -> Option<SystemTime> {
    let taken_at = |entry: std::fs::DirEntry| {
        let file = File::open(entry.path()).ok()?;
        if file.try_lock().is_ok() {
            let _ = std::fs::remove_file(entry.path());
            return None;
        }
        file.metadata().ok()?.modified().ok()
    };
    children(folder).filter_map(taken_at).min()
}
