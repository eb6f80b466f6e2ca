//! Tells which files a build has written into some output folder, so that no glob takes them for sources.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use shaderd_cache::Digest;

use super::{Glob, ProjectPath, Root};

pub const INDEX_NAME: &str = "index.json";
/// Holds files being written, and the journal. It only outlasts a build that was killed.
pub const SCRATCH_FOLDER: &str = ".shaderd";
pub const JOURNAL_NAME: &str = "journal";

/// The path and the digest on each of its lines.
pub fn journal_entries(journal: &[u8]) -> Vec<(String, Digest)> {
    let entry = |line: &str| {
        let (digest, path) = line.split_once(' ')?;
        Some((path.to_owned(), digest.parse().ok()?))
    };
    String::from_utf8_lossy(journal).lines().filter_map(entry).collect()
}

/// A glob that starts inside another build's output folder is meant for its files.
pub(super) fn remove_outputs(files: &mut BTreeSet<ProjectPath>, glob: &Glob, root: &Root) {
    let base = glob.base();
    let own_folder = base.below(glob.skipped()).map(|_| glob.skipped().clone());
    let mut folders = BTreeSet::from_iter(own_folder);
    for file in &*files {
        let mut folder = file.folder();
        while folder.len() > base.len() && folders.insert(folder.clone()) {
            folder = folder.folder();
        }
    }
    for folder in folders {
        for output in outputs_in(&root.native(&folder)) {
            files.remove(&folder.join(&output));
        }
    }
}

fn outputs_in(folder: &Path) -> Vec<String> {
    #[derive(Deserialize)]
    struct Index {
        variants: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        artifact: String,
        layout: String,
    }
    let read = |path: &Path| if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    // A build writes its index before it removes its journal, so in this order no file is missed.
    let journalled = journal_entries(&read(&folder.join(SCRATCH_FOLDER).join(JOURNAL_NAME)));
    let listed =
        serde_json::from_slice::<Index>(&read(&folder.join(INDEX_NAME))).map_or(Vec::new(), |index| index.variants);
    let listed = listed.into_iter().flat_map(|entry| [entry.artifact, entry.layout]);
    journalled.into_iter().map(|(path, _)| path).chain(listed).collect()
}
