//! A client of a remote cache or build farm. Its calls block, and none of them fails: a fault gives a miss, a
//! warning, and a rest before the server is tried again.

mod actions;
mod cas;
mod team;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tonic::Status;

pub use self::actions::{Action, File};
use self::cas::Connection;
pub use self::team::{Entry, Team};
use crate::lock;

const REST: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    /// `grpc://HOST:PORT` or `grpcs://HOST:PORT`.
    pub url: String,
    pub instance: String,
    pub token: Option<String>,
    /// A certificate authority to trust instead of the system's, as PEM.
    pub authority: Option<Vec<u8>>,
    /// For one round trip. Moving data gets more time.
    pub timeout: Duration,
}

pub struct Remote {
    settings: Settings,
    connection: tokio::sync::Mutex<Option<Connection>>,
    sending_shared: tokio::sync::Mutex<()>,
    fault: Mutex<Fault>,
    /// Only taken when it is dropped.
    runtime: Option<Runtime>,
}

#[derive(Default)]
struct Fault {
    /// Why the server was last of no use, until someone has been told.
    untold: Option<String>,
    resting: Option<(Instant, String)>,
}

impl Remote {
    pub fn new(settings: Settings) -> std::io::Result<Arc<Self>> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self {
            settings,
            connection: Default::default(),
            sending_shared: Default::default(),
            fault: Mutex::default(),
            runtime: Some(runtime),
        }
        .into())
    }

    /// What has gone wrong since the last call.
    pub fn take_warning(&self) -> Option<String> {
        lock(&self.fault).untold.take().map(|reason| format!("{}: {reason}", self.settings.url))
    }

    /// `None` if the server is resting or the work fails.
    fn attempt<T>(&self, work: impl AsyncFnOnce(Connection) -> Result<T, Status>) -> Option<T> {
        self.attempt_until(std::future::pending(), work)
    }

    /// Also `None`, with no warning, once `abandoned` is ready.
    fn attempt_until<T>(
        &self,
        abandoned: impl Future<Output = ()>,
        work: impl AsyncFnOnce(Connection) -> Result<T, Status>,
    ) -> Option<T> {
        let resting = lock(&self.fault).resting.clone().filter(|(since, _)| since.elapsed() < REST);
        if let Some((_, reason)) = resting {
            self.warn(reason);
            return None;
        }
        let connect_and_work = async {
            let mut slot = self.connection.lock().await;
            let connection = match &*slot {
                Some(connection) => connection.clone(),
                None => slot.insert(Connection::open(&self.settings).await?).clone(),
            };
            drop(slot);
            let result = work(connection).await;
            if result.is_err() {
                *self.connection.lock().await = None;
            }
            result
        };
        let result = self.runtime.as_ref()?.block_on(async {
            tokio::select! {
                result = connect_and_work => Some(result),
                () = abandoned => None,
            }
        })?;
        let note = |status: Status| {
            let reason = format!("{} ({:?})", status.message(), status.code());
            lock(&self.fault).resting = Some((Instant::now(), reason.clone()));
            self.warn(reason);
        };
        result.map_err(note).ok()
    }

    fn warn(&self, reason: String) {
        lock(&self.fault).untold.get_or_insert(reason);
    }
}

impl Drop for Remote {
    /// The last owner may be on another runtime's thread, which must not block.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
