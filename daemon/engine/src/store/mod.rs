//! Results in the cache. [`Store::find`] looks one up, and [`Store::commit`] is the only way in.

mod expansions;
mod history;
mod path_lists;
mod records;
mod team;

use std::sync::Arc;
use std::time::Duration;

use shaderd_cache::{Cache, Digest, Key, Record};
use shaderd_compiler::{Artifact, DeadCodeDigests, Outcome, Pdb, UnitText};

pub use self::expansions::Expansions;
pub use self::history::Histories;
pub use self::records::{BackRecord, BodyCheck, ExpandedRecord, FrontRecord, Product, Records};
use self::records::{LiveRecord, StoredPdb};
pub use self::team::{Pulled, TeamCache, TeamEntry};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::keys;
use crate::project::Family;
use crate::vfs::{Fidelity, Reads, Snapshot};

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
    /// It was taken over from a variant that comes to the same tokens.
    Equivalent,
    /// It was taken over from a unit that differs only in functions that are never called.
    Inferred,
    /// It was compiled only in order to check the cache.
    Verified,
}

#[derive(Clone, Copy)]
pub struct Effort {
    pub cost: Duration,
    /// False if the compile ended at key step 3.
    pub ran_back_end: bool,
}

impl<'a> Store<'a> {
    pub fn expansions(&self) -> Expansions<'a> {
        Expansions { index: &self.cache.index }
    }

    /// `None` unless the cache has all that the variant needs.
    pub fn find(&self, input: &Input) -> Option<Records> {
        self.complete(input.family(), self.find_front(input)?)
    }

    /// It leaves out the back end's record.
    pub fn find_front(&self, input: &Input) -> Option<Records> {
        let having_read = |reads: Arc<Reads>| {
            input.fidelities().iter().find_map(|&fidelity| {
                let front = self.cache.index.get(self.front_key(input, &reads, fidelity))?;
                Some(Records { reads: reads.clone(), fidelity, front, back: None, expanded: None })
            })
        };
        if let Some(reads) = input.known_reads() {
            return having_read(reads.clone());
        }
        let lists = path_lists::get(&self.cache.index, input.key);
        lists.0.iter().find_map(|paths| having_read(self.snapshot.reads_of(paths)))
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

    /// A clean compile of a unit that has the same live code, and the positions of the uncalled bodies that differ.
    pub fn find_live(&self, family: &Family, dead_code: &DeadCodeDigests) -> Option<(Digest, Vec<usize>)> {
        let record: LiveRecord = self.cache.index.get(keys::live(family, dead_code))?;
        Some((record.intermediate, dead_code.bodies_unlike(&record.bodies)))
    }

    /// What the compiler says of a small text made around uncalled functions. Many variants have the same one, so the
    /// answer is cached. `None` if `compile` gives none.
    pub fn body_check(
        &self,
        family: &Family,
        text: &UnitText,
        compile: impl FnOnce() -> Option<Outcome<Digest>>,
    ) -> Option<BodyCheck> {
        let key = keys::preprocessed(family, text).key();
        self.cache.index.get(key).or_else(|| {
            let record = BodyCheck::from(compile()?);
            self.cache.index.put(key, &record);
            Some(record)
        })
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
        let Records { reads, fidelity, front, back, expanded } = records;
        if let (Some(intermediate), Some(back)) = (front.intermediate, back) {
            self.put_unless_there(back_key(input.family(), intermediate), back);
        }
        if let (Some(key), Some(record)) = (front.expanded, expanded) {
            self.expansions().put(input, key, record);
        }
        let key = self.front_key(input, reads, *fidelity);
        let before: Option<FrontRecord> = self.cache.index.get(key);
        let is_new = before.as_ref() != Some(front);
        match before {
            Some(before) if front.is_inferred && !before.is_inferred => return,
            Some(before) if before.is_inferred && !before.agrees_with(front) => {
                tracing::warn!("the inferred result of {} was wrong, and has been replaced", input.variant.name());
            }
            _ => {}
        }
        if is_new {
            self.cache.index.put(key, front);
        }
        // One that needs less of the files would be found first.
        for lower in input.fidelities().iter().filter(|other| *other < fidelity && !front.is_inferred) {
            self.cache.index.remove::<FrontRecord>(self.front_key(input, reads, *lower));
        }
        if input.known_reads().is_none() {
            path_lists::add(&self.cache.index, input.key, reads.paths());
        }
        match origin {
            Origin::Compiled(effort) => self.histories.note_compile(input, reads, effort),
            Origin::Team { cost } => self.histories.note_pull(input, reads, cost),
            Origin::Equivalent => self.histories.note_equivalent(input.variant),
            Origin::Verified => {}
            // What it was inferred from stays the base of the next inference.
            Origin::Inferred => return,
        }
        if is_new
            && let Some(intermediate) = front.clean()
            && let Some(dead_code) = input.dead_code_digests()
        {
            let record = LiveRecord { intermediate, bodies: dead_code.bodies.clone() };
            self.cache.index.put(keys::live(input.family(), dead_code), &record);
        }
    }

    /// Makes the input a miss. The back end's record may be right for other inputs, and a commit replaces it if not.
    pub fn remove(&self, input: &Input, records: &Records) {
        self.cache.index.remove::<FrontRecord>(self.front_key(input, &records.reads, records.fidelity));
        if let Some(key) = records.front.expanded {
            self.cache.index.remove::<ExpandedRecord>(key);
        }
    }

    fn front_key(&self, input: &Input, reads: &Reads, fidelity: Fidelity) -> Key {
        input.front_key(reads, fidelity, self.snapshot.root())
    }

    /// Variants share records, and reading is cheaper than writing.
    fn put_unless_there<R: Record + PartialEq>(&self, key: Key, record: &R) {
        if self.cache.index.get::<R>(key).as_ref() != Some(record) {
            self.cache.index.put(key, record);
        }
    }
}

pub fn back_key(family: &Family, intermediate: Digest) -> Key {
    keys::intermediate(&family.back, intermediate).key()
}
