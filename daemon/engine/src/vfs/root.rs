//! The edge between project paths and the operating system's.

use std::path::{Path, PathBuf};

use super::ProjectPath;
use crate::sys;

/// The folder that project paths start at.
#[derive(Clone, Debug)]
pub struct Root {
    native: PathBuf,
    path: ProjectPath,
}

impl Root {
    /// `folder` is absolute.
    pub fn new(folder: &Path) -> Self {
        Self { native: folder.to_owned(), path: from_native(folder) }
    }

    pub fn folder(&self) -> &Path {
        &self.native
    }

    /// Its own absolute path.
    pub fn path(&self) -> &ProjectPath {
        &self.path
    }

    pub fn native(&self, path: &ProjectPath) -> PathBuf {
        self.native.join(path.as_str())
    }

    /// A path from a manifest or a command line. An absolute one that lies inside the project loses the root, so that
    /// no key holds where the checkout is.
    pub fn parse(&self, written: &str) -> ProjectPath {
        ProjectPath::parse(written).seen_from(&self.path)
    }
}

/// An operating system's path as people should see it. See [`ProjectPath::tidy`].
pub fn tidy_native(path: &Path) -> String {
    from_native(path).tidy()
}

/// It keeps the spelling, but for having `/` between the parts.
pub fn from_native(path: &Path) -> ProjectPath {
    ProjectPath::verbatim(&sys::path_text(path))
}
