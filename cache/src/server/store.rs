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
        self.cache.recorded_size().map_or(0, |[bytes, _]| bytes)
    }

    /// The empty blob is always there.
    pub fn has(&self, function: Function, digest: &Digest) -> bool {
        self.cache.blobs.touch(name("blob", function, digest)) || *digest == function.digest(&[])
    }

    /// The blob, verified. An open file stays whole even if it is evicted meanwhile.
    pub fn read(&self, function: Function, digest: &Digest) -> Result<Box<dyn Read + Send>, Status> {
        if *digest == function.digest(&[]) {
            return Ok(Box::new(io::empty()));
        }
        let (name, mut hasher) = (name("blob", function, digest), function.hasher());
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
        let room = u64::try_from(digest.size_bytes).ok().filter(|size| *size <= self.max_bytes);
        let room = room
            .ok_or_else(|| Status::invalid_argument("the blob's size is negative, or larger than the whole cache"))?
            as usize;
        Ok(Upload { file: self.cache.blobs.stage()?, hasher: function.hasher(), room, function, digest })
    }

    pub fn commit(&self, upload: Upload) -> Result<(), Status> {
        if upload.hasher.finish() != upload.digest {
            return Err(Status::invalid_argument("the data does not match its digest"));
        }
        Ok(self.cache.blobs.commit(upload.file, name("blob", upload.function, &upload.digest))?)
    }

    /// A result whose blobs are gone is a miss.
    pub fn result(&self, instance: &str, function: Function, action: &Digest) -> Result<ActionResult, Status> {
        let mut stored = Vec::new();
        self.file(result_name(instance, function, action))?.read_to_end(&mut stored)?;
        let intact = stored.split_first_chunk().filter(|(checksum, bytes)| crate::Digest::of(bytes).0 == **checksum);
        let result = intact.and_then(|(_, bytes)| ActionResult::decode(bytes).ok()).ok_or_else(not_found)?;
        let files =
            result.output_files.iter().map(|file| &file.digest).chain([&result.stdout_digest, &result.stderr_digest]);
        let is_whole = files
            .chain(result.output_directories.iter().map(|folder| &folder.tree_digest))
            .flatten()
            .all(|digest| self.has(function, digest));
        is_whole.then_some(result).ok_or_else(not_found)
    }

    pub fn set_result(
        &self,
        instance: &str,
        function: Function,
        action: &Digest,
        result: &ActionResult,
    ) -> io::Result<()> {
        let (mut file, bytes) = (self.cache.blobs.stage()?, result.encode_to_vec());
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
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Hashed again, so that no text from a client ever becomes a path.
fn name(kind: &str, function: Function, digest: &Digest) -> crate::Digest {
    let mut hasher = KeyHasher::new(kind);
    hasher.field("digest", function.resource(digest, false).as_bytes());
    hasher.finish().0
}

fn result_name(instance: &str, function: Function, action: &Digest) -> crate::Digest {
    name(&format!("result in {instance}"), function, action)
}

fn not_found() -> Status {
    Status::not_found("it is not in the cache")
}
