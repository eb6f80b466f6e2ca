//! What a compiler says, in a form that can be cached.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::Format;

/// The code of a refusal.
const UNSUPPORTED: &str = "unsupported";

/// A compile keeps only this many messages, since all are cached and later ones mostly follow from the first.
pub(crate) const MAX_MESSAGES: usize = 50;

/// The way out of what only an older version of a format lacks.
pub(crate) const NEWER_VERSION: &str =
    "raise the target's `version` if a later one has the feature, or leave the target out of the shader's `targets`";
/// The most notes that one message keeps. A call of a built-in function can have hundreds of candidates.
const MAX_NOTES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub severity: Severity,
    /// Empty for the variant's own source.
    pub file: String,
    /// It counts from 1, and is 0 if the whole file is concerned.
    pub line: u32,
    pub column: Option<u32>,
    pub text: String,
    pub topic: Topic,
    /// The compiler's own number for it, such as `E30015`.
    pub code: Option<String>,
    pub notes: Vec<Note>,
    /// It stands in for the line and column of a stored message: the token that it is about, in its
    /// [`Fingerprint`](crate::Fingerprint) for GLSL, and otherwise in its file.
    pub token: Option<u32>,
}

/// More about a message, perhaps at another place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// Empty if it has no place.
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
    pub text: String,
    /// As in [`Message::token`].
    pub token: Option<u32>,
}

/// Where a message or a note is.
pub(crate) struct LocationMut<'a> {
    pub file: &'a mut String,
    pub line: &'a mut u32,
    pub column: &'a mut Option<u32>,
    pub token: &'a mut Option<u32>,
}

impl Note {
    pub fn new(text: &str) -> Self {
        Self { file: String::new(), line: 0, column: None, text: text.to_owned(), token: None }
    }
}

/// What a message is about, for callers that act on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Topic {
    Other,
    /// No include folder has this header.
    MissingInclude(String),
    /// The drop-in was given no stage, and the source names none.
    NoStage,
    /// The optimiser was skipped.
    NotOptimized,
    /// A warning about what shaderd could do, and not about the source.
    Caveat,
    /// A path only found its file because this system ignores letter case.
    LetterCase,
    /// glslang parsed the source, and could not link it.
    Linking,
}

impl Message {
    /// The `line` of a message about something missing after the source's last line.
    pub const END_OF_FILE: u32 = u32::MAX;

    pub fn error(text: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            file: String::new(),
            line: 0,
            column: None,
            text: text.into(),
            topic: Topic::Other,
            code: None,
            notes: Vec::new(),
            token: None,
        }
    }

    /// Says that a valid shader uses something that its target can't have.
    pub(crate) fn unsupported(problem: impl Display, way_out: &str) -> Self {
        Self { code: Some(UNSUPPORTED.to_owned()), ..Self::error(format!("{problem}; {way_out}")) }
    }

    /// Refuses a shader for which nothing but another target helps.
    pub(crate) fn not_on_target(problem: impl Display) -> Self {
        Self::unsupported(problem, "leave this target out of the shader's `targets`, or `exclude` the variant")
    }

    /// Refuses `precise` on a target whose compiler is free to fuse and reorder arithmetic.
    pub(crate) fn without_precise() -> Self {
        Self::unsupported(
            "it has no way to say `precise`",
            "to do without, give this target `defines = { precise = \"\" }`",
        )
    }

    pub(crate) fn is_unsupported(&self) -> bool {
        self.has_code(UNSUPPORTED)
    }

    /// naga reads only old SPIR-V, so what needs a newer one is a feature that WGSL lacks.
    pub fn explained_for(self, format: Format) -> Self {
        match self.text.strip_suffix(" : not supported for current targeted SPIR-V version") {
            Some(feature) if format == Format::Wgsl => {
                let Self { text, code, .. } = Self::not_on_target(format!("WGSL has nothing like {feature}"));
                Self { text, code, ..self }.while_writing(format)
            }
            _ => self,
        }
    }

    pub(crate) fn while_writing(self, format: Format) -> Self {
        Self { text: format!("this can't be written as {format}: {}", self.text), ..self }
    }

    pub(crate) fn at(self, file: &str, (line, column): (u32, u32)) -> Self {
        Self { file: file.to_owned(), line, column: Some(column), ..self }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(text) }
    }

    pub(crate) fn about(self, topic: Topic) -> Self {
        Self { topic, ..self }
    }

    pub(crate) fn add_note(&mut self, note: Note) {
        if self.notes.len() < MAX_NOTES {
            self.notes.push(note);
        }
    }

    pub(crate) fn into_note(self) -> Note {
        Note { file: self.file, line: self.line, column: self.column, text: self.text, token: None }
    }

    /// Its own place, and then the places of its notes.
    pub(crate) fn places(&mut self) -> impl Iterator<Item = LocationMut<'_>> {
        let Self { file, line, column, token, notes, .. } = self;
        let of_notes =
            notes.iter_mut().map(|Note { file, line, column, token, .. }| LocationMut { file, line, column, token });
        std::iter::once(LocationMut { file, line, column, token }).chain(of_notes)
    }

    pub(crate) fn has_code(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// A stage's result. `output` is `None` if it failed, and `messages` then holds an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome<T> {
    pub output: Option<T>,
    pub messages: Vec<Message>,
}

impl<T> Outcome<T> {
    pub fn success(output: T) -> Self {
        Self { output: Some(output), messages: Vec::new() }
    }

    pub fn failure(text: impl Into<String>) -> Self {
        Self { output: None, messages: vec![Message::error(text)] }
    }

    /// The outcome of a stage that stops at its first error. It has collected `warnings` until then.
    pub(crate) fn of(result: Result<T, Message>, warnings: Vec<Message>) -> Self {
        let mut messages = warnings;
        match result {
            Ok(output) => Self { output: Some(output), messages },
            Err(error) => {
                messages.push(error);
                Self { output: None, messages }
            }
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome { output: self.output.map(convert), messages: self.messages }
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self::error(text)
    }
}

/// An error with all its causes, which is where naga and libloading keep the substance.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
