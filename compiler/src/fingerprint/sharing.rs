//! Carries a front end's result from one variant to another that has its fingerprint.

use serde::{Deserialize, Serialize};

use super::identity::{Fingerprint, Form};
use crate::languages::dead_code::DeclarationDigests;
use crate::languages::hlsl::shared_message::SharedMessage;
use crate::{Message, Outcome, ReadFiles};

/// A front end's result, in a form that holds for every variant with one fingerprint.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedResult {
    /// The digest of the intermediate. `None` if the compile failed.
    pub intermediate: Option<[u8; 32]>,
    pub messages: Vec<SharedMessage>,
    /// `None` if no inference may start from it.
    pub declarations: Option<DeclarationDigests>,
}

impl Fingerprint {
    /// Takes the outcome of this variant's own compile. `None` if it might not hold for another variant.
    ///
    /// `macro_limit` is the project's `limits.macro_tokens`.
    pub fn share(&self, outcome: &Outcome<[u8; 32]>, files: &ReadFiles, macro_limit: u64) -> Option<SharedResult> {
        let Outcome { output: intermediate, messages } = outcome;
        let unmoved = messages.iter().cloned();
        let has_no_place = |message: &Message| message.line == 0 && message.notes.is_empty();
        let messages = match &self.0 {
            Form::Glsl(glsl) => unmoved.map(|message| SharedMessage::as_it_is(glsl.unit.anchor(message))).collect(),
            // An error may be about what the preprocessor has dropped.
            _ if intermediate.is_none() => return None,
            Form::Hlsl { text, .. } => text.share(messages, files)?,
            Form::Positioned(_) => unmoved.map(SharedMessage::as_it_is).collect(),
            Form::Opaque(_) if messages.iter().all(has_no_place) => unmoved.map(SharedMessage::as_it_is).collect(),
            Form::Opaque(_) => return None,
        };
        let declarations = self.base_of_inference(outcome, macro_limit).cloned();
        Some(SharedResult { intermediate: *intermediate, messages, declarations })
    }

    /// The outcome that this variant's own compile would have. `None` if that can't be told.
    pub fn adopt(&self, shared: &SharedResult, files: &ReadFiles) -> Option<Outcome<[u8; 32]>> {
        let each = shared.messages.iter().map(|shared| &shared.message);
        let messages = match &self.0 {
            Form::Glsl(glsl) => each.map(|message| glsl.unit.locate(message)).collect(),
            Form::Hlsl { text, .. } => text.adopt(&shared.messages, files)?,
            Form::Opaque(_) | Form::Positioned(_) => each.cloned().collect(),
        };
        Some(Outcome { output: shared.intermediate, messages })
    }
}
