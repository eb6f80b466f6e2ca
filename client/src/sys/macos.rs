use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The room in `sockaddr_un`, less the NUL.
pub const MAX_SOCKET_PATH: usize = 103;

/// A short name for a folder, for as long as this value lives. It is a link in the user's temporary folder.
pub struct FolderAlias(NamedTempFile<()>);

impl FolderAlias {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let folder = std::path::absolute(folder)?;
        Ok(Self(tempfile::Builder::new().make(|link| std::os::unix::fs::symlink(&folder, link))?))
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }
}

/// It may be called between fork and exec.
pub fn close_on_exec_from(first: libc::c_int) {
    // SAFETY: both are plain system calls that take no pointers. A number that is not open is refused, harmlessly.
    unsafe {
        for descriptor in first..libc::getdtablesize() {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
}
