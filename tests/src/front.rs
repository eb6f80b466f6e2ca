//! A gRPC server on loopback that passes calls on to another, and can act as some other maker's server would.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bazel_remote_apis::build::bazel::remote::execution::v2::ActionResult;
use http::HeaderMap;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use prost::Message;
use prost::bytes::Bytes;
use tokio::runtime::Runtime;
use tonic::body::Body;
use tonic::transport::Channel;
use tonic::transport::server::TcpIncoming;
use tonic::{Code, Status};
use tower::ServiceExt;

use crate::Server;

/// A gRPC message starts with a flag and its length.
const PREFIX_BYTES: usize = 5;

pub struct Front {
    pub url: String,
    failures: Arc<AtomicUsize>,
    _runtime: Runtime,
}

/// What becomes of a call.
pub enum Reply {
    Pass,
    Fail(Code, &'static str),
    /// It is refused, with a message that quotes every header.
    FailQuoting,
    /// For `GetActionResult`.
    PassWithFilesReversed,
}

impl Front {
    /// `script` is given each call's name, such as `GetActionResult`, and its headers.
    pub fn new(server: &Server, script: impl Fn(&str, &HeaderMap) -> Reply + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let _inside = runtime.enter();
        let behind = Channel::from_shared(format!("http://{}", server.address())).unwrap().connect_lazy();
        let failures = Arc::<AtomicUsize>::default();
        let (script, counted) = (Arc::new(script), failures.clone());
        let service = tower::service_fn(move |request: http::Request<Body>| {
            let reply = script(request.uri().path().rsplit('/').next().unwrap(), request.headers());
            if matches!(reply, Reply::Fail(..) | Reply::FailQuoting) {
                counted.fetch_add(1, Relaxed);
            }
            let answering = answer(behind.clone(), request, reply);
            async { Ok::<_, Infallible>(answering.await.unwrap_or_else(Status::into_http)) }
        });
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap().with_nodelay(Some(true));
        let url = format!("grpc://{}", incoming.local_addr().unwrap());
        runtime.spawn(tonic::transport::Server::builder().serve_with_incoming(service, incoming));
        Self { url, failures, _runtime: runtime }
    }

    /// Fails one call in `one_in`, with any of the codes that may pass.
    pub fn failing_at_random(server: &Server, one_in: u32) -> Self {
        let random = std::sync::Mutex::new(fastrand::Rng::with_seed(1));
        Self::new(server, move |_, _| {
            let mut random = random.lock().unwrap();
            let code = random.choice([Code::Unavailable, Code::ResourceExhausted, Code::Aborted, Code::Internal]);
            if random.u32(..one_in) == 0 { Reply::Fail(code.unwrap(), "try again") } else { Reply::Pass }
        })
    }

    /// How many calls it has failed.
    pub fn failures(&self) -> usize {
        self.failures.load(Relaxed)
    }
}

async fn answer(behind: Channel, request: http::Request<Body>, reply: Reply) -> Result<http::Response<Body>, Status> {
    let pass = async |request| behind.oneshot(request).await.map_err(|error| Status::unavailable(error.to_string()));
    match reply {
        Reply::Pass => pass(request).await,
        Reply::Fail(code, message) => Err(Status::new(code, message)),
        Reply::FailQuoting => {
            let values = Vec::from_iter(request.headers().values().map(|value| value.to_str().unwrap()));
            Err(Status::unauthenticated(format!("who is {}?", values.join(", "))))
        }
        Reply::PassWithFilesReversed => {
            let (head, body) = pass(request).await?.into_parts();
            let body = body.collect().await?;
            // A miss has its status in the head.
            let Some(trailers) = body.trailers().cloned() else {
                return Ok(http::Response::from_parts(head, Body::empty()));
            };
            let frames = [Frame::data(with_files_reversed(&body.to_bytes())), Frame::trailers(trailers)];
            Ok(http::Response::from_parts(
                head,
                Body::new(StreamBody::new(tokio_stream::iter(frames.map(Ok::<_, Status>)))),
            ))
        }
    }
}

fn with_files_reversed(message: &[u8]) -> Bytes {
    let (prefix, encoded) = message.split_at(PREFIX_BYTES);
    let mut result = ActionResult::decode(encoded).unwrap();
    result.output_files.reverse();
    [prefix, &result.encode_to_vec()].concat().into()
}
