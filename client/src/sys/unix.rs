use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tokio::net::UnixStream;

#[cfg(target_os = "linux")]
use super::linux::{self as system, FolderAlias};
#[cfg(target_os = "macos")]
use super::macos::{self as system, FolderAlias};

pub const SOCKET_NAME: &str = "daemon.sock";

const OWNER_ONLY: u32 = 0o700;
const FIRST_FD_AFTER_STDERR: libc::c_int = 3;

/// A way to name a socket that fits a socket address, however long its real path is.
pub struct ShortPath {
    path: PathBuf,
    _folder: Option<FolderAlias>,
}

impl ShortPath {
    /// The socket's folder must exist. The path is only good for as long as this value lives.
    pub fn new(socket: &Path) -> io::Result<Self> {
        if socket.as_os_str().len() > system::MAX_SOCKET_PATH
            && let Some(folder) = socket.parent()
            && let Some(name) = socket.file_name()
        {
            let folder = FolderAlias::new(folder)?;
            return Ok(Self { path: folder.path().join(name), _folder: Some(folder) });
        }
        Ok(Self { path: socket.to_owned(), _folder: None })
    }
}

impl AsRef<Path> for ShortPath {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

/// Only to a process of this user.
pub async fn connect(socket: &Path) -> io::Result<UnixStream> {
    let short_path = ShortPath::new(socket)?;
    let stream = UnixStream::connect(&short_path).await?;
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

/// A daemon that this process has started.
pub struct DaemonProcess {
    /// It is only `None` while this is dropped.
    child: Option<Child>,
}

impl DaemonProcess {
    /// Keeps it from this terminal's signals, and from holding open the pipes that a build tool waits on.
    pub fn start(shaderd: &mut Command) -> io::Result<Self> {
        // Its file may be a link or a copy that is named `glslc`.
        shaderd.arg0("shaderd").args(["daemon", "run"]).current_dir("/").stdout(Stdio::null());
        let in_child = || {
            // SAFETY: a plain system call that takes no pointers.
            unsafe { libc::setsid() };
            system::close_on_exec_from(FIRST_FD_AFTER_STDERR);
            Ok(())
        };
        // SAFETY: the closure neither allocates nor locks, so it may run between fork and exec.
        Ok(Self { child: Some(unsafe { shaderd.pre_exec(in_child) }.spawn()?) })
    }

    pub fn has_id(&self, pid: u32) -> bool {
        self.child.as_ref().is_some_and(|child| child.id() == pid)
    }

    pub fn is_running(&mut self) -> bool {
        self.child.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }
}

impl Drop for DaemonProcess {
    /// An engine may outlive the daemon, which must not then stay as a zombie.
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = std::thread::Builder::new().spawn(move || child.wait());
        }
    }
}
