//! A variant's source as its compiler would get it, and the key of that.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use shaderd_cache::Key;
use shaderd_compiler::{DeadCode, DeadCodeDigests, Message, SourceForm, Unit};
use shaderd_proto::KeyExplanation;

use crate::keys;
use crate::project::{Family, Variant};
use crate::vfs::{Fidelity, Reader, Reads, Snapshot};

pub struct Input<'a> {
    pub variant: &'a Variant,
    /// Of step 2 if it was preprocessed, and otherwise of step 1. Inputs with one key need one parse between them.
    pub key: Key,
    /// Without it, the variant is compiled from its files, and only then is it known which those are.
    preprocessed: Option<Preprocessed>,
}

struct Preprocessed {
    unit: Unit,
    reads: Arc<Reads>,
    dead_code: OnceLock<Option<Box<DeadCodeDigests>>>,
}

/// The only maker of inputs.
pub struct Preprocessor<'a> {
    pub snapshot: &'a Snapshot,
    /// Counts its runs.
    pub runs: &'a AtomicU64,
}

impl Preprocessor<'_> {
    pub fn input<'v>(&self, variant: &'v Variant) -> Input<'v> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        let request = variant.request();
        let mut reader = Reader::new(self.snapshot);
        let Some(unit) = variant.family.front.preprocess(&request, &mut reader) else {
            return Input { variant, key: keys::direct(&variant.family, &request).key(), preprocessed: None };
        };
        let key = keys::preprocessed(&variant.family, &unit.text()).key();
        let preprocessed = Preprocessed { unit, reads: reader.reads(), dead_code: OnceLock::new() };
        Input { variant, key, preprocessed: Some(preprocessed) }
    }
}

impl Input<'_> {
    pub fn family(&self) -> &Arc<Family> {
        &self.variant.family
    }

    pub fn unit(&self) -> Option<&Unit> {
        self.preprocessed.as_ref().map(|preprocessed| &preprocessed.unit)
    }

    /// The files that it is made of, if they are known before a compile.
    pub fn known_reads(&self) -> Option<&Arc<Reads>> {
        self.preprocessed.as_ref().map(|preprocessed| &preprocessed.reads)
    }

    pub fn source_form(&self) -> SourceForm {
        match self.unit() {
            Some(unit) => SourceForm::Unit(unit.text()),
            None => SourceForm::Files(self.variant.request()),
        }
    }

    /// How much of its files the compiler sees.
    pub fn fidelity(&self) -> Fidelity {
        if self.family().front.compiler.program().is_some() {
            Fidelity::Bytes
        } else if self.preprocessed.is_some() {
            Fidelity::Tokens
        } else {
            Fidelity::Text
        }
    }

    /// The key of the front end's result, for a compile that read `reads`.
    pub fn front_key(&self, reads: &Reads) -> Key {
        if self.preprocessed.is_some() { self.key } else { keys::direct_with_files(self.key, reads, self.fidelity()) }
    }

    pub fn explain_key(&self) -> KeyExplanation {
        match self.source_form() {
            SourceForm::Unit(unit) => keys::preprocessed(self.family(), &unit).explain(),
            SourceForm::Files(request) => keys::direct(self.family(), &request).explain(),
        }
    }

    /// Gives a message of the front end the position that it has in today's files.
    pub fn locate(&self, message: &Message) -> Message {
        self.unit().map_or_else(|| message.clone(), |unit| unit.locate(message))
    }

    /// Finds the functions that it never calls, and hands them to `inspect`. `None` if no shortcut can rest on any.
    pub fn with_dead_code<T>(&self, inspect: impl FnOnce(&DeadCode, &DeadCodeDigests) -> T) -> Option<T> {
        let preprocessed = self.preprocessed.as_ref()?;
        if !self.family().front.compiler.ignores_dead_code() {
            return None;
        }
        let text = preprocessed.unit.text();
        let dead_code = DeadCode::find(&text);
        let digests = preprocessed.dead_code.get_or_init(|| dead_code.as_ref().map(|found| found.digests().into()));
        Some(inspect(&dead_code?, digests.as_ref()?))
    }

    /// The functions are only searched for if that has not been done.
    pub fn dead_code_digests(&self) -> Option<&DeadCodeDigests> {
        let known = &self.preprocessed.as_ref()?.dead_code;
        if known.get().is_none() {
            self.with_dead_code(|_, _| ());
        }
        known.get()?.as_deref()
    }

    /// Takes what another machine found in the same text, which saves the search.
    pub fn adopt_dead_code_digests(&self, digests: Option<DeadCodeDigests>) {
        if let Some(preprocessed) = &self.preprocessed {
            preprocessed.dead_code.get_or_init(|| digests.map(Box::new));
        }
    }
}
