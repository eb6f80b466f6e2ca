//! Notices that a snapshot has been outdated, so that a long run need not finish work that nobody wants.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::vfs::Snapshot;

const INTERVAL: Duration = Duration::from_millis(50);
/// Looking for edits may take one part in this many of one thread's time.
const TIME_SHARE: u32 = 50;

pub type Clock = dyn Fn() -> Instant + Send + Sync;

pub struct EditCheck<'a> {
    snapshot: &'a Snapshot,
    clock: &'a Clock,
    /// When to look next; `None` if the run must go to its end whatever happens.
    due: Option<Mutex<Instant>>,
    is_outdated: AtomicBool,
}

impl<'a> EditCheck<'a> {
    pub fn new(snapshot: &'a Snapshot, clock: &'a Clock, may_restart: bool) -> Self {
        let due = may_restart.then(|| Mutex::new(clock() + INTERVAL));
        Self { snapshot, clock, due, is_outdated: AtomicBool::new(false) }
    }

    /// Looks at the disk if that is due, and no other thread is doing so.
    pub fn is_outdated(&self) -> bool {
        let started = (self.clock)();
        if let Some(Ok(mut due)) = self.due.as_ref().map(Mutex::try_lock)
            && *due <= started
        {
            if !self.snapshot.is_current() {
                self.note_edit();
            }
            let took = (self.clock)() - started;
            *due = started + INTERVAL.max(took * TIME_SHARE);
        }
        self.is_outdated.load(Relaxed)
    }

    pub fn note_edit(&self) {
        if self.due.is_some() {
            self.is_outdated.store(true, Relaxed);
        }
    }
}
