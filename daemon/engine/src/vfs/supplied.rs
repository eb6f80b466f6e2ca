//! Files that a client has given for one request. They hide those at the same paths on the disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use shaderd_compiler::Source;

use super::{Content, ProjectPath};

/// By their tidy paths, so that `lib/../a.h` finds one too.
#[derive(Clone, Default)]
pub struct SuppliedFiles(Arc<BTreeMap<ProjectPath, Arc<Source>>>);

impl SuppliedFiles {
    pub fn new(files: impl IntoIterator<Item = (ProjectPath, Source)>) -> Self {
        Self(Arc::new(
            files.into_iter().map(|(path, source)| (ProjectPath::verbatim(&path.tidy()), source.into())).collect(),
        ))
    }

    pub fn paths(&self) -> impl Iterator<Item = &ProjectPath> {
        self.0.keys()
    }

    pub fn has(&self, path: &ProjectPath) -> bool {
        self.get(path).is_some()
    }

    /// `location` is where its path leads.
    pub(super) fn look(&self, path: &ProjectPath, location: ProjectPath, max_bytes: u64) -> Option<Content> {
        let source = self.get(path)?;
        if source.text().len() as u64 > max_bytes {
            let reason = format!("the text for `{path}` is larger than {} MiB (`limits.source_mib`)", max_bytes >> 20);
            return Some(Content::Unusable(reason.into()));
        }
        if location == *path {
            return Some(Content::Present(source.clone()));
        }
        Some(Content::Present(Source::new(source.text().clone()).at(Some(location)).into()))
    }

    /// Where a path leads that goes up from a supplied file's folder, which need not be on the disk.
    pub(super) fn past_own_folder(&self, path: &ProjectPath) -> Option<ProjectPath> {
        let (folder, _) = path.split_once("/../")?;
        let is_inside = |file: &ProjectPath| file.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        self.paths().any(is_inside).then(|| ProjectPath::verbatim(&path.tidy()))
    }

    fn get(&self, path: &ProjectPath) -> Option<&Arc<Source>> {
        if self.0.is_empty() { None } else { self.0.get(path.tidy().as_str()) }
    }
}
