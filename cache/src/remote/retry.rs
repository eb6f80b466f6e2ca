//! Trying a call again after a fault that may pass.

use std::error::Error as _;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use futures_util::TryFutureExt;
use tonic::{Code, Status};

use crate::lock;

/// The jitter makes each pause up to twice as long.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_millis(500))
    .with_jitter()
    .without_max_times();

/// How long to keep trying.
#[derive(Clone, Copy)]
pub struct RetryPolicy {
    time: Duration,
    /// For a fault that may just as well be lasting: a broken connection, or an error of the server's own.
    doubtful_attempts: usize,
}

impl RetryPolicy {
    /// For a server that has not answered yet. If it is down, every build would pay for a longer wait.
    pub fn for_new_server(time: Duration) -> Self {
        Self { time, doubtful_attempts: 3 }
    }

    pub fn for_known_server(time: Duration) -> Self {
        Self { time, doubtful_attempts: 8 }
    }

    /// As [`Self::retry`], but an attempt that is still running at the end of the time is given up.
    pub async fn retry_in_time<T, F>(self, mut attempt: impl FnMut() -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let last_fault = Mutex::new(None);
        let noting = || attempt().inspect_err(|status| *lock(&last_fault) = Some(status.clone()));
        let result = tokio::time::timeout(self.time, self.retry(noting)).await;
        // What the server said before is of more use than that the last attempt was cut short.
        result.unwrap_or_else(|_| Err(lock(&last_fault).take().unwrap_or_else(|| no_answer(self.time))))
    }

    /// The pauses double, and vary so that a crowd of clients does not return in step.
    pub async fn retry<T, F>(self, attempt: impl FnMut() -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let started = Instant::now();
        let mut attempts = 0;
        let may_pass = |status: &Status| {
            attempts += 1;
            // Only a status that the transport has made has a cause.
            let is_doubtful = status.source().is_some() || matches!(status.code(), Code::Internal | Code::Unknown);
            if is_doubtful { attempts < self.doubtful_attempts } else { is_passing(status.code()) }
        };
        let in_time =
            |_: &Status, pause: Option<Duration>| pause.filter(|pause| started.elapsed() + *pause < self.time);
        attempt.retry(PAUSES).when(may_pass).adjust(in_time).await
    }
}

/// Whether a server says by this code that the same call may work later.
pub fn is_passing(code: Code) -> bool {
    matches!(code, Code::Unavailable | Code::ResourceExhausted | Code::Aborted | Code::DeadlineExceeded)
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(no_answer(limit)))
}

fn no_answer(limit: Duration) -> Status {
    Status::deadline_exceeded(format!("no answer in {limit:?}"))
}
