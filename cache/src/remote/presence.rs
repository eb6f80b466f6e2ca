//! What a team cache is known to have. It may lose an entry at any time, so this is only remembered for a while.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::{Key, lock};

/// Nothing that was learnt longer ago counts.
pub const LONGEST_TRUST: Duration = Duration::from_secs(600);
const FEWEST_TO_PRUNE: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// The server has it, or is being asked.
    There,
    Uploading,
    /// It is missing or unusable.
    Lacking,
}

#[derive(Default)]
pub struct Knowledge(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    entries: HashMap<Key, (Presence, Instant)>,
    len_after_pruning: usize,
}

impl Knowledge {
    pub fn note(&self, keys: impl IntoIterator<Item = Key>, presence: Presence) {
        let Entries { entries, len_after_pruning } = &mut *lock(&self.0);
        let now = Instant::now();
        entries.extend(keys.into_iter().map(|key| (key, (presence, now))));
        if entries.len() > FEWEST_TO_PRUNE.max(2 * *len_after_pruning) {
            entries.retain(|_, (_, since)| now - *since < LONGEST_TRUST);
            *len_after_pruning = entries.len();
        }
    }

    pub fn forget(&self, keys: impl IntoIterator<Item = Key>) {
        let entries = &mut lock(&self.0).entries;
        for key in keys {
            entries.remove(&key);
        }
    }

    /// What is known of an entry, and when that was learnt.
    pub fn get(&self, key: Key) -> Option<(Presence, Instant)> {
        lock(&self.0).entries.get(&key).copied()
    }
}
