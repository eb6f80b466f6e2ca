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

/// Starts the warning that the optimiser was skipped.
pub const NOT_OPTIMISED: &str = "not optimised: ";
/// The error of [`Compiler::Glslc`](crate::Compiler::Glslc) for a source with no stage.
pub const NO_STAGE: &str = "unable to determine the shader stage";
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

    pub(crate) fn at(self, file: &str, (line, column): (u32, u32)) -> Self {
        Self { file: file.to_owned(), line, column: Some(column), ..self }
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

    /// The outcome of a stage that stops at its first error. It has collected `warnings` until then.
    pub(crate) fn of(result: Result<T, Message>, mut warnings: Vec<Message>) -> Self {
        Self { output: result.map_err(|error| warnings.push(error)).ok(), messages: warnings }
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

/// An error with all its causes, which is where naga keeps the substance.
pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
