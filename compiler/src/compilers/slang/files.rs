//! The project's files, as one run of Slang sees them.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::callbacks::FileSource;
use super::run::Command;
use crate::hlsl::tags;
use crate::{Message, ProjectPath, Source, Sources};

/// What reading a path gave. It is `Ok(None)` if there is no such file.
type File = Result<Option<Arc<Source>>, String>;

/// Each path that Slang asked for, in order, with what it got.
#[derive(Default)]
pub struct Files(IndexMap<ProjectPath, File>);

impl Files {
    pub fn source(&self, path: &str) -> Option<&Arc<Source>> {
        self.0.get(path)?.as_ref().ok()?.as_ref()
    }

    pub fn sources(&self) -> impl Iterator<Item = (&ProjectPath, &Arc<Source>)> {
        self.0.iter().filter_map(|(path, file)| Some((path, file.as_ref().ok()?.as_ref()?)))
    }

    pub fn present(&self) -> impl Iterator<Item = &ProjectPath> {
        self.sources().map(|(path, _)| path)
    }

    /// Slang takes a file that can't be read for one that is not there.
    pub fn errors(&self) -> impl Iterator<Item = Message> {
        self.0.values().filter_map(|file| file.as_ref().err()).map(Message::error)
    }

    /// It reads them all again, so they count as read by this compile too.
    pub fn are_current(&self, sources: &mut dyn Sources) -> bool {
        self.0.iter().all(|(path, file)| {
            let identity =
                |file: File| file.map(|source| source.map(|source| (source.digest(), source.location(path))));
            identity(sources.read(path)) == identity(file.clone())
        })
    }
}

/// Answers Slang from `sources`, and notes the answers.
pub struct Server<'a> {
    pub files: &'a mut Files,
    pub sources: &'a mut dyn Sources,
    pub command: &'a Command,
    /// What each file is called, by its location. It goes into debug info, so it can't be a path of this machine.
    pub identities: HashMap<String, String>,
}

impl Server<'_> {
    fn read(&mut self, path: &ProjectPath) -> Option<Arc<Source>> {
        // A stale binary module would win over its source.
        if path.ends_with(".slang-module") {
            return None;
        }
        self.files.0.entry(path.clone()).or_insert_with(|| self.sources.read(path)).clone().ok()?
    }
}

impl FileSource for Server<'_> {
    fn contents(&mut self, path: &ProjectPath) -> Option<Vec<u8>> {
        if let Some(binary) = self.command.binaries.get(path) {
            return Some(binary.to_vec());
        }
        let source = self.read(path)?;
        let Command { root, prelude, postlude, is_tagged, .. } = self.command;
        let text = if *is_tagged {
            let number = self.files.present().position(|known| known == path)?;
            tags::tagged(&source, number).unwrap_or_else(|| "#error it can't be tagged\n".to_owned())
        } else {
            source.text().to_string()
        };
        Some(if path == root { [prelude, text.as_str(), postlude].concat() } else { text }.into_bytes())
    }

    fn identity(&mut self, path: &ProjectPath) -> Option<String> {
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
