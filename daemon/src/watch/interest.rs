//! Which folders to watch, and for which names, in order to notice any change to a snapshot.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use shaderd_engine::vfs::Snapshot;

/// Linux gives up on a path after this many symbolic links.
const MAX_LINKS: usize = 40;

/// Folders are watched rather than files, since saving by rename leaves a file's watch on the old file.
#[derive(Default)]
pub struct Interest {
    pub folders: HashMap<PathBuf, Names>,
}

#[derive(Default)]
pub struct Names {
    /// A glob searches this folder, so every name in it matters.
    is_globbed: bool,
    listed: HashSet<OsString>,
}

impl Interest {
    pub fn of(snapshot: &Snapshot) -> Self {
        let root = snapshot.root().folder();
        let mut tracer = Tracer { interest: Self::default(), root, steps: HashMap::new() };
        for path in snapshot.native_paths() {
            tracer.follow(PathBuf::new(), &path, 0);
        }
        for folder in snapshot.glob_folders() {
            if let Some(real) = tracer.follow(PathBuf::new(), &folder, 0) {
                tracer.interest.folders.entry(real).or_default().is_globbed = true;
            }
        }
        tracer.interest
    }

    pub fn covers(&self, path: &Path) -> bool {
        let Some(names) = path.parent().and_then(|folder| self.folders.get(folder)) else { return false };
        let Some(name) = path.file_name() else { return false };
        names.is_globbed || names.listed.contains(name)
    }
}

/// Resolves paths as the kernel does, noting each name on the way: changing any of them changes where the path leads.
struct Tracer<'a> {
    interest: Interest,
    root: &'a Path,
    /// The real folder that each name led to, if it led to one.
    steps: HashMap<PathBuf, Option<PathBuf>>,
}

impl Tracer<'_> {
    fn follow(&mut self, mut folder: PathBuf, path: &Path, links: usize) -> Option<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => {
                    folder.pop();
                }
                Component::Normal(name) => folder = self.step(folder, name.into(), links)?,
                Component::RootDir | Component::Prefix(_) => folder.push(part),
            }
        }
        Some(folder)
    }

    fn step(&mut self, folder: PathBuf, name: OsString, links: usize) -> Option<PathBuf> {
        let path = folder.join(&name);
        if let Some(known) = self.steps.get(&path) {
            return known.clone();
        }
        let leads_to = match path.read_link() {
            Ok(target) if links < MAX_LINKS => self.follow(folder.clone(), &target, links + 1),
            _ if path.is_dir() => Some(path.clone()),
            _ => None,
        };
        // The folders far above the project are busy with other things, and are taken to stay.
        let is_above_root =
            leads_to.as_ref() == Some(&path) && self.root.parent().is_some_and(|above| above.starts_with(&path));
        if !is_above_root {
            self.interest.folders.entry(folder).or_default().listed.insert(name);
        }
        self.steps.insert(path, leads_to.clone());
        leads_to
    }
}
