mod detach;
mod pipe;

use std::io;
use std::path::{Component, Path, Prefix};

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

pub use self::detach::start_detached_daemon;
pub use self::pipe::listen;

pub const PYTHON: &str = "python";

/// Whether an event says that a written file was closed.
///
/// Windows has none. To find out, one must open the file in a way that makes the editor's next save fail.
pub const REPORTS_CLOSES: bool = false;

/// The kind of file system at `folder`, if it is one that may report no changes made by other machines.
pub fn eventless_file_system(folder: &Path) -> Option<&'static str> {
    // A mapped drive, and a folder of WSL, come out as shares too.
    match folder.canonicalize().ok()?.components().next()? {
        Component::Prefix(prefix) if matches!(prefix.kind(), Prefix::VerbatimUNC(..)) => Some("a network share"),
        _ => None,
    }
}

/// Only memory limits the number of handles.
pub fn raise_descriptor_limit() -> Option<u64> {
    None
}

/// Waits for Ctrl-C or Ctrl-Break, or for the console or the system to close.
pub async fn interrupted() -> io::Result<()> {
    let (mut interrupt, mut breaking) = (ctrl_c()?, ctrl_break()?);
    let (mut close, mut shutdown) = (ctrl_close()?, ctrl_shutdown()?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = breaking.recv() => Ok(()),
        _ = close.recv() => Ok(()),
        _ = shutdown.recv() => Ok(()),
    }
}
