//! Where the file system ignores letter case: finds the paths that would fail on one that does not.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use shaderd_cache::lock;

use super::{Disk, ProjectPath};

/// The names in each folder, as one snapshot saw them.
#[derive(Default)]
pub struct Spellings(Mutex<HashMap<ProjectPath, Arc<HashSet<String>>>>);

impl Spellings {
    /// How the disk spells the path of a file that it has. `None` if that is as given.
    pub fn correct(&self, disk: &dyn Disk, path: &ProjectPath) -> Option<ProjectPath> {
        // Such a path is only good on this machine anyway.
        if path.is_absolute() {
            return None;
        }
        let mut correct = ProjectPath::default();
        let mut differs = false;
        for part in path.parts() {
            let names = self.names_in(disk, &correct);
            let mut name = part;
            if !names.contains(part)
                && let Some(found) = same_but_for_case(names.iter(), part)
            {
                name = found;
                differs = true;
            }
            correct = correct.join(name);
        }
        differs.then_some(correct)
    }

    fn names_in(&self, disk: &dyn Disk, folder: &ProjectPath) -> Arc<HashSet<String>> {
        let list = || Arc::new(HashSet::from_iter(disk.names_in(folder)));
        lock(&self.0).entry(folder.clone()).or_insert_with(list).clone()
    }
}

pub fn same_but_for_case<'a>(names: impl Iterator<Item = &'a String>, wanted: &str) -> Option<&'a str> {
    let wanted = wanted.to_lowercase();
    names.map(String::as_str).filter(|name| name.to_lowercase() == wanted).min()
}
