//! Blobs as files named by their digest. A file's modification time is its last use.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::files::{self, in_folder};
use crate::{Digest, sys};

/// No write takes this long, so an older staged file was left by a killed process.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

pub struct Blobs {
    folder: PathBuf,
    staging: PathBuf,
    /// Bytes written since the store was last measured.
    pub(crate) added: AtomicU64,
}

pub(crate) struct BlobFile {
    pub digest: Digest,
    pub size: u64,
    pub used: SystemTime,
}

impl Blobs {
    pub(crate) fn new(cache: &Path) -> Self {
        Self { folder: cache.join("blobs"), staging: cache.join("staging"), added: AtomicU64::new(0) }
    }

    /// Stores `bytes`, replacing any damaged copy.
    pub fn put(&self, bytes: &[u8]) -> io::Result<Digest> {
        let digest = Digest::of(bytes);
        if self.touch(digest) && self.read_verified(digest).is_ok_and(|stored| stored.is_some()) {
            return Ok(digest);
        }
        // The folder may be deleted between staging and commit.
        in_folder(&self.staging, || {
            let mut file = self.stage()?;
            file.write_all(bytes)?;
            self.commit(file, digest)?;
            Ok(digest)
        })
    }

    pub(crate) fn stage(&self) -> io::Result<NamedTempFile> {
        in_folder(&self.staging, || tempfile::Builder::new().make_in(&self.staging, sys::create_private))
    }

    /// Gives a staged file its name, atomically.
    pub(crate) fn commit(&self, file: NamedTempFile, name: Digest) -> io::Result<()> {
        let size = file.as_file().metadata()?.len();
        files::persist(file, &self.path(name))?;
        self.added.fetch_add(size, Ordering::Relaxed);
        Ok(())
    }

    /// The file as it is, for a caller that verifies it.
    pub(crate) fn open(&self, name: Digest) -> io::Result<std::fs::File> {
        self.touch(name);
        files::retrying(|| std::fs::File::open(self.path(name)))
    }

    /// The blob, or `None` if it is gone or damaged.
    pub fn get(&self, digest: Digest) -> io::Result<Option<Vec<u8>>> {
        self.touch(digest);
        self.read_verified(digest)
    }

    /// Marks the blob as used just now, and tells whether it is there.
    pub fn touch(&self, digest: Digest) -> bool {
        let path = self.path(digest);
        match sys::set_modified_now(&path) {
            Ok(()) => true,
            Err(error) if error.kind() == io::ErrorKind::NotFound => false,
            Err(_) => path.is_file(),
        }
    }

    /// A damaged blob is removed, so that the next look-up misses.
    pub(crate) fn read_verified(&self, digest: Digest) -> io::Result<Option<Vec<u8>>> {
        match files::read_file(&self.path(digest)) {
            Ok(bytes) if Digest::of(&bytes) == digest => Ok(Some(bytes)),
            Ok(_) => {
                tracing::warn!("removing the damaged blob {digest}");
                self.remove(digest)?;
                Ok(None)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn remove(&self, digest: Digest) -> io::Result<()> {
        match files::remove_file(&self.path(digest)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    pub(crate) fn last_use(&self, digest: Digest) -> Option<SystemTime> {
        self.path(digest).metadata().ok()?.modified().ok()
    }

    /// Every blob. Files that come and go meanwhile may be missed.
    pub(crate) fn list(&self) -> Vec<BlobFile> {
        let entry = |file: std::fs::DirEntry| {
            let digest = file.file_name().to_str()?.parse().ok()?;
            let metadata = file.metadata().ok()?;
            Some(BlobFile { digest, size: metadata.len(), used: metadata.modified().ok()? })
        };
        children(&self.folder).flat_map(|shard| children(&shard.path())).filter_map(entry).collect()
    }

    pub(crate) fn remove_abandoned_writes(&self) {
        for file in children(&self.staging) {
            let Ok(written) = file.metadata().and_then(|metadata| metadata.modified()) else { continue };
            if written.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
                let _ = std::fs::remove_file(file.path());
            }
        }
    }

    fn path(&self, digest: Digest) -> PathBuf {
        let hex = digest.to_string();
        self.folder.join(&hex[..2]).join(hex)
    }
}

pub(crate) fn children(folder: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten()
}
