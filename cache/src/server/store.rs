//! The server's blobs and action results, as files of a [`Cache`] that evicts them alike.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use prost::Message;
use tempfile::NamedTempFile;
use tonic::Status;

use crate::reapi::{ActionResult, Digest, Function, Hasher};
use crate::{Cache, KeyHasher};

pub struct Store {
    cache: Cache,
    max_bytes: u64,
}

/// A blob on its way in. It takes no more bytes than its digest says.
pub struct Upload {
    file: NamedTempFile,
    hasher: Hasher,
    room: usize,
    function: Function,
    digest: Digest,
}

impl Store {
    pub fn open(folder: &Path, max_bytes: u64) -> io::Result<Self> {
        let cache = Cache::open(folder)?;
        cache.collect(max_bytes)?;
        Ok(Self { cache, max_bytes })
    }

    pub fn evict(&self) -> io::Result<()> {
        self.cache.collect_if_needed(self.max_bytes)
    }

    pub fn size(&self) -> u64 {
        self.cache.read_totals().map_or(0, |totals| totals.bytes)
    }

    /// The empty blob is always there.
    pub fn has(&self, function: Function, digest: &Digest) -> bool {
        self.cache.blobs.touch(blob_name(function, digest)) || *digest == function.digest(&[])
    }

    /// The blob, verified. An open file stays whole even if it is evicted meanwhile.
    pub fn read(&self, function: Function, digest: &Digest) -> Result<Box<dyn Read + Send>, Status> {
        if *digest == function.digest(&[]) {
            return Ok(Box::new(io::empty()));
        }
        let name = blob_name(function, digest);
        let mut hasher = function.hasher();
        let mut file = self.file(name)?;
        io::copy(&mut file, &mut hasher)?;
        if hasher.finish() != *digest {
            self.cache.blobs.remove(name)?;
            return Err(not_found());
        }
        file.rewind()?;
        Ok(Box::new(file))
    }

    pub fn begin(&self, function: Function, digest: Digest) -> Result<Upload, Status> {
        if digest.size_bytes < 0 || digest.size_bytes as u64 > self.max_bytes {
            return Err(Status::invalid_argument("the blob's size is negative, or larger than the whole cache"));
        }
        let room = digest.size_bytes as usize;
        Ok(Upload { file: self.cache.blobs.stage()?, hasher: function.hasher(), room, function, digest })
    }

    pub fn commit(&self, upload: Upload) -> Result<(), Status> {
        if upload.hasher.finish() != upload.digest {
            return Err(Status::invalid_argument("the data does not match its digest"));
        }
        Ok(self.cache.blobs.commit(upload.file, blob_name(upload.function, &upload.digest))?)
    }

    /// A result whose blobs are gone is a miss.
    pub fn result(&self, instance: &str, function: Function, action: &Digest) -> Result<ActionResult, Status> {
        let mut stored = Vec::new();
        self.file(result_name(instance, function, action))?.read_to_end(&mut stored)?;
        let (checksum, bytes) = stored.split_first_chunk().ok_or_else(not_found)?;
        if crate::Digest::of(bytes).0 != *checksum {
            return Err(not_found());
        }
        let result = ActionResult::decode(bytes).map_err(|_| not_found())?;
        if !blobs_of(&result).all(|digest| self.has(function, digest)) {
            return Err(not_found());
        }
        Ok(result)
    }

    pub fn set_result(
        &self,
        instance: &str,
        function: Function,
        action: &Digest,
        result: &ActionResult,
    ) -> io::Result<()> {
        let mut file = self.cache.blobs.stage()?;
        let bytes = result.encode_to_vec();
        file.write_all(&[&crate::Digest::of(&bytes).0[..], &bytes].concat())?;
        self.cache.blobs.commit(file, result_name(instance, function, action))
    }

    fn file(&self, name: crate::Digest) -> Result<File, Status> {
        self.cache
            .blobs
            .open(name)
            .map_err(|error| if error.kind() == io::ErrorKind::NotFound { not_found() } else { error.into() })
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let too_long = || io::Error::new(io::ErrorKind::InvalidInput, "the data is longer than its digest says");
        self.room = self.room.checked_sub(bytes.len()).ok_or_else(too_long)?;
        self.hasher.update(bytes);
        self.file.write_all(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn blobs_of(result: &ActionResult) -> impl Iterator<Item = &Digest> {
    let files = result.output_files.iter().map(|file| &file.digest);
    let folders = result.output_directories.iter().map(|folder| &folder.tree_digest);
    files.chain([&result.stdout_digest, &result.stderr_digest]).chain(folders).flatten()
}

/// Hashed again, so that no text from a client ever becomes a path.
fn name(kind: &str, function: Function, digest: &Digest) -> crate::Digest {
    let mut hasher = KeyHasher::new(kind);
    hasher.field("digest", function.resource(digest, false).as_bytes());
    hasher.finish().0
}

fn blob_name(function: Function, digest: &Digest) -> crate::Digest {
    name("blob", function, digest)
}

fn result_name(instance: &str, function: Function, action: &Digest) -> crate::Digest {
    name(&format!("result in {instance}"), function, action)
}

fn not_found() -> Status {
    Status::not_found("it is not in the cache")
}
