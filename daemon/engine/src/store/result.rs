//! One variant's result as the cache has it, and the ways to come by one.

use std::sync::Arc;

use shaderd_cache::Digest;
use shaderd_compiler::{Fidelity, Outcome};

use super::records::{BackRecord, FrontRecord, SharedRecord};
use crate::input::{FirstKey, Input};
use crate::vfs::Reads;

#[derive(Clone)]
pub struct Records {
    /// The files that it is true of.
    pub reads: Arc<Reads>,
    /// How much of them it depends on.
    pub fidelity: Fidelity,
    pub front: FrontRecord,
    /// `None` if the front end failed.
    pub back: Option<BackRecord>,
    /// What belongs under [`FrontRecord::shared_as`], unless the result was found at step 1.
    pub shared: Option<SharedRecord>,
}

impl Records {
    /// It has no back end's record yet, and is shared with no other variant.
    pub fn new(input: &Input, reads: Arc<Reads>, front: FrontRecord) -> Self {
        Self { reads, fidelity: input.full_fidelity(), front, back: None, shared: None }
    }

    /// From the input's own parse, with its messages as the compiler gave them.
    pub fn parsed(input: &Input, reads: Arc<Reads>, outcome: Outcome<Digest>) -> Self {
        // A file that the compiler has read besides those is not in the key.
        let shared = input.fingerprint.as_ref().filter(|known| known.reads.len() == reads.len()).and_then(|known| {
            let outcome = outcome.clone().map(|digest| digest.0);
            let result = known.value.share(&outcome, &reads.sources(), input.family().limits.macro_tokens)?;
            Some((known.key, SharedRecord { result, is_inferred: false }))
        });
        let (shared_as, shared) = shared.unzip();
        Self { shared, ..Self::new(input, reads, FrontRecord { shared_as, ..outcome.into() }) }
    }

    /// From a result with the input's fingerprint. `None` if its messages can't be placed here.
    pub fn adopted(input: &Input, shared: SharedRecord) -> Option<Self> {
        let known = input.fingerprint.as_ref()?;
        let outcome = known.value.adopt(&shared.result, &known.reads.sources())?.map(Digest);
        let front = FrontRecord { is_inferred: shared.is_inferred, shared_as: Some(known.key), ..outcome.into() };
        Some(Self { shared: Some(shared), ..Self::new(input, known.reads.clone(), front) })
    }

    /// This result, for an input with the same first key. One that is a fingerprint may be of other files.
    pub fn for_input(self, input: &Input) -> Self {
        match (&input.first_key, &self.shared) {
            (FirstKey::Fingerprint(_), Some(shared)) if let Some(own) = Self::adopted(input, shared.clone()) => {
                Self { back: self.back, ..own }
            }
            _ => self,
        }
    }

    /// Makes it hold after an edit to comments or spacing, if that is sound.
    pub fn loosened(mut self, input: &Input) -> Self {
        let front = &input.family().front;
        if self.front.intermediate.is_some()
            && front.fidelities().len() > 1
            && let Some(lower) =
                front.lower_fidelity(&input.variant.request(), &self.reads.sources(), &self.front.messages)
        {
            (self.fidelity, self.front.messages) = lower;
        }
        self
    }
}
