//! Finding, starting and stopping the daemon. Engines need only [`Config`](crate::Config); this is for tools
//! that make the raw calls of [`proto`](crate::proto).

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hyper_util::rt::TokioIo;
use shaderd_proto::shaderd_client::ShaderdClient;
use shaderd_proto::{DaemonStatus, GetStatusRequest, StopRequest};
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};

use crate::sys::DaemonProcess;
#[cfg(unix)]
#[doc(hidden)]
pub use crate::sys::ShortPath;
#[doc(hidden)]
pub use crate::sys::connect as connect_socket;
#[cfg(windows)]
#[doc(hidden)]
pub use crate::sys::{OwnerOnly, PIPE_PREFIX};
use crate::{Error, Result, sys};

const POLL_INTERVAL: Duration = Duration::from_millis(2);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_STARTS: usize = 3;
const MAX_LOG_BYTES: u64 = 1 << 20;
/// Notices a network that has gone silent.
const TCP_TIMEOUT: Duration = Duration::from_secs(10);

/// A gRPC client of the daemon.
pub type Connection = ShaderdClient<InterceptedService<Channel, Token>>;

/// Adds the bearer token, if there is one, to each call.
#[derive(Clone)]
pub struct Token(Option<AsciiMetadataValue>);

impl Interceptor for Token {
    fn call(&mut self, mut request: tonic::Request<()>) -> Result<tonic::Request<()>, tonic::Status> {
        if let Some(token) = &self.0 {
            request.metadata_mut().insert("authorization", token.clone());
        }
        Ok(request)
    }
}

/// `SHADERD_CACHE_DIR`, or else `shaderd` in the user's cache folder.
pub fn default_cache_dir() -> io::Result<PathBuf> {
    let folder = folder_named_by("SHADERD_CACHE_DIR").or_else(|| Some(dirs::cache_dir()?.join("shaderd")));
    std::path::absolute(folder.ok_or_else(|| io::Error::other("there is no home folder; set SHADERD_CACHE_DIR"))?)
}

/// `SHADERD_DATA_DIR`, or else a folder among the user's data. A container may have no home that can be written to,
/// and there it is `data` in the cache folder.
pub fn default_data_dir() -> io::Result<PathBuf> {
    // On Windows, the cache is in the same place.
    let name = if cfg!(windows) { "shaderd-data" } else { "shaderd" };
    let usual = || Some(dirs::data_local_dir()?.join(name)).filter(|folder| std::fs::create_dir_all(folder).is_ok());
    match folder_named_by("SHADERD_DATA_DIR").or_else(usual) {
        Some(folder) => std::path::absolute(folder),
        None => Ok(default_cache_dir()?.join("data")),
    }
}

fn folder_named_by(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// The files of a cache folder's daemon.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Paths {
    /// Where it listens. On Windows, this file holds the name of its pipe.
    pub socket: PathBuf,
    /// Locked for as long as it runs.
    pub lock: PathBuf,
    /// What it prints, if a client started it.
    pub log: PathBuf,
    folder: PathBuf,
}

impl Paths {
    /// Names the files, which need not exist.
    pub fn new(cache_dir: &Path) -> Self {
        let folder = cache_dir.join("run");
        Self {
            socket: folder.join(sys::SOCKET_NAME),
            lock: folder.join("daemon.lock"),
            log: folder.join("daemon.log"),
            folder,
        }
    }

    /// Makes their folder, which only this user may enter.
    pub fn create_folder(&self) -> io::Result<()> {
        sys::create_private_folder(&self.folder)
    }

    fn is_locked(&self) -> bool {
        File::open(&self.lock).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

/// Reaches the daemon of one cache folder.
#[derive(Clone, Debug)]
pub struct Launcher {
    cache_dir: PathBuf,
    paths: Paths,
    program: PathBuf,
    build_time: u64,
}

impl Launcher {
    /// `program` is the `shaderd` to start if none is running.
    pub fn new(cache_dir: PathBuf, program: PathBuf) -> Self {
        Self { paths: Paths::new(&cache_dir), cache_dir, program, build_time: 0 }
    }

    /// Also replaces a daemon of this version whose [`DaemonStatus::build_time`] is earlier.
    pub fn replacing_builds_before(self, build_time: u64) -> Self {
        Self { build_time, ..self }
    }

    /// The running daemon, if there is one.
    pub async fn connect(&self) -> Result<Option<(Connection, DaemonStatus)>> {
        let stream = match sys::connect(&self.paths.socket).await {
            Ok(stream) => stream,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let socket = self.paths.socket.display();
                return Err(Error::Start(format!(
                    "cannot use `{socket}`: {error}; set SHADERD_CACHE_DIR to a folder of your own"
                )));
            }
            Err(_) => return Ok(None),
        };
        let Ok(mut connection) = over_stream(stream).await else { return Ok(None) };
        match tokio::time::timeout(ANSWER_TIMEOUT, connection.get_status(GetStatusRequest {})).await {
            Ok(status) => Ok(status.ok().map(|status| (connection, status.into_inner()))),
            Err(_) => Err(self.stuck()),
        }
    }

    /// Starts a daemon if none is running, or in place of an older one. Of several that start at once, one stays.
    pub async fn connect_or_start(&self) -> Result<Connection> {
        let mut started = Started::default();
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        while Instant::now() < deadline {
            // If it has ended by now, it has nothing to do with what is found next.
            let is_starting = started.is_running();
            match self.connect().await? {
                // If the program that was just started is old too, replacing it again would never end.
                Some((connection, status)) if !self.is_older(&status) || started.is(status.pid) => {
                    return Ok(connection);
                }
                _ if is_starting => {}
                // The program takes over by itself, and only if it is newer. This library may be newer than both.
                Some((connection, status)) if started.rival != Some(status.pid) => {
                    started.rival = Some(status.pid);
                    if let Err(error) = self.start(&mut started) {
                        return if self.can_use_older() { Ok(connection) } else { Err(error) };
                    }
                }
                Some((connection, _)) if self.can_use_older() => return Ok(connection),
                None if self.paths.is_locked() => {}
                None if started.count < MAX_STARTS => self.start(&mut started)?,
                _ => return Err(Error::Start(self.reason_for_exit(started.log_start))),
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Err(self.stuck())
    }

    /// Stops the daemon, waits until it is gone, and tells whether there was one.
    pub async fn stop(&self) -> Result<bool> {
        let Some((mut connection, status)) = self.connect().await? else { return Ok(false) };
        // It may be gone before it has answered.
        let _ = connection.stop(StopRequest { pid: Some(status.pid), hand_over: false }).await;
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        while self.paths.is_locked() && self.connect().await?.is_none_or(|(_, running)| running.pid == status.pid) {
            if Instant::now() > deadline {
                return Err(self.stuck());
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(true)
    }

    /// A library can, if it has no newer program. The command line is that program, and must give its own results.
    fn can_use_older(&self) -> bool {
        self.build_time == 0
    }

    /// Whether this would replace that daemon.
    pub fn is_older(&self, daemon: &DaemonStatus) -> bool {
        let parse = |version| semver::Version::parse(version).ok();
        (parse(&daemon.version), daemon.build_time) < (parse(env!("CARGO_PKG_VERSION")), self.build_time)
    }

    /// Opens the log for appending, and empties it if it has grown too large.
    fn open_log(&self) -> Result<File> {
        let unusable =
            |error| Error::Start(format!("{error}; set SHADERD_CACHE_DIR to a folder that you can write to"));
        self.paths.create_folder().map_err(unusable)?;
        if self.paths.log.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            fs_err::write(&self.paths.log, "").map_err(unusable)?;
        }
        // Windows gives the size only to one who may read.
        let mut options = fs_err::OpenOptions::new();
        let log = options.create(true).read(true).append(true).open(&self.paths.log).map_err(unusable)?.into_file();
        Ok(log)
    }

    fn start(&self, started: &mut Started) -> Result<()> {
        let log = self.open_log()?;
        started.log_start = log.metadata()?.len() as usize;
        let is_on_path = self.program.parent() == Some(Path::new(""));
        let mut command =
            Command::new(if is_on_path { self.program.clone() } else { std::path::absolute(&self.program)? });
        command.env("SHADERD_CACHE_DIR", std::path::absolute(&self.cache_dir)?).stdin(Stdio::null()).stderr(log);
        command.env("SHADERD_DATA_DIR", default_data_dir()?);
        let missing = |error| {
            Error::Start(format!(
                "cannot run `{}`: {error}; put shaderd on PATH, or set SHADERD_BIN",
                self.program.display()
            ))
        };
        started.process = Some(DaemonProcess::start(&mut command).map_err(missing)?);
        started.count += 1;
        Ok(())
    }

    fn reason_for_exit(&self, log_start: usize) -> String {
        let log = std::fs::read(&self.paths.log).unwrap_or_default();
        let printed = String::from_utf8_lossy(log.get(log_start..).unwrap_or_default());
        let lines = printed.lines().map(|line| line.trim_start_matches([' ', '|', '=']).trim_start_matches("error: "));
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        if lines.is_empty() { "it exited at once".to_owned() } else { lines.join("; ") }
    }

    fn stuck(&self) -> Error {
        Error::Start(format!(
            "the process that holds `{}` does not answer; it may be suspended, so resume or end it, or use `--no-daemon`",
            self.paths.lock.display()
        ))
    }
}

/// The daemon that this process started last.
#[derive(Default)]
struct Started {
    process: Option<DaemonProcess>,
    count: usize,
    log_start: usize,
    /// The older daemon that it was to replace.
    rival: Option<u32>,
}

impl Started {
    fn is(&self, pid: u32) -> bool {
        self.process.as_ref().is_some_and(|process| process.has_id(pid))
    }

    fn is_running(&mut self) -> bool {
        self.process.as_mut().is_some_and(DaemonProcess::is_running)
    }
}

/// A connection over a socket that is already connected.
#[doc(hidden)]
pub async fn over_stream(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Result<Connection> {
    let mut stream = Some(stream);
    let connector = tower::service_fn(move |_| {
        std::future::ready(stream.take().map(TokioIo::new).ok_or("the connection was closed"))
    });
    Ok(client(Endpoint::from_static("http://shaderd").connect_with_connector(connector).await?, Token(None)))
}

/// A connection to a daemon's TCP listener at `HOST:PORT`.
pub async fn over_tcp(address: &str, token: Option<&str>) -> Result<Connection> {
    let token = token.map(|token| format!("Bearer {token}").parse()).transpose();
    let token = token.map_err(|_| io::Error::other("a token must be printable ASCII"))?;
    let endpoint = Endpoint::from_shared(format!("http://{address}"));
    let endpoint = endpoint.map_err(|_| io::Error::other(format!("`{address}` is not HOST:PORT")))?;
    let channel = endpoint.connect_timeout(TCP_TIMEOUT).http2_keep_alive_interval(TCP_TIMEOUT).connect().await?;
    Ok(client(channel, Token(token)))
}

fn client(channel: Channel, token: Token) -> Connection {
    ShaderdClient::with_interceptor(channel, token).max_decoding_message_size(usize::MAX)
}
