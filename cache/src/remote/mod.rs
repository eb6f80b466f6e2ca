//! A client of a remote cache or build farm. Its calls block, and none of them fails: a fault gives a miss, a
//! warning, and a rest before the server is tried again.

mod actions;
mod cas;
mod team;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tonic::Status;

use self::actions::Outcome;
pub use self::actions::{Action, File};
use self::cas::Connection;
pub use self::team::{Entry, Team};
use crate::lock;

/// How long a server is left alone after a fault.
const REST: Duration = Duration::from_secs(15);
const ACTION_ATTEMPTS: usize = 2;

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
    warning: Option<String>,
    rest: Option<Rest>,
}

#[derive(Clone)]
struct Rest {
    since: Instant,
    reason: String,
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
        lock(&self.fault).warning.take().map(|reason| format!("{}: {reason}", self.settings.url))
    }

    /// Runs an action on the farm, and returns its output. It returns `None` if the action was lost twice or failed,
    /// or once `abandoned` is ready.
    pub fn execute(&self, action: &Action, abandoned: impl Future<Output = ()>) -> Option<Vec<u8>> {
        let outcome = self.attempt_until(abandoned, async |connection| {
            let run = || action.run(&connection, &self.sending_shared, self.settings.timeout);
            for _ in 1..ACTION_ATTEMPTS {
                if let Ok(outcome) = run().await {
                    return Ok(outcome);
                }
            }
            run().await
        })?;
        match outcome {
            Outcome::Output(output) => Some(output),
            Outcome::Failed { reason } => {
                self.warn(reason);
                None
            }
        }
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
        let rest = lock(&self.fault).rest.clone();
        if let Some(rest) = rest
            && rest.since.elapsed() < REST
        {
            self.warn(rest.reason);
            return None;
        }
        let connect_and_work = async {
            let result = work(self.connect().await?).await;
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
        match result {
            Ok(value) => Some(value),
            Err(status) => {
                self.start_rest(&status);
                None
            }
        }
    }

    /// Opens a connection unless there is one.
    async fn connect(&self) -> Result<Connection, Status> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = &*slot {
            return Ok(connection.clone());
        }
        let connection = Connection::open(&self.settings).await?;
        *slot = Some(connection.clone());
        Ok(connection)
    }

    fn start_rest(&self, status: &Status) {
        let reason = format!("{} ({:?})", status.message(), status.code());
        lock(&self.fault).rest = Some(Rest { since: Instant::now(), reason: reason.clone() });
        self.warn(reason);
    }

    fn warn(&self, reason: String) {
        lock(&self.fault).warning.get_or_insert(reason);
    }
}

impl Drop for Remote {
    /// The last owner may be on another runtime's thread, which must not block.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
