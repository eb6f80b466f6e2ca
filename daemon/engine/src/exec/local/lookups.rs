//! Works out which paths an outside compiler looked up, from the files that its depfile names.
//!
//! A depfile leaves out the paths that were tried in vain, and some compilers write each file's real, absolute path. That
//! would hide a symbolic link on the way, and name this checkout's file in another's build.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use indexmap::IndexSet;
use shaderd_compiler::{Program, Request};

use crate::vfs::{ProjectPath, Snapshot};

/// Each round finds the folders of headers that the last one's folders have led to.
const MAX_ROUNDS: usize = 16;

pub struct Lookups {
    /// A path to each file that was read. It is only absolute if no known folder leads there.
    pub found: IndexSet<ProjectPath>,
    /// Every path at which one of those could have been looked for.
    pub tried: BTreeSet<ProjectPath>,
}

/// `listed` are the depfile's paths, as it spells them.
pub fn lookups(listed: &[String], program: &dyn Program, request: &Request, snapshot: &Snapshot) -> Lookups {
    let root = snapshot.root();
    let real = |path: &ProjectPath| root.native(path).canonicalize().ok();
    let listed: Vec<ProjectPath> = listed.iter().map(|path| ProjectPath::parse(path)).collect();
    let mut is_explained: HashMap<PathBuf, bool> = listed.iter().filter_map(real).map(|file| (file, false)).collect();

    let mut found = IndexSet::from([request.source.clone()]);
    found.extend(listed.iter().filter(|path| !path.is_absolute()).cloned());
    let mut folders: BTreeSet<ProjectPath> = request.include.iter().cloned().collect();
    for hint in program.search_folders() {
        let folder = root.parse(hint.folder);
        if hint.is_certain || snapshot.files().is_folder(&folder) {
            folders.insert(folder);
        }
    }
    let spellings = possible_spellings(&listed, request, snapshot);
    let mut headers = BTreeSet::new();
    let mut searched = BTreeSet::new();
    for _ in 0..MAX_ROUNDS {
        folders.extend(found.iter().map(ProjectPath::folder));
        for folder in folders.iter().filter(|folder| searched.insert((*folder).clone())) {
            for header in &spellings {
                let path = folder.join(header);
                if real(&path).is_some_and(|file| is_explained.contains_key(&file)) && path != request.source {
                    headers.insert(header);
                    found.insert(path);
                }
            }
        }
    }
    for file in found.iter().filter_map(real) {
        is_explained.insert(file, true);
    }
    let unexplained = listed.iter().filter(|path| real(path).is_none_or(|file| !is_explained[&file]));
    for path in Vec::from_iter(unexplained.map(|path| path.clone().seen_from(root.path()))) {
        headers.extend(spellings.iter().filter(|header| path.ends_with(&format!("/{header}"))));
        folders.insert(path.folder());
        found.insert(path);
    }
    let tried = folders.iter().flat_map(|folder| headers.iter().map(|header| folder.join(header))).collect();
    Lookups { found, tried }
}

/// How a source may have named each file: as in an `#include` of one of them, or by the end of its path, as an import or a
/// macro would.
fn possible_spellings(listed: &[ProjectPath], request: &Request, snapshot: &Snapshot) -> BTreeSet<String> {
    let mut spellings = BTreeSet::new();
    for path in listed.iter().chain([&request.source]) {
        let path = path.clone().seen_from(snapshot.root().path());
        let parts: Vec<&str> = path.parts().filter(|part| *part != "..").collect();
        spellings.extend((0..parts.len()).map(|start| parts[start..].join("/")));

        // The snapshot is not asked, since it would then watch and list this spelling too.
        let text = std::fs::read(snapshot.root().native(&path)).unwrap_or_default();
        for line in String::from_utf8_lossy(&text).lines().filter(|line| line.contains("include")) {
            spellings.extend(line.split(['"', '<', '>']).nth(1).map(|header| header.replace('\\', "/")));
        }
    }
    spellings.retain(|header| !header.is_empty());
    spellings
}
