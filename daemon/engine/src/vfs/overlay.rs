//! Text that a client holds in memory. It hides the files at the same paths on the disk.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use shaderd_compiler::Source;

use super::{Content, Files, ProjectPath};

/// By tidy paths, so that `lib/../a.h` finds a text too. Each is a source, or the reason why it can't be one.
#[derive(Clone, Default)]
pub struct Overlay(Arc<BTreeMap<ProjectPath, Result<Arc<Source>, &'static str>>>);

impl Overlay {
    pub fn new(files: impl IntoIterator<Item = (ProjectPath, Result<Source, &'static str>)>) -> Self {
        Self(Arc::new(
            files.into_iter().map(|(path, text)| (ProjectPath::verbatim(&path.tidy()), text.map(Arc::new))).collect(),
        ))
    }

    pub fn has(&self, path: &ProjectPath) -> bool {
        self.0.contains_key(path.tidy().as_str())
    }
}

/// An overlay on the disk as one snapshot finds it.
pub(super) struct Overlaid {
    pub overlay: Overlay,
    /// Its paths, by where they lead.
    by_location: OnceLock<HashMap<ProjectPath, ProjectPath>>,
}

impl Overlaid {
    pub fn new(overlay: Overlay) -> Self {
        Self { overlay, by_location: OnceLock::new() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &ProjectPath> {
        self.overlay.0.keys()
    }

    /// A text is found by every path that would lead to it if it were on the disk.
    pub fn look(&self, files: &Files, path: &ProjectPath, max_bytes: u64) -> Option<Content> {
        self.paths().next()?;
        let located = |path: &ProjectPath| (files.location(path), path.clone());
        let location = files.location(path);
        let own_path = self.by_location.get_or_init(|| self.paths().map(located).collect()).get(&location)?;
        Some(match &self.overlay.0[own_path] {
            Err(reason) => Content::unreadable(own_path, reason),
            Ok(source) if source.text().len() as u64 > max_bytes => {
                let limit = max_bytes >> 20;
                Content::Unusable(
                    format!("the text for `{own_path}` is larger than {limit} MiB (`limits.source_mib`)").into(),
                )
            }
            Ok(source) if location == *own_path => Content::Present(source.clone()),
            Ok(source) => Content::Present(Source::new(source.text().clone()).at(Some(location)).into()),
        })
    }

    /// Where a path leads that goes up from the folder of one of the texts, which need not be on the disk.
    pub fn past_own_folder(&self, path: &ProjectPath) -> Option<ProjectPath> {
        let (folder, _) = path.split_once("/../")?;
        let is_inside = |file: &ProjectPath| file.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        self.paths().any(is_inside).then(|| ProjectPath::verbatim(&path.tidy()))
    }
}
