//! This program's own file, on systems that know it only by its path.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::stamp::Stamp;

/// As it was when it was first looked at, which a service does as it starts.
static OWN_FILE: LazyLock<Option<(PathBuf, Stamp)>> = LazyLock::new(|| {
    let path = std::env::current_exe().ok()?;
    let stamp = Stamp::at(&path)?;
    Some((path, stamp))
});

/// A path that runs this very program. Another build's worker would not understand this one, and would compile differently.
pub fn own_program() -> io::Result<PathBuf> {
    match &*OWN_FILE {
        Some((path, stamp)) if Stamp::at(path).is_some_and(|now| now.is_same_but_for_a_move(stamp)) => Ok(path.clone()),
        _ => Err(io::Error::other("shaderd was replaced while it ran; run the command again")),
    }
}

/// See [`RUNS_ON_FARMS`](super::RUNS_ON_FARMS).
pub fn own_program_files() -> io::Result<Vec<(String, PathBuf)>> {
    Err(io::ErrorKind::Unsupported.into())
}

/// See [`RUNS_ON_FARMS`](super::RUNS_ON_FARMS).
pub fn files_needed_by(_library: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    Err(io::ErrorKind::Unsupported.into())
}

/// When this program's file was written, in nanoseconds since 1970.
pub fn build_time() -> u64 {
    OWN_FILE.as_ref().map_or(0, |(_, stamp)| stamp.modified as u64)
}
