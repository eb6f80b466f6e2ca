use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_stream::wrappers::UnixListenerStream;

use super::MAX_DESCRIPTORS;

pub const PYTHON: &str = "python3";

pub struct Listener {
    /// What a client connects to.
    pub address: String,
    pub incoming: UnixListenerStream,
}

/// Listens on `socket`, in place of any that a dead process left.
pub fn listen(socket: &Path) -> io::Result<Listener> {
    let _ = std::fs::remove_file(socket);
    let short_path = shaderd_client::daemon::ShortPath::new(socket)?;
    let listener = UnixListener::bind(&short_path)?;
    fs_err::set_permissions(socket, PermissionsExt::from_mode(0o600))?;
    Ok(Listener { address: socket.display().to_string(), incoming: UnixListenerStream::new(listener) })
}

/// Takes all the file descriptors that this process may have, and returns their number unless it is unlimited.
pub fn raise_descriptor_limit() -> Option<u64> {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let wanted = maximum.into_iter().chain(MAX_DESCRIPTORS).min();
    let _ = setrlimit(Resource::Nofile, Rlimit { current: wanted, maximum });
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
