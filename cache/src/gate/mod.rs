//! What stands between a TCP port and a gRPC service: it caps the connections, drops silent ones, checks each call's
//! token before its body is read, and bounds the memory of the calls in flight. The team cache and the daemon's port for
//! engines both have one.

mod calls;
mod connections;
mod load;
mod peer;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::Stream;
use http::HeaderMap;
use tonic::Status;
use tonic::transport::Server;
use tower::layer::util::{Identity, Stack};

pub use self::calls::Ticket;
pub use self::connections::Connection;
use self::load::Load;

/// Finds a client that has left the network.
const KEEPALIVE: Duration = Duration::from_secs(20);
/// What a client may send ahead of the server's reading. It allows 17 MB/s over a link with 30 ms of delay.
const WINDOW_BYTES: u32 = 512 << 10;

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    pub calls_per_connection: u32,
    /// What a call costs besides its messages.
    pub bytes_per_call: usize,
}

/// What a call's path and headers entitle it to.
pub enum Verdict {
    Admitted,
    /// It needs no token, as a health check does, and so earns its connection nothing.
    Public,
    Refused(Status),
}

type Judge = dyn Fn(&str, &HeaderMap) -> Verdict + Send + Sync;

#[derive(Clone)]
pub struct Gate {
    limits: Limits,
    judge: Arc<Judge>,
    load: Arc<Load>,
}

impl Gate {
    pub fn new(limits: Limits, judge: impl Fn(&str, &HeaderMap) -> Verdict + Send + Sync + 'static) -> Self {
        Self { limits, judge: Arc::new(judge), load: Arc::default() }
    }

    /// The address that it got, and the connections for [`Self::server`].
    pub fn listen(
        &self,
        address: SocketAddr,
    ) -> io::Result<(SocketAddr, impl Stream<Item = io::Result<Connection>> + use<>)> {
        connections::listen(address, self.limits.connections, self.load.clone())
    }

    pub fn server(&self) -> Server<Stack<Self, Identity>> {
        Server::builder()
            .max_concurrent_streams(self.limits.calls_per_connection)
            .initial_connection_window_size(WINDOW_BYTES)
            .initial_stream_window_size(WINDOW_BYTES)
            .http2_keepalive_interval(Some(KEEPALIVE))
            .layer(self.clone())
    }
}

/// Whether there is the header `authorization: Bearer TOKEN`.
pub fn bears(headers: &HeaderMap, token: &str) -> bool {
    let given = headers.get(http::header::AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    // BLAKE3 hashes compare in constant time.
    given.is_some_and(|given| blake3::hash(given) == blake3::hash(token.as_bytes()))
}
