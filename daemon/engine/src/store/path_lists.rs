//! Which files a variant reads, where only a compile can tell. Step 1 is looked up with each list in turn.

use shaderd_cache::{Index, Key};

use super::records::PathLists;
use crate::vfs::ProjectPath;

/// For one direct key. The list changes with the includes, and not with their text.
const MAX_PATH_LISTS: usize = 8;

pub fn get(index: &Index, direct: Key) -> PathLists {
    index.get(direct).unwrap_or_default()
}

pub fn add(index: &Index, direct: Key, paths: Vec<ProjectPath>) {
    let PathLists(mut lists) = get(index, direct);
    if !lists.contains(&paths) {
        lists.insert(0, paths);
        lists.truncate(MAX_PATH_LISTS);
        index.put(direct, &PathLists(lists));
    }
}
