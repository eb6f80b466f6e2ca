//! What one compile read, including each path that it tried and found absent.

use std::sync::Arc;

use indexmap::IndexMap;
use shaderd_cache::Digest;
use shaderd_compiler::{Source, Sources};

use super::{Content, Fidelity, Snapshot};

/// Hands out a snapshot's files, and notes which.
pub struct Reads<'a> {
    snapshot: &'a Snapshot,
    pub files: IndexMap<Arc<str>, Content>,
}

impl<'a> Reads<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, files: IndexMap::new() }
    }

    pub fn note(&mut self, path: &str) -> &Content {
        let (path, content) = self.snapshot.read_shared(path);
        self.files.entry(path).or_insert(content)
    }

    pub fn inputs(&self, fidelity: Fidelity) -> Inputs {
        let files = self.files.iter().map(|(path, content)| (path.clone(), content.digest(fidelity)));
        Inputs { files: files.collect(), fidelity }
    }
}

impl Sources for Reads<'_> {
    fn read(&mut self, path: &str) -> Result<Option<Arc<Source>>, String> {
        match self.note(path) {
            Content::Unusable(reason) => Err(reason.to_string()),
            content => Ok(content.source().cloned()),
        }
    }
}

/// The files that a result holds for.
#[derive(PartialEq, Eq, Hash)]
pub struct Inputs {
    files: Box<[(Arc<str>, Option<Digest>)]>,
    fidelity: Fidelity,
}

impl Inputs {
    pub fn present(&self) -> impl Iterator<Item = &Arc<str>> {
        self.files.iter().filter(|(_, digest)| digest.is_some()).map(|(path, _)| path)
    }

    pub fn hold_in(&self, snapshot: &Snapshot) -> bool {
        self.files.iter().all(|(path, digest)| snapshot.read(path).digest(self.fidelity) == *digest)
    }
}
