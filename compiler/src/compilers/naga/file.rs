//! A file of WGSL after its directives, and the way back to the lines that it was made from.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::blocks;
use crate::{Message, ProjectPath, Source};

pub type Defines = BTreeMap<String, String>;

#[derive(Clone)]
pub struct File {
    pub path: ProjectPath,
    /// Without its directives.
    pub source: Arc<Source>,
    /// Where each line of that came from, if it had any.
    pub origins: Option<Arc<[SourceLine]>>,
}

impl File {
    pub fn place(&self, message: Message, offset: usize) -> Message {
        let (line, column) = self.source.position(offset);
        let origin = self.origins.as_ref().and_then(|origins| origins.get(line as usize - 1).or(origins.last()));
        match origin {
            Some(origin) if origin.is_rewritten => {
                Message { column: None, ..message.at(&origin.path, (origin.line, 0)) }
            }
            Some(origin) => message.at(&origin.path, (origin.line, column)),
            None => message.at(&self.path, (line, column)),
        }
    }

    pub fn without_blocks(self, defines: &Defines) -> Self {
        let is_on = |name: &str| defines.get(name).is_some_and(|value| turns_on(value));
        match blocks::resolve(self.source.text(), &is_on) {
            Some(text) => Self { source: Source::new(text.into()).into(), ..self },
            None => self,
        }
    }
}

/// Whether a define turns on the feature of its name.
pub fn turns_on(value: &str) -> bool {
    value != "0" && value != "false"
}

/// A file whose directives have been carried out.
pub struct Loaded {
    pub file: File,
    /// The request's defines, with the file's own.
    pub defines: Defines,
    /// It imports modules by the names that they declare, as naga_oil does.
    pub imports_by_name: bool,
}

/// Where a line of the preprocessed text came from.
#[derive(Clone)]
pub struct SourceLine {
    pub path: ProjectPath,
    pub line: u32,
    /// The line was written anew, so its columns mean nothing in the file.
    pub is_rewritten: bool,
}

impl SourceLine {
    pub fn error(&self, text: String) -> Message {
        Message { file: self.path.to_string(), line: self.line, ..Message::error(text) }
    }
}
