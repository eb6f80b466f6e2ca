//! The one kind of path that names a source.

use std::borrow::Borrow;
use std::fmt::{self, Display, Formatter};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A path with `/` between its parts, which starts at the project's root unless it is absolute. The root is empty.
///
/// It is kept as it was looked up, `..` included, because only the file system knows where `..` leads after a
/// symbolic link. Two paths that differ may therefore name one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ProjectPath(Arc<str>);

impl ProjectPath {
    /// Keeps the spelling, which can reach a compiler's debug info.
    pub fn verbatim(text: &str) -> Self {
        Self(text.into())
    }

    /// A path as people write it: `\` separates too, and `.` and empty parts are dropped.
    pub fn parse(written: &str) -> Self {
        Self::default().join(&written.replace('\\', "/"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `path` as seen from this folder, without `.` and empty parts.
    pub fn join(&self, path: &str) -> Self {
        let folder = if path.starts_with('/') { "/" } else { self.as_str() };
        let mut joined = String::with_capacity(folder.len() + path.len() + 1);
        if folder.starts_with('/') {
            joined.push('/');
        }
        for part in parts(folder).chain(parts(path)) {
            if !joined.is_empty() && !joined.ends_with('/') {
                joined.push('/');
            }
            joined.push_str(part);
        }
        Self(joined.into())
    }

    pub fn folder(&self) -> Self {
        match self.0.rsplit_once('/') {
            Some(("", _)) => Self::verbatim("/"),
            Some((folder, _)) => Self::verbatim(folder),
            None => Self::default(),
        }
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(self.as_str(), |(_, name)| name)
    }

    pub fn parts(&self) -> impl Iterator<Item = &str> {
        parts(&self.0)
    }

    pub fn is_absolute(&self) -> bool {
        self.0.starts_with('/')
    }

    /// The rest of this path, if it starts with all the parts of `folder`.
    pub fn below(&self, folder: &Self) -> Option<Self> {
        if self.is_absolute() != folder.is_absolute() {
            return None;
        }
        let mut rest = self.parts();
        if !folder.parts().all(|part| rest.next() == Some(part)) {
            return None;
        }
        Some(Self(rest.collect::<Vec<_>>().join("/").into()))
    }

    /// The rest of this path if it lies inside the absolute `root`, and otherwise all of it.
    pub fn seen_from(self, root: &Self) -> Self {
        self.below(root).unwrap_or(self)
    }

    /// The path as people should see it, with `a/../b` as `b`. After a symbolic link it may name another file.
    pub fn tidy(&self) -> String {
        let mut kept: Vec<&str> = Vec::new();
        for part in self.parts() {
            if part == ".." && kept.last().is_some_and(|last| *last != "..") {
                kept.pop();
            } else {
                kept.push(part);
            }
        }
        let start = if self.is_absolute() { "/" } else { "" };
        format!("{start}{}", kept.join("/"))
    }
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

impl Deref for ProjectPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for ProjectPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl Display for ProjectPath {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::ProjectPath;

    #[test]
    fn dot_dot_is_kept_for_looking_up_and_folded_for_showing() {
        let header = ProjectPath::parse(r".\src\\a.comp").folder().join("../lib/./b.glsl");
        assert_eq!(header.as_str(), "src/../lib/b.glsl");
        assert_eq!(header.tidy(), "lib/b.glsl");
        assert_eq!(ProjectPath::parse("../../a/../b").tidy(), "../../b");
    }

    #[test]
    fn an_absolute_path_ignores_the_folder_that_it_is_joined_to() {
        assert_eq!(ProjectPath::parse("src").join("/usr/a.h").as_str(), "/usr/a.h");
        assert_eq!(ProjectPath::parse("/a.comp").folder().join("b.h").as_str(), "/b.h");
    }

    #[test]
    fn a_path_is_below_a_folder_only_by_whole_parts() {
        let below = |path, folder| ProjectPath::parse(path).below(&ProjectPath::parse(folder));
        assert_eq!(below("/game/lib/a.h", "/game"), Some(ProjectPath::parse("lib/a.h")));
        assert_eq!(below("lib/a.h", ""), Some(ProjectPath::parse("lib/a.h")));
        assert_eq!(below("/games/a.h", "/game"), None);
        assert_eq!(below("game/a.h", "/game"), None);
    }
}
