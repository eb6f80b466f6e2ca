//! Brings the output folder in line with a build's results, touching only what differs.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use shaderd_cache::{Blobs, Digest, lock};
use shaderd_proto::BuildRequest;

use super::folder::{FileState, Folder};
use super::index::{self, Contents, Listed};
use super::ledger::{Ledger, LedgerEntry};
use super::owner::Owner;
use crate::error::{Error, Result};
use crate::project::{Doubtful, Variant, is_selected};
use crate::sys::Stamp;
use crate::vfs::Protected;
use crate::vfs::generated::INDEX_NAME;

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
    /// The outputs that would replace a file of someone else's. They wait until it is known what the project reads.
    held_back: Mutex<Vec<HeldBack>>,
}

struct VariantFiles {
    variant: Variant,
    contents: Contents,
    stale: bool,
}

struct HeldBack {
    output: VariantFiles,
    may_replace_source: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ForeignFiles {
    Keep,
    Replace,
}

impl<'a> Writer<'a> {
    pub fn open(folder: Folder, ledger: &'a Mutex<Ledger>, blobs: &'a Blobs, owner: Owner) -> Result<Self> {
        lock(ledger).reload(&folder.path, owner)?;
        Ok(Self {
            folder,
            ledger,
            blobs,
            written: Mutex::default(),
            outdated: Mutex::default(),
            held_back: Mutex::default(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// Starts an attempt: every entry is obsolete until its variant is placed.
    pub fn begin_round(&self) {
        lock(self.ledger).round += 1;
        lock(&self.held_back).clear();
    }

    /// Puts a variant's files in place.
    pub fn place(&self, variant: &Variant, contents: Contents) -> Result<Placement> {
        self.put(VariantFiles { variant: variant.clone(), contents, stale: false }, ForeignFiles::Keep)
    }

    /// Keeps the last good files of a variant that failed, if it has any, and marks them as stale.
    pub fn keep_last_good(&self, variant: &Variant) -> Result<()> {
        let last_good = lock(self.ledger).entries.get(variant.artifact_path().as_str()).map(|old| old.listed.clone());
        if let Some(listed) = last_good {
            self.put(
                VariantFiles { variant: variant.clone(), contents: listed.contents.clone(), stale: true },
                ForeignFiles::Keep,
            )?;
        }
        Ok(())
    }

    /// Whether an output is waiting to replace a file that a shader could read.
    pub fn may_replace_source(&self) -> bool {
        lock(&self.held_back).iter().any(|held| held.may_replace_source)
    }

    pub fn has_changes(&self) -> bool {
        lock(self.ledger).dirty || !lock(&self.held_back).is_empty() || !lock(&self.written).is_empty()
    }

    /// Fails if an output is, or would replace, one of these files. Otherwise it places the last ones.
    pub fn settle(&self, protected: &Protected) -> Result<()> {
        let held_back = std::mem::take(&mut *lock(&self.held_back));
        self.withdraw(protected)?;
        for HeldBack { output, .. } in &held_back {
            self.check(protected, &output.variant, &output.contents)?;
        }
        for HeldBack { output, .. } in held_back {
            if self.put(output, ForeignFiles::Replace)? == Placement::BlobLost {
                return Err(Error::environment("the cache lost an output during the build").hint("build again"));
            }
        }
        Ok(())
    }

    /// An output can be put where an include is then looked for. With no entry, such a new file is removed again.
    fn withdraw(&self, protected: &Protected) -> Result<()> {
        let Ledger { entries, dirty, round, .. } = &mut *lock(self.ledger);
        let mut result = Ok(());
        entries.retain(|_, entry| {
            let Some(variant) = entry.variant.as_ref().filter(|_| entry.round == *round) else { return true };
            if entry.stamps.iter().all(|stamp| stamp.is_some_and(|stamp| !protected.has(stamp))) {
                return true;
            }
            let Err(refusal) = self.check(protected, variant, &entry.listed.contents) else { return true };
            (result, *dirty) = (Err(refusal), true);
            false
        });
        result
    }

    fn check(&self, protected: &Protected, variant: &Variant, contents: &Contents) -> Result<()> {
        let files = contents.files(&variant.artifact_path());
        files.iter().try_for_each(|(path, _)| protected.check(&self.folder.path.join(path))).map_err(|refusal| {
            refusal.context(variant.name()).hint("change the shader's `output`, or the project's `out`")
        })
    }

    /// Keeps the files of these sources that this attempt has not placed, and marks them as stale. Returns for each how many
    /// of its variants the request covers.
    pub fn spare(&self, request: &BuildRequest, sources: &[Doubtful]) -> Vec<u64> {
        let Ledger { entries, dirty, round, .. } = &mut *lock(self.ledger);
        let mut covered = vec![0; sources.len()];
        for (artifact, entry) in entries.iter_mut().filter(|(_, entry)| entry.round != *round && !sources.is_empty()) {
            let named = entry.listed.entry(artifact);
            if is_selected(request, &named.shader, &named.target)
                && let Some(source) = sources.iter().position(|source| source.may_be(&named.shader))
                && !self.has_lost_a_file(artifact, &entry.listed)
            {
                *dirty |= !entry.listed.stale;
                entry.listed = entry.listed.made_stale().into();
                entry.round = *round;
                covered[source] += 1;
            }
        }
        covered
    }

    /// Writes index.json, and returns how many variants had a file written. For a `finished` build, it first
    /// removes the outputs of variants that the build would have covered and that no longer exist.
    pub fn close(self, finished: Option<&BuildRequest>) -> Result<u64> {
        let ledger = &mut *lock(self.ledger);
        self.remove_obsolete(ledger, finished.filter(|request| request.usage.is_none())).map_err(Error::output)?;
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

    /// Removes the unplaced entries that a `finished` build covers, or that have lost a file.
    fn remove_obsolete(&self, ledger: &mut Ledger, finished: Option<&BuildRequest>) -> io::Result<()> {
        let mut obsolete = Vec::new();
        let mut files = Vec::new();
        let unplaced = ledger.entries.iter().filter(|(_, entry)| entry.round != ledger.round);
        for (artifact, LedgerEntry { listed, .. }) in unplaced {
            let is_covered = |request| {
                let entry = listed.entry(artifact);
                is_selected(request, &entry.shader, &entry.target)
            };
            if finished.is_some_and(is_covered) || self.has_lost_a_file(artifact, listed) {
                obsolete.push(artifact.clone());
                files.extend(listed.contents.files(artifact));
            }
        }
        self.remove_files(
            files,
            ledger.entries.iter().filter(|(artifact, _)| obsolete.binary_search(artifact).is_err()),
        )?;
        for artifact in obsolete {
            ledger.entries.remove(&artifact);
            ledger.dirty = true;
        }
        Ok(())
    }

    fn has_lost_a_file(&self, artifact: &str, listed: &Listed) -> bool {
        listed
            .contents
            .files(artifact)
            .iter()
            .any(|(path, _)| matches!(self.folder.path.join(path).try_exists(), Ok(false)))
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
        kept: impl Iterator<Item = (&'k Arc<str>, &'k LedgerEntry)>,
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

    fn put(&self, output: VariantFiles, foreign_files: ForeignFiles) -> Result<Placement> {
        let artifact = Arc::<str>::from(output.variant.artifact_path());
        let old = lock(self.ledger).entries.get(&artifact).cloned();
        let files = output.contents.files(&artifact);
        let look = |(position, (path, digest)): (usize, &(String, Digest))| {
            self.folder.look(path, *digest, old.as_ref().and_then(|old| old.file(position)))
        };
        let found = Vec::from_iter(files.iter().enumerate().map(look));
        let is_foreign = |found: &FileState| matches!(found, FileState::Foreign { .. });
        let is_held_back = foreign_files == ForeignFiles::Keep && found.iter().any(is_foreign);
        let mut stamps = Vec::new();
        for ((path, digest), found) in files.iter().zip(&found) {
            if let FileState::Wanted(stamp) = found {
                stamps.push(*stamp);
                continue;
            }
            let Some(bytes) = self.blobs.get(*digest).map_err(Error::cache)? else { return Ok(Placement::BlobLost) };
            if !is_held_back {
                stamps.push(Some(self.folder.write_output(path, *digest, &bytes).map_err(Error::output)?));
                lock(&self.written).insert(artifact.clone());
            }
        }
        if is_held_back {
            let may_replace_source =
                found.iter().any(|found| matches!(found, FileState::Foreign { may_be_source: true }));
            lock(&self.held_back).push(HeldBack { output, may_replace_source });
        } else {
            self.enter(artifact, output, stamps, old);
        }
        Ok(Placement::InPlace)
    }

    /// Notes in the ledger that its files are in place.
    fn enter(&self, artifact: Arc<str>, output: VariantFiles, stamps: Vec<Option<Stamp>>, old: Option<LedgerEntry>) {
        let VariantFiles { variant, contents, stale } = output;
        if let Some(before) = old.as_ref().and_then(|old| old.listed.contents.pdb.as_ref())
            && contents.pdb.as_ref() != Some(before)
        {
            lock(&self.outdated).push((before.path(&artifact), before.digest));
        }
        let listed = match &old {
            Some(LedgerEntry { listed, variant: Some(same), .. })
                if *same == variant && listed.contents == contents && listed.stale == stale =>
            {
                listed.clone()
            }
            _ => Listed::new(&variant, contents, stale).into(),
        };
        let mut ledger = lock(self.ledger);
        ledger.dirty |= old.is_none_or(|old| old.listed != listed);
        let entry = LedgerEntry { listed, variant: Some(variant), stamps: stamps.into(), round: ledger.round };
        ledger.entries.insert(artifact, entry);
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
            if let FileState::Wanted(_) = self.folder.look(INDEX_NAME, Digest(hasher.finalize().into()), None) {
                return Ok(stamp);
            }
        }
        self.folder.replace(INDEX_NAME, |file| write(file))
    }
}
