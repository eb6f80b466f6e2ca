//! Applies our patches to copies of a library's files. docs/workarounds.md lists them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

/// The name and the text of each patch in a folder, in the order in which they apply.
pub fn read(folder: &str) -> Vec<(PathBuf, String)> {
    let with_text = |path: PathBuf| {
        let text = fs::read_to_string(&path).expect("the patch is readable");
        (path, text)
    };
    crate::files_in(&Path::new("patches").join(folder), "patch").into_iter().map(with_text).collect()
}

/// Writes the files that the patches change to the same paths under `out`, and gives each original's copy. A patch that no
/// longer applies fails the build.
pub fn apply(patches: &[(PathBuf, String)], root: &Path, out: &Path) -> BTreeMap<PathBuf, PathBuf> {
    let mut texts = BTreeMap::new();
    for (path, patch) in patches {
        for change in PatchSet::parse(patch, ParseOptions::unidiff()) {
            let change = change.unwrap_or_else(|error| panic!("{} is no patch: {error}", path.display()));
            let (FileOperation::Modify { original, .. }, Some(hunks)) = (change.operation(), change.patch().as_text())
            else {
                panic!("{} does more than change a file", path.display())
            };
            let text = texts
                .entry(original.to_string())
                .or_insert_with_key(|name| fs::read_to_string(root.join(name)).expect("the source is readable"));
            *text = diffy::apply(text, hunks)
                .unwrap_or_else(|error| panic!("{} no longer applies to {original}: {error}", path.display()));
        }
    }
    let write = |(name, text): (String, String)| {
        let copy = out.join(&name);
        fs::create_dir_all(copy.with_file_name("")).expect("OUT_DIR is writable");
        fs::write(&copy, text).expect("OUT_DIR is writable");
        (root.join(name), copy)
    };
    texts.into_iter().map(write).collect()
}
