//! Every cache key. One list of parts gives both the hash and what `explain` prints, so they can't disagree.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;
use shaderd_cache::{Digest, Key, KeyHasher};
use shaderd_compiler::{BackOptions, FrontOptions, Request, UnitText};
use shaderd_proto::{KeyExplanation, KeyPart};

use crate::files::{Fidelity, Reads};

pub struct Parts<'a> {
    step: &'static str,
    parts: Vec<(Cow<'a, str>, Cow<'a, str>)>,
}

/// Step 1. It leads to lists of the paths that compiles have read.
pub fn direct<'a>(options: &FrontOptions, request: &Request) -> Parts<'a> {
    Parts::new("direct", options).with_fields(request)
}

/// Step 1 with what one such list holds now. It leads to the front end's result.
pub fn direct_with_files(direct: Key, reads: &Reads, fidelity: Fidelity) -> Key {
    let mut hasher = KeyHasher::new("direct with files");
    hasher.field("direct", &direct.0.0);
    for (path, content) in &reads.files {
        hasher.field(path, content.digest(fidelity).as_ref().map_or(&[], |digest| &digest.0));
    }
    hasher.finish()
}

/// Step 2. It leads to the front end's result.
pub fn preprocessed<'a>(options: &FrontOptions, unit: &'a UnitText) -> Parts<'a> {
    Parts::new("preprocessed", options)
        .with("defines read", unit.defines.as_str())
        .with_digest("tokens", Digest::of(unit.code.as_bytes()))
}

/// Step 2 without the bodies of uncalled functions. It leads to the SPIR-V of a unit that had other bodies there.
pub fn live(options: &FrontOptions, rest: Digest) -> Key {
    Parts::new("live", options).with_digest("tokens", rest).key()
}

/// Step 3. It leads to the artifact and its layout.
pub fn intermediate<'a>(options: &BackOptions, spirv: Digest) -> Parts<'a> {
    Parts::new("intermediate", options).with_digest("unoptimised SPIR-V", spirv)
}

impl<'a> Parts<'a> {
    pub fn key(&self) -> Key {
        let mut hasher = KeyHasher::new(self.step);
        self.parts.iter().for_each(|(name, value)| hasher.field(name, value.as_bytes()));
        hasher.finish()
    }

    pub fn explain(&self) -> KeyExplanation {
        let parts = self.parts.iter().map(|(name, value)| KeyPart { name: name.to_string(), value: value.to_string() });
        KeyExplanation { step: self.step.to_owned(), key: self.key().0.to_string(), parts: parts.collect() }
    }

    fn new(step: &'static str, options: &impl Serialize) -> Self {
        Self { step, parts: Vec::new() }.with("toolchain", shaderd_compiler::toolchain()).with_fields(options)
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
