//! Where a line of the preprocessed text came from.

use crate::{Message, ProjectPath};

#[derive(Clone)]
pub struct Origin {
    pub path: ProjectPath,
    pub line: u32,
    /// The line was written anew, so its columns mean nothing in the file.
    pub is_rewritten: bool,
}

impl Origin {
    pub(super) fn error(&self, text: String) -> Message {
        Message { file: self.path.to_string(), line: self.line, ..Message::error(text) }
    }
}
