//! What is known of an output folder from one build to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shaderd_cache::Digest;

use super::index::{self, Contents, Listed, Listing};
use super::owner::Owner;
use crate::error::Result;
use crate::project::Variant;
use crate::sys::Stamp;
use crate::vfs::generated::INDEX_NAME;

#[derive(Default)]
pub struct Ledger {
    folder: PathBuf,
    pub(super) index_stamp: Option<Stamp>,
    pub(super) entries: BTreeMap<Arc<str>, LedgerEntry>,
    /// index.json does not say what `entries` does.
    pub(super) dirty: bool,
    /// Rises with each attempt at a build.
    pub(super) round: u64,
}

#[derive(Clone)]
pub(super) struct LedgerEntry {
    pub listed: Arc<Listed>,
    /// The variant that `listed` was made from, if it was not read from index.json.
    pub variant: Option<Variant>,
    /// One for each of [`Contents::files`], in that order.
    pub stamps: Box<[Option<Stamp>]>,
    /// The last attempt that wanted this entry.
    pub round: u64,
}

impl LedgerEntry {
    /// What one of [`Contents::files`] was last given, and any stamp that vouches for that.
    pub fn file(&self, position: usize) -> Option<(Digest, Option<Stamp>)> {
        let Contents { code, layout, pdb } = &self.listed.contents;
        let digest = [Some(*code), Some(*layout), pdb.as_ref().map(|pdb| pdb.digest)][position]?;
        Some((digest, self.stamps.get(position).copied().flatten()))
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
    pub(super) fn reload(&mut self, folder: &Path, owner: Owner) -> Result<()> {
        if self.folder != folder {
            *self = Self { folder: folder.to_owned(), ..Self::default() };
        }
        let path = folder.join(INDEX_NAME);
        let stamp = Stamp::at(&path);
        if stamp.is_some() && stamp == self.index_stamp {
            return Ok(());
        }
        let listing = index::read(&path)?;
        owner.claim(folder, &listing)?;
        for (path, listed) in listing {
            if self.entries.get(&path).is_none_or(|entry| entry.listed != listed) {
                self.entries.insert(path, LedgerEntry { listed, variant: None, stamps: Box::default(), round: 0 });
            }
        }
        self.dirty = true;
        Ok(())
    }
}
