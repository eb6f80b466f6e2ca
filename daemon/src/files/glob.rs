//! Finds the files that a pattern matches.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

#[derive(Clone, Debug)]
pub struct Glob {
    matcher: GlobMatcher,
    /// A folder that is not searched: the output folder.
    skipped: PathBuf,
}

#[derive(Default)]
pub struct Listing {
    pub files: BTreeSet<String>,
    /// The folders that were searched.
    pub folders: Vec<String>,
}

impl Glob {
    pub fn is_pattern(text: &str) -> bool {
        text.contains(['*', '?', '[', '{'])
    }

    pub fn new(pattern: &str, skipped: &Path) -> Result<Self, globset::Error> {
        let matcher = GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher();
        Ok(Self { matcher, skipped: skipped.to_owned() })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matcher.is_match(path)
    }

    /// Hidden files and folders are passed over, as in a shell.
    pub(super) fn walk(&self, root: &Path) -> Listing {
        let pattern = self.matcher.glob().glob();
        let literal = pattern.split_inclusive('/').take_while(|part| part.ends_with('/') && !Self::is_pattern(part));
        let (base, rest) = pattern.split_at(literal.map(str::len).sum());
        let max_depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
        let start = root.join(base);
        let walk = WalkDir::new(&start).follow_links(true).min_depth(1).max_depth(max_depth).into_iter();
        let is_searched = |entry: &walkdir::DirEntry| {
            !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path() != self.skipped
        };
        let mut listing = Listing { folders: vec![base.to_owned()], ..Listing::default() };
        for entry in walk.filter_entry(is_searched).flatten() {
            let Some(below) = entry.path().strip_prefix(&start).ok().and_then(Path::to_str) else { continue };
            let path = [base, below].concat();
            if entry.file_type().is_dir() {
                listing.folders.extend((entry.depth() < max_depth).then_some(path));
            } else if self.matches(&path) {
                listing.files.insert(path);
            }
        }
        listing
    }

    fn identity(&self) -> (&str, &Path) {
        (self.matcher.glob().glob(), &self.skipped)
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
