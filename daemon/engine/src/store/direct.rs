//! Key step 1. A direct key leads to the lists of paths that compiles have read, and each list's files to a result.

use std::sync::Arc;

use shaderd_cache::{Index, Key};
use shaderd_compiler::Fidelity;

use super::local::Store;
use super::records::{FrontRecord, PathLists};
use super::result::Records;
use crate::input::{FirstKey, Input};
use crate::keys;
use crate::vfs::{ProjectPath, Reads};

/// For one direct key. The list changes with the includes, and not with their text.
const MAX_PATH_LISTS: usize = 8;

/// A key under which an input's result may be, and what it then holds for.
pub struct Address {
    pub key: Key,
    pub reads: Arc<Reads>,
    pub fidelity: Fidelity,
}

impl Store<'_> {
    pub(super) fn find_direct(&self, input: &Input) -> Option<Records> {
        let lists = path_lists(&self.cache.index, input.direct_key()?);
        self.addresses(input, &lists.0).find_map(|Address { key, reads, fidelity }| {
            Some(Records { reads, fidelity, front: self.cache.index.get(key)?, back: None, shared: None })
        })
    }

    /// An inferred result never replaces a compiler's.
    pub(super) fn put_direct(&self, input: &Input, records: &Records) {
        let Some(direct) = input.direct_key() else { return };
        let Records { reads, fidelity, front, .. } = records;
        let key = self.front_key(input, reads, *fidelity);
        match self.cache.index.get::<FrontRecord>(key) {
            Some(before) if front.is_inferred && !before.is_inferred => return,
            Some(before) if before == *front => {}
            _ => self.cache.index.put(key, front),
        }
        // One that needs less of the files would be found first.
        for lower in input.family().front.fidelities().iter().filter(|other| *other < fidelity && !front.is_inferred) {
            self.cache.index.remove::<FrontRecord>(self.front_key(input, reads, *lower));
        }
        add_path_list(&self.cache.index, direct, reads.paths());
    }

    /// In the order in which to try them. A first key that is a fingerprint is the only one, and needs no `lists`.
    pub(super) fn addresses(&self, input: &Input, lists: &[Vec<ProjectPath>]) -> impl Iterator<Item = Address> {
        let own = match &input.first_key {
            FirstKey::Direct(_) => None,
            FirstKey::Fingerprint(known) => Some((known.reads.clone(), input.full_fidelity())),
        };
        let listed = lists
            .iter()
            .map(|paths| self.snapshot.reads_of(paths))
            .flat_map(|reads| input.family().front.fidelities().iter().map(move |fidelity| (reads.clone(), *fidelity)));
        let address = |(reads, fidelity): (Arc<Reads>, _)| Address {
            key: self.front_key(input, &reads, fidelity),
            reads,
            fidelity,
        };
        own.into_iter().chain(listed).map(address)
    }

    /// The key of the front end's result, for a compile that read `reads`.
    pub(super) fn front_key(&self, input: &Input, reads: &Reads, fidelity: Fidelity) -> Key {
        let Some(direct) = input.direct_key() else { return input.key() };
        // An outside compiler may have come to an absolute path by way of the checkout, as `-I ../shared` in a script does.
        let request = &input.family().request;
        let is_unexplained = |path: &ProjectPath| {
            let mut given = request.include.iter().chain([&request.source]);
            path.is_absolute() && !given.any(|folder| path.below(folder).is_some())
        };
        let is_tied = fidelity == Fidelity::Bytes && reads.iter().any(|(path, _)| is_unexplained(path));
        keys::direct_with_files(direct, reads, fidelity, is_tied.then(|| self.snapshot.root().path()))
    }
}

pub fn path_lists(index: &Index, direct: Key) -> PathLists {
    index.get(direct).unwrap_or_default()
}

pub fn add_path_list(index: &Index, direct: Key, paths: Vec<ProjectPath>) {
    let PathLists(mut lists) = path_lists(index, direct);
    if !lists.contains(&paths) {
        lists.insert(0, paths);
        lists.truncate(MAX_PATH_LISTS);
        index.put(direct, &PathLists(lists));
    }
}
