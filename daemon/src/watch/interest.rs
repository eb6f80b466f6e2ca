//! Which folders to watch, and for which names, in order to notice any change to a snapshot.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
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
    /// In lower case, since an event may spell a name as the disk does.
    listed: HashSet<OsString>,
}

impl Interest {
    /// They are all of one project.
    pub fn of(snapshots: &[Snapshot]) -> Self {
        let Some(first) = snapshots.first() else { return Self::default() };
        let root = first.root().folder();
        let root = &root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let mut tracer = Tracer { interest: Self::default(), root, steps: HashMap::new() };
        for path in snapshots.iter().flat_map(Snapshot::native_paths) {
            tracer.follow(PathBuf::new(), &path, 0);
        }
        for folder in snapshots.iter().flat_map(Snapshot::glob_folders) {
            if let Some(real) = tracer.follow(PathBuf::new(), &folder, 0) {
                tracer.interest.folders.entry(real).or_default().is_globbed = true;
            }
        }
        tracer.interest
    }

    pub fn with_all_in(mut self, folder: &Path) -> Self {
        self.folders.entry(folder.canonicalize().unwrap_or_else(|_| folder.to_owned())).or_default().is_globbed = true;
        self
    }

    pub fn covers(&self, path: &Path) -> bool {
        let Some(names) = path.parent().and_then(|folder| self.folders.get(folder)) else { return false };
        let Some(name) = path.file_name() else { return false };
        names.is_globbed || names.listed.contains(&name.to_ascii_lowercase()) || may_be_alias(name)
    }
}

/// Windows may report a file by its short name, such as `LIGHTI~1.GLS`. Both it and macOS spell accents in more than one way.
fn may_be_alias(name: &OsStr) -> bool {
    let is_short = cfg!(windows) && name.as_encoded_bytes().windows(2).any(|pair| matches!(pair, [b'~', b'1'..=b'9']));
    is_short || (!cfg!(target_os = "linux") && !name.is_ascii())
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
        let link = path.read_link().ok().filter(|_| links < MAX_LINKS);
        let leads_to = match &link {
            Some(target) => self.follow(folder.clone(), target, links + 1),
            // macOS reports events under this spelling, and Windows can only watch a long path in it.
            None if path.is_dir() => path.canonicalize().ok(),
            None => None,
        };
        // The folders far above the project are busy with other things, and are taken to stay.
        let holds_root = |real: &PathBuf| self.root.parent().is_some_and(|above| above.starts_with(real));
        let is_above_root = link.is_none() && leads_to.as_ref().is_some_and(holds_root);
        if !is_above_root {
            self.interest.folders.entry(folder).or_default().listed.insert(name.to_ascii_lowercase());
        }
        self.steps.insert(path, leads_to.clone());
        leads_to
    }
}
