//! Finds the files that a pattern matches.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use walkdir::WalkDir;

#[derive(Clone, Debug)]
pub struct Glob {
    pattern: String,
    /// Unlike a single matcher, a set reports a pattern that is too complex, and does not panic.
    matcher: GlobSet,
    /// A folder that is not searched: the output folder.
    skipped: PathBuf,
}

#[derive(Default)]
pub struct Listing {
    pub files: BTreeSet<String>,
    /// The folders that were searched.
    pub folders: Vec<String>,
    /// Why files may be missing from it.
    pub fault: Option<String>,
}

impl Listing {
    pub fn has_same_files(&self, other: &Self) -> bool {
        (&self.files, &self.fault) == (&other.files, &other.fault)
    }
}

impl Glob {
    pub fn is_pattern(text: &str) -> bool {
        text.contains(['*', '?', '[', '{'])
    }

    pub fn new(pattern: &str, skipped: &Path) -> Result<Self, globset::Error> {
        let matcher = GlobSet::new([GlobBuilder::new(pattern).literal_separator(true).build()?])?;
        Ok(Self { pattern: pattern.to_owned(), matcher, skipped: skipped.to_owned() })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matcher.is_match(path)
    }

    /// Hidden files and folders are passed over, as in a shell.
    pub(super) fn walk(&self, root: &Path) -> Listing {
        let pattern = &self.pattern;
        let literal = pattern.split_inclusive('/').take_while(|part| part.ends_with('/') && !Self::is_pattern(part));
        let (base, rest) = pattern.split_at(literal.map(str::len).sum());
        let max_depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
        let start = root.join(base);
        let walk = WalkDir::new(&start).follow_links(true).min_depth(1).max_depth(max_depth).into_iter();
        let is_searched = |entry: &walkdir::DirEntry| {
            !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path() != self.skipped
        };
        let mut listing = Listing { folders: vec![base.to_owned()], ..Listing::default() };
        for entry in walk.filter_entry(is_searched) {
            // A dangling link, a loop or a folder that is not ours is passed over, as in a shell.
            let is_fault = |error: &&walkdir::Error| error.io_error().is_some_and(crate::sys::is_exhaustion);
            listing.fault = listing.fault.or(entry.as_ref().err().filter(is_fault).map(ToString::to_string));
            let Ok(entry) = entry else { continue };
            let Ok(below) = entry.path().strip_prefix(&start) else { continue };
            let path = [base, &below.to_string_lossy()].concat();
            if entry.file_type().is_dir() {
                listing.folders.extend((entry.depth() < max_depth).then_some(path));
            } else if self.matches(&path) {
                listing.files.insert(path);
            }
        }
        listing
    }

    fn identity(&self) -> (&str, &Path) {
        (&self.pattern, &self.skipped)
    }
}

impl PartialEq for Glob {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Glob {}

impl Hash for Glob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
