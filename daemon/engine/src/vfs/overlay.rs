//! Sources that are held in memory.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use shaderd_cache::lock;

use super::{Disk, Glob, Listing, ProjectPath, Status};

/// Files in memory, which hide any at the same paths on the disk below.
pub struct Overlay {
    below: Arc<dyn Disk>,
    files: Mutex<BTreeMap<ProjectPath, Vec<u8>>>,
}

impl Overlay {
    pub fn new(below: Arc<dyn Disk>) -> Self {
        Self { below, files: Mutex::default() }
    }

    /// Adds or replaces a file. Snapshots that have already read it keep what they saw.
    pub fn put(&self, path: ProjectPath, bytes: Vec<u8>) {
        lock(&self.files).insert(path, bytes);
    }
}

impl Disk for Overlay {
    fn status(&self, path: &ProjectPath) -> io::Result<Status> {
        let size = lock(&self.files).get(path).map(|bytes| bytes.len() as u64);
        match size {
            Some(size) => Ok(Status::File { size, stamp: None }),
            None => self.below.status(path),
        }
    }

    fn read(&self, path: &ProjectPath, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        let held = lock(&self.files).get(path).cloned();
        let Some(mut bytes) = held else { return self.below.read(path, max_bytes) };
        bytes.truncate(max_bytes as usize);
        Ok(Some(bytes))
    }

    fn real_path(&self, path: &ProjectPath) -> Option<ProjectPath> {
        if lock(&self.files).contains_key(path) { None } else { self.below.real_path(path) }
    }

    fn names_in(&self, folder: &ProjectPath) -> Vec<String> {
        let mut names = self.below.names_in(folder);
        for below in lock(&self.files).keys().filter_map(|path| path.below(folder)) {
            names.extend(below.parts().next().map(str::to_owned));
        }
        names
    }

    fn search(&self, glob: &Glob) -> Listing {
        let mut listing = self.below.search(glob);
        listing.files.extend(lock(&self.files).keys().filter(|path| glob.matches(path)).cloned());
        listing
    }
}
