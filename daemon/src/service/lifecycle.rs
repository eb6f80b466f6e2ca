//! Starting and ending a daemon, and the stand-in that `--no-daemon` runs inside the command's own process.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shaderd_client::daemon::{self, Paths};
use shaderd_engine::{Engine, Error, Lifetime, Result, Stamp};
use shaderd_proto::DaemonStatus;
use shaderd_proto::shaderd_server::ShaderdServer;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Server;
use tonic::transport::server::{Router, TcpIncoming};

use super::access::{Access, GuestPort};
use super::calls::Calls;
use super::rpc::Service;
use crate::sys;

/// Clients take the lock for an instant, to see whether a daemon has it.
const LOCK_TIMEOUT: Duration = Duration::from_millis(20);
const STOP_CHECK_INTERVAL: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// How long cancelled calls get to write index.json. One that is stuck on a stalled client is not waited for.
const WIND_DOWN: Duration = Duration::from_secs(2);
/// Finds a phone that has left the network, so that its subscription ends.
const KEEPALIVE: Duration = Duration::from_secs(20);
const MIN_DESCRIPTORS: u64 = 256;
const IN_PROCESS_BUFFER_BYTES: usize = 256 << 10;
/// A usage list can name every variant of a project.
const MAX_OWNER_REQUEST_BYTES: usize = 1 << 30;

pub struct DaemonOptions {
    /// `None`: never exit.
    pub idle_timeout: Option<Duration>,
    pub guest_port: Option<GuestPort>,
}

/// Serves until it is stopped, has been idle, or has lost its socket.
pub async fn run_daemon(cache_dir: &Path, options: DaemonOptions) -> Result<()> {
    let paths = Paths::new(cache_dir);
    ensure_descriptors()?;
    paths.create_folder().map_err(Error::cache)?;
    let lock = take_lock(&paths, cache_dir).await?;
    let mut service = service(cache_dir, Lifetime::Daemon)?;
    let listener = sys::listen(&paths.socket).map_err(Error::cache)?;
    service.identity.socket = listener.address;
    if let Some(guest_port) = options.guest_port {
        serve_guests(&mut service, guest_port).await.inspect_err(|_| drop(std::fs::remove_file(&paths.socket)))?;
    }
    let socket = SocketFile { path: &paths.socket, stamp: Stamp::at(&paths.socket) };
    tracing::info!("shaderd {} is listening on {}", service.identity.version, service.identity.socket);
    if let Some(address) = &service.identity.listen {
        tracing::info!("engines can connect to {address}");
    }
    let server = with_standard_services(owner_router(&service)).await.serve_with_incoming(listener.incoming);

    let reason = tokio::select! {
        _ = server => "its server failed",
        _ = sys::interrupted() => "it got a signal",
        () = service.stop_requested.notified() => "it was asked to",
        reason = wait_for_reason_to_stop(&service.calls, &socket, options.idle_timeout) => reason,
    };
    tracing::info!("the daemon is stopping, because {reason}");
    if socket.is_still_ours() {
        let _ = std::fs::remove_file(socket.path);
    }
    wind_down(&service.calls).await;
    // The next daemon may start once this lock is free, and the index's lock only goes with the process.
    std::mem::forget(lock);
    Ok(())
}

/// A daemon would keep a low limit, and fail the builds of commands that don't have it.
fn ensure_descriptors() -> Result<()> {
    if let Some(limit) = sys::raise_descriptor_limit()
        && limit < MIN_DESCRIPTORS
    {
        let message = format!("the daemon needs {MIN_DESCRIPTORS} file descriptors, and may have {limit}");
        return Err(Error::environment(message).hint("raise `ulimit -n`, or use `--no-daemon`"));
    }
    Ok(())
}

async fn take_lock(paths: &Paths, cache_dir: &Path) -> Result<File> {
    let lock = shaderd_cache::open_lock_file(&paths.lock).map_err(Error::cache)?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    while lock.try_lock().is_err() {
        if Instant::now() > deadline {
            let message = format!("a daemon is already running for `{}`", cache_dir.display());
            return Err(Error::environment(message).hint("`shaderd daemon stop` ends it"));
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    Ok(lock)
}

/// Serves in the background, and notes in the service's status which address it got.
async fn serve_guests(service: &mut Service, guest_port: GuestPort) -> Result<()> {
    let address = guest_port.address;
    let refused = |error: io::Error| Error::from(error).context(format!("cannot listen on {address}"));
    let incoming = TcpIncoming::bind(address).map_err(refused)?.with_nodelay(Some(true));
    service.identity.listen = Some(incoming.local_addr()?.to_string());
    let guest = ShaderdServer::new(Service { access: Access::Guest, ..service.clone() });
    let guest = InterceptedService::new(guest, move |request| guest_port.admit(request));
    let router = Server::builder().http2_keepalive_interval(Some(KEEPALIVE)).add_service(guest);
    tokio::spawn(with_standard_services(router).await.serve_with_incoming(incoming));
    Ok(())
}

/// The socket's file, as it was when this daemon made it.
struct SocketFile<'a> {
    path: &'a Path,
    stamp: Option<Stamp>,
}

impl SocketFile<'_> {
    fn is_still_ours(&self) -> bool {
        match (Stamp::at(self.path), &self.stamp) {
            (Some(now), Some(ours)) => now.is_same_file(ours),
            _ => false,
        }
    }
}

async fn wait_for_reason_to_stop(
    calls: &Calls,
    socket: &SocketFile<'_>,
    idle_timeout: Option<Duration>,
) -> &'static str {
    loop {
        tokio::time::sleep(STOP_CHECK_INTERVAL).await;
        if !socket.is_still_ours() {
            return "its socket was removed";
        }
        // It could start no more workers.
        if calls.active() == 0 && shaderd_engine::own_program().is_err() {
            return "its program was replaced";
        }
        let Some(idle_timeout) = idle_timeout else { continue };
        if calls.idle_for() >= idle_timeout {
            return "it is idle";
        }
        // The next command starts another, which opens the index afresh.
        if calls.active() == 0 && calls.engine.index_has_failed() {
            return "its index has failed";
        }
    }
}

/// A service in this process, and a connection to it.
pub struct InProcess {
    pub connection: daemon::Connection,
    calls: Arc<Calls>,
}

impl InProcess {
    /// Cancels what is still running, and leaves no process behind.
    pub async fn finish(self) {
        wind_down(&self.calls).await;
    }
}

pub async fn in_process(cache_dir: &Path) -> Result<InProcess> {
    let service = service(cache_dir, Lifetime::OneCommand)?;
    let (ours, theirs) = tokio::io::duplex(IN_PROCESS_BUFFER_BYTES);
    let incoming = tokio_stream::StreamExt::chain(tokio_stream::once(io::Result::Ok(theirs)), tokio_stream::pending());
    tokio::spawn(owner_router(&service).serve_with_incoming(incoming));
    let connection = daemon::over_stream(ours).await.map_err(|error| Error::environment(error.to_string()))?;
    Ok(InProcess { connection, calls: service.calls })
}

fn service(cache_dir: &Path, lifetime: Lifetime) -> Result<Service> {
    let identity = DaemonStatus {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        build_time: shaderd_engine::build_time(),
        pid: std::process::id(),
        cache_dir: cache_dir.display().to_string(),
        ..DaemonStatus::default()
    };
    let calls = Arc::new(Calls::new(Engine::open(cache_dir, lifetime)?));
    let in_background = calls.clone();
    std::thread::Builder::new().spawn(move || shaderd_engine::requests::confirm::serve(&in_background.engine))?;
    Ok(Service { calls, access: Access::Owner, started: Instant::now(), identity, stop_requested: Arc::default() })
}

fn owner_router(service: &Service) -> Router {
    Server::builder()
        .add_service(ShaderdServer::new(service.clone()).max_decoding_message_size(MAX_OWNER_REQUEST_BYTES))
}

async fn with_standard_services(router: Router) -> Router {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<ShaderdServer<Service>>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(shaderd_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let built_in = "the descriptors are built in";
    router
        .add_service(health)
        .add_service(reflection().build_v1().expect(built_in))
        .add_service(reflection().build_v1alpha().expect(built_in))
}

async fn wind_down(calls: &Calls) {
    calls.stop.cancel();
    let deadline = Instant::now() + WIND_DOWN;
    loop {
        // Also lets the last replies leave.
        tokio::time::sleep(POLL_INTERVAL).await;
        if calls.active() == 0 || Instant::now() > deadline {
            break;
        }
    }
    calls.engine.shut_down();
}
