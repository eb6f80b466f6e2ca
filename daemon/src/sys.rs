//! All of the program that is particular to Linux: sockets, signals and limits.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub use tokio::net::{UnixListener as Listener, UnixStream as Stream};
use tokio::signal::unix::{SignalKind, signal};
pub use tokio_stream::wrappers::UnixListenerStream as Incoming;

/// The kind of file system at `folder`, if it is one that reports no changes made by other machines.
pub fn eventless_file_system(folder: &Path) -> Option<&'static str> {
    // The magic numbers of statfs(2).
    Some(match rustix::fs::statfs(folder).ok()?.f_type as u32 {
        0x6969 => "NFS",
        0x517b | 0xfe53_4d42 | 0xff53_4d42 => "SMB",
        0x0102_1997 => "9P",
        0x6573_5546 => "FUSE",
        0x00c3_6400 => "Ceph",
        0x5346_414f => "AFS",
        0x786f_4256 => "VirtualBox",
        _ => return None,
    })
}

/// Listens on `socket`, in place of any that a dead process left.
pub fn listen(socket: &Path) -> io::Result<Listener> {
    let _ = std::fs::remove_file(socket);
    let short_path = shaderd_client::daemon::ShortPath::new(socket)?;
    let listener = Listener::bind(&short_path)?;
    fs_err::set_permissions(socket, PermissionsExt::from_mode(0o600))?;
    Ok(listener)
}

/// Takes all the file descriptors that this process may have, and returns their number unless it is unlimited.
pub fn raise_descriptor_limit() -> Option<u64> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    getrlimit(Resource::Nofile).current
}

/// Waits for Ctrl-C or a request to terminate.
pub async fn interrupted() -> io::Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}
