//! A team cache that speaks the Remote Execution API. It never compiles, and reads nothing outside its store.

mod access;
mod bytestream;
mod services;
mod store;

use std::error::Error;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::routing::get;
use tonic::service::Routes;
use tonic::transport::{Certificate, Identity, ServerTlsConfig};
use tonic::{Request, Status};

pub use self::access::Tokens;
use self::store::Store;
use crate::gate::{Gate, Limits, Ticket, Verdict};
use crate::reapi::action_cache_server::ActionCacheServer;
use crate::reapi::bytestream::byte_stream_server::ByteStreamServer;
use crate::reapi::capabilities_server::CapabilitiesServer;
use crate::reapi::content_addressable_storage_server::ContentAddressableStorageServer;

const EVICTION_INTERVAL: Duration = Duration::from_millis(250);
/// A graceful stop would otherwise wait for ever on an open stream.
const STOP_GRACE: Duration = Duration::from_secs(5);
/// A client overlaps its look-ups, since the API has no batch of them.
const MAX_CALLS_PER_CLIENT: u32 = 512;
/// A call's buffers and its task.
const BYTES_PER_CALL: usize = 16 << 10;
/// A health check names a service, and no more.
const MAX_PUBLIC_REQUEST_BYTES: usize = 1024;
/// How many batches of up to 4 MiB are read from or written to the disk at once.
const DISK_JOBS: usize = 8;

type Reply<T> = Result<tonic::Response<T>, Status>;

pub struct Options {
    pub folder: PathBuf,
    pub address: SocketAddr,
    pub max_bytes: u64,
    pub max_connections: usize,
    pub tokens: Tokens,
    /// A certificate chain and its key, as PEM.
    pub tls: Option<(Vec<u8>, Vec<u8>)>,
    /// With TLS, only clients with a certificate from this authority may connect. It is PEM.
    pub client_authority: Option<Vec<u8>>,
}

struct ServerState {
    options: Options,
    store: Store,
    metrics: Metrics,
}

#[derive(Clone)]
struct Service(Arc<ServerState>);

#[derive(Default)]
struct Metrics {
    hits: AtomicU64,
    misses: AtomicU64,
    read_bytes: AtomicU64,
    written_bytes: AtomicU64,
    refused: AtomicU64,
}

/// The runtime to serve on. Each thread keeps memory of its own, so it has few.
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores.min(DISK_JOBS))
        .max_blocking_threads(DISK_JOBS)
        .enable_all()
        .build()
}

/// Serves until `stop` is ready. `listening` hears the address first.
pub async fn serve(
    options: Options,
    listening: impl FnOnce(SocketAddr),
    stop: impl Future<Output = ()>,
) -> Result<(), Box<dyn Error>> {
    let store = Store::open(&options.folder, options.max_bytes)?;
    let service = Service(Arc::new(ServerState { options, store, metrics: Metrics::default() }));
    let options = &service.0.options;
    let gate = service.gate();
    let (address, incoming) =
        gate.listen(options.address).map_err(|error| format!("cannot listen on {}: {error}", options.address))?;
    let mut server = gate.server().accept_http1(true);
    if let Some((certificate, key)) = &options.tls {
        let mut tls = ServerTlsConfig::new().identity(Identity::from_pem(certificate, key));
        if let Some(authority) = &options.client_authority {
            tls = tls.client_ca_root(Certificate::from_pem(authority));
        }
        server = server.tls_config(tls).map_err(|error| {
            format!("cannot use the TLS certificates and key: {}", error.source().unwrap_or(&error))
        })?;
    }
    listening(address);

    let stopping = tokio::sync::Notify::new();
    let serving = server.add_routes(service.routes()).serve_with_incoming_shutdown(incoming, stopping.notified());
    let deadline = async {
        stop.await;
        stopping.notify_one();
        tokio::time::sleep(STOP_GRACE).await;
    };
    tokio::select! {
        result = serving => Ok(result?),
        () = deadline => Ok(()),
        () = service.keep_evicting() => Ok(()),
    }
}

impl Service {
    fn gate(&self) -> Gate {
        let limits = Limits {
            connections: self.0.options.max_connections,
            calls_per_connection: MAX_CALLS_PER_CLIENT,
            bytes_per_call: BYTES_PER_CALL,
        };
        let shared = self.0.clone();
        Gate::new(limits, move |path, headers| {
            let verdict = shared.options.tokens.judge(path, headers);
            if matches!(verdict, Verdict::Refused(_)) {
                shared.metrics.refused.fetch_add(1, Relaxed);
            }
            verdict
        })
    }

    fn routes(&self) -> Routes {
        let for_metrics = self.clone();
        let pages = axum::Router::new()
            .route("/healthz", get(async || "ok\n"))
            .route("/metrics", get(async move || for_metrics.metrics_page()));
        let (_, health) = tonic_health::server::health_reporter();
        Routes::from(pages)
            .add_service(health.max_decoding_message_size(MAX_PUBLIC_REQUEST_BYTES))
            .add_service(CapabilitiesServer::new(self.clone()))
            .add_service(ActionCacheServer::new(self.clone()))
            .add_service(ContentAddressableStorageServer::new(self.clone()))
            .add_service(ByteStreamServer::new(self.clone()))
    }

    async fn keep_evicting(&self) {
        loop {
            tokio::time::sleep(EVICTION_INTERVAL).await;
            if let Err(status) = self.on_disk(|store| Ok(store.evict()?)).await {
                tracing::warn!("cannot evict: {}", status.message());
            }
        }
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        let shared = self.0.clone();
        tokio::task::spawn_blocking(move || work(&shared.store))
            .await
            .map_err(|error| Status::internal(error.to_string()))?
    }

    fn metrics_page(&self) -> String {
        let Metrics { hits, misses, read_bytes, written_bytes, refused } = &self.0.metrics;
        let lines = [
            ("hits_total", "counter", "Action results found.", hits.load(Relaxed)),
            ("misses_total", "counter", "Action results not found.", misses.load(Relaxed)),
            ("read_bytes_total", "counter", "Bytes of blobs served.", read_bytes.load(Relaxed)),
            ("written_bytes_total", "counter", "Bytes of blobs stored.", written_bytes.load(Relaxed)),
            ("refused_total", "counter", "Calls refused for their token.", refused.load(Relaxed)),
            ("size_bytes", "gauge", "The size of the store.", self.0.store.size()),
            ("max_size_bytes", "gauge", "The size that the store is held to.", self.0.options.max_bytes),
        ];
        let mut page = String::new();
        for (name, kind, help, value) in lines {
            let name = format!("shaderd_cache_{name}");
            page += &format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n");
        }
        page
    }
}

fn ticket<T>(request: &Request<T>) -> Ticket {
    Ticket::of(request).expect("every call of the API has passed the gate")
}
