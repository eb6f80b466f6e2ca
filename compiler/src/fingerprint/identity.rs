//! The forms that a fingerprint takes, and what each puts into a key.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::fidelity::Fidelity;
use crate::Request;
use crate::languages::dead_code::DeclarationDigests;
use crate::languages::glsl::{self, Unit};
use crate::languages::hlsl::dead_code::DeadCodeRules;
use crate::languages::hlsl::preprocessed::Preprocessed;
use crate::languages::hlsl::stream::Stream;

#[derive(Serialize, Deserialize)]
pub struct Fingerprint(pub(super) Form);

#[derive(Serialize, Deserialize)]
pub(super) enum Form {
    /// Nothing leads from the digest back to the files.
    Opaque([u8; 32]),
    /// The digest has every position, as debug info does.
    Positioned([u8; 32]),
    Hlsl {
        digest: [u8; 32],
        declarations: Option<DeclarationDigests>,
        text: Box<Preprocessed>,
    },
    /// It points into the daemon's own sources, and so never travels.
    #[serde(skip)]
    Glsl(Glsl),
}

pub(super) struct Glsl {
    pub unit: Unit,
    /// These are found on demand, since that is slow and a cache hit needs none.
    pub declarations: OnceLock<Option<Box<DeclarationDigests>>>,
    macro_tokens: OnceLock<u64>,
}

impl Fingerprint {
    /// `digest` is of all that the compiler goes on to read.
    pub(crate) fn opaque(request: &Request, digest: [u8; 32]) -> Self {
        Self(Form::Opaque(within(request, digest)))
    }

    pub(crate) fn of_hlsl(request: &Request, digest: [u8; 32], text: Preprocessed) -> Self {
        let found = text.dead_code().map(|dead_code| dead_code.digests());
        let declarations = found.map(|found| DeclarationDigests { live: within(request, found.live), ..found });
        Self(Form::Hlsl { digest: within(request, digest), declarations, text: text.into() })
    }

    /// For HLSL that is one stream and nothing more. With no `entry`, all of its code counts as live.
    pub(crate) fn of_stream(request: &Request, stream: Stream, entry: Option<&str>) -> Self {
        let digest = blake3::hash(stream.text.as_bytes()).into();
        let rules = entry.map(|entry| DeadCodeRules { entry: entry.to_owned(), directives: String::new() });
        Self::of_hlsl(request, digest, Preprocessed { stream, messages: Vec::new(), pinned: Vec::new(), rules })
    }

    /// For tests of what follows from a fingerprint, which script the preprocessor. `text` has no directives left.
    #[doc(hidden)]
    pub fn of_preprocessed_hlsl(request: &Request, entry: &str, text: &str) -> Option<Self> {
        Some(Self::of_stream(request, Stream::read(text, &[])?, Some(entry)))
    }

    pub(crate) fn positioned(request: &Request, digest: [u8; 32]) -> Self {
        Self(Form::Positioned(within(request, digest)))
    }

    pub(crate) fn of_glsl(unit: Unit) -> Self {
        Self(Form::Glsl(Glsl { unit, declarations: OnceLock::new(), macro_tokens: OnceLock::new() }))
    }

    /// Turns inference off, for a result in which even a function that is never called may show.
    pub(crate) fn with_all_code_live(mut self) -> Self {
        if let Form::Glsl(glsl) = &mut self.0 {
            glsl.declarations = None.into();
        }
        self
    }

    /// All that a result depends on besides the front end's options, by the names that `explain` shows.
    pub fn key_parts(&self) -> Vec<(&'static str, String)> {
        let hex = |digest: [u8; 32]| blake3::Hash::from(digest).to_string();
        match &self.0 {
            Form::Opaque(digest) | Form::Positioned(digest) | Form::Hlsl { digest, .. } => {
                vec![("tokens", hex(*digest))]
            }
            Form::Glsl(glsl) => {
                let text = glsl.unit.text();
                let spacing = blake3::Hasher::new().update(&text.spacing).update(&text.code_spacing).finalize();
                let tokens = blake3::hash(text.code.as_bytes());
                vec![("defines read", text.defines), ("tokens", tokens.to_string()), ("spacing", spacing.to_string())]
            }
        }
    }

    /// How much of its files it surely holds for.
    pub fn fidelity(&self) -> Fidelity {
        match &self.0 {
            Form::Glsl(_) => Fidelity::GlslTokens,
            _ => Fidelity::Text,
        }
    }

    /// About how much code the compiler has to parse, in bytes, if that is known before a worker has seen it.
    pub fn code_len(&self) -> Option<usize> {
        if let Form::Glsl(glsl) = &self.0 { Some(glsl.unit.code_len()) } else { None }
    }

    /// How many tokens its macros will surely add. Those that a worker has expanded add no more.
    pub fn macro_tokens(&self) -> u64 {
        let Form::Glsl(glsl) = &self.0 else { return 0 };
        *glsl.macro_tokens.get_or_init(|| {
            let text = glsl.unit.text();
            glsl::added_by_macros(&text.defines, &text.code)
        })
    }
}

/// Adds the parts of a request that still count after the preprocessor.
fn within(request: &Request, digest: [u8; 32]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    let parts = (&request.source, &request.constants, &request.types);
    serde_json::to_writer(&mut hasher, &parts).expect("a request is plain data");
    hasher.update(&digest).finalize().into()
}
