//! The system's file events. All followers share one source of them, since Linux gives a user only 128.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use notify::{Config, Event, EventKindMask, PathOp, RecommendedWatcher, Watcher as _};
use shaderd_cache::lock;
use shaderd_engine::Stamp;
use shaderd_engine::vfs::tidy_native;

use crate::sys;

/// A change to the watches waits for the thread that delivers events, so that thread never takes this lock.
static WATCHES: Mutex<Watches> = Mutex::new(Watches { source: None, folders: BTreeMap::new(), era: 0 });
static AUDIENCE: Audience = Audience { listeners: Mutex::new(Vec::new()), has_lost_track: AtomicBool::new(false) };

pub trait Listener: Send + Sync {
    /// `None` says that events may have been lost.
    fn hear(&self, event: Option<&Event>) -> Heard;
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heard {
    Nothing,
    Change,
    /// A folder that it watches was removed or moved, and took its watch along.
    FolderGone,
}

struct Watches {
    source: Option<RecommendedWatcher>,
    folders: BTreeMap<PathBuf, Watch>,
    /// It rises whenever all the watches are dropped.
    era: u64,
}

struct Watch {
    /// How many registrations have it.
    users: usize,
    /// A watch stays with the folder that was there, even if a folder above it is moved.
    folder: Option<Stamp>,
}

struct Audience {
    listeners: Mutex<Vec<Arc<dyn Listener>>>,
    /// All watches must be made anew.
    has_lost_track: AtomicBool,
}

/// One follower's part in the events, until it is dropped.
pub struct Registration {
    listener: Arc<dyn Listener>,
    folders: HashSet<PathBuf>,
    /// The era of the watches in which `folders` are counted.
    era: u64,
}

impl Registration {
    pub fn new(listener: Arc<dyn Listener>) -> Self {
        lock(&AUDIENCE.listeners).push(listener.clone());
        Self { listener, folders: HashSet::new(), era: 0 }
    }

    /// Watches just these folders. Returns whether one is watched that was not before.
    pub fn watch(&mut self, wanted: HashSet<PathBuf>) -> Result<bool, String> {
        let mut watches = lock(&WATCHES);
        let would_share_stale_watch = wanted.difference(&self.folders).any(|folder| watches.is_stale(folder));
        if AUDIENCE.has_lost_track.swap(false, SeqCst) || would_share_stale_watch {
            watches.drop_all();
            // Each follower then watches its folders again, and looks at the disk.
            AUDIENCE.tell(None);
        }
        if std::mem::replace(&mut self.era, watches.era) != watches.era {
            self.folders.clear();
        }
        let unneeded = Vec::from_iter(self.folders.extract_if(|folder| !wanted.contains(folder)));
        watches.release(unneeded);

        let new = Vec::from_iter(wanted.difference(&self.folders).cloned());
        for folder in &new {
            if let Some(kind) = sys::eventless_file_system(folder) {
                return Err(format!("`{}` is on {kind}, where changes may give no events", tidy_native(folder)));
            }
        }
        let watched_before = self.folders.len();
        let result = watches.add(&new);
        for folder in new {
            if let Some(watch) = watches.folders.get_mut(&folder) {
                watch.users += 1;
                self.folders.insert(folder);
            }
        }
        result.map(|()| self.folders.len() > watched_before)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&AUDIENCE.listeners).retain(|listener| !Arc::ptr_eq(listener, &self.listener));
        let mut watches = lock(&WATCHES);
        if self.era == watches.era {
            watches.release(self.folders.drain());
        }
        if watches.folders.is_empty() {
            watches.source = None;
        }
    }
}

impl Watches {
    fn is_stale(&self, path: &Path) -> bool {
        let watched = self.folders.get(path).and_then(|watch| watch.folder);
        watched.is_some_and(|then| Stamp::at(path).is_some_and(|now| !now.is_same_file(&then)))
    }

    /// Each folder that is now watched has an entry in `folders`, even after an error.
    fn add(&mut self, folders: &[PathBuf]) -> Result<(), String> {
        let source = match &mut self.source {
            Some(source) => source,
            none => none.insert(listen().map_err(|error| format!("cannot get file events: {error}"))?),
        };
        let mut changes = Vec::new();
        for folder in folders {
            if !self.folders.contains_key(folder) {
                self.folders.insert(folder.clone(), Watch { users: 0, folder: Stamp::at(folder) });
                changes.push(PathOp::watch_non_recursive(folder));
            }
        }
        // All at once, since macOS starts its stream of events anew for each call.
        while !changes.is_empty()
            && let Err(refusal) = source.update_paths(changes)
        {
            let refused = refusal.origin.as_ref().map(PathOp::as_path);
            if let Some(folder) = refused {
                self.folders.remove(folder);
            }
            // If it has just been removed, its parent's watch reports that.
            if refused.is_none_or(|folder| folder.is_dir()) {
                for change in &refusal.remaining {
                    self.folders.remove(change.as_path());
                }
                return Err(match refused {
                    Some(folder) => format!("cannot watch `{}`: {}", tidy_native(folder), refusal.source),
                    None => format!("cannot get file events: {}", refusal.source),
                });
            }
            changes = refusal.remaining;
        }
        self.note_restart(!folders.is_empty());
        Ok(())
    }

    fn release(&mut self, folders: impl IntoIterator<Item = PathBuf>) {
        let mut changes = Vec::new();
        for folder in folders {
            let Some(watch) = self.folders.get_mut(&folder) else { continue };
            watch.users -= 1;
            if watch.users == 0 {
                self.folders.remove(&folder);
                changes.push(PathOp::unwatch(folder));
            }
        }
        let has_changes = !changes.is_empty();
        // A folder that is gone can't be unwatched.
        while !changes.is_empty()
            && let Some(source) = &mut self.source
            && let Err(refusal) = source.update_paths(changes)
        {
            changes = refusal.remaining;
        }
        self.note_restart(has_changes);
    }

    /// On macOS, the other followers' events are lost while the watches change.
    fn note_restart(&self, has_changed: bool) {
        if has_changed && cfg!(target_os = "macos") {
            AUDIENCE.tell(None);
        }
    }

    fn drop_all(&mut self) {
        *self = Self { source: None, folders: BTreeMap::new(), era: self.era + 1 };
    }
}

impl Audience {
    fn tell(&self, event: Option<&Event>) {
        let listeners = lock(&self.listeners);
        if listeners.iter().map(|listener| listener.hear(event)).max() == Some(Heard::FolderGone) {
            self.has_lost_track.store(true, SeqCst);
            // One that woke at once may have looked before that was set.
            for listener in listeners.iter() {
                listener.hear(None);
            }
        }
    }

    /// After an error or an overflow of the queue, nothing is known.
    fn receive(&self, event: notify::Result<Event>) {
        let event = event.ok().filter(|event| !event.need_rescan());
        if event.is_none() {
            self.has_lost_track.store(true, SeqCst);
        }
        self.tell(event.as_ref());
    }
}

fn listen() -> notify::Result<RecommendedWatcher> {
    // Opens must stay masked, or reading a source would prompt another look at it.
    let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
    RecommendedWatcher::new(|event| AUDIENCE.receive(event), config)
}

#[cfg(test)]
mod tests {
    use notify::EventKind;
    use notify::event::Flag;

    use super::*;

    struct Recorder(Mutex<Vec<bool>>);

    impl Listener for Recorder {
        fn hear(&self, event: Option<&Event>) -> Heard {
            lock(&self.0).push(event.is_some());
            Heard::Nothing
        }
    }

    #[test]
    fn an_overflow_prompts_a_look_and_new_watches() {
        let recorder = Arc::new(Recorder(Mutex::default()));
        let audience = Audience { listeners: Mutex::new(vec![recorder.clone()]), has_lost_track: false.into() };
        audience.receive(Ok(Event::new(EventKind::Any).add_path("/elsewhere".into())));
        assert!(!audience.has_lost_track.load(SeqCst));
        audience.receive(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan)));
        assert!(audience.has_lost_track.load(SeqCst));
        assert_eq!(*lock(&recorder.0), [true, false]);
    }
}
