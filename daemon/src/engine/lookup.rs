//! Finding a variant's results in the cache, and storing them there.

use serde::{Deserialize, Serialize};
use shaderd_cache::{Cache, Digest, Key};
use shaderd_compiler::{Artifact, Compiler, Outcome, Request, Unit};

use super::keys::{self, Parts};
use crate::error::{Error, Result};
use crate::files::{Fidelity, Reads, Snapshot};
use crate::plan::{Family, Variant};

/// How many different lists of paths are kept for one direct key. The list changes with the includes, not their text.
const MAX_PATH_LISTS: usize = 8;

/// The front end's result: the digest of its SPIR-V, which is itself never stored.
pub type FrontRecord = Outcome<Digest>;
pub type BackRecord = Outcome<Product>;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Product {
    pub code: Digest,
    pub layout: Digest,
    pub size: u64,
}

/// A variant's source as the front end would get it.
pub struct Input<'a> {
    pub family: &'a Family,
    pub request: Request,
    /// Without one, the variant is compiled from its files, and found by key step 1.
    pub unit: Option<Unit>,
    pub reads: Reads<'a>,
    pub key: Key,
    pub snapshot: &'a Snapshot,
}

impl<'a> Input<'a> {
    pub fn new(variant: &'a Variant, snapshot: &'a Snapshot) -> Self {
        let (family, request, mut reads) = (&*variant.family, variant.request(), Reads::new(snapshot));
        let unit = shaderd_compiler::preprocess(&family.front, &request, &mut reads);
        let key = parts(family, &request, unit.as_ref()).key();
        Self { family, request, unit, reads, key, snapshot }
    }

    /// How much of its files the compiler sees.
    pub fn fidelity(&self) -> Fidelity {
        match (&self.family.front.compiler, &self.unit) {
            (Compiler::Outside(_), _) => Fidelity::Bytes,
            (_, None) => Fidelity::Text,
            (_, Some(_)) => Fidelity::Tokens,
        }
    }

    pub fn key_parts(&self) -> Parts<'_> {
        parts(self.family, &self.request, self.unit.as_ref())
    }

    /// The key of the front end's record, for the files in `reads`.
    pub fn record_key(&self) -> Key {
        if self.unit.is_some() { self.key } else { keys::direct_with_files(self.key, &self.reads, self.fidelity()) }
    }

    /// On a hit, `reads` holds the files that the record is true for.
    pub fn find(&mut self, cache: &Cache) -> Option<FrontRecord> {
        if self.unit.is_some() {
            return cache.index.get(self.key);
        }
        path_lists(cache, self.key).iter().find_map(|paths| {
            self.set_reads(paths);
            cache.index.get(self.record_key())
        })
    }

    /// For a variant with no unit: says which paths its compile read.
    pub fn set_reads(&mut self, paths: &[String]) {
        if self.unit.is_none() {
            self.reads = Reads::new(self.snapshot);
            paths.iter().for_each(|path| _ = self.reads.note(path));
        }
    }

    pub fn having_read(mut self, paths: &[String]) -> Self {
        self.set_reads(paths);
        self
    }

    pub fn store(&self, cache: &Cache, record: &FrontRecord) {
        cache.index.put(self.record_key(), record);
        if self.unit.is_none() {
            add_path_list(cache, self.key, self.reads.files.keys().map(|path| path.to_string()).collect());
        }
    }
}

/// The lists of paths that compiles with this direct key have read, the latest first.
pub fn path_lists(cache: &Cache, direct: Key) -> Vec<Vec<String>> {
    cache.index.get(direct).unwrap_or_default()
}

pub fn add_path_list(cache: &Cache, direct: Key, paths: Vec<String>) {
    let mut lists = path_lists(cache, direct);
    if !lists.contains(&paths) {
        lists.insert(0, paths);
        lists.truncate(MAX_PATH_LISTS);
        cache.index.put(direct, &lists);
    }
}

fn parts<'a>(family: &Family, request: &Request, unit: Option<&'a Unit>) -> Parts<'a> {
    match unit {
        Some(unit) => keys::preprocessed(&family.front, &unit.text),
        None => keys::direct(&family.front, request),
    }
}

pub fn back_key(family: &Family, spirv: Digest) -> Key {
    keys::intermediate(&family.back, spirv).key()
}

/// A record whose blobs are gone is a miss.
pub fn find_back(cache: &Cache, key: Key) -> Option<BackRecord> {
    let has_blobs = |product: Product| cache.blobs.touch(product.code) && cache.blobs.touch(product.layout);
    cache.index.get::<BackRecord>(key).filter(|record| record.output.is_none_or(has_blobs))
}

pub fn store_back(cache: &Cache, key: Key, outcome: Outcome<Artifact>) -> Result<BackRecord> {
    let put = |bytes: &[u8]| cache.blobs.put(bytes).map_err(Error::cache);
    let store = |Artifact { code, layout }| {
        Ok::<_, Error>(Product { code: put(&code)?, layout: put(&layout)?, size: code.len() as u64 })
    };
    let record = Outcome { output: outcome.output.map(store).transpose()?, messages: outcome.messages };
    cache.index.put(key, &record);
    Ok(record)
}
