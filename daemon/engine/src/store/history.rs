//! How each variant last got a new result: for `explain`, the report, and starting the longest compiles first.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shaderd_cache::{Digest, Index, Key, KeyHasher, Record};

use crate::input::Input;
use crate::project::Variant;
use crate::vfs::{Fidelity, Reads};

const MAX_REASONS: usize = 8;

#[derive(Clone, Copy)]
pub struct Effort {
    pub cost: Duration,
    /// False if the compile ended at key step 3.
    pub ran_back_end: bool,
}

/// The histories of one project's variants.
#[derive(Clone, Copy)]
pub struct Histories<'a> {
    pub index: &'a Index,
    pub manifest: &'a Path,
    /// What was made from a client's own text is no part of the history of the project's variant.
    pub are_of_supplied_sources: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct History {
    /// `None` for a result whose teammate did not know either.
    pub cost: Option<Duration>,
    /// The last compile went as far as the back end, so the next is likely to change its output too.
    pub ran_back_end: bool,
    /// Why it was last compiled; empty if it has only ever come from the team cache.
    pub reasons: Vec<String>,
    causes: Causes,
}

/// What a variant was made from, in just enough detail to word what has changed. No result depends on it.
#[derive(Clone, Serialize, Deserialize)]
struct Causes {
    toolchain: ShortDigest,
    settings: Settings,
    /// An absent file has no digest.
    files: BTreeMap<String, Option<ShortDigest>>,
}

/// What the manifest and the command line have set.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Settings {
    options: ShortDigest,
    defines: ShortDigest,
    folders: ShortDigest,
}

type ShortDigest = [u8; 4];

/// Says that some checkout has had a result for a variant of this name and source.
#[derive(Serialize, Deserialize)]
struct BuiltBefore;

impl Record for History {
    const KIND: &'static str = "history";
    const VERSION: u32 = 1;
}

impl Record for BuiltBefore {
    const KIND: &'static str = "built before";
    const VERSION: u32 = 1;
}

impl Histories<'_> {
    pub fn get(&self, variant: &Variant) -> Option<History> {
        self.index.get(self.key(variant))
    }

    /// Why it was last compiled with the settings that it has now, or else with any.
    pub fn reasons(&self, variant: &Variant) -> Vec<String> {
        let latest = self.get(variant);
        self.last_with(variant, latest.as_ref(), Settings::of(variant))
            .map(|last| last.reasons.clone())
            .unwrap_or_default()
    }

    /// A checkout that found every result in the cache has no history of its own, and this still holds for it.
    pub fn was_built_in_any_checkout(&self, variant: &Variant) -> bool {
        self.index.get::<BuiltBefore>(key_in_any_checkout(variant)).is_some()
    }

    /// Also for a compile that gave no result.
    pub fn note_compile(&self, input: &Input, reads: &Reads, effort: Effort) {
        let previous = self.get(input.variant);
        let causes = Causes::of(input.variant, reads);
        let reasons = match self.last_with(input.variant, previous.as_ref(), causes.settings) {
            Some(last) => causes.changes_since(&last.causes),
            None => vec!["this checkout had not compiled it before".to_owned()],
        };
        let mut cost = Some(effort.cost);
        if !effort.ran_back_end {
            // That was only a part of what a whole compile takes.
            cost = cost.max(previous.as_ref().and_then(|previous| previous.cost));
        }
        self.put(input.variant, &History { cost, ran_back_end: effort.ran_back_end, reasons, causes }, previous);
    }

    /// It has no history of its own, since another variant was compiled in its place.
    pub(super) fn note_equivalent(&self, variant: &Variant) {
        if !self.was_built_in_any_checkout(variant) {
            self.index.put(key_in_any_checkout(variant), &BuiltBefore);
        }
    }

    pub(super) fn note_pull(&self, input: &Input, reads: &Reads, cost: Option<Duration>) {
        let previous = self.get(input.variant);
        let causes = Causes::of(input.variant, reads);
        let last = self.last_with(input.variant, previous.as_ref(), causes.settings);
        let reasons = last.map(|last| last.reasons.clone()).unwrap_or_default();
        self.put(input.variant, &History { cost, ran_back_end: true, reasons, causes }, previous);
    }

    fn put(&self, variant: &Variant, history: &History, previous: Option<History>) {
        self.index.put(self.key(variant), history);
        match previous {
            None => self.index.put(key_in_any_checkout(variant), &BuiltBefore),
            // Builds for debug and for release take turns, and each is to be compared with its own last compile.
            Some(previous) if previous.causes.settings != history.causes.settings => {
                self.index.put(self.key_with(variant, previous.causes.settings), &previous);
            }
            Some(_) => {}
        }
    }

    /// The last history with these settings, or else `latest`.
    fn last_with<'h>(
        &self,
        variant: &Variant,
        latest: Option<&'h History>,
        settings: Settings,
    ) -> Option<Cow<'h, History>> {
        let latest = latest?;
        if latest.causes.settings != settings
            && let Some(set_aside) = self.index.get(self.key_with(variant, settings))
        {
            return Some(Cow::Owned(set_aside));
        }
        Some(Cow::Borrowed(latest))
    }

    fn key_with(&self, variant: &Variant, settings: Settings) -> Key {
        let mut hasher = KeyHasher::new("variant with settings");
        hasher.field("variant", &self.key(variant).0.0);
        hasher.field("settings", &shaderd_cache::encode(&settings));
        hasher.finish()
    }

    fn key(&self, variant: &Variant) -> Key {
        let ending: &[u8] = if self.are_of_supplied_sources { b"\0supplied" } else { b"" };
        variant_key(&[self.manifest.as_os_str().as_encoded_bytes(), ending].concat(), variant)
    }
}

fn key_in_any_checkout(variant: &Variant) -> Key {
    variant_key(variant.family.request.source.as_bytes(), variant)
}

fn variant_key(file: &[u8], variant: &Variant) -> Key {
    let mut hasher = KeyHasher::new("variant");
    hasher.field("file", file);
    hasher.field("name", variant.name().to_string().as_bytes());
    hasher.finish()
}

impl Settings {
    fn of(variant: &Variant) -> Self {
        let request = variant.request();
        Self {
            options: short_hash(&(&variant.family.front, &variant.family.back, variant.family.limits.macro_tokens)),
            defines: short_hash(&(&request.defines, &request.constants, &request.types)),
            folders: short_hash(&(&request.source, &request.include)),
        }
    }
}

impl Causes {
    fn of(variant: &Variant, reads: &Reads) -> Self {
        let files = reads.iter().map(|(path, content)| (path.tidy(), content.digest(Fidelity::Text).map(shorten)));
        let toolchain = short_hash(&shaderd_compiler::toolchain());
        Self { toolchain, settings: Settings::of(variant), files: files.collect() }
    }

    fn changes_since(&self, old: &Self) -> Vec<String> {
        let mut reasons = Vec::new();
        for (what, has_changed) in [
            ("the toolchain", self.toolchain != old.toolchain),
            ("its compiler or options", self.settings.options != old.settings.options),
            ("its defines", self.settings.defines != old.settings.defines),
            ("its source or include folders", self.settings.folders != old.settings.folders),
        ] {
            if has_changed {
                reasons.push(format!("{what} changed"));
            }
        }
        for (path, digest) in &self.files {
            reasons.push(match (old.files.get(path), digest) {
                (Some(before), now) if before == now => continue,
                (None, None) => continue,
                (None, Some(_)) => format!("it now reads `{path}`"),
                (Some(None), _) => format!("`{path}` was created"),
                (Some(_), None) => format!("`{path}` was removed"),
                (Some(_), Some(_)) => format!("`{path}` changed"),
            });
        }
        reasons.truncate(MAX_REASONS);
        if reasons.is_empty() {
            reasons.push("its result was no longer in the cache".to_owned());
        }
        reasons
    }
}

fn shorten(digest: Digest) -> ShortDigest {
    let [a, b, c, d, ..] = digest.0;
    [a, b, c, d]
}

fn short_hash(value: &impl Serialize) -> ShortDigest {
    shorten(Digest::of(&shaderd_cache::encode(value)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::records::tests::check_format;

    #[test]
    fn each_version_of_a_history_has_one_encoding() {
        let files = [("f".to_owned(), Some([5; 4]))].into();
        let settings = Settings { options: [2; 4], defines: [3; 4], folders: [4; 4] };
        let causes = Causes { toolchain: [1; 4], settings, files };
        let history =
            History { cost: Some(Duration::new(8, 9)), ran_back_end: true, reasons: vec!["x".into()], causes };
        let head = [1, 8, 9, 1, 1, 1, b'x'];
        check_format(history, 1, &[&head, &[1; 4], &[2; 4], &[3; 4], &[4; 4], &[1, 1, b'f', 1], &[5; 4]]);
    }
}
