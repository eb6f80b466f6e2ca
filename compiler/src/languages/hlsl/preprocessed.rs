//! One variant as its compiler's preprocessor has printed it, and the way from its messages to those of an equal one.

use serde::{Deserialize, Serialize};

use super::dead_code::{DeadCode, DeadCodeRules};
use super::places;
use super::shared_message::SharedMessage;
use super::stream::Stream;
use crate::message::MAX_MESSAGES;
use crate::{Message, ProjectPath, ReadFiles};

/// How Slang's messages end the names of the modules that are built into it.
const BUILT_IN_MODULE: &str = ".meta.slang";

#[derive(Serialize, Deserialize)]
pub struct Preprocessed {
    pub stream: Stream,
    /// What the preprocessor has said. That comes first among a compile's messages, and is each variant's own.
    pub messages: Vec<Message>,
    /// The files whose whole text is in the digest.
    pub pinned: Vec<ProjectPath>,
    /// `None` if uncalled functions can't be skipped.
    pub rules: Option<DeadCodeRules>,
}

impl Preprocessed {
    /// Takes the messages of this variant's compile. `None` if one of them could not be placed in another variant.
    pub fn share(&self, messages: &[Message], files: &ReadFiles) -> Option<Vec<SharedMessage>> {
        if messages.len() >= MAX_MESSAGES {
            return None;
        }
        let anchored = places::anchor(messages.strip_prefix(self.messages.as_slice())?, files)?;
        anchored.into_iter().map(|message| self.anchor(message, files)).collect()
    }

    /// The messages that a compile of this variant would give, from those of another. `None` if that can't be told.
    pub fn adopt(&self, shared: &[SharedMessage], files: &ReadFiles) -> Option<Vec<Message>> {
        let mut messages = self.messages.clone();
        for each in shared {
            messages.push(self.locate(each, files)?);
        }
        Some(messages).filter(|messages| messages.len() < MAX_MESSAGES)
    }

    pub fn dead_code(&self) -> Option<DeadCode<'_>> {
        DeadCode::find(&self.stream.text, self.rules.as_ref()?)
    }

    /// For a message that is tied to the tokens of its files.
    fn anchor(&self, mut message: Message, files: &ReadFiles) -> Option<SharedMessage> {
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

    fn locate(&self, shared: &SharedMessage, files: &ReadFiles) -> Option<Message> {
        let mut message = shared.message.clone();
        for (place, anchor) in message.places().zip(&shared.anchors) {
            if let Some(anchor) = anchor {
                let (path, token) = self.stream.locate(*anchor, files)?;
                *place.file = path.to_string();
                *place.token = Some(token);
            }
        }
        Some(places::locate_by_tokens(&message, files))
    }
}
