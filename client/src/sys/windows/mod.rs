mod security;

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient};
use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, FALSE, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{DETACHED_PROCESS, OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject};

pub use self::security::OwnerOnly;

/// This file holds the name of the daemon's pipe. The name is random, so no other user can take it first.
pub const SOCKET_NAME: &str = "daemon.pipe";
/// How that name starts. The rest is letters and digits.
pub const PIPE_PREFIX: &str = r"\\.\pipe\shaderd-";

/// The daemon offers a pipe to one client at a time.
const BUSY_PAUSE: Duration = Duration::from_millis(1);
const MAX_BUSY_PAUSES: u32 = 1000;

/// Only to a process of this user.
pub async fn connect(socket: &Path) -> io::Result<NamedPipeClient> {
    // One that is being replaced is denied to us too, so a failure says nothing about whose it is.
    let name = std::fs::read_to_string(socket).map_err(io::Error::other)?;
    if !name.strip_prefix(PIPE_PREFIX).is_some_and(|rest| rest.chars().all(|each| each.is_ascii_alphanumeric())) {
        return Err(io::Error::other("it names no daemon's pipe"));
    }
    for _ in 0..MAX_BUSY_PAUSES {
        match ClientOptions::new().open(&name) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) => tokio::time::sleep(BUSY_PAUSE).await,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let reason =
                    "the daemon is another user's, or runs elevated and must be stopped from an elevated prompt";
                return Err(io::Error::new(error.kind(), reason));
            }
            Err(error) => return Err(error),
            // Anyone can take the name that a dead daemon left.
            Ok(pipe) if security::is_ours(pipe.as_handle())? => return Ok(pipe),
            Ok(_) => return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user")),
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs_err::create_dir_all(folder)?;
    match OwnerOnly::new()?.apply_to(folder) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Err(io::Error::new(error.kind(), format!("cannot make `{}` private: {error}", folder.display())))
        }
        // FAT and some network drives keep no rights. The pipe has its own.
        _ => Ok(()),
    }
}

/// A daemon that this process has started.
pub struct DaemonProcess {
    /// `None` if it could not be started, which the log then explains.
    id: Option<u32>,
    /// `None` if it had ended already.
    handle: Option<OwnedHandle>,
}

impl DaemonProcess {
    /// A child of this process would inherit the pipes that a build tool waits on, and keep its own file from being
    /// upgraded. So `shaderd daemon detach` starts the daemon, prints its id and exits.
    pub fn start(shaderd: &mut Command) -> io::Result<Self> {
        let output = shaderd.args(["daemon", "detach"]).creation_flags(DETACHED_PROCESS).output()?;
        let id = String::from_utf8_lossy(&output.stdout).trim().parse().ok();
        let open = |id| {
            // SAFETY: it takes no pointers, and gives null or a handle that is ours to close.
            unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, FALSE, id)) }.try_into().ok()
        };
        Ok(Self { id, handle: id.and_then(open) })
    }

    pub fn has_id(&self, pid: u32) -> bool {
        self.id == Some(pid)
    }

    pub fn is_running(&mut self) -> bool {
        // SAFETY: the handle is open.
        let is_running =
            |handle: &OwnedHandle| unsafe { WaitForSingleObject(handle.as_raw_handle(), 0) } == WAIT_TIMEOUT;
        self.handle.as_ref().is_some_and(is_running)
    }
}
