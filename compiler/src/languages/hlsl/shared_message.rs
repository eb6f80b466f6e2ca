//! A message that is tied to a stream, and to no variant's files.

use serde::{Deserialize, Serialize};

use super::stream::Anchor;
use crate::Message;

/// A message in a form that holds for every variant with one [`Fingerprint`](crate::Fingerprint).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedMessage {
    pub(crate) message: Message,
    /// For the message and then each note. Where it is `None`, their own place stands.
    pub(crate) anchors: Vec<Option<Anchor>>,
}

impl SharedMessage {
    /// For a message whose own place holds in each of those variants.
    pub(crate) fn as_it_is(message: Message) -> Self {
        Self { message, anchors: Vec::new() }
    }

    /// The outermost declaration that the message itself is in.
    pub(crate) fn declaration(&self) -> Option<u32> {
        self.anchors.first().copied()?.map(|anchor| anchor.declaration)
    }

    /// The declarations that it and its notes are in.
    pub(crate) fn declarations(&self) -> impl Iterator<Item = u32> {
        self.anchors.iter().flatten().map(|anchor| anchor.declaration)
    }
}
