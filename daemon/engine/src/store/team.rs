//! Results to and from the team cache.
//!
//! An entry holds a variant's front and back records, so a hit takes one look-up. A variant that is found by key
//! step 1 first needs its lists of paths, which are an entry of their own.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use shaderd_cache::remote::{Entry, Presence, Team};
use shaderd_cache::{Index, Key, Record};

use super::direct::{Address, add_path_list, path_lists};
use super::local::Store;
use super::records::{PathLists, Product, TeamRecord};
use super::result::Records;
use crate::input::Input;
use crate::keys;
use crate::vfs::Dependencies;

#[derive(Clone)]
pub struct TeamCache {
    pub server: Arc<Team>,
    pub is_read_only: bool,
}

/// A teammate's result. Its blobs are in the local cache, and its records are yet to be committed.
pub struct Pulled {
    pub records: Records,
    pub cost: Option<Duration>,
}

/// The keys under which the team cache has a result.
#[derive(Clone, Copy)]
pub struct TeamEntry {
    key: Key,
    /// The key of its lists of paths, if it is found by step 1.
    direct: Option<Key>,
}

impl TeamCache {
    /// What the team has for each of the inputs.
    pub fn pull(&self, store: &Store, inputs: &[&Input]) -> Vec<Option<Pulled>> {
        let lists = self.pull_path_lists(&store.cache.index, inputs.iter().filter_map(|input| input.direct_key()));
        let candidates_of = |input: &&Input| {
            let lists = lists.get(&input.key()).map_or(&[][..], |lists| &lists.0);
            let at_team = |local: Address| Address { key: keys::team_entry(local.key, &input.family().back), ..local };
            store.addresses(input, lists).map(at_team).collect()
        };
        let candidates: Vec<Vec<Address>> = inputs.iter().map(candidates_of).collect();
        let entries =
            self.fetch(candidates.iter().flatten().map(|candidate| candidate.key), |entry: &Entry<TeamRecord>| {
                entry.record.back.product.is_some_and(|product| product.blobs().eq(entry.blobs.iter().copied()))
            });

        let pulled = |(input, candidates): (&&Input, Vec<Address>)| {
            let Address { key, reads, fidelity } =
                candidates.into_iter().find(|each| entries.contains_key(&each.key))?;
            let TeamRecord { front, back, shared, cost } = entries[&key].clone();
            Some(Pulled {
                records: Records { reads, fidelity, front, back: Some(back), shared }.for_input(input),
                cost,
            })
        };
        inputs.iter().zip(candidates).map(pulled).collect()
    }

    /// Where a result belongs, if it is one for the team. It is queued for upload if the team is known to lack it.
    pub fn offer(&self, store: &Store, input: &Input, records: &Records) -> Option<TeamEntry> {
        let entry = self.entry_for(store, input, records)?;
        if self.lacks(entry) {
            self.replace(store, input, records);
        }
        Some(entry)
    }

    pub fn lacks(&self, entry: TeamEntry) -> bool {
        matches!(self.server.knowledge.get(entry.key), Some((Presence::Lacking, _)))
    }

    /// False if the team is known to have had it since then, or will have it soon. Otherwise the caller is to audit it.
    pub fn start_audit(&self, entry: TeamEntry, trusted_since: Option<Instant>) -> bool {
        match self.server.knowledge.get(entry.key) {
            Some((Presence::Uploading, _)) => false,
            Some((Presence::There, learnt)) if Some(learnt) >= trusted_since => false,
            _ => {
                self.server.knowledge.note([entry.key], Presence::There);
                true
            }
        }
    }

    /// Finds out which of these results the team [`lacks`](Self::lacks).
    pub fn audit(&self, index: &Index, results: &[(TeamEntry, &Dependencies)]) {
        let keys = Vec::from_iter(results.iter().map(|(entry, _)| entry.key).collect::<IndexSet<_>>());
        let is_whole = |record: &TeamRecord, sizes: &[u64]| {
            record
                .back
                .product
                .is_some_and(|product| product.blobs().count() == sizes.len() && product.size == sizes[0])
        };
        if !self.server.audit(&keys, is_whole) {
            return;
        }
        let lists = self.pull_path_lists(index, results.iter().filter_map(|(entry, _)| entry.direct));
        let is_listed = |key: Key, dependencies: &Dependencies| {
            lists.get(&key).is_some_and(|lists| lists.0.iter().any(|paths| dependencies.has_paths(paths)))
        };
        let unlisted = results.iter().filter(|(entry, reads)| entry.direct.is_some_and(|key| !is_listed(key, reads)));
        self.server.knowledge.note(unlisted.map(|(entry, _)| entry.key), Presence::Lacking);
    }

    /// As [`replace`](Self::replace), unless an equal variant has just queued it.
    pub fn add(&self, store: &Store, input: &Input, records: &Records) {
        let known = self.entry_for(store, input, records).and_then(|entry| self.server.knowledge.get(entry.key));
        if !matches!(known, Some((Presence::Uploading, _))) {
            self.replace(store, input, records);
        }
    }

    /// Queues a good result for upload, over whatever the team has.
    pub fn replace(&self, store: &Store, input: &Input, records: &Records) {
        let Some(TeamEntry { key, direct }) = self.entry_for(store, input, records) else { return };
        let Records { front, back: Some(back), .. } = records else { return };
        let shared = records.shared.clone().or_else(|| store.cache.index.get(front.shared_as?));
        let record = TeamRecord {
            front: front.clone(),
            back: back.clone(),
            shared: shared.filter(|record| !record.is_inferred),
            cost: store.histories.get(input.variant).and_then(|history| history.cost),
        };
        self.server.publish(key, Entry { record, blobs: back.product.into_iter().flat_map(Product::blobs).collect() });
        if let Some(key) = direct {
            self.server.publish(key, Entry { record: path_lists(&store.cache.index, key), blobs: Vec::new() });
        }
    }

    /// A failure never goes to the team, nor does an inferred result.
    fn entry_for(&self, store: &Store, input: &Input, records: &Records) -> Option<TeamEntry> {
        records.back.as_ref()?.product.filter(|_| !self.is_read_only && !records.front.is_inferred)?;
        let key = store.front_key(input, &records.reads, records.fidelity);
        Some(TeamEntry { key: keys::team_entry(key, &input.family().back), direct: input.direct_key() })
    }

    fn pull_path_lists(&self, index: &Index, keys: impl Iterator<Item = Key>) -> HashMap<Key, PathLists> {
        let fetched = self.fetch::<PathLists>(keys, |_| true);
        // They are kept, so that what we publish later still has the other branches' lists.
        for (key, lists) in &fetched {
            for paths in lists.0.iter().rev() {
                add_path_list(index, *key, paths.clone());
            }
        }
        fetched
    }

    /// Asks for each key once, and gives the records that the team has.
    fn fetch<R: Record>(&self, keys: impl Iterator<Item = Key>, is_whole: fn(&Entry<R>) -> bool) -> HashMap<Key, R> {
        let keys = Vec::from_iter(keys.collect::<IndexSet<_>>());
        let entries = self.server.fetch(&keys, is_whole);
        keys.into_iter().zip(entries).filter_map(|(key, entry)| Some((key, entry?.record))).collect()
    }
}
