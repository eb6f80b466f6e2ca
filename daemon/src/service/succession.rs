//! Becoming the one daemon of a cache folder, if need be in place of an older one.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use shaderd_client::daemon::{Launcher, Paths};
use shaderd_engine::{Error, Result};
use shaderd_proto::StopRequest;

/// Clients take the lock for an instant, to see whether a daemon has it.
const LOCK_TIMEOUT: Duration = Duration::from_millis(20);
const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// The older daemon lets go at once, unless it is suspended.
const HAND_OVER_TIMEOUT: Duration = Duration::from_secs(10);
const RIVAL_INTERVAL: Duration = Duration::from_millis(50);

pub async fn take_lock(paths: &Paths, cache_dir: &Path) -> Result<File> {
    let lock = shaderd_cache::open_lock_file(&paths.lock).map_err(Error::cache)?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    while lock.try_lock().is_err() {
        if Instant::now() > deadline {
            let successor = tokio::time::timeout(HAND_OVER_TIMEOUT, take_over(lock, cache_dir)).await;
            return successor.ok().flatten().ok_or_else(|| {
                let message = format!("a daemon is already running for `{}`", cache_dir.display());
                Error::environment(message).hint("`shaderd daemon stop` ends it")
            });
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    Ok(lock)
}

/// `None` if the daemon is not older, or another has taken its place first.
///
/// 1. The older daemon lets go.
/// 2. One of its clients finds none, and starts the older program again.
/// 3. That is replaced in turn, and so on.
///
/// So this process is already waiting for the lock when it asks.
async fn take_over(lock: File, cache_dir: &Path) -> Option<File> {
    let launcher =
        Launcher::new(cache_dir.to_owned(), PathBuf::new()).replacing_builds_before(shaderd_engine::build_time());
    let (mut connection, older) = launcher.connect().await.ok()?.filter(|(_, status)| launcher.is_older(status))?;
    let waiting = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock));
    let ask_and_wait_for_rival = async {
        // It may be gone before it has answered.
        let _ = connection.stop(StopRequest { pid: Some(older.pid), hand_over: true }).await;
        drop(connection);
        while !launcher.connect().await.is_ok_and(|daemon| daemon.is_some_and(|(_, status)| status.pid != older.pid)) {
            tokio::time::sleep(RIVAL_INTERVAL).await;
        }
    };
    tokio::select! {
        lock = waiting => lock.ok()?.ok(),
        () = ask_and_wait_for_rival => None,
    }
}
