//! Gives a command its connection: to the daemon, or to the same service inside this process.

use shaderd_client::daemon::{Connection, Launcher, default_cache_dir};

use super::args::Globals;
use super::failure::{Failure, Result};
use crate::{service, sys};

/// An upgrade can take the daemon away twice: an older command may start another before the newer one is up.
const MAX_ATTEMPTS: usize = 3;

pub fn launcher() -> Result<Launcher> {
    Ok(Launcher::new(default_cache_dir()?, std::env::current_exe()?)
        .replacing_builds_before(shaderd_engine::build_time()))
}

/// Runs `command` again if the daemon goes away under it, as when it was just exiting or being replaced.
pub async fn with_connection<T>(globals: &Globals, mut command: impl AsyncFnMut(Connection) -> Result<T>) -> Result<T> {
    if globals.no_daemon {
        return in_process(command).await;
    }
    let launcher = launcher()?;
    let attempts = async {
        for _ in 1..MAX_ATTEMPTS {
            match command(launcher.connect_or_start().await?).await {
                Err(Failure::Disconnected(_)) => {}
                result => return result,
            }
        }
        command(launcher.connect_or_start().await?).await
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
