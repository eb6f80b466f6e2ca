//! Every key of a result. One list of parts gives both the hash and what `explain` prints, so they can't disagree.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;
use shaderd_cache::{Digest, Key, KeyHasher};
use shaderd_compiler::{BackOptions, Derivation, Excerpt, Fingerprint, Request};
use shaderd_proto::{KeyExplanation, KeyPart};

use crate::project::Family;
use crate::vfs::{Fidelity, ProjectPath, Reads};

pub struct Parts<'a> {
    step: &'static str,
    parts: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

/// Step 1. It leads to lists of the paths that compiles have read.
pub fn direct<'a>(family: &Family, request: &Request) -> Parts<'a> {
    Parts::of_front_end("direct", family).with_fields(request)
}

/// Step 1 with what one such list holds now. It leads to the front end's result.
///
/// `checkout` is for a result that can't be told to hold anywhere else.
pub fn direct_with_files(direct: Key, reads: &Reads, fidelity: Fidelity, checkout: Option<&ProjectPath>) -> Key {
    let mut hasher = KeyHasher::new("direct with files");
    hasher.field("direct", &direct.0.0);
    hasher.field("fidelity", &[fidelity as u8]);
    hasher.field("checkout", checkout.map_or(&[], |root| root.as_bytes()));
    for (path, content) in reads.iter() {
        hasher.field(path, content.digest(fidelity).as_ref().map_or(&[], |digest| &digest.0));
    }
    // `#pragma once` and imports can tell a link from a copy.
    for (path, first) in reads.aliases() {
        hasher.field("one file", format!("{path}\0{first}").as_bytes());
    }
    hasher.finish()
}

/// Step 2. It leads to a result that each variant with this fingerprint can take as its own.
pub fn fingerprint<'a>(family: &Family, fingerprint: &Fingerprint) -> Parts<'a> {
    let parts = Parts::of_front_end("preprocessed", family);
    fingerprint.key_parts().into_iter().fold(parts, |parts, (name, value)| parts.with(name, value))
}

/// Step 2 without the dead declarations. It leads to the keys of results that had other ones.
pub fn live(family: &Family, live: [u8; 32]) -> Key {
    Parts::of_front_end("live", family).with_digest("tokens", Digest(live)).key()
}

/// It leads to what the compiler says of an excerpt.
pub fn excerpt(family: &Family, excerpt: &Excerpt) -> Key {
    Parts::of_front_end("excerpt", family).with("defines", &excerpt.defines).with("code", &excerpt.code).key()
}

/// Step 3. It leads to the artifact and its layout.
pub fn intermediate<'a>(options: &BackOptions, intermediate: Digest) -> Parts<'a> {
    Parts::new("intermediate").with_fields(options).with_digest("unoptimised SPIR-V", intermediate)
}

/// It leads to what a tool makes of an artifact's code. The libraries of the family's compile are such tools.
pub fn derived(family: &Family, derivation: &Derivation, code: Digest) -> Key {
    let libraries = [&family.front.identity[..], &family.back.finisher].concat().join(" ");
    Parts::new("derived")
        .with("step", format!("{derivation:?}"))
        .with("libraries", libraries)
        .with_digest("code", code)
        .key()
}

/// A front end's key and the back end's options. It leads to both their results, in a team cache.
pub fn team_entry(front: Key, options: &BackOptions) -> Key {
    Parts::new("team entry").with_fields(options).with_digest("front end", front.0).key()
}

impl<'a> Parts<'a> {
    pub fn key(&self) -> Key {
        let mut hasher = KeyHasher::new(self.step);
        for (name, value) in &self.parts {
            hasher.field(name, value.as_bytes());
        }
        hasher.finish()
    }

    pub fn explain(&self) -> KeyExplanation {
        let parts = self.parts.iter().map(|(name, value)| KeyPart { name: name.to_string(), value: value.to_string() });
        KeyExplanation { step: self.step.to_owned(), key: self.key().0.to_string(), parts: parts.collect() }
    }

    fn new(step: &'static str) -> Self {
        Self { step, parts: Vec::new() }.with("toolchain", shaderd_compiler::toolchain())
    }

    /// The limit is checked before a compile, so a result must not be found under a lower one.
    fn of_front_end(step: &'static str, family: &Family) -> Self {
        Self::new(step)
            .with("compiler", serde_json::to_string(&family.front.compiler).expect("options are plain data"))
            .with("compiler's files", family.front.identity.join(" "))
            .with_fields(&family.front.options)
            .with("goal", format!("{:?}", family.front.goal).to_lowercase())
            .with("max_macro_tokens", family.limits.macro_tokens.to_string())
    }

    fn with(mut self, name: impl Into<Cow<'a, str>>, value: impl Into<Cow<'a, str>>) -> Self {
        self.parts.push((name.into(), value.into()));
        self
    }

    fn with_digest(self, name: &'static str, digest: Digest) -> Self {
        self.with(name, digest.to_string())
    }

    /// Goes through serde, so that a new option can't be left out of a key.
    fn with_fields(self, fields: &impl Serialize) -> Self {
        let Ok(Value::Object(fields)) = serde_json::to_value(fields) else { unreachable!("options are plain structs") };
        fields.into_iter().fold(self, |parts, (name, value)| parts.with(name, value.to_string()))
    }
}
