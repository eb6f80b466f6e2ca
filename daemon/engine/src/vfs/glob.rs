//! Patterns of paths, and the files that they match.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use globset::{GlobBuilder, GlobSet};

use super::ProjectPath;

#[derive(Clone, Debug)]
pub struct Glob {
    pattern: ProjectPath,
    /// Unlike a single matcher, a set reports a pattern that is too complex, and does not panic.
    matcher: GlobSet,
    base: ProjectPath,
    max_depth: usize,
    skipped: ProjectPath,
}

#[derive(Default)]
pub struct Listing {
    pub files: BTreeSet<ProjectPath>,
    /// The folders that were searched.
    pub folders: Vec<ProjectPath>,
    /// Why files may be missing from it.
    pub fault: Option<String>,
}

impl Listing {
    pub fn has_same_files(&self, other: &Self) -> bool {
        self.files == other.files && self.fault == other.fault
    }
}

impl Glob {
    pub fn is_pattern(text: &str) -> bool {
        text.contains(['*', '?', '[', '{'])
    }

    pub fn new(pattern: &ProjectPath, skipped: &ProjectPath) -> Result<Self, globset::Error> {
        let matcher = GlobSet::new([GlobBuilder::new(pattern).literal_separator(true).build()?])?;
        let literal = pattern.split_inclusive('/').take_while(|part| part.ends_with('/') && !Self::is_pattern(part));
        let (base, rest) = pattern.split_at(literal.map(str::len).sum());
        let max_depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
        let base = ProjectPath::default().join(base);
        Ok(Self { pattern: pattern.clone(), matcher, base, max_depth, skipped: skipped.clone() })
    }

    /// The folder's own name may look like a pattern.
    pub fn below(folder: &ProjectPath, pattern: &str, skipped: &ProjectPath) -> Result<Self, globset::Error> {
        let escaped = ProjectPath::verbatim(&globset::escape(folder)).join(pattern);
        Ok(Self { base: folder.clone(), ..Self::new(&escaped, skipped)? })
    }

    pub fn matches(&self, path: &ProjectPath) -> bool {
        self.matcher.is_match(path.as_str())
    }

    /// The folder that every match is under.
    pub fn base(&self) -> &ProjectPath {
        &self.base
    }

    /// How far below that a match can be.
    pub fn max_depth(&self) -> usize {
        self.max_depth
    }

    /// A folder that is not searched: the output folder.
    pub fn skipped(&self) -> &ProjectPath {
        &self.skipped
    }
}

impl PartialEq for Glob {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern && self.skipped == other.skipped
    }
}

impl Eq for Glob {}

impl Hash for Glob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pattern.hash(state);
        self.skipped.hash(state);
    }
}
