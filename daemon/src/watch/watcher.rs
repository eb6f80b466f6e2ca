//! Waits until one of some snapshots is out of date. Events only prompt a look at the disk, so spurious ones do no harm.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, CreateKind, ModifyKind, RemoveKind};
use notify::{Config, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher as _};
use shaderd_cache::lock;
use shaderd_engine::vfs::{Snapshot, tidy_native};
use shaderd_engine::{Cancel, Result};

use super::interest::Interest;
use crate::sys;

/// The quiet after a finished write that ends a save. It keeps a burst, such as a checkout, in one update.
const QUIET: Duration = Duration::from_millis(2);
/// The same while a file is still open for writing, where the system says so.
const QUIET_WHILE_OPEN: Duration = Duration::from_millis(100);
/// Events that never stop don't hold an update back for longer than this.
const MAX_DELAY: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct Watcher {
    shared: Arc<Shared>,
    events: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
    polling: bool,
}

#[derive(Default)]
struct Shared {
    pending: Mutex<Pending>,
    arrived: Condvar,
}

#[derive(Default)]
struct Pending {
    interest: Interest,
    burst: Option<Burst>,
    open_files: HashSet<PathBuf>,
    /// The queue overflowed, or a watched folder went away: all watches must be made anew.
    lost_track: bool,
}

/// When the first and the latest event arrived since the last look.
#[derive(Clone, Copy)]
struct Burst {
    first: Instant,
    latest: Instant,
}

impl Watcher {
    pub fn new(poll: bool) -> Self {
        Self { shared: Arc::default(), events: None, watched: HashSet::new(), polling: poll }
    }

    /// `notice` hears why the watcher has turned to polling.
    pub fn wait_for_change(&mut self, snapshots: &[Snapshot], cancel: &Cancel, notice: &dyn Fn(String)) -> Result<()> {
        // 1. The snapshot reads a file. 2. The file is saved. 3. Its folder is watched, and no event comes.
        // So the disk is looked at after watching, and the watches are renewed after each look in vain.
        loop {
            cancel.check()?;
            let has_new_watches = !self.polling && self.watch_or_poll(snapshots, notice);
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
            self.polling = true;
            self.events = None;
            notice(format!("{reason}; polling for changes every {} ms", POLL_INTERVAL.as_millis()));
            false
        })
    }

    fn watch(&mut self, interest: Interest) -> Result<bool, String> {
        let folders: HashSet<PathBuf> = interest.folders.keys().cloned().collect();
        let mut pending = lock(&self.shared.pending);
        pending.interest = interest;
        if std::mem::take(&mut pending.lost_track) {
            self.events = None;
            self.watched.clear();
        }
        drop(pending);

        let events = match &mut self.events {
            Some(events) => events,
            None => {
                let events = listen(self.shared.clone()).map_err(|error| format!("cannot get file events: {error}"))?;
                self.events.insert(events)
            }
        };
        let unneeded = self.watched.extract_if(|folder| !folders.contains(folder));
        let mut changes = Vec::from_iter(unneeded.map(PathOp::unwatch));
        let watched_before = self.watched.len();
        for folder in folders {
            if self.watched.contains(&folder) {
                continue;
            }
            if let Some(kind) = sys::eventless_file_system(&folder) {
                return Err(format!("`{}` is on {kind}, where changes may give no events", tidy_native(&folder)));
            }
            changes.push(PathOp::watch_non_recursive(&folder));
            self.watched.insert(folder);
        }
        // All at once, since macOS starts its stream of events anew for each call.
        while !changes.is_empty()
            && let Err(refusal) = events.update_paths(changes)
        {
            match &refusal.origin {
                Some(PathOp::Unwatch(_)) => {}
                // It has just been removed, which its parent's watch reports.
                Some(PathOp::Watch(folder, _)) if !folder.is_dir() => {
                    self.watched.remove(folder);
                }
                Some(change) => {
                    return Err(format!("cannot watch `{}`: {}", tidy_native(change.as_path()), refusal.source));
                }
                None => return Err(format!("cannot get file events: {}", refusal.source)),
            }
            changes = refusal.remaining;
        }
        Ok(self.watched.len() > watched_before)
    }

    fn wait_for_event(&self, cancel: &Cancel) -> Result<()> {
        let shared = self.shared.clone();
        let _interruption = cancel.interrupt_with(move || {
            // With the lock, this can't fall between the waiter's look at the token and its wait.
            let _pending = lock(&shared.pending);
            shared.arrived.notify_all();
        });
        let pending = lock(&self.shared.pending);
        let is_quiet = |pending: &mut Pending| pending.burst.is_none() && !cancel.is_cancelled();
        if self.polling {
            drop(self.shared.arrived.wait_timeout_while(pending, POLL_INTERVAL, is_quiet));
        } else {
            drop(self.shared.arrived.wait_while(pending, is_quiet));
        }
        cancel.check()
    }

    /// Waits for the current burst of events, if there is one, to end. Returns whether there was one.
    fn settle(&self) -> bool {
        let mut pending = lock(&self.shared.pending);
        while let Some(Burst { first, latest }) = pending.burst {
            let quiet = if pending.open_files.is_empty() { QUIET } else { QUIET_WHILE_OPEN };
            let Some(left) = (latest + quiet).min(first + MAX_DELAY).checked_duration_since(Instant::now()) else {
                break;
            };
            pending = self.shared.arrived.wait_timeout(pending, left).unwrap_or_else(PoisonError::into_inner).0;
        }
        pending.open_files.clear();
        pending.burst.take().is_some()
    }
}

fn listen(shared: Arc<Shared>) -> notify::Result<RecommendedWatcher> {
    // Opens must stay masked, or reading a source would prompt another look at it.
    let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
    let on_event = move |event: notify::Result<Event>| {
        if lock(&shared.pending).note(event.ok()) {
            shared.arrived.notify_all();
        }
    };
    RecommendedWatcher::new(on_event, config)
}

impl Pending {
    /// Returns whether the event matters. An error is passed as `None`.
    fn note(&mut self, event: Option<Event>) -> bool {
        let mut matters = false;
        match event.filter(|event| !event.need_rescan()) {
            None => {
                self.lost_track = true;
                matters = true;
            }
            Some(Event { kind, paths, .. }) => {
                for path in paths {
                    matters |= self.note_path(kind, path);
                }
            }
        }
        if matters {
            let now = Instant::now();
            self.burst.get_or_insert(Burst { first: now, latest: now }).latest = now;
        }
        matters
    }

    fn note_path(&mut self, kind: EventKind, path: PathBuf) -> bool {
        let moves = matches!(
            kind,
            EventKind::Remove(RemoveKind::Folder | RemoveKind::Other | RemoveKind::Any)
                | EventKind::Modify(ModifyKind::Name(_))
        );
        let replaces_folder = moves && self.interest.folders.contains_key(&path);
        if !replaces_folder && !self.interest.covers(&path) {
            return false;
        }
        self.lost_track |= replaces_folder;
        if sys::REPORTS_CLOSES {
            self.track_writing(kind, path);
        }
        true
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

#[cfg(test)]
mod tests {
    use notify::event::Flag;

    use super::*;

    #[test]
    fn an_overflow_prompts_a_look_and_new_watches() {
        let mut pending = Pending::default();
        assert!(!pending.note(Some(Event::new(EventKind::Any).add_path("/elsewhere".into()))));
        assert!(pending.note(Some(Event::new(EventKind::Other).set_flag(Flag::Rescan))));
        assert!(pending.lost_track && pending.burst.is_some());
    }
}
