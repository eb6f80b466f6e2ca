use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// The room in `sockaddr_un`, less the NUL.
pub const MAX_SOCKET_PATH: usize = 107;

/// A short name for a folder, for as long as this value lives.
pub struct FolderAlias(File);

impl FolderAlias {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self(File::open(folder)?))
    }

    pub fn path(&self) -> PathBuf {
        Path::new("/proc/self/fd").join(self.0.as_raw_fd().to_string())
    }
}

/// It may be called between fork and exec.
pub fn close_on_exec_from(first: libc::c_int) {
    // SAFETY: a plain system call that takes no pointers. Old kernels refuse it, harmlessly.
    unsafe { libc::syscall(libc::SYS_close_range, first, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) };
}
