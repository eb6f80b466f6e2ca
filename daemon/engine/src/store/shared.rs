//! Key step 2: results by their fingerprint, and what an inference needs of them.

use shaderd_cache::Key;
use shaderd_compiler::{Excerpt, Message, Outcome, SharedResult};

use super::local::Store;
use super::records::{CheckRecord, Relatives, SharedRecord};
use super::result::Records;
use crate::input::Input;
use crate::keys;
use crate::project::Family;

/// For one live key. Variants can agree in all that they call, and differ in what they don't.
const MAX_RELATIVES: usize = 16;

impl Store<'_> {
    pub(super) fn find_shared(&self, input: &Input) -> Option<Records> {
        let shared = self.cache.index.get(input.fingerprint.as_ref()?.key)?;
        Some(Records::adopted(input, shared)?.loosened(input))
    }

    /// An inferred result never replaces a compiler's.
    pub(super) fn put_shared(&self, input: &Input, key: Key, record: &SharedRecord) {
        let outcome = |record: &SharedRecord| (record.result.intermediate, record.result.messages.clone());
        match self.cache.index.get::<SharedRecord>(key) {
            Some(before) if before == *record || (record.is_inferred && !before.is_inferred) => return,
            Some(before) if before.is_inferred && outcome(&before) != outcome(record) => {
                tracing::warn!("the inferred result of {} was wrong, and has been replaced", input.variant.name());
            }
            _ => {}
        }
        self.cache.index.put(key, record);
        let Some(declarations) = &record.result.declarations else { return };
        let live = keys::live(input.family(), declarations.live);
        let Relatives(mut known) = self.cache.index.get(live).unwrap_or_default();
        known.retain(|other| *other != key);
        known.insert(0, key);
        known.truncate(MAX_RELATIVES);
        self.cache.index.put(live, &Relatives(known));
    }

    /// The compiled results that have this live code, the latest first.
    pub fn relatives(&self, family: &Family, live: [u8; 32]) -> Vec<SharedResult> {
        let Relatives(known) = self.cache.index.get(keys::live(family, live)).unwrap_or_default();
        known.into_iter().filter_map(|key| Some(self.cache.index.get::<SharedRecord>(key)?.result)).collect()
    }

    /// The compiler's warnings about an excerpt. Many variants have the same one, so the answer is cached. `None` if it
    /// does not compile, or `check` gives no answer.
    pub fn warnings_about(
        &self,
        family: &Family,
        excerpt: &Excerpt,
        check: impl FnOnce() -> Option<Outcome<()>>,
    ) -> Option<Vec<Message>> {
        let key = keys::excerpt(family, excerpt);
        let record = self.cache.index.get(key).or_else(|| {
            let Outcome { output, messages } = check()?;
            let record = CheckRecord { warnings: output.map(|()| messages) };
            self.cache.index.put(key, &record);
            Some(record)
        });
        record?.warnings
    }
}
