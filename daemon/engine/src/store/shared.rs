//! Key step 2: results by their fingerprint, and what an inference needs of them.

use shaderd_cache::{Index, Key};
use shaderd_compiler::{Excerpt, Message, Outcome, SharedResult};

use super::records::{CheckRecord, Relatives, SharedRecord};
use crate::input::Input;
use crate::keys;
use crate::project::Family;

/// For one live key. Variants can agree in all that they call, and differ in what they don't.
const MAX_RELATIVES: usize = 16;

pub struct Shared<'a> {
    pub index: &'a Index,
}

impl Shared<'_> {
    pub fn get(&self, key: Key) -> Option<SharedRecord> {
        self.index.get(key)
    }

    /// An inferred result never replaces a compiler's.
    pub(super) fn put(&self, input: &Input, key: Key, record: &SharedRecord) {
        let outcome = |record: &SharedRecord| (record.result.intermediate, record.result.messages.clone());
        match self.get(key) {
            Some(before) if before == *record || (record.is_inferred && !before.is_inferred) => return,
            Some(before) if before.is_inferred && outcome(&before) != outcome(record) => {
                tracing::warn!("the inferred result of {} was wrong, and has been replaced", input.variant.name());
            }
            _ => {}
        }
        self.index.put(key, record);
        let Some(declarations) = &record.result.declarations else { return };
        let live = keys::live(input.family(), declarations.live);
        let Relatives(mut known) = self.index.get(live).unwrap_or_default();
        known.retain(|other| *other != key);
        known.insert(0, key);
        known.truncate(MAX_RELATIVES);
        self.index.put(live, &Relatives(known));
    }

    /// The compiled results that have this live code, the latest first.
    pub fn relatives(&self, family: &Family, live: [u8; 32]) -> Vec<SharedResult> {
        let Relatives(known) = self.index.get(keys::live(family, live)).unwrap_or_default();
        known.into_iter().filter_map(|key| Some(self.get(key)?.result)).collect()
    }

    /// The compiler's warnings about an excerpt. Many variants have the same one, so the answer is cached. `None` if it
    /// does not compile, or `check` gives no answer.
    pub fn warnings(
        &self,
        family: &Family,
        excerpt: &Excerpt,
        check: impl FnOnce() -> Option<Outcome<()>>,
    ) -> Option<Vec<Message>> {
        let key = keys::excerpt(family, excerpt);
        let record = self.index.get(key).or_else(|| {
            let Outcome { output, messages } = check()?;
            let record = CheckRecord { warnings: output.map(|()| messages) };
            self.index.put(key, &record);
            Some(record)
        });
        record?.warnings
    }
}
