//! Warm workers, handed out by priority and then in order of asking.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, PoisonError};

use super::process::{Fault, Supervision, Worker};
use crate::cancel::{CHECK_INTERVAL, Cancel};
use crate::error::{Error, Result};
use crate::lock;
use crate::toolchain::Tool;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Someone is waiting for this variant. One worker beyond the cores is kept for such jobs.
    Urgent,
    Batch,
}

pub struct Pool {
    pub cores: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Worker>,
    /// Workers in use, besides the spare.
    busy: usize,
    spare: Option<Worker>,
    spare_is_busy: bool,
    queue: BTreeSet<(Priority, u64)>,
    tickets: u64,
    pids: BTreeSet<u32>,
}

impl Pool {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { cores, state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn pids(&self) -> Vec<u32> {
        lock(&self.state).pids.iter().copied().collect()
    }

    pub fn has_spare(&self) -> bool {
        let state = lock(&self.state);
        state.spare.is_some() || state.spare_is_busy
    }

    /// Waits for a worker. A request with more `jobs` than there are cores gets that many.
    pub fn rent(&self, priority: Priority, jobs: usize, cancel: &Cancel) -> Result<Rental<'_>> {
        let mut state = lock(&self.state);
        state.tickets += 1;
        let ticket = (priority, state.tickets);
        state.queue.insert(ticket);
        let is_spare = loop {
            let is_spare = priority == Priority::Urgent && !state.spare_is_busy;
            if state.queue.first() == Some(&ticket) && (is_spare || state.busy < jobs.max(self.cores)) {
                break Ok(is_spare);
            }
            if let Err(cancelled) = cancel.check() {
                break Err(cancelled);
            }
            state = self.changed.wait_timeout(state, CHECK_INTERVAL).unwrap_or_else(PoisonError::into_inner).0;
        };
        state.queue.remove(&ticket);
        self.changed.notify_all();
        let is_spare = is_spare?;
        state.spare_is_busy |= is_spare;
        state.busy += usize::from(!is_spare);
        let warm = is_spare.then(|| state.spare.take()).flatten().or_else(|| state.idle.pop());
        drop(state);

        let mut rental = Rental { pool: self, worker: warm, is_spare };
        if !rental.worker.as_mut().is_some_and(Worker::is_alive) {
            rental.replace()?;
        }
        Ok(rental)
    }

    /// Ends the workers that are not in use.
    pub fn stop_idle(&self) {
        let mut state = lock(&self.state);
        let State { idle, spare, pids, .. } = &mut *state;
        for worker in idle.drain(..).chain(spare.take()) {
            pids.remove(&worker.pid());
        }
    }
}

/// A worker, until it is dropped.
pub struct Rental<'a> {
    pool: &'a Pool,
    worker: Option<Worker>,
    is_spare: bool,
}

impl Rental<'_> {
    /// Makes this a worker that has loaded `library`.
    pub fn use_slang(&mut self, library: &Tool, by: &Supervision) -> Result<(), Fault> {
        match self.slang {
            Some(loaded) if loaded == library.digest => return Ok(()),
            Some(_) => self.replace()?,
            None => {}
        }
        self.load_slang(library, by)
    }

    fn replace(&mut self) -> Result<()> {
        self.retire();
        let worker = Worker::spawn().map_err(|error| Error::from(error).context("cannot start a worker"))?;
        lock(&self.pool.state).pids.insert(worker.pid());
        self.worker = Some(worker);
        Ok(())
    }

    fn retire(&mut self) {
        if let Some(worker) = self.worker.take() {
            lock(&self.pool.state).pids.remove(&worker.pid());
        }
    }
}

impl Deref for Rental<'_> {
    type Target = Worker;

    fn deref(&self) -> &Worker {
        self.worker.as_ref().expect("a rental is only handed out with a worker")
    }
}

impl DerefMut for Rental<'_> {
    fn deref_mut(&mut self) -> &mut Worker {
        self.worker.as_mut().expect("a rental is only handed out with a worker")
    }
}

impl Drop for Rental<'_> {
    fn drop(&mut self) {
        if !self.worker.as_ref().is_some_and(Worker::is_reusable) {
            self.retire();
        }
        let mut state = lock(&self.pool.state);
        if self.is_spare {
            (state.spare, state.spare_is_busy) = (self.worker.take(), false);
        } else {
            state.busy -= 1;
            state.idle.extend(self.worker.take());
        }
        self.pool.changed.notify_all();
    }
}
