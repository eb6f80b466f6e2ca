//! What one variant comes to by its compiler's own preprocessor or linker. Variants that come to the same compile once.

use serde::{Deserialize, Serialize};

use crate::hlsl::dead_code::{Check, DeadCode, Rules};
use crate::hlsl::places;
use crate::hlsl::shared_message::SharedMessage;
use crate::hlsl::stream::Stream;
use crate::message::MAX_MESSAGES;
use crate::{DeadCodeDigests, Message, ProjectPath, ReadFiles};

/// How Slang's messages end the names of the modules that are built into it.
const BUILT_IN_MODULE: &str = ".meta.slang";

#[derive(Clone, Serialize, Deserialize)]
pub struct Expansion {
    /// Of all that the compiler goes on to read, besides its options and a request's source, constants and types.
    pub digest: [u8; 32],
    /// `None` if no result can be inferred for it, or from its own.
    pub dead_code: Option<DeadCodeDigests>,
    places: Places,
}

/// How the places of one variant's messages become those of another that has its digest.
#[derive(Clone, Serialize, Deserialize)]
enum Places {
    /// The digest covers every position.
    Same,
    /// Only a message with no place can be shared.
    Unknown,
    Hlsl(Box<Hlsl>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Hlsl {
    pub stream: Stream,
    /// What the preprocessor has said. That comes first among a compile's messages, and is each variant's own.
    pub messages: Vec<Message>,
    /// The files whose whole text is in the digest.
    pub pinned: Vec<ProjectPath>,
    /// `None` if uncalled functions can't be skipped.
    pub rules: Option<Rules>,
}

impl Expansion {
    pub(crate) fn with_positions(digest: [u8; 32]) -> Self {
        Self { digest, dead_code: None, places: Places::Same }
    }

    pub(crate) fn without_positions(digest: [u8; 32]) -> Self {
        Self { digest, dead_code: None, places: Places::Unknown }
    }

    pub(crate) fn of_hlsl(digest: [u8; 32], hlsl: Hlsl) -> Self {
        let dead_code = hlsl.dead_code().map(|found| found.digests());
        Self { digest, dead_code, places: Places::Hlsl(hlsl.into()) }
    }

    /// Takes the messages of this variant's compile. `None` if one of them could not be placed in another variant.
    pub fn share(&self, messages: &[Message], files: &ReadFiles) -> Option<Vec<SharedMessage>> {
        let as_they_are =
            messages.iter().map(|message| SharedMessage { message: message.clone(), anchors: Vec::new() });
        match &self.places {
            Places::Same => Some(as_they_are.collect()),
            Places::Unknown if messages.iter().all(|message| message.line == 0 && message.notes.is_empty()) => {
                Some(as_they_are.collect())
            }
            Places::Hlsl(hlsl) if messages.len() < MAX_MESSAGES => {
                let anchored = places::anchor(messages.strip_prefix(hlsl.messages.as_slice())?, files)?;
                anchored.into_iter().map(|message| hlsl.share(message, files)).collect()
            }
            Places::Unknown | Places::Hlsl(_) => None,
        }
    }

    /// The messages that a compile of this variant would give, from those of another. `None` if that can't be told.
    pub fn adopt(&self, shared: &[SharedMessage], files: &ReadFiles) -> Option<Vec<Message>> {
        let Places::Hlsl(hlsl) = &self.places else {
            return Some(shared.iter().map(|shared| shared.message.clone()).collect());
        };
        let mut messages = hlsl.messages.clone();
        for each in shared {
            messages.push(hlsl.adopt(each, files)?);
        }
        Some(messages).filter(|messages| messages.len() < MAX_MESSAGES)
    }

    /// For an edit to the bodies at these places in [`DeadCodeDigests::bodies`].
    pub fn check(&self, edited: &[usize]) -> Option<Check> {
        let Places::Hlsl(hlsl) = &self.places else { return None };
        Some(hlsl.dead_code()?.check(edited))
    }
}

impl Hlsl {
    fn dead_code(&self) -> Option<DeadCode<'_>> {
        DeadCode::find(&self.stream.text, self.rules.as_ref()?)
    }

    /// For a message that is tied to the tokens of its files.
    fn share(&self, mut message: Message, files: &ReadFiles) -> Option<SharedMessage> {
        // The notes of such a message say that it is about a define, which another variant may have in a file.
        if message.file.is_empty() && !message.notes.is_empty() {
            return None;
        }
        let mut anchors = Vec::new();
        for place in message.places() {
            if self.pinned.iter().any(|path| path.as_str() == place.file) {
                anchors.push(None);
                continue;
            }
            anchors.push(match place.token.take() {
                Some(token) => Some(self.stream.anchor(&std::mem::take(place.file), token as usize, files)?),
                None if place.file.is_empty() || place.file.ends_with(BUILT_IN_MODULE) => None,
                None => return None,
            });
        }
        Some(SharedMessage { message, anchors })
    }

    fn adopt(&self, shared: &SharedMessage, files: &ReadFiles) -> Option<Message> {
        let mut message = shared.message.clone();
        for (place, anchor) in message.places().zip(&shared.anchors) {
            if let Some(anchor) = anchor {
                let (path, token) = self.stream.locate(*anchor, files)?;
                *place.file = path.to_string();
                *place.token = Some(token);
            }
        }
        Some(places::locate(&message, files))
    }
}
