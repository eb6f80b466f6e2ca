//! Files that are read, and so must not be written. They are told by what they are, and not by how a path is spelt.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::tidy_native;
use crate::error::{Error, Result};
use crate::sys::Stamp;

pub struct Protected(HashMap<Stamp, PathBuf>);

impl Protected {
    /// A path that leads to no file is left out.
    pub fn new(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().filter_map(|path| Some((Stamp::of_file_at(&path)?, path))).collect())
    }

    /// Fails if `destination` leads to one of them.
    pub fn check(&self, destination: &Path) -> Result<()> {
        let Some(read) = Stamp::of_file_at(destination).and_then(|stamp| self.0.get(&stamp)) else { return Ok(()) };
        let (destination, read) = (tidy_native(destination), tidy_native(read));
        let other_path = if read == destination { String::new() } else { format!(": it is `{read}`") };
        Err(Error::invalid(format!("cannot write `{destination}`{other_path}, which the build reads"))
            .hint("write it to another path"))
    }

    pub(crate) fn has(&self, stamp: Stamp) -> bool {
        self.0.contains_key(&stamp)
    }
}

/// So much of a file shows whether it is binary.
pub const TELLING_BYTES: usize = 4096;

/// Whether a file that starts with these bytes has text that would be lost, if it turned out to be a source.
pub fn may_be_source(bytes: &[u8]) -> bool {
    shaderd_compiler::Source::decode(&bytes[..bytes.len().min(TELLING_BYTES)]).is_ok()
}
