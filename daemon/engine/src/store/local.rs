//! Results in the local cache. [`Store::find`] looks one up, and [`Store::commit`] is the only way in.

use std::time::Duration;

use shaderd_cache::{Cache, Digest, Key};
use shaderd_compiler::{Artifact, Outcome, Pdb};

use super::history::{Effort, Histories};
use super::records::{BackRecord, FrontRecord, Product, SharedRecord, StoredPdb};
use super::result::Records;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::keys;
use crate::project::Family;
use crate::vfs::Snapshot;

/// The cache, as one snapshot of one project sees it.
#[derive(Clone, Copy)]
pub struct Store<'a> {
    pub cache: &'a Cache,
    pub snapshot: &'a Snapshot,
    pub histories: Histories<'a>,
}

/// Where a result came from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// An executor compiled it, here or on the farm.
    Compiled(Effort),
    /// The team cache had it.
    Team { cost: Option<Duration> },
    /// It was taken over from a variant with the same fingerprint.
    Equivalent,
    /// It was taken over from a text that differs only in dead code.
    Inferred,
    /// It was compiled only in order to check the cache.
    Verified,
}

impl<'a> Store<'a> {
    /// `None` unless the cache has all that the variant needs. What step 2 finds is then also stored under step 1.
    pub fn find(&self, input: &Input, takes_inferred: bool) -> Option<Records> {
        let completed = |found: Option<Records>| {
            self.complete(input.family(), found.filter(|found| takes_inferred || !found.front.is_inferred)?)
        };
        completed(self.find_direct(input)).or_else(|| {
            let records = completed(self.find_shared(input))?;
            if input.direct_key().is_some() {
                self.commit(input, &records, Origin::Equivalent);
            }
            Some(records)
        })
    }

    /// It leaves out the back end's record.
    pub fn find_front(&self, input: &Input) -> Option<Records> {
        self.find_direct(input).or_else(|| self.find_shared(input))
    }

    /// Adds the back end's record, if the front end's result needs one. `None` if the cache lacks it.
    pub fn complete(&self, family: &Family, mut records: Records) -> Option<Records> {
        if let Some(intermediate) = records.front.intermediate {
            records.back = Some(self.find_back(back_key(family, intermediate))?);
        }
        Some(records)
    }

    /// A record whose blobs are gone is a miss.
    pub fn find_back(&self, key: Key) -> Option<BackRecord> {
        let has_blobs = |product: Product| product.blobs().all(|blob| self.cache.blobs.touch(blob));
        self.cache.index.get::<BackRecord>(key).filter(|record| record.product.is_none_or(has_blobs))
    }

    /// Stores the blobs that the record names. Nothing leads to them until it is committed.
    pub fn put_blobs(&self, outcome: Outcome<Artifact>) -> Result<BackRecord> {
        let put = |bytes: &[u8]| self.cache.blobs.put(bytes).map_err(Error::cache);
        let product = match outcome.output {
            Some(Artifact { code, layout, pdb }) => {
                let pdb =
                    pdb.map(|Pdb { hash, bytes }| put(&bytes).map(|blob| StoredPdb { hash, blob })).transpose()?;
                Some(Product { code: put(&code)?, layout: put(&layout)?, size: code.len() as u64, pdb })
            }
            None => None,
        };
        Ok(BackRecord { product, messages: outcome.messages })
    }

    /// Stores a result with all that later edits need of it, so that they cost the same wherever it came from.
    pub fn commit(&self, input: &Input, records: &Records, origin: Origin) {
        let Records { reads, front, back, shared, .. } = records;
        if let (Some(intermediate), Some(back)) = (front.intermediate, back) {
            let key = back_key(input.family(), intermediate);
            // Variants share these, and reading is cheaper than writing.
            if self.cache.index.get(key).as_ref() != Some(back) {
                self.cache.index.put(key, back);
            }
        }
        if let (Some(key), Some(shared)) = (front.shared_as, shared) {
            self.put_shared(input, key, shared);
        }
        self.put_direct(input, records);
        match origin {
            Origin::Compiled(effort) => self.histories.note_compile(input, reads, effort),
            Origin::Team { cost } => self.histories.note_pull(input, reads, cost),
            Origin::Equivalent => self.histories.note_equivalent(input.variant),
            Origin::Inferred | Origin::Verified => {}
        }
    }

    /// Makes the input a miss. The back end's record may be right for other inputs, and a commit replaces it if not.
    pub fn remove(&self, input: &Input, records: &Records) {
        self.cache.index.remove::<FrontRecord>(self.front_key(input, &records.reads, records.fidelity));
        if let Some(key) = records.front.shared_as {
            self.cache.index.remove::<SharedRecord>(key);
        }
    }
}

pub fn back_key(family: &Family, intermediate: Digest) -> Key {
    keys::intermediate(&family.back, intermediate).key()
}
