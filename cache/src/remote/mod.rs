//! A client of a remote cache or build farm. Its calls block, and none of them fails: a fault that outlasts its retries
//! gives a miss, a warning, and a rest before the server is tried again.

mod actions;
mod cas;
pub mod checkup;
mod connection;
mod link;
mod presence;
mod retry;
mod settings;
mod team;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tonic::{Code, Status};

pub use self::actions::Action;
use self::actions::Outcome;
pub use self::cas::File;
use self::connection::Connection;
use self::link::reason_of;
pub use self::presence::{LONGEST_TRUST, Presence};
pub use self::settings::{BlobStore, Settings, SignIn};
pub use self::team::{Entry, Team};
use crate::lock;

/// How long a server is left alone after a fault.
const REST: Duration = Duration::from_secs(15);

pub struct Remote {
    settings: Settings,
    connection: tokio::sync::Mutex<Option<Connection>>,
    sending_shared: tokio::sync::Mutex<()>,
    fault: Mutex<Fault>,
    /// It is an `Option` only so that `drop` can take it.
    runtime: Option<Runtime>,
}

/// A server that refuses uploads may still serve everything else, so the two rest apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Traffic {
    Any,
    Upload,
}

#[derive(Default)]
struct Fault {
    /// Why the server was last of no use, until someone has been told.
    warning: Option<String>,
    rest: Option<Rest>,
    upload_rest: Option<Rest>,
}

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

    /// Its address, without any login.
    pub fn url(&self) -> &str {
        &self.settings.url
    }

    /// What has gone wrong since the last call.
    pub fn take_warning(&self) -> Option<String> {
        lock(&self.fault).warning.take().map(|reason| format!("{}: {reason}", self.url()))
    }

    /// Leaves a reason for [`Self::take_warning`], unless there is one already.
    pub fn warn(&self, reason: &str) {
        lock(&self.fault).warning.get_or_insert_with(|| self.settings.hide_secrets(reason));
    }

    /// Runs an action on the farm, and returns its output. It returns `None` if the action was lost twice or failed,
    /// or once `abandoned` is ready.
    pub fn execute(&self, action: &Action, abandoned: impl Future<Output = ()>) -> Option<Vec<u8>> {
        let outcome = self.attempt_until(Traffic::Any, abandoned, async |connection| {
            let run = || action.run(&connection, &self.sending_shared);
            match run().await {
                // An action that has had all its time would only take as long again.
                Err(status) if status.code() != Code::DeadlineExceeded => run().await,
                result => result,
            }
        })?;
        match outcome {
            Outcome::Output(output) => Some(output),
            Outcome::Failed { reason } => {
                self.warn(&reason);
                None
            }
        }
    }

    /// `None` if the server is resting or the work fails.
    fn attempt<T>(&self, kind: Traffic, work: impl AsyncFnOnce(Connection) -> Result<T, Status>) -> Option<T> {
        self.attempt_until(kind, std::future::pending(), work)
    }

    /// Also `None`, with no warning, once `abandoned` is ready.
    fn attempt_until<T>(
        &self,
        kind: Traffic,
        abandoned: impl Future<Output = ()>,
        work: impl AsyncFnOnce(Connection) -> Result<T, Status>,
    ) -> Option<T> {
        let connect_and_work = async {
            let connection = self.connect(kind).await?;
            match work(connection).await {
                Ok(value) => Some(value),
                Err(status) => {
                    *self.connection.lock().await = None;
                    self.start_rest(kind, &status);
                    None
                }
            }
        };
        self.runtime().block_on(async {
            tokio::select! {
                result = connect_and_work => result,
                () = abandoned => None,
            }
        })
    }

    /// Opens a connection unless there is one. Those who wait meanwhile don't each try again if that fails.
    async fn connect(&self, kind: Traffic) -> Option<Connection> {
        let mut slot = self.connection.lock().await;
        if let Some(reason) = self.reason_to_rest(kind) {
            self.warn(&reason);
            return None;
        }
        if slot.is_none() {
            *slot =
                Connection::open(&self.settings).await.map_err(|status| self.start_rest(Traffic::Any, &status)).ok();
        }
        slot.clone()
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("it is only taken when this is dropped")
    }

    fn reason_to_rest(&self, kind: Traffic) -> Option<String> {
        let fault = lock(&self.fault);
        let mut rests = fault.rest.iter().chain(fault.upload_rest.iter().filter(|_| kind == Traffic::Upload));
        rests.find(|rest| rest.since.elapsed() < REST).map(|rest| rest.reason.clone())
    }

    fn start_rest(&self, kind: Traffic, status: &Status) {
        let reason = match kind {
            Traffic::Any => self.describe(status),
            Traffic::Upload => format!("an upload failed: {}", self.describe(status)),
        };
        self.warn(&reason);
        let rest = Some(Rest { since: Instant::now(), reason });
        match kind {
            Traffic::Any => lock(&self.fault).rest = rest,
            Traffic::Upload => lock(&self.fault).upload_rest = rest,
        }
    }

    fn describe(&self, status: &Status) -> String {
        self.settings.hide_secrets(&format!("{} ({:?})", reason_of(status), status.code()))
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
