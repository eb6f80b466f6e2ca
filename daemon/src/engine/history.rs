//! What each variant's last compile was like: for `explain`, and for starting the longest first.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shaderd_cache::{Digest, Key, KeyHasher};

use super::Call;
use super::lookup::Input;
use crate::files::{Fidelity, tidy};
use crate::plan::Variant;

const MAX_REASONS: usize = 8;

/// Enough of a digest to word a reason. No result depends on it.
type Short = [u8; 4];

#[derive(Serialize, Deserialize)]
pub struct History {
    pub cost: Duration,
    /// The last compile went as far as the back end, so the next is likely to change its output too.
    pub changed: bool,
    pub reasons: Vec<String>,
    settings: [Short; 4],
    files: BTreeMap<String, Option<Short>>,
}

const SETTINGS: [&str; 4] =
    ["the toolchain", "its compiler or options", "its defines", "its source or include folders"];

impl Call<'_> {
    pub(super) fn history(&self, variant: &Variant) -> Option<History> {
        self.engine.cache.index.get(self.history_key(variant))
    }

    /// `ran_back_end` is false if the compile ended at key step 3.
    pub(super) fn record_compile(&self, variant: &Variant, input: &Input, cost: Duration, ran_back_end: bool) {
        let (family, request) = (input.family, &input.request);
        let settings = [
            short_hash(&shaderd_compiler::toolchain()),
            short_hash(&(&family.front, &family.back)),
            short_hash(&(&request.defines, &request.constants, &request.types)),
            short_hash(&(&request.source, &request.include)),
        ];
        let files = input
            .reads
            .files
            .iter()
            .map(|(path, content)| (tidy(path), content.digest(Fidelity::Text).map(shorten)))
            .collect();
        let mut history = History { cost, changed: ran_back_end, reasons: Vec::new(), settings, files };
        let previous = self.history(variant);
        history.reasons = previous
            .as_ref()
            .map_or_else(|| vec!["it had not been compiled before".to_owned()], |old| history.changes_since(old));
        if let Some(previous) = previous.filter(|_| !ran_back_end) {
            history.cost = history.cost.max(previous.cost);
        }
        self.engine.cache.index.put(self.history_key(variant), &history);
    }

    fn history_key(&self, variant: &Variant) -> Key {
        let mut hasher = KeyHasher::new("history");
        hasher.field("manifest", self.session.manifest.as_os_str().as_encoded_bytes());
        hasher.field("variant", variant.name().to_string().as_bytes());
        hasher.finish()
    }
}

impl History {
    fn changes_since(&self, old: &Self) -> Vec<String> {
        let settings = (0..SETTINGS.len()).filter(|index| self.settings[*index] != old.settings[*index]);
        let file_change = |(path, digest): (&String, &Option<Short>)| match (old.files.get(path), digest) {
            (Some(before), now) if before == now => None,
            (None, None) => None,
            (None, Some(_)) => Some(format!("it now reads `{path}`")),
            (Some(None), _) => Some(format!("`{path}` was created")),
            (Some(_), None) => Some(format!("`{path}` was removed")),
            (Some(_), Some(_)) => Some(format!("`{path}` changed")),
        };
        let changes = settings
            .map(|index| format!("{} changed", SETTINGS[index]))
            .chain(self.files.iter().filter_map(file_change));
        let reasons: Vec<_> = changes.take(MAX_REASONS).collect();
        if reasons.is_empty() { vec!["its result was no longer in the cache".to_owned()] } else { reasons }
    }
}

fn shorten(digest: Digest) -> Short {
    let [a, b, c, d, ..] = digest.0;
    [a, b, c, d]
}

fn short_hash(value: &impl Serialize) -> Short {
    shorten(Digest::of(&shaderd_cache::encode(value)))
}
