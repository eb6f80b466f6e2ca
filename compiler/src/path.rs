//! The one kind of path that names a source.

use std::borrow::Borrow;
use std::fmt::{self, Display, Formatter};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A path with `/` between its parts, which starts at the project's root unless it is absolute. The root is empty.
///
/// On Windows an absolute one starts with `C:/` or `//server/`, or with `/` for the root's drive.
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
        let (start, folder) = match split_start(path) {
            ("", _) => split_start(self),
            (start, _) => (start, ""),
        };
        let mut joined = String::with_capacity(self.len() + path.len() + 1);
        joined.push_str(start);
        for part in parts(folder).chain(parts(split_start(path).1)) {
            if !joined.is_empty() && !joined.ends_with('/') {
                joined.push('/');
            }
            joined.push_str(part);
        }
        Self(joined.into())
    }

    pub fn folder(&self) -> Self {
        let (start, rest) = split_start(self);
        Self::verbatim(&self[..start.len() + rest.rfind('/').unwrap_or(0)])
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(self.as_str(), |(_, name)| name)
    }

    /// What makes it absolute: `/`, or on Windows also `C:/` or `//`. It is empty for a relative path.
    pub fn start(&self) -> &str {
        split_start(self).0
    }

    /// The names of its folders and its file, after any root or drive.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        parts(split_start(self).1)
    }

    pub fn is_absolute(&self) -> bool {
        !self.start().is_empty()
    }

    /// The rest of this path, if it starts with all the parts of `folder`.
    pub fn below(&self, folder: &Self) -> Option<Self> {
        // Windows' shells and tools spell one folder in many ways. A relative path must be right on any system.
        let ignores_case = cfg!(windows) && folder.is_absolute();
        let is_same = |a: &str, b: &str| a == b || (ignores_case && a.to_lowercase() == b.to_lowercase());
        if !is_same(self.start(), folder.start()) {
            return None;
        }
        let mut rest = self.parts();
        if !folder.parts().all(|part| rest.next().is_some_and(|own| is_same(own, part))) {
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
        format!("{}{}", self.start(), kept.join("/"))
    }
}

fn split_start(path: &str) -> (&str, &str) {
    path.split_at(match path.as_bytes() {
        [drive, b':', b'/', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => 3,
        [b'/', b'/', ..] if cfg!(windows) => 2,
        [b'/', ..] => 1,
        _ => 0,
    })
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
    #[cfg(windows)]
    fn a_drive_or_a_share_makes_a_path_absolute() {
        let parse = ProjectPath::parse;
        assert_eq!(parse("src").join(&parse(r"D:\sdk\a.h")).as_str(), "D:/sdk/a.h");
        assert_eq!(parse(r"D:\a.comp").folder().join("b.h").as_str(), "D:/b.h");
        assert_eq!(parse(r"\\host\share\src\..\a.h").tidy(), "//host/share/a.h");
        assert_eq!(parse(r"c:\GAME\Lib\a.h").below(&parse(r"C:\Game")), Some(parse("Lib/a.h")));
        assert_eq!(parse(r"D:\Game\a.h").below(&parse(r"C:\Game")), None);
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
