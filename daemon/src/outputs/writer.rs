//! Brings the output folder in line with a build's results, touching only what differs.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shaderd_cache::{Blobs, Digest};
use shaderd_proto::BuildRequest;

use super::folder::Folder;
use super::index::{self, Listed, Listing};
use super::{is_selected, layout_path};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::lock;
use crate::plan::Variant;
use crate::sys::Stamp;

/// What is known of an output folder from one build to the next.
#[derive(Default)]
pub struct Ledger {
    folder: PathBuf,
    index_stamp: Option<Stamp>,
    entries: BTreeMap<Arc<str>, Entry>,
    /// index.json does not say what `entries` does.
    dirty: bool,
    /// Rises with each attempt at a build.
    round: u64,
}

#[derive(Clone)]
struct Entry {
    listed: Arc<Listed>,
    /// The variant that `listed` was made from, if it was not read from index.json.
    variant: Option<Variant>,
    stamps: [Option<Stamp>; 2],
    /// The last attempt that wanted this entry.
    round: u64,
}

impl Ledger {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn listing(&self) -> Listing {
        self.entries.iter().map(|(path, entry)| (path.clone(), entry.listed.clone())).collect()
    }

    /// Takes in what another process has written since.
    fn reload(&mut self, folder: &Path) -> Result<()> {
        if self.folder != folder {
            *self = Self { folder: folder.to_owned(), ..Self::default() };
        }
        let path = folder.join(index::FILE_NAME);
        let stamp = Stamp::at(&path);
        if stamp.is_some() && stamp == self.index_stamp {
            return Ok(());
        }
        for (path, listed) in index::read(&path)? {
            if self.entries.get(&path).is_none_or(|entry| entry.listed != listed) {
                self.entries.insert(path, Entry { listed, variant: None, stamps: [None; 2], round: 0 });
            }
        }
        self.dirty = true;
        Ok(())
    }
}

pub struct Writer<'a> {
    folder: Folder,
    ledger: &'a Mutex<Ledger>,
    blobs: &'a Blobs,
    written: Mutex<HashSet<Arc<str>>>,
}

impl<'a> Writer<'a> {
    /// Also tells whether it had to wait for another build.
    pub fn open(path: &Path, ledger: &'a Mutex<Ledger>, blobs: &'a Blobs, cancel: &Cancel) -> Result<(Self, bool)> {
        let (folder, waited) = Folder::lock(path, cancel)?;
        lock(ledger).reload(path)?;
        Ok((Self { folder, ledger, blobs, written: Mutex::default() }, waited))
    }

    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// Starts an attempt: every entry is obsolete until its variant is placed.
    pub fn begin_round(&self) {
        lock(self.ledger).round += 1;
    }

    /// Puts a variant's files in place. Returns false if one of their blobs is lost.
    pub fn place(&self, variant: &Variant, digests: [Digest; 2]) -> Result<bool> {
        self.place_as(variant, Some(digests))
    }

    /// Keeps the last good files of a variant that failed, if it has any.
    pub fn keep_last_good(&self, variant: &Variant) -> Result<()> {
        self.place_as(variant, None).map(drop)
    }

    /// Writes index.json, and returns how many variants had a file written. For a `finished` build, it first
    /// removes the outputs of variants that the build would have covered and that no longer exist.
    pub fn close(self, finished: Option<&BuildRequest>) -> Result<u64> {
        let ledger = &mut *lock(self.ledger);
        if let Some(request) = finished.filter(|request| request.usage.is_none()) {
            let is_obsolete = |(path, entry): &(&Arc<str>, &Entry)| {
                let unwanted = (entry.round != ledger.round).then(|| entry.listed.entry(path));
                unwanted.is_some_and(|listed| is_selected(request, &listed.shader, &listed.target))
            };
            let obsolete: Vec<_> = ledger.entries.iter().filter(is_obsolete).map(|(path, _)| path.clone()).collect();
            for path in obsolete {
                let mut files = paths(&path).into_iter().zip(ledger.entries[&path].listed.digests);
                files.try_for_each(|(path, digest)| self.folder.remove(&path, digest)).map_err(Error::output)?;
                ledger.entries.remove(&path);
                ledger.dirty = true;
            }
        }
        if ledger.dirty {
            ledger.index_stamp = Some(self.write_index(ledger).map_err(Error::output)?);
            ledger.dirty = false;
        }
        for (path, digest) in self.folder.journalled().map_err(Error::output)? {
            let is_listed = |artifact: &str| ledger.entries.contains_key(artifact);
            if !is_listed(&path) && !path.strip_suffix(".json").is_some_and(is_listed) {
                self.folder.remove(&path, digest).map_err(Error::output)?;
            }
        }
        self.folder.clear_scratch();
        Ok(lock(&self.written).len() as u64)
    }

    fn place_as(&self, variant: &Variant, wanted: Option<[Digest; 2]>) -> Result<bool> {
        let (artifact, stale) = (Arc::<str>::from(variant.artifact_path()), wanted.is_none());
        let (old, round) = {
            let ledger = lock(self.ledger);
            (ledger.entries.get(&artifact).cloned(), ledger.round)
        };
        let Some(digests) = wanted.or(old.as_ref().map(|old| old.listed.digests)) else { return Ok(false) };
        let mut stamps = [None; 2];
        for (file, path) in paths(&artifact).iter().enumerate() {
            stamps[file] =
                old.as_ref().filter(|old| old.listed.digests[file] == digests[file]).and_then(|old| old.stamps[file]);
            if !self.folder.holds(path, digests[file], &mut stamps[file]) {
                let Some(bytes) = self.blobs.get(digests[file]).map_err(Error::cache)? else { return Ok(false) };
                stamps[file] = Some(self.folder.write_output(path, digests[file], &bytes).map_err(Error::output)?);
                lock(&self.written).insert(artifact.clone());
            }
        }
        let listed = match &old {
            Some(Entry { listed, variant: Some(same), .. })
                if same == variant && listed.digests == digests && listed.stale == stale =>
            {
                listed.clone()
            }
            _ => Listed::new(variant, digests, stale).into(),
        };
        let mut ledger = lock(self.ledger);
        ledger.dirty |= old.is_none_or(|old| old.listed != listed);
        ledger.entries.insert(artifact, Entry { listed, variant: Some(variant.clone()), stamps, round });
        Ok(true)
    }

    /// Leaves the file untouched if it would be the same, as after a restart.
    fn write_index(&self, ledger: &Ledger) -> std::io::Result<Stamp> {
        let write = |file: &mut dyn std::io::Write| {
            index::write(file, ledger.entries.iter().map(|(path, entry)| (&**path, &*entry.listed)))
        };
        let path = self.folder.path.join(index::FILE_NAME);
        if let Some(stamp) = Stamp::at(&path).filter(|stamp| Some(*stamp) != ledger.index_stamp) {
            let mut hasher = blake3::Hasher::new();
            write(&mut hasher)?;
            if self.folder.holds(index::FILE_NAME, Digest(hasher.finalize().into()), &mut None) {
                return Ok(stamp);
            }
        }
        self.folder.replace(index::FILE_NAME, |file| write(file))
    }
}

fn paths(artifact: &str) -> [String; 2] {
    [artifact.to_owned(), layout_path(artifact)]
}
