//! What is known of a variant's source before it is compiled, and the key of that.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use shaderd_cache::Key;
use shaderd_compiler::{
    DeadCode, DeadCodeDigests, Message, Unit, locate_by_hlsl_tokens, source_macro_tokens, unit_macro_tokens,
};
use shaderd_proto::KeyExplanation;

use crate::keys;
use crate::project::{Family, Variant};
use crate::vfs::{Fidelity, ProjectPath, Reader, Reads, Root, Snapshot};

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
    macro_tokens: OnceLock<u64>,
}

impl Preprocessed {
    fn macro_tokens(&self) -> u64 {
        *self.macro_tokens.get_or_init(|| unit_macro_tokens(&self.unit.text()))
    }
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
        let preprocessed =
            Preprocessed { unit, reads: reader.reads(), dead_code: OnceLock::new(), macro_tokens: OnceLock::new() };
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

    /// How many tokens its macros surely add.
    pub fn macro_tokens(&self, snapshot: &Snapshot) -> u64 {
        match &self.preprocessed {
            Some(preprocessed) => preprocessed.macro_tokens(),
            None => snapshot.read(&self.family().request.source).source().map_or(0, |root| source_macro_tokens(root)),
        }
    }

    /// How much of its files a result may depend on, from the least to the most.
    pub fn fidelities(&self) -> &'static [Fidelity] {
        let front = &self.family().front;
        if front.compiler.program().is_some() {
            &[Fidelity::Bytes]
        } else if self.preprocessed.is_some() {
            &[Fidelity::Tokens]
        } else if front.compiler.hides_hlsl_positions(&front.options) {
            &[Fidelity::HlslTokens, Fidelity::Text]
        } else {
            &[Fidelity::Text]
        }
    }

    /// The one that holds for any result.
    pub fn full_fidelity(&self) -> Fidelity {
        *self.fidelities().last().expect("each list has one")
    }

    /// The key of the front end's result, for a compile that read `reads`.
    pub fn front_key(&self, reads: &Reads, fidelity: Fidelity, root: &Root) -> Key {
        if self.preprocessed.is_some() {
            return self.key;
        }
        // An outside compiler may have come to an absolute path by way of the checkout, as `-I ../shared` in a script does.
        let request = &self.family().request;
        let is_unexplained = |path: &ProjectPath| {
            let mut given = request.include.iter().chain([&request.source]);
            path.is_absolute() && !given.any(|folder| path.below(folder).is_some())
        };
        let is_tied = fidelity == Fidelity::Bytes && reads.iter().any(|(path, _)| is_unexplained(path));
        keys::direct_with_files(self.key, reads, fidelity, is_tied.then(|| root.path()))
    }

    pub fn explain_key(&self) -> KeyExplanation {
        match self.unit() {
            Some(unit) => keys::preprocessed(self.family(), &unit.text()).explain(),
            None => keys::direct(self.family(), &self.variant.request()).explain(),
        }
    }

    /// Gives a message of the front end the position that it has in today's files.
    pub fn locate(&self, message: &Message, reads: &Reads) -> Message {
        match self.unit() {
            Some(unit) => unit.locate(message),
            None => locate_by_hlsl_tokens(message, &reads.sources()),
        }
    }

    /// Finds the functions that it never calls, and hands them to `inspect`. `None` if no shortcut can rest on any.
    pub fn with_dead_code<T>(&self, inspect: impl FnOnce(&DeadCode, &DeadCodeDigests) -> T) -> Option<T> {
        let preprocessed = self.preprocessed.as_ref()?;
        if !self.family().front.ignores_dead_code() {
            return None;
        }
        let text = preprocessed.unit.text();
        let dead_code = DeadCode::find(&text);
        let digests = preprocessed.dead_code.get_or_init(|| dead_code.as_ref().map(|found| found.digests().into()));
        Some(inspect(&dead_code?, digests.as_ref()?))
    }

    /// `None` if no inference may start from its result. The functions are only searched for if that has not been done.
    pub fn dead_code_digests(&self) -> Option<&DeadCodeDigests> {
        let preprocessed = self.preprocessed.as_ref()?;
        if preprocessed.dead_code.get().is_none() {
            self.with_dead_code(|_, _| ());
        }
        let digests = preprocessed.dead_code.get()?.as_deref()?;
        (preprocessed.macro_tokens() <= self.macro_tokens_to_spare()).then_some(digests)
    }

    /// An inference counts no macros but those of the edited functions. They get half of the limit, and its start the rest.
    pub fn macro_tokens_to_spare(&self) -> u64 {
        self.family().limits.macro_tokens / 2
    }

    /// Takes what another machine found in the same text, which saves the search.
    pub fn adopt_dead_code_digests(&self, digests: Option<DeadCodeDigests>) {
        if let Some(preprocessed) = &self.preprocessed {
            if digests.is_some() {
                // That machine has held it to the same limit, and no compile follows that would need the true count.
                preprocessed.macro_tokens.get_or_init(|| 0);
            }
            preprocessed.dead_code.get_or_init(|| digests.map(Box::new));
        }
    }
}
