//! Brings the output folder in line with a build's results, touching only what differs.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shaderd_cache::{Blobs, Digest, lock};
use shaderd_proto::BuildRequest;

use super::folder::Folder;
use super::index::{self, Contents, Listed, Listing};
use crate::error::{Error, Result};
use crate::project::{INDEX_NAME, Variant, is_selected};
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
    /// In the order of [`Contents::files`].
    stamps: Box<[Option<Stamp>]>,
    /// The last attempt that wanted this entry.
    round: u64,
}

impl Entry {
    /// A stamp says nothing of a file that is to hold something else.
    fn stamp_vouching_for(&self, position: usize, digest: Digest) -> Option<Stamp> {
        let Contents { code, layout, pdb } = &self.listed.contents;
        let held = [Some(*code), Some(*layout), pdb.as_ref().map(|pdb| pdb.digest)];
        self.stamps.get(position).copied().filter(|_| held[position] == Some(digest))?
    }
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
        let path = folder.join(INDEX_NAME);
        let stamp = Stamp::at(&path);
        if stamp.is_some() && stamp == self.index_stamp {
            return Ok(());
        }
        for (path, listed) in index::read(&path)? {
            if self.entries.get(&path).is_none_or(|entry| entry.listed != listed) {
                self.entries.insert(path, Entry { listed, variant: None, stamps: Box::default(), round: 0 });
            }
        }
        self.dirty = true;
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    InPlace,
    /// A file had to be written, and the cache no longer has it.
    BlobLost,
}

pub struct Writer<'a> {
    folder: Folder,
    ledger: &'a Mutex<Ledger>,
    blobs: &'a Blobs,
    /// The artifact paths of the variants that had a file written.
    written: Mutex<HashSet<Arc<str>>>,
    /// The PDBs of the code that has been replaced. New code has a new name for its own.
    outdated: Mutex<Vec<(String, Digest)>>,
}

impl<'a> Writer<'a> {
    pub fn open(folder: Folder, ledger: &'a Mutex<Ledger>, blobs: &'a Blobs) -> Result<Self> {
        lock(ledger).reload(&folder.path)?;
        Ok(Self { folder, ledger, blobs, written: Mutex::default(), outdated: Mutex::default() })
    }

    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// Starts an attempt: every entry is obsolete until its variant is placed.
    pub fn begin_round(&self) {
        lock(self.ledger).round += 1;
    }

    /// Puts a variant's files in place.
    pub fn place(&self, variant: &Variant, contents: Contents) -> Result<Placement> {
        self.place_as(variant, contents, false)
    }

    /// Keeps the last good files of a variant that failed, if it has any, and marks them as stale.
    pub fn keep_last_good(&self, variant: &Variant) -> Result<()> {
        let last_good = lock(self.ledger).entries.get(variant.artifact_path().as_str()).map(|old| old.listed.clone());
        if let Some(listed) = last_good {
            self.place_as(variant, listed.contents.clone(), true)?;
        }
        Ok(())
    }

    /// Keeps the files of these shaders that this attempt has not placed, and marks them as stale.
    pub fn spare(&self, is_spared: impl Fn(&str) -> bool) {
        let Ledger { entries, dirty, round, .. } = &mut *lock(self.ledger);
        for (artifact, entry) in entries.iter_mut().filter(|(_, entry)| entry.round != *round) {
            if is_spared(&entry.listed.entry(artifact).shader) {
                *dirty |= !entry.listed.stale;
                entry.listed = entry.listed.made_stale().into();
                entry.round = *round;
            }
        }
    }

    /// Writes index.json, and returns how many variants had a file written. For a `finished` build, it first
    /// removes the outputs of variants that the build would have covered and that no longer exist.
    pub fn close(self, finished: Option<&BuildRequest>) -> Result<u64> {
        let ledger = &mut *lock(self.ledger);
        if let Some(request) = finished.filter(|request| request.usage.is_none()) {
            self.remove_obsolete(ledger, request).map_err(Error::output)?;
        }
        let outdated = std::mem::take(&mut *lock(&self.outdated));
        self.remove_files(outdated, ledger.entries.iter()).map_err(Error::output)?;
        if ledger.dirty {
            ledger.index_stamp = Some(self.write_index(ledger).map_err(Error::output)?);
            ledger.dirty = false;
        }
        self.remove_unlisted(ledger).map_err(Error::output)?;
        self.folder.clear_scratch();
        Ok(lock(&self.written).len() as u64)
    }

    fn remove_obsolete(&self, ledger: &mut Ledger, request: &BuildRequest) -> io::Result<()> {
        let mut obsolete = Vec::new();
        let mut files = Vec::new();
        for (artifact, Entry { listed, .. }) in ledger.entries.iter().filter(|(_, entry)| entry.round != ledger.round) {
            let entry = listed.entry(artifact);
            if is_selected(request, &entry.shader, &entry.target) {
                obsolete.push(artifact.clone());
                files.extend(listed.contents.files(artifact));
            }
        }
        let placed = ledger.entries.iter().filter(|(_, entry)| entry.round == ledger.round);
        self.remove_files(files, placed)?;
        for artifact in obsolete {
            ledger.entries.remove(&artifact);
            ledger.dirty = true;
        }
        Ok(())
    }

    /// Removes the files that a build wrote, and that no entry accounts for.
    fn remove_unlisted(&self, ledger: &Ledger) -> io::Result<()> {
        let is_listed = |artifact: &str| ledger.entries.contains_key(artifact);
        let mut files = self.folder.journalled()?;
        files.retain(|(path, _)| !is_listed(path) && !path.strip_suffix(".json").is_some_and(is_listed));
        self.remove_files(files, ledger.entries.iter())
    }

    /// One of them may be the very file of a `kept` entry: a PDB that they share, or a file whose name has changed its case.
    fn remove_files<'k>(
        &self,
        files: Vec<(String, Digest)>,
        kept: impl Iterator<Item = (&'k Arc<str>, &'k Entry)>,
    ) -> io::Result<()> {
        let kept_by_lowercase = LazyCell::new(|| {
            let paths = kept.flat_map(|(artifact, entry)| entry.listed.contents.files(artifact));
            paths.map(|(path, _)| (path.to_lowercase(), path)).collect::<HashMap<_, _>>()
        });
        for (path, digest) in files {
            if !kept_by_lowercase.get(&path.to_lowercase()).is_some_and(|kept| self.folder.respell(&path, kept)) {
                self.folder.remove(&path, digest)?;
            }
        }
        Ok(())
    }

    fn place_as(&self, variant: &Variant, contents: Contents, stale: bool) -> Result<Placement> {
        let artifact = Arc::<str>::from(variant.artifact_path());
        let old = lock(self.ledger).entries.get(&artifact).cloned();
        let mut stamps = Vec::new();
        for (position, (path, digest)) in contents.files(&artifact).into_iter().enumerate() {
            let mut stamp = old.as_ref().and_then(|old| old.stamp_vouching_for(position, digest));
            if !self.folder.holds(&path, digest, &mut stamp) {
                let Some(bytes) = self.blobs.get(digest).map_err(Error::cache)? else { return Ok(Placement::BlobLost) };
                stamp = Some(self.folder.write_output(&path, digest, &bytes).map_err(Error::output)?);
                lock(&self.written).insert(artifact.clone());
            }
            stamps.push(stamp);
        }
        if let Some(before) = old.as_ref().and_then(|old| old.listed.contents.pdb.as_ref())
            && contents.pdb.as_ref() != Some(before)
        {
            lock(&self.outdated).push((before.path(&artifact), before.digest));
        }
        let listed = match &old {
            Some(Entry { listed, variant: Some(same), .. })
                if same == variant && listed.contents == contents && listed.stale == stale =>
            {
                listed.clone()
            }
            _ => Listed::new(variant, contents, stale).into(),
        };
        let mut ledger = lock(self.ledger);
        ledger.dirty |= old.is_none_or(|old| old.listed != listed);
        let entry = Entry { listed, variant: Some(variant.clone()), stamps: stamps.into(), round: ledger.round };
        ledger.entries.insert(artifact, entry);
        Ok(Placement::InPlace)
    }

    /// Leaves the file untouched if it would be the same, as after a restart.
    fn write_index(&self, ledger: &Ledger) -> io::Result<Stamp> {
        let write = |file: &mut dyn io::Write| {
            index::write(file, ledger.entries.iter().map(|(path, entry)| (&**path, &*entry.listed)))
        };
        let path = self.folder.path.join(INDEX_NAME);
        if let Some(stamp) = Stamp::at(&path).filter(|stamp| Some(*stamp) != ledger.index_stamp) {
            let mut hasher = blake3::Hasher::new();
            write(&mut hasher)?;
            if self.folder.holds(INDEX_NAME, Digest(hasher.finalize().into()), &mut None) {
                return Ok(stamp);
            }
        }
        self.folder.replace(INDEX_NAME, |file| write(file))
    }
}
