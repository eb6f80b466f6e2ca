//! Warm workers, handed out by priority, then to the project that has the fewest, and then in order of asking.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::Mutex;

use shaderd_cache::lock;
use tokio::sync::Notify;

use super::process::Worker;
use super::supervision::Supervision;
use crate::error::{Error, Result};
use crate::exec::executor::{Context, Fault, Priority};
use crate::project::toolchain::{CompilerLibrary, Tool};

/// A project with no worker gets one at once, beyond the cores, so that it never waits for another's long compiles. There
/// are at most this many such workers.
const MAX_EXTRA_WORKERS: usize = 8;

pub struct Pool {
    pub cores: usize,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    idle: Vec<Worker>,
    /// How many workers each project is using, besides the spare.
    busy: HashMap<PathBuf, usize>,
    spare: Option<Worker>,
    spare_is_busy: bool,
    queue: Vec<Ticket>,
    tickets_issued: u64,
    pids: BTreeSet<u32>,
}

/// A place in the queue.
struct Ticket {
    number: u64,
    priority: Priority,
    /// Its root. For a drop-in, it is the folder that it runs in.
    project: PathBuf,
    /// It waits while this many workers are in use.
    max_busy: usize,
}

impl State {
    /// The place in the queue of the ticket that may have a worker now.
    fn next_in_turn(&self) -> Option<usize> {
        let all_busy: usize = self.busy.values().sum();
        let share = |ticket: &Ticket| self.busy.get(&ticket.project).copied().unwrap_or(0);
        let has_room = |ticket: &Ticket| {
            let is_left_out = share(ticket) == 0 && ticket.priority != Priority::Background;
            let extra = if is_left_out { MAX_EXTRA_WORKERS } else { 0 };
            self.has_spare_for(ticket) || all_busy < ticket.max_busy + extra
        };
        let candidates = self.queue.iter().enumerate().filter(|(_, ticket)| has_room(ticket));
        let (place, _) = candidates.min_by_key(|(_, ticket)| (ticket.priority, share(ticket), ticket.number))?;
        Some(place)
    }

    fn has_spare_for(&self, ticket: &Ticket) -> bool {
        ticket.priority == Priority::Urgent && !self.spare_is_busy
    }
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
    pub(super) fn rent(&self, context: &Context) -> Result<Rental<'_>> {
        let number = self.enqueue(context);
        let rental = loop {
            // It hears of every change from here on, so none is missed between the look and the wait.
            let changed = self.changed.notified();
            if let Some(rental) = self.try_rent(number) {
                break Ok(rental);
            }
            if let Err(cancelled) = context.cancel.wait(changed) {
                break Err(cancelled);
            }
        };
        lock(&self.state).queue.retain(|ticket| ticket.number != number);
        self.changed.notify_waiters();

        let mut rental = rental?;
        if !rental.worker.as_mut().is_some_and(Worker::is_alive) {
            rental.replace()?;
        }
        Ok(rental)
    }

    /// Returns the ticket's number.
    fn enqueue(&self, context: &Context) -> u64 {
        let mut state = lock(&self.state);
        state.tickets_issued += 1;
        let number = state.tickets_issued;
        let project = context.snapshot.root().folder().to_owned();
        let max_busy = context.parallelism.max(self.cores);
        state.queue.push(Ticket { number, priority: context.priority, project, max_busy });
        number
    }

    /// `None` unless it is this ticket's turn. The rental has no worker if none is warm.
    fn try_rent(&self, number: u64) -> Option<Rental<'_>> {
        let mut state = lock(&self.state);
        let place = state.next_in_turn().filter(|place| state.queue[*place].number == number)?;
        let ticket = state.queue.remove(place);
        if state.has_spare_for(&ticket) {
            state.spare_is_busy = true;
            let worker = state.spare.take().or_else(|| state.idle.pop());
            return Some(Rental { pool: self, worker, project: None });
        }
        *state.busy.entry(ticket.project.clone()).or_default() += 1;
        Some(Rental { pool: self, worker: state.idle.pop(), project: Some(ticket.project) })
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
    /// Whose share it counts in. The spare counts in none.
    project: Option<PathBuf>,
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
        if let Some(project) = self.project.take() {
            state.busy.entry(project).and_modify(|share| *share -= 1);
            state.busy.retain(|_, share| *share > 0);
            state.idle.extend(self.worker.take());
        } else {
            state.spare = self.worker.take();
            state.spare_is_busy = false;
        }
        self.pool.changed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The project whose turn it is on four cores. Tickets are in order of asking.
    fn next(busy: &[(&str, usize)], waiting: &[(&'static str, Priority)]) -> Option<&'static str> {
        let ticket = |(number, &(project, priority)): (u64, &(&str, Priority))| Ticket {
            number,
            priority,
            project: project.into(),
            max_busy: 4,
        };
        let state = State {
            busy: busy.iter().map(|(project, share)| (project.into(), *share)).collect(),
            queue: (0..).zip(waiting).map(ticket).collect(),
            ..State::default()
        };
        Some(waiting[state.next_in_turn()?].0)
    }

    #[test]
    fn a_free_worker_goes_to_the_project_that_has_the_fewest() {
        let waiting = [("a", Priority::Batch), ("b", Priority::Batch)];
        assert_eq!(next(&[("a", 2), ("b", 1)], &waiting), Some("b"));
        assert_eq!(next(&[("a", 1), ("b", 1)], &waiting), Some("a"));
        assert_eq!(next(&[("a", 3), ("b", 1)], &waiting), None);
    }

    #[test]
    fn only_a_project_with_no_worker_gets_one_beyond_the_cores() {
        assert_eq!(next(&[("a", 4)], &[("a", Priority::Batch), ("b", Priority::Batch)]), Some("b"));
        assert_eq!(next(&[("a", 4)], &[("b", Priority::Background)]), None);
        assert_eq!(next(&[("a", 4 + MAX_EXTRA_WORKERS)], &[("b", Priority::Batch)]), None);
    }
}
