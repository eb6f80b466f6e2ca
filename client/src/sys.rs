//! All that is particular to Linux: sockets, and starting a process that outlives this one.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use tokio::net::UnixStream as Stream;

/// The room in `sockaddr_un`, less the NUL.
const MAX_SOCKET_PATH: usize = 107;
const OWNER_ONLY: u32 = 0o700;
const FIRST_FD_AFTER_STDERR: libc::c_int = 3;

/// A way to name a socket that fits a socket address, however long its real path is.
pub struct ShortPath {
    path: PathBuf,
    _folder: Option<File>,
}

impl ShortPath {
    /// The socket's folder must exist. The path is only good for as long as this value lives.
    pub fn new(socket: &Path) -> io::Result<Self> {
        if socket.as_os_str().len() > MAX_SOCKET_PATH
            && let Some(folder) = socket.parent()
            && let Some(name) = socket.file_name()
        {
            let folder = File::open(folder)?;
            let path = Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name);
            return Ok(Self { path, _folder: Some(folder) });
        }
        Ok(Self { path: socket.to_owned(), _folder: None })
    }
}

impl AsRef<Path> for ShortPath {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

pub async fn connect(socket: &Path) -> io::Result<Stream> {
    let short_path = ShortPath::new(socket)?;
    let stream = Stream::connect(&short_path).await?;
    // SAFETY: geteuid takes nothing and can't fail.
    if stream.peer_cred()?.uid() != unsafe { libc::geteuid() } {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user"));
    }
    Ok(stream)
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs_err::create_dir_all(folder.parent().unwrap_or(folder))?;
    let named =
        |error: io::Error| io::Error::new(error.kind(), format!("cannot create `{}`: {error}", folder.display()));
    std::fs::DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(folder).map_err(named)?;
    fs_err::set_permissions(folder, PermissionsExt::from_mode(OWNER_ONLY))
}

/// Keeps the child from this terminal's signals, and from holding open the pipes that a build tool waits on.
pub fn detach(command: &mut Command) {
    // Its file may be a link or a copy that is named `glslc`.
    command.arg0("shaderd");
    let in_child = || {
        // SAFETY: both are plain system calls that take no pointers. Old kernels refuse the second, harmlessly.
        unsafe {
            libc::setsid();
            libc::syscall(libc::SYS_close_range, FIRST_FD_AFTER_STDERR, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC);
        }
        Ok(())
    };
    // SAFETY: the closure neither allocates nor locks, so it may run between fork and exec.
    unsafe { command.pre_exec(in_child) };
}
