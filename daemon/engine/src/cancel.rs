//! Telling blocking work to stop.

use std::pin::Pin;
use std::task::Context;

use tokio_util::sync::{CancellationToken, DropGuard, WaitForCancellationFutureOwned};

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Default)]
pub struct Cancel(CancellationToken);

/// Keeps the action of [`Cancel::interrupt_with`] armed until it is dropped.
pub struct Interruption {
    _waiting: Pin<Box<WaitForCancellationFutureOwned>>,
}

impl Cancel {
    /// A token that is also cancelled when this one is.
    pub fn child(&self) -> Self {
        Self(self.0.child_token())
    }

    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// A guard that cancels this token when it is dropped.
    pub fn on_drop(&self) -> DropGuard {
        self.0.clone().drop_guard()
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(cancelled()) } else { Ok(()) }
    }

    pub async fn cancelled(&self) {
        self.0.cancelled().await;
    }

    /// Blocks until `future` is ready, or this token is cancelled.
    pub fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        pollster::block_on(self.0.run_until_cancelled(future)).ok_or_else(cancelled)
    }

    /// For a thread that blocks on something other than a future: `wake` runs on cancellation, and is to end that wait.
    /// It runs at once if this token is already cancelled.
    pub fn interrupt_with(&self, wake: impl Fn() + Send + Sync + 'static) -> Interruption {
        let waker = waker_fn::waker_fn(wake);
        let mut waiting = Box::pin(self.0.clone().cancelled_owned());
        if waiting.as_mut().poll(&mut Context::from_waker(&waker)).is_ready() {
            waker.wake();
        }
        Interruption { _waiting: waiting }
    }
}

fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the daemon was stopped")
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn only_an_interruption_that_is_still_held_runs() {
        let (sender, woken) = mpsc::channel();
        let parent = Cancel::default();
        let token = parent.child().child();
        let arm = |name: &'static str| {
            let sender = sender.clone();
            token.interrupt_with(move || sender.send(name).unwrap())
        };
        let _held = arm("held");
        drop(arm("dropped"));
        assert!(woken.try_recv().is_err());

        parent.cancel();
        let _late = arm("late");
        assert_eq!(Vec::from_iter(woken.try_iter()), ["held", "late"]);
    }
}
