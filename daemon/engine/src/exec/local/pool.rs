//! Warm workers, handed out by priority and then in order of asking.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use shaderd_cache::lock;
use tokio::sync::Notify;

use super::process::Worker;
use super::supervision::Supervision;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::exec::executor::{Fault, Priority};
use crate::project::toolchain::{CompilerLibrary, Tool};

pub struct Pool {
    pub cores: usize,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    idle: Vec<Worker>,
    /// Workers in use, besides the spare.
    busy: usize,
    spare: Option<Worker>,
    spare_is_busy: bool,
    queue: BTreeSet<Ticket>,
    tickets_issued: u64,
    pids: BTreeSet<u32>,
}

/// A place in the queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    priority: Priority,
    number: u64,
}

impl Pool {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { cores, state: Mutex::default(), changed: Notify::new() }
    }

    pub fn pids(&self) -> Vec<u32> {
        lock(&self.state).pids.iter().copied().collect()
    }

    pub fn has_spare(&self) -> bool {
        let state = lock(&self.state);
        state.spare.is_some() || state.spare_is_busy
    }

    /// Waits for a worker. A request whose `parallelism` is more than there are cores gets that many.
    pub(super) fn rent(&self, priority: Priority, parallelism: usize, cancel: &Cancel) -> Result<Rental<'_>> {
        let ticket = self.enqueue(priority);
        let rental = loop {
            // It hears of every change from here on, so none is missed between the look and the wait.
            let changed = self.changed.notified();
            if let Some(rental) = self.try_rent(ticket, parallelism.max(self.cores)) {
                break Ok(rental);
            }
            if let Err(cancelled) = cancel.wait(changed) {
                break Err(cancelled);
            }
        };
        lock(&self.state).queue.remove(&ticket);
        self.changed.notify_waiters();

        let mut rental = rental?;
        if !rental.worker.as_mut().is_some_and(Worker::is_alive) {
            rental.replace()?;
        }
        Ok(rental)
    }

    fn enqueue(&self, priority: Priority) -> Ticket {
        let mut state = lock(&self.state);
        state.tickets_issued += 1;
        let ticket = Ticket { priority, number: state.tickets_issued };
        state.queue.insert(ticket);
        ticket
    }

    /// `None` unless it is this ticket's turn, and there is room. The rental has no worker if none is warm.
    fn try_rent(&self, ticket: Ticket, max_busy: usize) -> Option<Rental<'_>> {
        let mut state = lock(&self.state);
        if state.queue.first() != Some(&ticket) {
            return None;
        }
        if ticket.priority == Priority::Urgent && !state.spare_is_busy {
            state.spare_is_busy = true;
            let worker = state.spare.take().or_else(|| state.idle.pop());
            return Some(Rental { pool: self, worker, is_spare: true });
        }
        if state.busy >= max_busy {
            return None;
        }
        state.busy += 1;
        Some(Rental { pool: self, worker: state.idle.pop(), is_spare: false })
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
    /// Makes this a worker that has loaded each tool as its compiler's library.
    pub fn use_libraries(
        &mut self,
        wanted: &[(CompilerLibrary, &Tool)],
        supervision: &Supervision,
    ) -> Result<(), Fault> {
        if wanted.iter().any(|(library, tool)| self.loaded(*library).is_some_and(|loaded| loaded != tool.identity())) {
            self.replace()?;
        }
        for (library, tool) in wanted {
            if self.loaded(*library).is_none() {
                self.load(*library, tool, supervision)?;
            }
        }
        Ok(())
    }

    /// Starts another worker if this one has crashed or been stopped.
    pub fn mend(&mut self) -> Result<()> {
        if self.worker.as_ref().is_none_or(Worker::is_broken) { self.replace() } else { Ok(()) }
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
            state.spare = self.worker.take();
            state.spare_is_busy = false;
        } else {
            state.busy -= 1;
            state.idle.extend(self.worker.take());
        }
        self.pool.changed.notify_waiters();
    }
}
