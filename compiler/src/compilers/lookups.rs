//! The paths that one run of a compiler's library has asked for, by which a worker knows whether to trust what it kept.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::{Message, ProjectPath, Source, Sources};

/// What reading a path gave. It is `Ok(None)` if there is no such file.
type File = Result<Option<Arc<Source>>, String>;

/// Each path in the order that it was asked for, with what it gave.
#[derive(Clone, Default)]
pub struct Lookups(IndexMap<ProjectPath, File>);

impl Lookups {
    /// `None` if the file is absent, or among the [`errors`](Self::errors).
    pub fn read(&mut self, path: &ProjectPath, sources: &mut dyn Sources) -> Option<Arc<Source>> {
        self.0.entry(path.clone()).or_insert_with(|| sources.read(path)).clone().ok()?
    }

    pub fn source(&self, path: &str) -> Option<&Arc<Source>> {
        self.0.get(path)?.as_ref().ok()?.as_ref()
    }

    pub fn sources(&self) -> impl Iterator<Item = (&ProjectPath, &Source)> {
        self.0.iter().filter_map(|(path, file)| Some((path, file.as_ref().ok()?.as_deref()?)))
    }

    pub fn present(&self) -> impl Iterator<Item = &ProjectPath> {
        self.sources().map(|(path, _)| path)
    }

    /// A compiler takes a file that can't be read for one that is not there.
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
