use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::pin::Pin;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio_stream::wrappers::UnixListenerStream;
use tokio_stream::{Stream, StreamExt};

#[cfg(target_os = "linux")]
use super::linux::MAX_DESCRIPTORS;
#[cfg(target_os = "macos")]
use super::macos::MAX_DESCRIPTORS;

pub const PYTHON: &str = "python3";

/// With no descriptor left, accepting fails at once and for ever.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Listener {
    /// What a client connects to.
    pub address: String,
    pub incoming: Pin<Box<dyn Stream<Item = io::Result<UnixStream>> + Send>>,
}

/// Listens on `socket`, in place of any that a dead process left.
pub fn listen(socket: &Path) -> io::Result<Listener> {
    let _ = std::fs::remove_file(socket);
    let short_path = shaderd_client::daemon::ShortPath::new(socket)?;
    let listener = UnixListener::bind(&short_path)?;
    fs_err::set_permissions(socket, PermissionsExt::from_mode(0o600))?;
    let incoming = UnixListenerStream::new(listener).then(async |accepted| {
        if accepted.is_err() {
            tokio::time::sleep(ACCEPT_PAUSE).await;
        }
        accepted
    });
    Ok(Listener { address: socket.display().to_string(), incoming: Box::pin(incoming) })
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
