//! Results that a team cache may lack: those that it has not been asked about lately, and inferred ones.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use shaderd_cache::lock;

use crate::built::Built;
use crate::cancel::Cancel;
use crate::project::Variant;
use crate::session::Session;
use crate::store::TeamCache;

/// The results of one request that the team cache may lack.
pub struct Batch {
    pub session: Arc<Session>,
    pub team: TeamCache,
    pub results: Vec<Pending>,
}

pub struct Pending {
    pub variant: Variant,
    pub built: Built,
}

#[derive(Default)]
pub struct Backlog {
    state: Mutex<State>,
    changed: Condvar,
    /// Ends the work on them for good.
    pub stop: Cancel,
}

#[derive(Default)]
struct State {
    waiting: Vec<Batch>,
    in_hand: usize,
}

impl Backlog {
    pub fn add(&self, batch: Batch) {
        lock(&self.state).waiting.push(batch);
        self.changed.notify_all();
    }

    /// Hands `work` all batches for one team cache, so that many small requests share their round trips. Returns whether
    /// there were any.
    pub fn work_on_next(&self, work: impl FnOnce(Vec<Batch>)) -> bool {
        let mut state = lock(&self.state);
        let Some(server) = state.waiting.first().map(|batch| batch.team.server.clone()) else { return false };
        let batches = state.waiting.extract_if(.., |batch| Arc::ptr_eq(&batch.team.server, &server)).collect();
        state.in_hand += 1;
        drop(state);
        work(batches);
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

    /// The next build brings what is left here again.
    pub fn abandon(&self) {
        self.stop.cancel();
        lock(&self.state).waiting.clear();
        self.changed.notify_all();
        self.wait_until_done(Duration::MAX);
    }
}
