//! Where a project's sources come from.

use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
use std::io::{self, Read};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use super::root::from_native;
use super::{Glob, Listing, ProjectPath, Root, generated};
use crate::sys::{self, Entry, Stamp};

pub trait Disk: Send + Sync {
    /// Follows symbolic links.
    fn status(&self, path: &ProjectPath) -> io::Result<Status>;

    /// Up to `max_bytes` of a file; `None` if it has vanished.
    fn read(&self, path: &ProjectPath, max_bytes: u64) -> io::Result<Option<Vec<u8>>>;

    /// Where a file is once every symbolic link has been followed. `None` if that is just its path.
    fn real_path(&self, _path: &ProjectPath) -> Option<ProjectPath> {
        None
    }

    /// The names of a folder's files and folders, as far as they can be had. Only hints rest on them.
    fn names_in(&self, folder: &ProjectPath) -> Vec<String>;

    fn search(&self, glob: &Glob) -> Listing;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Absent,
    Folder,
    /// A pipe, a socket or a device.
    Special,
    File {
        size: u64,
        /// While this stays the same, so do the contents. A file with none must be read each time.
        stamp: Option<Stamp>,
    },
}

/// The operating system's files.
pub struct RealDisk {
    root: Root,
}

impl RealDisk {
    pub fn new(root: Root) -> Self {
        Self { root }
    }
}

impl Disk for RealDisk {
    fn status(&self, path: &ProjectPath) -> io::Result<Status> {
        let started = SystemTime::now();
        Ok(match unless_absent(sys::look_at(&self.root.native(path)))? {
            None => Status::Absent,
            Some(Entry::Folder(_)) => Status::Folder,
            Some(Entry::File(stamp)) => Status::File { size: stamp.size(), stamp: stamp.if_old_at(started) },
            Some(Entry::Special(_)) => Status::Special,
        })
    }

    fn read(&self, path: &ProjectPath, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        let Some(file) = unless_absent(sys::open_without_blocking(&self.root.native(path)))? else { return Ok(None) };
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(max_bytes) as usize + 1);
        file.take(max_bytes).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn real_path(&self, path: &ProjectPath) -> Option<ProjectPath> {
        Some(from_native(&self.root.native(path).canonicalize().ok()?).seen_from(self.root.path()))
    }

    fn names_in(&self, folder: &ProjectPath) -> Vec<String> {
        let entries = self.root.native(folder).read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    /// Hidden files and folders are passed over, as in a shell, and so are the outputs of any build.
    fn search(&self, glob: &Glob) -> Listing {
        let start = self.root.native(glob.base());
        let skipped = self.root.native(glob.skipped());
        let is_searched =
            |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path() != skipped;
        let walk = WalkDir::new(&start).follow_links(true).min_depth(1).max_depth(glob.max_depth());

        let mut listing = Listing { folders: vec![glob.base().clone()], ..Listing::default() };
        for entry in walk.into_iter().filter_entry(is_searched) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.io_error().is_some_and(shaderd_cache::is_exhaustion) => {
                    listing.fault.get_or_insert_with(|| error.to_string());
                    continue;
                }
                // A dangling link, a loop or a folder that is not ours is passed over, as in a shell.
                Err(_) => continue,
            };
            let Ok(below) = entry.path().strip_prefix(&start) else { continue };
            let path = glob.base().join(&from_native(below));
            if !entry.file_type().is_dir() {
                if glob.matches(&path) {
                    listing.files.insert(path);
                }
            } else if entry.depth() < glob.max_depth() {
                listing.folders.push(path);
            }
        }
        generated::remove_outputs(&mut listing.files, glob, &self.root);
        listing
    }
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | InvalidFilename) => Ok(None),
        result => result.map(Some),
    }
}
