//! Starting and ending a daemon, and the stand-in that `--no-daemon` runs inside the command's own process.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shaderd_client::daemon::default_data_dir;
use shaderd_client::daemon::{self, Paths};
use shaderd_engine::data::DataFolder;
use shaderd_engine::{Cancel, Engine, Error, Lifetime, Result, Stamp};
use shaderd_proto::DaemonStatus;
use shaderd_proto::shaderd_server::ShaderdServer;
use tokio_stream::StreamExt;
use tonic::service::Routes;
use tonic::transport::Server;

use super::access::{Access, GuestPort};
use super::calls::Calls;
use super::index_sharing::IndexSocket;
use super::rpc::Service;
use super::succession;
use crate::sys;

/// How often it looks for a reason to stop: soon after a call, and otherwise.
const SOON: Duration = Duration::from_secs(1);
const SELDOM: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// How long cancelled calls get to write index.json. One that is stuck on a stalled client is not waited for.
const WIND_DOWN: Duration = Duration::from_secs(2);
const MIN_DESCRIPTORS: u64 = 256;
const IN_PROCESS_BUFFER_BYTES: usize = 256 << 10;
/// A usage list can name every variant of a project.
const MAX_OWNER_REQUEST_BYTES: usize = 1 << 30;
/// A health check or a question of reflection names one thing.
const MAX_PUBLIC_REQUEST_BYTES: usize = 4096;

/// Serves until it is stopped or replaced, has been idle for any `idle_timeout`, or has lost its socket.
pub async fn run_daemon(cache_dir: &Path, idle_timeout: Option<Duration>, guest_port: Option<GuestPort>) -> Result<()> {
    let paths = Paths::new(cache_dir);
    let descriptors = ensure_descriptors()?;
    paths.create_folder().map_err(Error::cache)?;
    let lock = succession::take_lock(&paths, cache_dir).await?;
    let mut service = service(cache_dir, Lifetime::Daemon)?;
    let listener = sys::listen(&paths.socket).map_err(Error::cache)?;
    service.identity.socket = listener.address;
    let closing = Cancel::default();
    if let Some(guest_port) = guest_port {
        let serving = serve_guests(&mut service, guest_port, descriptors, closing.clone()).await;
        serving.inspect_err(|_| drop(std::fs::remove_file(&paths.socket)))?;
    }
    let socket = SocketFile { path: &paths.socket, stamp: Stamp::at(&paths.socket) };
    tracing::info!("shaderd {} is listening on {}", service.identity.version, service.identity.socket);
    if let Some(address) = &service.identity.listen {
        tracing::info!("engines can connect to {address}");
    }
    let routes = with_standard_services(owner_routes(&service)).await;
    let server =
        Server::builder().add_routes(routes).serve_with_incoming_shutdown(listener.incoming, closing.cancelled());
    let mut server = std::pin::pin!(server);

    let reason = tokio::select! {
        _ = &mut server => Some("its server failed"),
        _ = sys::interrupted() => Some("it got a signal"),
        () = service.stop_requested.notified() => Some("it was asked to"),
        reason = wait_for_reason_to_stop(&service.calls, &socket, idle_timeout) => Some(reason),
        () = service.hand_over_requested.notified() => None,
    };
    tracing::info!("the daemon is stopping, because {}", reason.unwrap_or("a newer one takes over"));
    if let Some(address) = &service.identity.listen {
        tracing::warn!("engines can no longer connect to {address}");
    }
    if socket.is_still_ours() {
        let _ = std::fs::remove_file(socket.path);
    }
    if reason.is_some() {
        // Whoever has stopped this daemon waits for the lock, which goes with the process.
        std::mem::forget(lock);
    } else {
        drop(lock);
        closing.cancel();
        service.calls.stop_following.cancel();
        tokio::select! {
            _ = server => {}
            _ = sys::interrupted() => {}
            () = wait_until_work_is_done(&service.calls) => {}
        }
    }
    wind_down(&service.calls).await;
    Ok(())
}

/// The server itself waits for every client to leave, which one that has stalled never does.
async fn wait_until_work_is_done(calls: &Calls) {
    loop {
        let was_working = calls.is_working();
        // The last replies leave meanwhile.
        tokio::time::sleep(WIND_DOWN).await;
        if !was_working && !calls.is_working() {
            return;
        }
    }
}

/// Returns the limit, if there is one. A daemon would keep a low one, and fail the builds of commands that don't have it.
fn ensure_descriptors() -> Result<Option<u64>> {
    match sys::raise_descriptor_limit() {
        Some(limit) if limit < MIN_DESCRIPTORS => {
            let message = format!("the daemon needs {MIN_DESCRIPTORS} file descriptors, and may have {limit}");
            Err(Error::environment(message).hint("raise `ulimit -n`, or use `--no-daemon`"))
        }
        limit => Ok(limit),
    }
}

/// Serves in the background until `closing`, and notes in the service's status which address it got.
async fn serve_guests(service: &mut Service, port: GuestPort, descriptors: Option<u64>, closing: Cancel) -> Result<()> {
    let address = port.address;
    let refused = |error: io::Error| Error::from(error).context(format!("cannot listen on {address}"));
    let gate = port.gate(descriptors);
    let (address, incoming) = gate.listen(address).map_err(refused)?;
    service.identity.listen = Some(address.to_string());
    let guest = Routes::new(ShaderdServer::new(Service { access: Access::Guest, ..service.clone() }));
    let router = gate.server().add_routes(with_standard_services(guest).await);
    tokio::spawn(router.serve_with_incoming_shutdown(incoming, async move { closing.cancelled().await }));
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
        let until_idle = idle_timeout.map_or(SELDOM, |timeout| timeout.saturating_sub(calls.idle_for()));
        tokio::time::sleep(calls.since_last_call().min(until_idle).clamp(SOON, SELDOM)).await;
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
    let incoming = tokio_stream::once(io::Result::Ok(theirs)).chain(tokio_stream::pending());
    tokio::spawn(Server::builder().add_routes(owner_routes(&service)).serve_with_incoming(incoming));
    let connection = daemon::over_stream(ours).await.map_err(|error| Error::environment(error.to_string()))?;
    Ok(InProcess { connection, calls: service.calls })
}

pub fn open_engine(cache_dir: &Path, lifetime: Lifetime) -> Result<Engine> {
    Engine::open(cache_dir, DataFolder(default_data_dir()?), lifetime, Some(Box::new(IndexSocket::new(cache_dir))))
}

fn service(cache_dir: &Path, lifetime: Lifetime) -> Result<Service> {
    let identity = DaemonStatus {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        build_time: shaderd_engine::build_time(),
        pid: std::process::id(),
        cache_dir: cache_dir.display().to_string(),
        ..DaemonStatus::default()
    };
    let calls = Arc::new(Calls::new(open_engine(cache_dir, lifetime)?));
    let in_background = calls.clone();
    std::thread::Builder::new().spawn(move || shaderd_engine::requests::fill_team::serve(&in_background.engine))?;
    Ok(Service {
        calls,
        access: Access::Owner,
        started: Instant::now(),
        identity,
        stop_requested: Arc::default(),
        hand_over_requested: Arc::default(),
    })
}

fn owner_routes(service: &Service) -> Routes {
    Routes::new(ShaderdServer::new(service.clone()).max_decoding_message_size(MAX_OWNER_REQUEST_BYTES))
}

async fn with_standard_services(routes: Routes) -> Routes {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<ShaderdServer<Service>>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(shaderd_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let built_in = "the descriptors are built in";
    routes
        .add_service(health.max_decoding_message_size(MAX_PUBLIC_REQUEST_BYTES))
        .add_service(reflection().build_v1().expect(built_in).max_decoding_message_size(MAX_PUBLIC_REQUEST_BYTES))
        .add_service(reflection().build_v1alpha().expect(built_in).max_decoding_message_size(MAX_PUBLIC_REQUEST_BYTES))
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
