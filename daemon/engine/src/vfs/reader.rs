//! The way from a snapshot to a compiler.

use std::sync::Arc;

use indexmap::IndexMap;
use shaderd_compiler::{Source, Sources};

use super::{Content, ProjectPath, Reads, Snapshot};

/// Hands out a snapshot's files, and notes which.
pub struct Reader<'a> {
    snapshot: &'a Snapshot,
    files: IndexMap<ProjectPath, Content>,
}

impl<'a> Reader<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, files: IndexMap::new() }
    }

    /// One that has already read these.
    pub fn after(snapshot: &'a Snapshot, reads: &Reads) -> Self {
        Self { snapshot, files: reads.iter().map(|(path, content)| (path.clone(), content.clone())).collect() }
    }

    pub fn note(&mut self, path: &ProjectPath) -> &Content {
        self.files.entry(path.clone()).or_insert_with(|| self.snapshot.read(path))
    }

    pub fn noted(&self) -> impl Iterator<Item = (&ProjectPath, &Content)> {
        self.files.iter()
    }

    /// What has been read so far.
    pub fn reads(&self) -> Arc<Reads> {
        self.snapshot.reads_of(&Vec::from_iter(self.files.keys().cloned()))
    }
}

impl Sources for Reader<'_> {
    fn read(&mut self, path: &ProjectPath) -> Result<Option<Arc<Source>>, String> {
        self.note(path).for_compiler()
    }
}
