//! All of the engine that is particular to an operating system: file identity, locks and processes.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "linux"))]
mod program_file;
mod stamp;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use self::linux::*;
#[cfg(target_os = "macos")]
pub use self::macos::*;
#[cfg(not(target_os = "linux"))]
pub use self::program_file::*;
pub use self::stamp::{Entry, Stamp};
#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// Whether a path in the wrong letter case usually finds its file.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// Farms run Linux.
pub const RUNS_ON_FARMS: bool = cfg!(target_os = "linux");

impl Stamp {
    pub fn at(path: &std::path::Path) -> Option<Self> {
        match look_at(path).ok()? {
            Entry::File(stamp) | Entry::Folder(stamp) | Entry::Special(stamp) => Some(stamp),
        }
    }

    /// `None` unless there is a regular file.
    pub fn of_file_at(path: &std::path::Path) -> Option<Self> {
        if let Ok(Entry::File(stamp)) = look_at(path) { Some(stamp) } else { None }
    }
}
