//! What is known of a variant's source before it is compiled.

use std::sync::Arc;

use shaderd_cache::Key;
use shaderd_compiler::{Fidelity, Fingerprint, Fingerprinter, source_macro_tokens};
use shaderd_proto::KeyExplanation;

use crate::keys;
use crate::project::{Family, Variant};
use crate::vfs::{Reader, Reads, Snapshot};

#[derive(Clone)]
pub struct Input<'a> {
    pub variant: &'a Variant,
    pub first_key: FirstKey,
    /// The daemon makes it at once if it can. Otherwise a worker may, once the first key has missed.
    pub fingerprint: Option<Arc<Fingerprinted>>,
}

/// What a variant is first looked up by, here and in the team cache.
#[derive(Clone)]
pub enum FirstKey {
    /// Step 1. Only a compile or a worker's fingerprint can tell which files it reads.
    Direct(Key),
    /// Step 2, which needs no step before it where it costs as little.
    Fingerprint(Arc<Fingerprinted>),
}

/// A fingerprint, with the files that it was made of and its key of step 2.
pub struct Fingerprinted {
    pub value: Fingerprint,
    pub reads: Arc<Reads>,
    pub key: Key,
}

impl Fingerprinted {
    pub fn new(family: &Family, value: Fingerprint, reader: &Reader) -> Arc<Self> {
        Self { key: keys::fingerprint(family, &value).key(), value, reads: reader.reads() }.into()
    }
}

impl<'a> Input<'a> {
    pub fn new(variant: &'a Variant, snapshot: &Snapshot) -> Self {
        let (family, request) = (&variant.family, variant.request());
        let mut reader = Reader::new(snapshot);
        let fingerprint = (family.front.fingerprinter() == Some(Fingerprinter::Daemon))
            .then(|| family.front.fingerprint(&request, &mut reader))
            .flatten()
            .map(|value| Fingerprinted::new(family, value, &reader));
        let direct = || FirstKey::Direct(keys::direct(family, &request).key());
        Self { variant, first_key: fingerprint.clone().map_or_else(direct, FirstKey::Fingerprint), fingerprint }
    }

    pub fn family(&self) -> &Arc<Family> {
        &self.variant.family
    }

    /// Inputs that agree in it need one parse between them.
    pub fn key(&self) -> Key {
        match (&self.fingerprint, &self.first_key) {
            (Some(fingerprint), _) | (None, FirstKey::Fingerprint(fingerprint)) => fingerprint.key,
            (None, FirstKey::Direct(key)) => *key,
        }
    }

    pub fn direct_key(&self) -> Option<Key> {
        if let FirstKey::Direct(key) = self.first_key { Some(key) } else { None }
    }

    pub fn wants_worker_fingerprint(&self) -> bool {
        self.family().front.fingerprinter() == Some(Fingerprinter::Worker)
    }

    /// One for its compile, which has read what its fingerprint has.
    pub fn reader<'s>(&self, snapshot: &'s Snapshot) -> Reader<'s> {
        self.fingerprint.as_ref().map_or_else(|| Reader::new(snapshot), |known| Reader::after(snapshot, &known.reads))
    }

    /// The files that its result depends on, given a compile with its key. That may have been of another source.
    pub fn reads_after(&self, compile: &Reader) -> Arc<Reads> {
        match &self.first_key {
            FirstKey::Direct(_) => compile.reads(),
            FirstKey::Fingerprint(fingerprint) => fingerprint.reads.clone(),
        }
    }

    /// How much of those any result of it may depend on.
    pub fn full_fidelity(&self) -> Fidelity {
        match &self.first_key {
            FirstKey::Direct(_) => *self.family().front.fidelities().last().expect("each list has one"),
            FirstKey::Fingerprint(fingerprint) => fingerprint.value.fidelity(),
        }
    }

    /// Refuses a macro bomb before any compiler meets it.
    pub fn check_macros(&self, snapshot: &Snapshot) -> Result<(), String> {
        let family = self.family();
        let added = match &self.fingerprint {
            Some(fingerprint) => fingerprint.value.macro_tokens(),
            None => snapshot.read(&family.request.source).source().map_or(0, |root| source_macro_tokens(root)),
        };
        let limit = family.limits.macro_tokens;
        if added > limit {
            return Err(format!("macros expand to more than {limit} tokens (`limits.macro_tokens`)"));
        }
        Ok(())
    }

    pub fn explain_key(&self) -> KeyExplanation {
        match &self.first_key {
            FirstKey::Direct(_) => keys::direct(self.family(), &self.variant.request()).explain(),
            FirstKey::Fingerprint(fingerprint) => keys::fingerprint(self.family(), &fingerprint.value).explain(),
        }
    }
}
