//! Results to and from the team cache.
//!
//! An entry holds a variant's front and back records, so a hit takes one look-up. A variant that is found by key
//! step 1 first needs its lists of paths, which are an entry of their own.

use std::collections::BTreeMap;
use std::sync::Arc;

use shaderd_cache::remote::{Entry, Team};
use shaderd_cache::{Key, KeyHasher, encode};

use super::lookup::{self, BackRecord, FrontRecord, Input};
use super::pass::Pass;
use crate::plan::Variant;

impl Pass<'_> {
    /// Copies what the team has for these variants into the local cache.
    pub fn pull(&self, team: &Team, variants: &[&Variant]) {
        let cache = &self.call.engine.cache;
        let mut direct: BTreeMap<_, Vec<&Variant>> = BTreeMap::new();
        // For each entry: the variant that it would be for, and the paths that it would have read.
        let mut wanted: BTreeMap<_, (&Variant, Vec<String>)> = BTreeMap::new();
        for variant in variants {
            match Input::new(variant, self.snapshot) {
                Input { unit: None, key, .. } => direct.entry(key.0).or_default().push(variant),
                input => _ = wanted.insert(entry_key(&input).0, (variant, Vec::new())),
            }
        }
        let fetched = team.fetch(&Vec::from_iter(direct.keys().copied().map(Key)));
        for ((key, variants), entry) in direct.into_iter().zip(fetched) {
            let lists: Vec<Vec<String>> =
                entry.and_then(|entry| postcard::from_bytes(&entry.record).ok()).unwrap_or_default();
            // Kept, so that what we publish later still has the other branches' lists.
            lists.iter().rev().for_each(|paths| lookup::add_path_list(cache, Key(key), paths.clone()));
            for (variant, paths) in variants.iter().flat_map(|variant| lists.iter().map(move |paths| (*variant, paths)))
            {
                wanted.insert(
                    entry_key(&Input::new(variant, self.snapshot).having_read(paths)).0,
                    (variant, paths.clone()),
                );
            }
        }

        let fetched = team.fetch(&Vec::from_iter(wanted.keys().copied().map(Key)));
        for ((variant, paths), entry) in wanted.into_values().zip(fetched) {
            let records = entry.and_then(|entry| postcard::from_bytes::<(FrontRecord, BackRecord)>(&entry.record).ok());
            if let Some((front @ FrontRecord { output: Some(spirv), .. }, back)) = records {
                Input::new(variant, self.snapshot).having_read(&paths).store(cache, &front);
                cache.index.put(lookup::back_key(&variant.family, spirv), &back);
            }
        }
    }

    /// Queues a good result for upload, unless the team already has it from us.
    pub fn push(&self, team: &Arc<Team>, input: &Input, front: &FrontRecord, back: &BackRecord) {
        let key = entry_key(input);
        let Some(product) = back.output.filter(|_| !team.is_shared(key)) else { return };
        team.publish(key, Entry { record: encode(&(front, back)), blobs: vec![product.code, product.layout] });
        if input.unit.is_none() {
            team.publish(
                input.key,
                Entry { record: encode(&lookup::path_lists(&self.call.engine.cache, input.key)), blobs: Vec::new() },
            );
        }
    }
}

fn entry_key(input: &Input) -> Key {
    let mut hasher = KeyHasher::new("team entry");
    hasher.field("back end", &lookup::back_key(input.family, input.record_key().0).0.0);
    hasher.finish()
}
