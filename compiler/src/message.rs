//! What a compiler says, in a form that can be cached.

use serde::{Deserialize, Serialize};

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
    /// From 1; 0 if the whole file is concerned.
    pub line: u32,
    pub column: Option<u32>,
    pub text: String,
}

pub(crate) const MISSING_INCLUDE: &str = "cannot find the include ";

impl Message {
    /// The `line` of a message about something missing after the source's last line.
    pub const END_OF_FILE: u32 = u32::MAX;

    /// The header, if this says that an include was not found.
    pub fn missing_include(&self) -> Option<&str> {
        Some(self.text.strip_prefix(MISSING_INCLUDE)?.trim_matches('`'))
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { severity: Severity::Error, file: String::new(), line: 0, column: None, text: text.into() }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(text) }
    }
}

/// A stage's result. `output` is `None` if it failed, and `messages` then holds an error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome<T> {
    pub output: Option<T>,
    pub messages: Vec<Message>,
}

impl<T> Outcome<T> {
    pub fn failure(text: impl Into<String>) -> Self {
        Self { output: None, messages: vec![Message::error(text)] }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome { output: self.output.map(convert), messages: self.messages }
    }
}
