//! Fingerprints of single files, by which an edit to comments or spacing costs not even a run of the preprocessor.

use crate::languages::glsl::outline::Outline;
use crate::languages::hlsl::tokens::Tokens;
use crate::languages::hlsl::{files, places};
use crate::{Message, ReadFiles, Source};

/// How much of a file a result depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// Its tokens by the rules of GLSL, without comments or spacing.
    GlslTokens,
    /// Its tokens by the rules of HLSL and Slang.
    HlslTokens,
    /// Its text, whatever the encoding and line ends are.
    Text,
    Bytes,
}

impl Fidelity {
    /// A file that can't be lexed counts with its whole text.
    pub fn digest(self, source: &Source) -> [u8; 32] {
        match self {
            Self::GlslTokens => Outline::of(source).map_or(source.digest(), |outline| outline.digest),
            Self::HlslTokens => Tokens::of(source).map_or(source.digest(), |tokens| tokens.digest),
            Self::Text => source.digest(),
            Self::Bytes => source.file_digest(),
        }
    }
}

/// Ties the messages of a compile to the tokens of its files. `None` unless its result holds at [`Fidelity::HlslTokens`].
pub fn anchor_to_tokens(messages: &[Message], files: &ReadFiles, defines: &str) -> Option<Vec<Message>> {
    places::anchor(messages, files).filter(|_| files::are_seen_only_as_tokens(files, defines))
}
