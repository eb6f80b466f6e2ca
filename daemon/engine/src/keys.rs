//! Every key of a result. One list of parts gives both the hash and what `explain` prints, so they can't disagree.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;
use shaderd_cache::{Digest, Key, KeyHasher};
use shaderd_compiler::{BackOptions, DeadCodeDigests, Expansion, Request, UnitText};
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

/// Step 2. It leads to the front end's result.
pub fn preprocessed<'a>(family: &Family, unit: &'a UnitText) -> Parts<'a> {
    Parts::of_front_end("preprocessed", family)
        .with("defines read", unit.defines.as_str())
        .with_digest("tokens", Digest::of(unit.code.as_bytes()))
        .with_digest("spacing", Digest::of(&[&unit.spacing[..], &unit.code_spacing].concat()))
}

/// Step 2 without the bodies of uncalled functions. It leads to the SPIR-V of a unit that had other bodies there.
pub fn live(family: &Family, dead_code: &DeadCodeDigests) -> Key {
    Parts::of_front_end("live", family).with_digest("tokens", Digest(dead_code.live)).key()
}

/// Step 2 of a variant that has no unit. It leads to a result that each variant with these tokens can take as its own.
pub fn expanded<'a>(family: &Family, request: &Request, expansion: &Expansion) -> Parts<'a> {
    Parts::of_expansion("expanded", family, request).with_digest("tokens", Digest(expansion.digest))
}

/// The same without the bodies of uncalled functions. It leads to the keys of results that had other bodies there.
pub fn live_expanded(family: &Family, request: &Request, dead_code: &DeadCodeDigests) -> Key {
    Parts::of_expansion("live expanded", family, request).with_digest("tokens", Digest(dead_code.live)).key()
}

/// Step 3. It leads to the artifact and its layout.
pub fn intermediate<'a>(options: &BackOptions, intermediate: Digest) -> Parts<'a> {
    Parts::new("intermediate").with_fields(options).with_digest("unoptimised SPIR-V", intermediate)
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

    /// The rest of the request has had its whole effect on the tokens.
    fn of_expansion(step: &'static str, family: &Family, request: &Request) -> Self {
        let Request { source, constants, types, .. } = request.clone();
        Self::of_front_end(step, family).with_fields(&Request { source, constants, types, ..Request::default() })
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
