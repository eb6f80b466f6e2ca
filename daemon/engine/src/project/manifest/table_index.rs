//! Finds the `[[shader]]` table of a source without a plan.

use std::collections::HashMap;

use toml::Spanned;

use super::schema::Tables;
use crate::vfs::{Glob, ProjectPath, Root};

/// Which table would take a file at a path.
pub struct TableIndex {
    explicit: HashMap<ProjectPath, usize>,
    globs: Vec<GlobTable>,
}

struct GlobTable {
    table: usize,
    source: Glob,
    ignored: Vec<Glob>,
}

impl TableIndex {
    pub fn find(&self, path: &ProjectPath) -> Option<usize> {
        let takes_it =
            |each: &&GlobTable| each.source.matches(path) && !each.ignored.iter().any(|glob| glob.matches(path));
        self.explicit.get(path).copied().or_else(|| Some(self.globs.iter().find(takes_it)?.table))
    }

    /// A glob that is at fault matches nothing here, and is reported by a build.
    pub fn new(tables: &Tables, root: &Root) -> Self {
        let mut index = Self { explicit: HashMap::new(), globs: Vec::new() };
        let glob = |written: &String| Glob::new(&root.parse(written), &ProjectPath::default()).ok();
        for (place, table) in tables.shader.iter().map(Spanned::get_ref).enumerate() {
            for written in table.source.get_ref().items() {
                index.explicit.entry(root.parse(written)).or_insert(place);
                if Glob::is_pattern(written) {
                    let ignored = table.ignore.iter().flat_map(|ignore| ignore.get_ref().items());
                    let ignored = ignored.filter_map(glob).collect();
                    index.globs.extend(glob(written).map(|source| GlobTable { table: place, source, ignored }));
                }
            }
        }
        index
    }
}
