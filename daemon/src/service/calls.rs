//! Runs blocking work for a call, and cancels it when the caller goes away.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shaderd_cache::lock;
use shaderd_engine::{Cancel, Engine, Error, ErrorKind, Result};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_stream::{Stream, StreamExt};
use tokio_util::sync::DropGuard;
use tonic::{Code, Response, Status};

pub type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

pub struct Calls {
    pub engine: Engine,
    /// Cancels every call.
    pub stop: Cancel,
    /// Cancels those that would never end by themselves.
    pub stop_following: Cancel,
    activity: Mutex<Activity>,
}

#[derive(Clone, Copy)]
struct Activity {
    running: u32,
    /// How many of those follow changes.
    following: u32,
    last_ended: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    /// It ends once its work is done.
    Finite,
    /// It follows changes until it is cancelled.
    Following,
}

/// The sending end of a streamed reply. It holds one message, so a client that doesn't read costs no more.
pub struct Outbox<T>(mpsc::Sender<Result<T, Status>>);

impl<T> Outbox<T> {
    /// Waits until the client has taken the previous message, or has gone.
    pub fn send(&self, message: T) {
        let _ = self.0.blocking_send(Ok(message));
    }

    /// Drops the message if the client is behind.
    pub fn offer(&self, message: T) {
        let _ = self.0.try_send(Ok(message));
    }
}

impl Calls {
    pub fn new(engine: Engine) -> Self {
        let stop = Cancel::default();
        let activity = Mutex::new(Activity { running: 0, following: 0, last_ended: Instant::now() });
        Self { engine, stop_following: stop.child(), stop, activity }
    }

    /// Whether any call is running that will end by itself.
    pub fn is_working(&self) -> bool {
        let activity = lock(&self.activity);
        activity.running > activity.following
    }

    pub fn active(&self) -> u32 {
        lock(&self.activity).running
    }

    /// The time since a call last ended, whether or not others are running.
    pub fn since_last_call(&self) -> Duration {
        lock(&self.activity).last_ended.elapsed()
    }

    pub fn idle_for(&self) -> Duration {
        let Activity { running, last_ended, .. } = *lock(&self.activity);
        if running == 0 { last_ended.elapsed() } else { Duration::ZERO }
    }

    pub async fn unary<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Engine, &Cancel) -> Result<T> + Send + 'static,
    ) -> Result<Response<T>, Status> {
        let (reply, answer) = tokio::sync::oneshot::channel();
        let task = |engine: &Engine, cancel: &Cancel| {
            // The caller may have gone.
            let _ = reply.send(work(engine, cancel));
        };
        let _guard = self.start(CallKind::Finite, task, |task| {
            tokio::task::spawn_blocking(task);
            Ok(())
        })?;
        let result = answer.await.map_err(|_| crashed())?;
        result.map(Response::new).map_err(status)
    }

    /// Streams get threads of their own, since they can last for days and must not use up tokio's.
    pub fn stream<T: Send + 'static>(
        self: &Arc<Self>,
        kind: CallKind,
        work: impl FnOnce(&Engine, &Cancel, &Outbox<T>) -> Result<()> + Send + 'static,
    ) -> Result<Response<Replies<T>>, Status> {
        let (sender, receiver) = mpsc::channel(1);
        let task = move |engine: &Engine, cancel: &Cancel| {
            let outbox = Outbox(sender);
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(engine, cancel, &outbox)));
            let failure = match result {
                Ok(Ok(())) => return,
                Ok(Err(error)) => status(error),
                Err(_panic) => crashed(),
            };
            let _ = outbox.0.blocking_send(Err(failure));
        };
        let guard = self.start(kind, task, |task| std::thread::Builder::new().spawn(task).map(drop))?;
        let replies = ReceiverStream::new(receiver).map(move |reply| {
            let _held_until_the_stream_is_dropped = &guard;
            reply
        });
        Ok(Response::new(Box::pin(replies)))
    }

    /// The work is cancelled when the guard is dropped.
    fn start(
        self: &Arc<Self>,
        kind: CallKind,
        work: impl FnOnce(&Engine, &Cancel) + Send + 'static,
        spawn: impl FnOnce(Box<dyn FnOnce() + Send>) -> std::io::Result<()>,
    ) -> Result<DropGuard, Status> {
        let cancel = if kind == CallKind::Following { self.stop_following.child() } else { self.stop.child() };
        cancel.check().map_err(status)?;
        let guard = cancel.on_drop();
        let running = Running::new(self.clone(), kind);
        spawn(Box::new(move || {
            work(&running.calls.engine, &cancel);
            running.calls.engine.flush();
        }))
        .map_err(|error| status(Error::from(error).context("cannot start a thread")))?;
        Ok(guard)
    }
}

/// Counts a call as running until it is dropped.
struct Running {
    calls: Arc<Calls>,
    kind: CallKind,
}

impl Running {
    fn new(calls: Arc<Calls>, kind: CallKind) -> Self {
        let mut activity = lock(&calls.activity);
        activity.running += 1;
        activity.following += u32::from(kind == CallKind::Following);
        drop(activity);
        Self { calls, kind }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut activity = lock(&self.calls.activity);
        activity.running -= 1;
        activity.following -= u32::from(self.kind == CallKind::Following);
        activity.last_ended = Instant::now();
    }
}

fn status(error: Error) -> Status {
    error.diagnostic.into_status(match error.kind {
        ErrorKind::Invalid => Code::InvalidArgument,
        ErrorKind::NotFound => Code::NotFound,
        ErrorKind::Environment => Code::FailedPrecondition,
        ErrorKind::Cancelled => Code::Unavailable,
    })
}

fn crashed() -> Status {
    Status::internal("this is a bug in shaderd; run/daemon.log in the cache folder has the details")
}
