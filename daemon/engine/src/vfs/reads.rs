//! What one compile read, including each path that it tried and found absent.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use shaderd_cache::Digest;
use shaderd_compiler::Source;

use super::{Content, Fidelity, ProjectPath};

/// Paths in the order in which they were read, with what one snapshot has at each. Many variants share one.
pub struct Reads {
    files: IndexMap<ProjectPath, Content>,
    /// One for each [`Fidelity`], made when it is first asked for.
    dependencies: [OnceLock<Arc<Dependencies>>; Fidelity::Bytes as usize + 1],
    aliases: OnceLock<Vec<(ProjectPath, ProjectPath)>>,
}

impl Reads {
    pub(super) fn new(files: IndexMap<ProjectPath, Content>) -> Self {
        Self { files, dependencies: Default::default(), aliases: OnceLock::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&ProjectPath, &Content)> {
        self.files.iter()
    }

    /// As a compiler's [`ReadFiles`](shaderd_compiler::ReadFiles).
    pub fn sources(&self) -> Vec<(&ProjectPath, &Source)> {
        self.iter().filter_map(|(path, content)| Some((path, &**content.source()?))).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.files.len()
    }

    pub fn paths(&self) -> Vec<ProjectPath> {
        self.files.keys().cloned().collect()
    }

    /// Each path that leads to the same file as an earlier one, with that one.
    pub fn aliases(&self) -> &[(ProjectPath, ProjectPath)] {
        self.aliases.get_or_init(|| {
            let mut first_paths = HashMap::new();
            let mut aliases = Vec::new();
            for (path, source) in self.sources() {
                let first = *first_paths.entry(source.location(path)).or_insert(path);
                if first != path {
                    aliases.push((path.clone(), first.clone()));
                }
            }
            aliases
        })
    }

    /// `None` unless this path was read, and had a source.
    pub fn source(&self, path: &str) -> Option<&Arc<Source>> {
        self.files.get(path)?.source()
    }

    pub fn dependencies(&self, fidelity: Fidelity) -> &Arc<Dependencies> {
        self.dependencies[fidelity as usize].get_or_init(|| {
            let files = self.iter().map(|(path, content)| (path.clone(), Seen::of(content, fidelity)));
            Dependencies { id: DependenciesId::unique(), files: files.collect(), fidelity }.into()
        })
    }
}

/// The files that a result holds for. It keeps digests and no text, so it can outlast its snapshot.
pub struct Dependencies {
    pub(super) id: DependenciesId,
    files: Box<[(ProjectPath, Seen)]>,
    fidelity: Fidelity,
}

#[derive(PartialEq)]
struct Seen {
    /// An absent file has none.
    digest: Option<Digest>,
    real_path: Option<ProjectPath>,
    correct_path: Option<ProjectPath>,
}

impl Seen {
    fn of(content: &Content, fidelity: Fidelity) -> Self {
        Self {
            digest: content.digest(fidelity),
            real_path: content.source().and_then(|source| source.real_path().cloned()),
            correct_path: content.correct_path().cloned(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DependenciesId(u64);

impl DependenciesId {
    fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Dependencies {
    pub fn present(&self) -> impl Iterator<Item = &ProjectPath> {
        self.files.iter().filter(|(_, seen)| seen.digest.is_some()).map(|(path, _)| path)
    }

    pub fn has_paths(&self, paths: &[ProjectPath]) -> bool {
        self.files.iter().map(|(path, _)| path).eq(paths)
    }

    pub(super) fn all_match(&self, read: impl Fn(&ProjectPath) -> Content) -> bool {
        self.files.iter().all(|(path, seen)| Seen::of(&read(path), self.fidelity) == *seen)
    }
}
