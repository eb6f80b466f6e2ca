//! Inferred results that a team cache is waiting for. A compiler must confirm each before it may leave this machine.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use shaderd_cache::lock;

use crate::cancel::Cancel;
use crate::project::Variant;
use crate::session::Session;
use crate::store::TeamCache;
use crate::vfs::Dependencies;

/// Those of one request.
pub struct Batch {
    pub session: Arc<Session>,
    pub team: TeamCache,
    pub results: Vec<Inferred>,
}

pub struct Inferred {
    pub variant: Variant,
    /// Once these have changed, nobody will ask the team cache for it.
    pub dependencies: Arc<Dependencies>,
}

#[derive(Default)]
pub struct Unconfirmed {
    state: Mutex<State>,
    changed: Condvar,
    /// Ends the work on them for good.
    pub stop: Cancel,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Batch>,
    in_hand: usize,
}

impl Unconfirmed {
    pub fn add(&self, batch: Batch) {
        lock(&self.state).waiting.push_back(batch);
        self.changed.notify_all();
    }

    /// Hands the next batch to `confirm`. Returns whether there was one.
    pub fn work_on_next(&self, confirm: impl FnOnce(Batch)) -> bool {
        let mut state = lock(&self.state);
        let Some(batch) = state.waiting.pop_front() else { return false };
        state.in_hand += 1;
        drop(state);
        confirm(batch);
        lock(&self.state).in_hand -= 1;
        self.changed.notify_all();
        true
    }

    /// Returns false once the work has been stopped.
    pub fn wait_for_work(&self) -> bool {
        let is_idle = |state: &mut State| state.waiting.is_empty() && !self.stop.is_cancelled();
        drop(self.changed.wait_while(lock(&self.state), is_idle).unwrap_or_else(PoisonError::into_inner));
        !self.stop.is_cancelled()
    }

    pub fn wait_until_done(&self, timeout: Duration) {
        let is_busy = |state: &mut State| state.in_hand > 0 || !state.waiting.is_empty();
        drop(self.changed.wait_timeout_while(lock(&self.state), timeout, is_busy));
    }

    /// What is left stays in the index as inferred, and the next build brings it here again.
    pub fn abandon(&self) {
        self.stop.cancel();
        lock(&self.state).waiting.clear();
        self.changed.notify_all();
        self.wait_until_done(Duration::MAX);
    }
}
