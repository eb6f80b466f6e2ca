//! Key step 2 of the variants that only their compiler can preprocess.

use shaderd_cache::{Index, Key};
use shaderd_compiler::DeadCodeDigests;

use super::records::{ExpandedRecord, LiveExpansions};
use crate::input::Input;
use crate::keys;

/// For one live key. Variants can agree in all that they call, and differ in what they don't.
const MAX_LIVE_EXPANSIONS: usize = 16;

pub struct Expansions<'a> {
    pub index: &'a Index,
}

/// A compiled result with the same live code as some other text.
pub struct Relative {
    pub record: ExpandedRecord,
    /// The positions of the uncalled bodies that differ.
    pub edited: Vec<usize>,
}

impl Expansions<'_> {
    pub fn get(&self, key: Key) -> Option<ExpandedRecord> {
        self.index.get(key)
    }

    pub(super) fn put(&self, input: &Input, key: Key, record: &ExpandedRecord) {
        if self.get(key).is_some_and(|before| before == *record || (record.is_inferred && !before.is_inferred)) {
            return;
        }
        self.index.put(key, record);
        let Some(dead_code) = &record.dead_code else { return };
        let live = live_key(input, dead_code);
        let LiveExpansions(mut known) = self.index.get(live).unwrap_or_default();
        known.retain(|other| *other != key);
        known.insert(0, key);
        known.truncate(MAX_LIVE_EXPANSIONS);
        self.index.put(live, &LiveExpansions(known));
    }

    /// The one that differs in the fewest bodies.
    pub fn nearest_relative(&self, input: &Input, dead_code: &DeadCodeDigests) -> Option<Relative> {
        let LiveExpansions(known) = self.index.get(live_key(input, dead_code))?;
        let relative = |key: Key| {
            let record = self.get(key)?;
            Some(Relative { edited: dead_code.bodies_unlike(&record.dead_code.as_ref()?.bodies), record })
        };
        known.into_iter().filter_map(relative).min_by_key(|relative| relative.edited.len())
    }
}

fn live_key(input: &Input, dead_code: &DeadCodeDigests) -> Key {
    keys::live_expanded(input.family(), &input.variant.request(), dead_code)
}
