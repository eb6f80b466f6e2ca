//! `daemon` and `cache`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, Subcommand};
use shaderd_client::daemon::{Connection, default_cache_dir};
use shaderd_engine::Error;
use shaderd_proto::{DaemonStatus, ManageCacheRequest};
use shaderd_tools::count;

use super::args::{Format, Globals, token};
use super::backend::{in_process, launcher};
use super::failure::Result;
use super::files::{print, print_json};
use super::render;
use crate::service::{self, GuestPort};

#[derive(Args)]
pub struct RunDaemon {
    /// Exit after this long with nothing to do, or never if it is 0 [default: 1800, or 0 with --listen]
    #[arg(long, value_name = "SECONDS", env = "SHADERD_IDLE_TIMEOUT")]
    pub idle_timeout: Option<u64>,
    /// Also serve engines over TCP, at an address such as 127.0.0.1:7878
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<SocketAddr>,
    /// Read the token that TCP clients must send from FILE [default: the value of SHADERD_TOKEN]
    #[arg(long, value_name = "FILE", requires = "listen")]
    pub token_file: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Cache {
    /// Show the cache's size
    Stats(Format),
    /// Remove what was used least recently, until the cache fits --cache-size
    Gc(Format),
    /// Check every cached file, and remove the damaged ones
    Verify(Format),
    /// Run a server through which a team shares its results
    Serve(super::serve::Serve),
}

const DEFAULT_IDLE_SECONDS: u64 = 1800;

pub async fn run_daemon(run: &RunDaemon) -> Result<()> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(false).with_target(false).init();
    let idle_seconds = run.idle_timeout.unwrap_or(if run.listen.is_some() { 0 } else { DEFAULT_IDLE_SECONDS });
    let idle_timeout = if idle_seconds == 0 { None } else { Some(Duration::from_secs(idle_seconds)) };
    let guest_port = match run.listen {
        Some(address) => Some(GuestPort::new(address, token(run.token_file.as_deref(), "SHADERD_TOKEN")?)?),
        None => None,
    };
    Ok(service::run_daemon(&default_cache_dir()?, idle_timeout, guest_port).await?)
}

#[cfg(windows)]
pub fn detach() -> Result<()> {
    let paths = shaderd_client::daemon::Paths::new(&default_cache_dir()?);
    paths.create_folder().map_err(Error::cache)?;
    print(crate::sys::start_detached_daemon(&paths.socket.with_file_name(""))?.to_string())
}

pub async fn status(format: Format) -> Result<()> {
    let Some((_, status)) = launcher()?.connect().await? else {
        return Err(Error::environment("the daemon is not running").hint("`shaderd build` starts it").into());
    };
    if format.json {
        return print_json(&status);
    }
    let DaemonStatus { version, pid, uptime_seconds, cache_dir, socket, workers, active_calls, .. } = &status;
    let mut text = format!("shaderd {version} is running\npid      {pid}\nuptime   {uptime_seconds} s\n");
    text += &format!("cache    {cache_dir}\nsocket   {socket}\nworkers  {}\ncalls    {active_calls}\n", workers.len());
    if let Some(address) = &status.listen {
        text += &format!("listen   {address}\n");
    }
    for manifest in &status.projects {
        text += &format!("project  {manifest}\n");
    }
    print(text)
}

pub async fn stop() -> Result<()> {
    let was_running = launcher()?.stop().await?;
    render::note(if was_running { "the daemon has stopped" } else { "the daemon is not running" });
    Ok(())
}

/// Goes through the daemon if one is running, since that holds the index; but starts none.
pub async fn cache(globals: &Globals, action: &Cache) -> Result<()> {
    let (Cache::Stats(format) | Cache::Gc(format) | Cache::Verify(format)) = action else {
        unreachable!("`serve` has a runtime of its own")
    };
    let collect = matches!(action, Cache::Gc(_));
    let verify = matches!(action, Cache::Verify(_));
    let request = ManageCacheRequest { collect, verify, cache_size: globals.cache_size() };
    let manage = async |mut connection: Connection| Ok(connection.manage_cache(request).await?.into_inner());
    let daemon = launcher()?.connect().await?.filter(|_| !globals.no_daemon);
    let report = match daemon {
        Some((connection, _)) => manage(connection).await?,
        None => in_process(manage).await?,
    };
    if format.json {
        return print_json(&report);
    }
    let size = ByteSize(report.bytes);
    let limit = ByteSize(report.max_bytes);
    let mut text = format!(
        "folder   {}\nsize     {size} of {limit}\nblobs    {}\nrecords  {}\n",
        report.directory, report.blobs, report.records
    );
    if collect {
        text += &format!("evicted  {}\n", count(report.evicted, "blob"));
    }
    if verify {
        text += &format!("damaged  {}, now removed\n", count(report.corrupt, "blob"));
    }
    print(text)
}
