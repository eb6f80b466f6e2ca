//! Working with files that other programs use too. On Windows, one that has a file open can keep others from it.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use tempfile::NamedTempFile;

use crate::sys;

/// The pauses between retries. A virus scanner or an indexer lets go of a file well within their sum.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(1))
    .with_max_delay(Duration::from_millis(100))
    .with_total_delay(Some(Duration::from_secs(2)))
    .without_max_times();

/// Runs `create`, and again after making the folder that `path` is in if that was missing.
pub fn creating_parent<T>(path: &Path, create: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    in_folder(path.parent().unwrap_or(path), create)
}

pub(crate) fn in_folder<T>(folder: &Path, mut create: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs_err::create_dir_all(folder)?;
            create()
        }
        result => result,
    }
}

/// Runs `access` again for a while if another program has the file open. If it still does, the error is `ResourceBusy`.
///
/// `access` must give the system's own error, which `fs_err` hides.
pub fn retrying<T>(access: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    match access.retry(PAUSES).when(sys::may_be_held_open).call() {
        Err(error) if sys::may_be_held_open(&error) => {
            let doubt = if error.kind() == io::ErrorKind::PermissionDenied { ", or it is protected" } else { "" };
            Err(io::Error::new(io::ErrorKind::ResourceBusy, format!("another program has it open{doubt}")))
        }
        result => result,
    }
}

pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    retrying(|| std::fs::read(path)).map_err(|error| naming("read", path, error))
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    retrying(|| std::fs::remove_file(path)).map_err(|error| naming("remove", path, error))
}

/// Removes a file under `root`, and then the folders on the way to it that this leaves empty.
pub fn remove_with_empty_folders(root: &Path, file: &Path) -> io::Result<()> {
    remove_file(&root.join(file))?;
    let folders = file.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    let _ = folders.map(|folder| root.join(folder)).try_for_each(std::fs::remove_dir);
    Ok(())
}

/// Moves `staged` to `path`, atomically. If that fails, the file at `path` is as it was.
pub fn replace_file(staged: &Path, path: &Path) -> io::Result<()> {
    let rename = || retrying(|| std::fs::rename(staged, path)).map_err(|error| naming("replace", path, error));
    creating_parent(path, rename)
}

/// Moves a temporary file to `path` atomically, and removes it if that fails.
pub fn persist(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    let mut staged = staged.into_temp_path();
    replace_file(&staged, path)?;
    staged.disable_cleanup(true);
    Ok(())
}

/// Opens a file that is only ever locked. It is not emptied, which Windows refuses while another has the lock.
pub fn open_lock_file(path: &Path) -> io::Result<File> {
    Ok(fs_err::File::options().write(true).create(true).truncate(false).open(path)?.into_file())
}

fn naming(verb: &str, path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("failed to {verb} `{}`: {error}", path.display()))
}
