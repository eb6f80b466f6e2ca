//! Results to and from the team cache.
//!
//! An entry holds a variant's front and back records, so a hit takes one look-up. A variant that is found by key
//! step 1 first needs its lists of paths, which are an entry of their own.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use shaderd_cache::remote::{Entry, Team};
use shaderd_cache::{Key, Record};

use super::records::{PathLists, TeamRecord};
use super::{Records, Store, path_lists};
use crate::input::Input;
use crate::keys;
use crate::vfs::{Fidelity, Reads};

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

/// An entry that would be an input's result.
struct Candidate {
    key: Key,
    reads: Arc<Reads>,
    fidelity: Fidelity,
}

impl TeamCache {
    /// What the team has for each of the inputs.
    pub fn pull(&self, store: &Store, inputs: &[&Input]) -> Vec<Option<Pulled>> {
        let lists = self.pull_path_lists(store, inputs);
        let candidates_of = |input: &&Input| {
            let lists = lists.get(&input.key).into_iter().flat_map(|lists| &lists.0);
            let listed = lists.map(|paths| store.snapshot.reads_of(paths));
            let mut candidates = Vec::new();
            for reads in input.known_reads().cloned().into_iter().chain(listed) {
                for &fidelity in input.fidelities() {
                    let key = entry_key(store, input, &reads, fidelity);
                    candidates.push(Candidate { key, reads: reads.clone(), fidelity });
                }
            }
            candidates
        };
        let candidates: Vec<Vec<Candidate>> = inputs.iter().map(candidates_of).collect();
        let entries = self.fetch::<TeamRecord>(candidates.iter().flatten().map(|candidate| candidate.key));

        let pulled = |(input, candidates): (&&Input, Vec<Candidate>)| {
            let Candidate { key, reads, fidelity } =
                candidates.into_iter().find(|each| entries.contains_key(&each.key))?;
            let TeamRecord { front, back, dead_code, expanded, cost } = entries[&key].clone();
            input.adopt_dead_code_digests(dead_code);
            Some(Pulled { records: Records { reads, fidelity, front, back: Some(back), expanded }, cost })
        };
        inputs.iter().zip(candidates).map(pulled).collect()
    }

    /// Queues a good result for upload, unless the team already has it.
    pub fn offer(&self, store: &Store, input: &Input, records: &Records) {
        let key = || entry_key(store, input, &records.reads, records.fidelity);
        if !self.is_read_only && !self.server.is_shared::<TeamRecord>(key()) {
            self.replace(store, input, records);
        }
    }

    /// Queues a good result for upload, over whatever the team has. An inferred one never goes.
    pub fn replace(&self, store: &Store, input: &Input, records: &Records) {
        let Records { reads, fidelity, front, back: Some(back), .. } = records else { return };
        let Some(product) = back.product else { return };
        if self.is_read_only || front.is_inferred {
            return;
        }
        let key = entry_key(store, input, reads, *fidelity);
        let record = TeamRecord {
            front: front.clone(),
            back: back.clone(),
            dead_code: input.dead_code_digests().cloned(),
            expanded: front.expanded.and_then(|key| store.expansions().get(key)).filter(|record| !record.is_inferred),
            cost: store.histories.get(input.variant).and_then(|history| history.cost),
        };
        self.server.publish(key, Entry { record, blobs: product.blobs().collect() });
        if input.known_reads().is_none() {
            let record = path_lists::get(&store.cache.index, input.key);
            self.server.publish(input.key, Entry { record, blobs: Vec::new() });
        }
    }

    fn pull_path_lists(&self, store: &Store, inputs: &[&Input]) -> HashMap<Key, PathLists> {
        let direct = inputs.iter().filter(|input| input.known_reads().is_none());
        let fetched = self.fetch::<PathLists>(direct.map(|input| input.key));
        // They are kept, so that what we publish later still has the other branches' lists.
        for (key, lists) in &fetched {
            for paths in lists.0.iter().rev() {
                path_lists::add(&store.cache.index, *key, paths.clone());
            }
        }
        fetched
    }

    /// Asks for each key once, and gives the records that the team has.
    fn fetch<R: Record>(&self, keys: impl Iterator<Item = Key>) -> HashMap<Key, R> {
        let keys = Vec::from_iter(keys.collect::<IndexSet<_>>());
        let entries = self.server.fetch::<R>(&keys);
        keys.into_iter().zip(entries).filter_map(|(key, entry)| Some((key, entry?.record))).collect()
    }
}

fn entry_key(store: &Store, input: &Input, reads: &Reads, fidelity: Fidelity) -> Key {
    keys::team_entry(store.front_key(input, reads, fidelity), &input.family().back)
}
