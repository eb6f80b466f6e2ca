//! The daemon's named pipe.

use std::io;
use std::path::Path;
use std::pin::Pin;
use std::task::{Context, Poll};

use shaderd_client::daemon::{OwnerOnly, PIPE_PREFIX};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::server::Connected;

pub struct Listener {
    /// What a client connects to.
    pub address: String,
    pub incoming: UnboundedReceiverStream<io::Result<Connection>>,
}

/// Listens on a new pipe, and writes its name to the file `socket`.
pub fn listen(socket: &Path) -> io::Result<Listener> {
    let name = format!("{PIPE_PREFIX}{}", uuid::Uuid::new_v4().simple());
    let first = create(ServerOptions::new().first_pipe_instance(true), &name)?;
    let staged = socket.with_extension("new");
    fs_err::write(&staged, &name)?;
    shaderd_cache::replace_file(&staged, socket)?;
    let (connections, incoming) = mpsc::unbounded_channel();
    tokio::spawn(accept_all(first, name.clone(), connections));
    Ok(Listener { address: name, incoming: incoming.into() })
}

/// Each client uses up an instance of the pipe. The next is made before it is handed on, so the name is never free.
async fn accept_all(
    mut waiting: NamedPipeServer,
    name: String,
    connections: mpsc::UnboundedSender<io::Result<Connection>>,
) {
    loop {
        let connected = waiting.connect().await;
        let next = match create(&ServerOptions::new(), &name) {
            Ok(next) => next,
            Err(error) => return tracing::error!("cannot listen on {name}: {error}"),
        };
        let used = std::mem::replace(&mut waiting, next);
        if connected.is_ok() && connections.send(Ok(Connection(used))).is_err() {
            return;
        }
    }
}

#[allow(unsafe_code)]
fn create(options: &ServerOptions, name: &str) -> io::Result<NamedPipeServer> {
    let owner_only = OwnerOnly::new()?;
    let mut attributes = owner_only.attributes();
    let mut options = options.clone();
    options.reject_remote_clients(true);
    // SAFETY: these are `SECURITY_ATTRIBUTES`, and their descriptor outlives the call.
    unsafe { options.create_with_security_attributes_raw(name, (&raw mut attributes).cast()) }
}

/// tonic serves only a type that is `Connected`.
pub struct Connection(NamedPipeServer);

impl Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}
