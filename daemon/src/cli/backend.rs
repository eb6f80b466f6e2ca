//! Gives a command its connection: to the daemon, or to the same service inside this process.

use shaderd_client::daemon::{Connection, Launcher, default_cache_dir};

use super::args::Globals;
use super::failure::{Failure, Result};
use crate::{service, sys};

pub fn launcher() -> Result<Launcher> {
    Ok(Launcher::new(default_cache_dir()?, std::env::current_exe()?)
        .replacing_builds_before(shaderd_engine::build_time()))
}

/// Runs `command` once more if the daemon goes away under it, as when it was just exiting or being replaced.
pub async fn with_connection<T>(globals: &Globals, mut command: impl AsyncFnMut(Connection) -> Result<T>) -> Result<T> {
    if globals.no_daemon {
        return in_process(command).await;
    }
    let launcher = launcher()?;
    let attempts = async {
        match command(launcher.connect_or_start().await?).await {
            Err(Failure::Disconnected(_)) => command(launcher.connect_or_start().await?).await,
            result => result,
        }
    };
    until_interrupted(attempts).await
}

pub async fn in_process<T>(command: impl AsyncFnOnce(Connection) -> Result<T>) -> Result<T> {
    let service = service::in_process(&default_cache_dir()?).await?;
    let result = until_interrupted(command(service.connection.clone())).await;
    service.finish().await;
    result
}

/// Dropping a call cancels it in the service.
async fn until_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        result = work => result,
        Ok(()) = sys::interrupted() => Err(Failure::Interrupted),
    }
}
