//! Accepting connections up to a cap, and reading them only while the server can afford it.

use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{Stream, stream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::transport::server::Connected;

use super::load::Load;
use super::peer::{Activity, Peer};

/// Clients that connect all at once wait here. The system may allow fewer.
const BACKLOG: u32 = 4096;
/// The wait before accepting again, since with no descriptor left that would fail in a tight loop.
const PAUSE: Duration = Duration::from_millis(100);
/// A connection gets this long for its handshake, or between two calls, before it must make room for another.
const GRACE: Duration = Duration::from_secs(1);
/// A real client speaks as soon as it has connected.
const GRACE_FOR_FIRST_BYTE: Duration = Duration::from_millis(100);

struct Acceptor {
    listener: TcpListener,
    places: Arc<Semaphore>,
    peers: Vec<Weak<Peer>>,
    load: Arc<Load>,
}

pub struct Connection {
    stream: TcpStream,
    peer: Arc<Peer>,
    load: Arc<Load>,
    /// Set while the connection waits for its turn to be read.
    turn: Option<BoxFuture<'static, ()>>,
    _place: OwnedSemaphorePermit,
}

pub fn listen(
    address: SocketAddr,
    max_connections: usize,
    load: Arc<Load>,
) -> io::Result<(SocketAddr, impl Stream<Item = io::Result<Connection>>)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    // On Windows, this would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    let listener = socket.listen(BACKLOG)?;
    let address = listener.local_addr()?;
    let acceptor = Acceptor { listener, places: Semaphore::new(max_connections).into(), peers: Vec::new(), load };
    Ok((address, stream::unfold(acceptor, async |mut acceptor| Some((Ok(acceptor.accept().await), acceptor)))))
}

impl Acceptor {
    async fn accept(&mut self) -> Connection {
        let stream = loop {
            match self.listener.accept().await {
                Ok((stream, _)) => break stream,
                Err(error) if crate::is_exhaustion(&error) => tokio::time::sleep(PAUSE).await,
                // That client has left already.
                Err(_) => tokio::task::yield_now().await,
            }
        };
        let _ = stream.set_nodelay(true);
        let place = self.find_place().await;
        let peer = Peer::new();
        self.peers.retain(|peer| peer.strong_count() > 0);
        self.peers.push(Arc::downgrade(&peer));
        Connection { stream, peer, load: self.load.clone(), turn: None, _place: place }
    }

    async fn find_place(&mut self) -> OwnedSemaphorePermit {
        loop {
            if self.places.available_permits() == 0 {
                self.drop_least_needed();
            }
            if let Ok(place) = tokio::time::timeout(PAUSE, self.places.clone().acquire_owned()).await {
                return place.expect("the semaphore is never closed");
            }
        }
    }

    /// Those with no token go first, and then the one that has been idle for longest.
    fn drop_least_needed(&mut self) {
        let can_go = |activity: &Activity| {
            let grace = if activity.has_spoken { GRACE } else { GRACE_FOR_FIRST_BYTE };
            (!activity.is_admitted || activity.calls == 0) && activity.idle_since.elapsed() >= grace
        };
        let live = self.peers.iter().enumerate().filter_map(|(index, peer)| Some((index, peer.upgrade()?.activity())));
        let candidates = live.filter(|(_, activity)| can_go(activity));
        if let Some((index, _)) = candidates.min_by_key(|(_, activity)| (activity.is_admitted, activity.idle_since))
            && let Some(peer) = self.peers.swap_remove(index).upgrade()
        {
            peer.drop_connection();
        }
    }
}

impl Connection {
    fn check(&self, context: &Context) -> io::Result<()> {
        if self.peer.poll_is_dropped(context.waker()) { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }

    /// One with a call in flight is always read, since that call may hold memory until more arrives. So is one that has
    /// not yet shown a token, which would otherwise seem silent.
    fn poll_turn(&mut self, context: &mut Context) -> Poll<()> {
        let activity = self.peer.activity();
        if activity.is_admitted && activity.calls == 0 && (self.turn.is_some() || self.load.has_queue()) {
            let load = self.load.clone();
            ready!(self.turn.get_or_insert_with(|| Box::pin(async move { load.turn().await })).as_mut().poll(context));
        }
        self.turn = None;
        Poll::Ready(())
    }
}

impl Connected for Connection {
    type ConnectInfo = Arc<Peer>;

    fn connect_info(&self) -> Arc<Peer> {
        self.peer.clone()
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.check(context)?;
        ready!(self.poll_turn(context));
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        self.peer.note_read(buffer.filled().len() - before);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.check(context)?;
        let Poll::Ready(written) = Pin::new(&mut self.stream).poll_write_vectored(context, slices) else {
            // Its task may not read until the write can go on, and must not hold up the queue meanwhile.
            self.turn = None;
            return Poll::Pending;
        };
        Poll::Ready(written.inspect(|bytes| self.peer.note_moved(*bytes)))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
