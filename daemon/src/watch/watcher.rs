//! Waits until one of some snapshots is out of date. Events only prompt a look at the disk, so spurious ones do no harm.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, CreateKind, ModifyKind, RemoveKind};
use notify::{Event, EventKind};
use shaderd_cache::lock;
use shaderd_engine::vfs::Snapshot;
use shaderd_engine::{Cancel, Result};

use super::events::{Heard, Listener, Registration};
use super::interest::Interest;
use crate::sys;

/// The quiet after a finished write that ends a save. It keeps a burst, such as a checkout, in one update.
const QUIET: Duration = Duration::from_millis(2);
/// The same while a file is still open for writing, where the system says so.
const QUIET_WHILE_OPEN: Duration = Duration::from_millis(100);
/// Events that never stop don't hold an update back for longer than this.
const MAX_DELAY: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How long [`check_events`] waits for one.
const CHECK_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Watcher {
    inbox: Arc<EventInbox>,
    /// `None` while it polls.
    events: Option<Registration>,
}

#[derive(Default)]
struct EventInbox {
    pending: Mutex<Pending>,
    arrived: Condvar,
}

#[derive(Default)]
struct Pending {
    interest: Interest,
    burst: Option<Burst>,
    open_files: HashSet<PathBuf>,
}

/// When the first and the latest event arrived since the last look.
#[derive(Clone, Copy)]
struct Burst {
    first: Instant,
    latest: Instant,
}

impl Watcher {
    pub fn new(poll: bool) -> Self {
        let inbox = Arc::<EventInbox>::default();
        Self { events: if poll { None } else { Some(Registration::new(inbox.clone())) }, inbox }
    }

    /// `notice` hears why the watcher has turned to polling.
    pub fn wait_for_change(&mut self, snapshots: &[Snapshot], cancel: &Cancel, notice: &dyn Fn(String)) -> Result<()> {
        // 1. The snapshot reads a file. 2. The file is saved. 3. Its folder is watched, and no event comes.
        // So the disk is looked at after watching, and the watches are renewed after each look in vain.
        loop {
            cancel.check()?;
            let has_new_watches = self.events.is_some() && self.watch_or_poll(snapshots, notice);
            let had_events = self.settle();
            if !snapshots.iter().all(Snapshot::is_current) {
                return Ok(());
            }
            // 1. The folders are listed. 2. One more is made, and its event is settled here or comes before its
            // parent's watch. 3. A shader is saved in it, and no event comes. So they are listed again.
            if has_new_watches || had_events {
                continue;
            }
            self.wait_for_event(cancel)?;
            self.settle();
            if !snapshots.iter().all(Snapshot::is_current) {
                return Ok(());
            }
        }
    }

    /// Returns whether a folder is watched that was not before.
    fn watch_or_poll(&mut self, snapshots: &[Snapshot], notice: &dyn Fn(String)) -> bool {
        self.watch(Interest::of(snapshots)).unwrap_or_else(|reason| {
            self.events = None;
            notice(format!("{reason}; polling for changes every {} ms", POLL_INTERVAL.as_millis()));
            false
        })
    }

    fn watch(&mut self, interest: Interest) -> Result<bool, String> {
        let folders = interest.folders.keys().cloned().collect();
        lock(&self.inbox.pending).interest = interest;
        self.events.as_mut().map_or(Ok(false), |events| events.watch(folders))
    }

    fn wait_for_event(&self, cancel: &Cancel) -> Result<()> {
        let inbox = self.inbox.clone();
        let _interruption = cancel.interrupt_with(move || {
            // With the lock, this can't fall between the waiter's look at the token and its wait.
            let _pending = lock(&inbox.pending);
            inbox.arrived.notify_all();
        });
        let pending = lock(&self.inbox.pending);
        let is_quiet = |pending: &mut Pending| pending.burst.is_none() && !cancel.is_cancelled();
        if self.events.is_none() {
            drop(self.inbox.arrived.wait_timeout_while(pending, POLL_INTERVAL, is_quiet));
        } else {
            drop(self.inbox.arrived.wait_while(pending, is_quiet));
        }
        cancel.check()
    }

    /// Waits for the current burst of events, if there is one, to end. Returns whether there was one.
    fn settle(&self) -> bool {
        let mut pending = lock(&self.inbox.pending);
        while let Some(Burst { first, latest }) = pending.burst {
            let quiet = if pending.open_files.is_empty() { QUIET } else { QUIET_WHILE_OPEN };
            let Some(left) = (latest + quiet).min(first + MAX_DELAY).checked_duration_since(Instant::now()) else {
                break;
            };
            pending = self.inbox.arrived.wait_timeout(pending, left).unwrap_or_else(PoisonError::into_inner).0;
        }
        pending.open_files.clear();
        pending.burst.take().is_some()
    }
}

/// Watches all that `snapshot` has read, and makes a file in its root. The error says why changes would be polled for, or missed.
pub fn check_events(snapshot: Snapshot) -> Result<(), String> {
    let root = snapshot.root().folder().to_owned();
    let mut watcher = Watcher::new(false);
    watcher.watch(Interest::of(&[snapshot]).with_all_in(&root))?;
    // Watching may itself prompt a look.
    watcher.settle();
    // Where no file can be made, none is saved either.
    let Ok(_file) = tempfile::Builder::new().prefix(".shaderd-").tempfile_in(&root) else { return Ok(()) };
    let is_quiet = |pending: &mut Pending| pending.burst.is_none();
    let waited = watcher.inbox.arrived.wait_timeout_while(lock(&watcher.inbox.pending), CHECK_TIMEOUT, is_quiet);
    if waited.unwrap_or_else(PoisonError::into_inner).1.timed_out() {
        return Err(format!("a new file in `{}` gave no event", root.display()));
    }
    Ok(())
}

impl Listener for EventInbox {
    fn hear(&self, event: Option<&Event>) -> Heard {
        let heard = lock(&self.pending).note(event);
        if heard != Heard::Nothing {
            self.arrived.notify_all();
        }
        heard
    }
}

impl Pending {
    fn note(&mut self, event: Option<&Event>) -> Heard {
        let heard = match event {
            None => Heard::Change,
            Some(event) => {
                event.paths.iter().map(|path| self.note_path(event.kind, path)).max().unwrap_or(Heard::Nothing)
            }
        };
        if heard != Heard::Nothing {
            let now = Instant::now();
            self.burst.get_or_insert(Burst { first: now, latest: now }).latest = now;
        }
        heard
    }

    fn note_path(&mut self, kind: EventKind, path: &Path) -> Heard {
        let moves = matches!(
            kind,
            EventKind::Remove(RemoveKind::Folder | RemoveKind::Other | RemoveKind::Any)
                | EventKind::Modify(ModifyKind::Name(_))
        );
        if moves && self.interest.folders.contains_key(path) {
            return Heard::FolderGone;
        }
        if !self.interest.covers(path) {
            return Heard::Nothing;
        }
        if sys::REPORTS_CLOSES {
            self.track_writing(kind, path.to_owned());
        }
        Heard::Change
    }

    fn track_writing(&mut self, kind: EventKind, path: PathBuf) {
        match kind {
            EventKind::Create(CreateKind::File) | EventKind::Modify(ModifyKind::Data(_)) => {
                self.open_files.insert(path);
            }
            EventKind::Access(AccessKind::Close(_)) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => {
                self.open_files.remove(&path);
            }
            _ => {}
        }
    }
}
