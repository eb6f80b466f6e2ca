//! The project's files, as one run of Slang sees them.

use std::collections::HashMap;
use std::sync::Arc;

use super::command::SlangCommand;
use crate::compilers::lookups::Lookups;
use crate::languages::hlsl::tags;
use crate::{ProjectPath, Source, Sources};

/// Answers Slang from `sources`, and notes the answers.
pub struct FileServer<'a> {
    pub files: &'a mut Lookups,
    pub sources: &'a mut dyn Sources,
    pub command: &'a SlangCommand,
    /// What each file is called, by its location. It goes into debug info, so it can't be a path of this machine.
    pub identities: HashMap<String, String>,
}

impl FileServer<'_> {
    fn read(&mut self, path: &ProjectPath) -> Option<Arc<Source>> {
        // A stale binary module would win over its source.
        if path.ends_with(".slang-module") {
            return None;
        }
        self.files.read(path, self.sources)
    }

    /// `None` if there is no such file.
    pub fn contents(&mut self, path: &ProjectPath) -> Option<Vec<u8>> {
        if let Some(binary) = self.command.binaries.get(path) {
            return Some(binary.to_vec());
        }
        let source = self.read(path)?;
        let SlangCommand { root, prelude, postlude, is_tagged, respelling, .. } = self.command;
        let text = if *is_tagged {
            let number = self.files.present().position(|known| known == path)?;
            tags::tagged(&source, number).unwrap_or_else(|| "#error it can't be tagged\n".to_owned())
        } else {
            source.text().to_string()
        };
        let text = respelling.apply(text);
        Some(if path == root { [prelude, text.as_str(), postlude].concat() } else { text }.into_bytes())
    }

    /// A name that is equal for two paths exactly if they lead to one file.
    pub fn identity(&mut self, path: &ProjectPath) -> Option<String> {
        if self.command.binaries.contains_key(path) {
            return Some(path.tidy());
        }
        let location = self.read(path)?.location(path);
        if let Some(known) = self.identities.get(&location) {
            return Some(known.clone());
        }
        // After a symbolic link, `..` can give two files one tidy path.
        let tidy = path.tidy();
        let identity = if self.identities.values().any(|taken| *taken == tidy) { path.to_string() } else { tidy };
        self.identities.insert(location, identity.clone());
        Some(identity)
    }
}
