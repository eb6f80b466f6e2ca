//! Judging each call by its headers, and counting the memory that it then holds.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, TryFutureExt};
use http_body::Frame;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use tokio::sync::OwnedSemaphorePermit;
use tonic::Status;
use tonic::body::Body;
use tower::{Layer, Service};

use super::load::{Charge, Load};
use super::peer::{Call, Peer, Transfer};
use super::{Gate, Verdict};
use crate::lock;

/// How many calls a connection may have in flight before it has shown a token.
const MAX_PUBLIC_CALLS: usize = 4;
/// A message is held as it came, and again once it is decoded.
const COPIES_OF_A_REQUEST: usize = 2;

/// An admitted call. Its handler finds this among the request's extensions. It lasts until the reply has left.
#[derive(Clone)]
pub struct Ticket(Arc<TicketState>);

struct TicketState {
    load: Arc<Load>,
    call: Call,
    overhead: Mutex<Charge>,
    received: Mutex<Charge>,
    reply: Mutex<Option<(OwnedSemaphorePermit, Transfer)>>,
}

/// A piece of a reply, until the connection has written it.
struct Unsent {
    bytes: Bytes,
    _charge: Charge,
    _ticket: Ticket,
}

#[derive(Clone)]
pub struct Gated<S> {
    gate: Gate,
    service: S,
}

impl<S> Layer<S> for Gate {
    type Service = Gated<S>;

    fn layer(&self, service: S) -> Gated<S> {
        Gated { gate: self.clone(), service }
    }
}

impl<S> Service<http::Request<Body>> for Gated<S>
where
    S: Service<http::Request<Body>, Response = http::Response<Body>, Future: Send + 'static, Error: Send + 'static>,
{
    type Response = http::Response<Body>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Self::Response, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), S::Error>> {
        self.service.poll_ready(context)
    }

    fn call(&mut self, mut request: http::Request<Body>) -> Self::Future {
        let refuse = |status: Status| std::future::ready(Ok(status.into_http())).boxed();
        let peer = request.extensions().get::<Arc<Peer>>().expect("the gate has accepted the connection").clone();
        let activity = peer.activity();
        match (self.gate.judge)(request.uri().path(), request.headers()) {
            Verdict::Refused(status) => refuse(status),
            Verdict::Public if !activity.is_admitted && activity.calls >= MAX_PUBLIC_CALLS => refuse(busy()),
            Verdict::Public => {
                let call = peer.begin_call(false);
                self.service.call(request).map_ok(|response| response.map(|body| holding(body, call))).boxed()
            }
            Verdict::Admitted => {
                let Some(ticket) = Ticket::issue(&self.gate, &peer) else { return refuse(busy()) };
                request.extensions_mut().insert(ticket.clone());
                let response = self.service.call(request.map(|body| ticket.clone().count_request(body)));
                response.map_ok(|response| response.map(|body| ticket.count_reply(body))).boxed()
            }
        }
    }
}

impl Ticket {
    pub fn of<T>(request: &tonic::Request<T>) -> Option<Self> {
        request.extensions().get().cloned()
    }

    /// Waits until there is room for making a reply that takes this much memory.
    pub async fn reserve_reply(&self, bytes: usize) {
        let permit = self.0.load.reserve_reply(bytes).await;
        *lock(&self.0.reply) = Some((permit, self.0.call.0.begin_transfer()));
    }

    /// Marks the call as a subscription, so that nobody waits for its memory to be freed.
    pub fn stand(&self) {
        lock(&self.0.overhead).stand();
        lock(&self.0.received).stand();
    }

    /// Stops counting the messages of a stream that its handler is done with.
    pub fn forget_received(&self) {
        *lock(&self.0.received) = self.0.load.charge(0);
    }

    fn issue(gate: &Gate, peer: &Arc<Peer>) -> Option<Self> {
        let call = peer.begin_call(true);
        let load = gate.load.clone();
        let overhead = load.try_charge(gate.limits.bytes_per_call)?;
        let received = Mutex::new(load.charge(0));
        Some(Self(TicketState { load, call, overhead: Mutex::new(overhead), received, reply: Mutex::default() }.into()))
    }

    fn count_request(self, body: Body) -> Body {
        let mut transfer = Some(self.0.call.0.begin_transfer());
        let mut frames = BodyStream::new(body);
        let counted = futures_util::stream::poll_fn(move |context| {
            let Some(frame) = std::task::ready!(frames.poll_next_unpin(context)) else {
                drop(transfer.take());
                return Poll::Ready(None);
            };
            Poll::Ready(Some(frame.and_then(|frame| self.count_frame(frame))))
        });
        Body::new(StreamBody::new(counted))
    }

    fn count_frame(&self, frame: Frame<Bytes>) -> Result<Frame<Bytes>, Status> {
        let bytes = frame.data_ref().map_or(0, Bytes::len);
        let charge = self.0.load.try_charge(bytes * COPIES_OF_A_REQUEST).ok_or_else(busy)?;
        lock(&self.0.received).absorb(charge);
        Ok(frame)
    }

    fn count_reply(self, body: Body) -> Body {
        Body::new(body.map_frame(move |frame| {
            frame.map_data(|bytes| {
                let mut charge = self.0.load.charge(bytes.len());
                if lock(&self.0.overhead).is_standing() {
                    charge.stand();
                }
                Bytes::from_owner(Unsent { bytes, _charge: charge, _ticket: self.clone() })
            })
        }))
    }
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn holding(body: Body, call: Call) -> Body {
    Body::new(body.map_frame(move |frame| {
        let _held_until_the_body_is_dropped = &call;
        frame
    }))
}

fn busy() -> Status {
    Status::unavailable("the server is busy; try again")
}
