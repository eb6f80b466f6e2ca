//! The cache as a whole: opening it, measuring it, holding it to its size, and finding damage.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use crate::files::in_folder;
use crate::index::CLOCK_STEP;
use crate::{Blobs, Index, Lease, Transport, lease};

/// A new format gets a new folder, so versions never read or damage each other's data.
const FORMAT_FOLDER: &str = "v1";
const TOTALS_FILE: &str = "size";

/// The index may hold a record for each this many bytes of the size cap, but never fewer than `MIN_RECORDS`.
const BYTES_PER_RECORD: u64 = 4096;
const MIN_RECORDS: u64 = 2_000;

/// Eviction frees this share of the cap beyond what it must, so that the next write does not start it again.
const HEADROOM_DIVISOR: u64 = 10;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub blobs: u64,
    pub bytes: u64,
    pub records: u64,
}

/// Running totals save each process a scan of everything. Racing updates only delay a collection.
pub(crate) struct Totals {
    /// The size of the blobs.
    pub bytes: u64,
    /// The most records that there can be.
    pub records: u64,
}

pub struct Cache {
    pub blobs: Blobs,
    pub index: Index,
    folder: PathBuf,
}

impl Cache {
    /// Opens the cache under `root`, creating it if need be. While another process has its index, records stay in memory.
    pub fn open(root: &Path) -> io::Result<Self> {
        Self::open_with(root, None)
    }

    /// The same, but all processes that have a `transport` share the index.
    pub fn open_with(root: &Path, transport: Option<Box<dyn Transport>>) -> io::Result<Self> {
        let folder = root.join(FORMAT_FOLDER);
        fs_err::create_dir_all(&folder)?;
        Ok(Self { blobs: Blobs::new(&folder), index: Index::open(&folder, transport)?, folder })
    }

    /// The blobs of the cache under `root`, for a process that needs no records.
    pub fn blobs_in(root: &Path) -> Blobs {
        Blobs::new(&root.join(FORMAT_FOLDER))
    }

    /// The folder of this format version, for data that callers keep beside the cache.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Protects every blob that is stored or used from now until the lease is dropped.
    pub fn lease(&self) -> io::Result<Lease> {
        Lease::take(&self.leases_folder())
    }

    fn leases_folder(&self) -> PathBuf {
        self.folder.join("leases")
    }

    pub fn usage(&self) -> Usage {
        let blobs = self.blobs.list();
        Usage { blobs: blobs.len() as u64, bytes: blobs.iter().map(|blob| blob.size).sum(), records: self.index.len() }
    }

    /// Collects if enough was written to pass `max_bytes`. It is cheap to call after every build.
    pub fn collect_if_needed(&self, max_bytes: u64) -> io::Result<()> {
        let added_bytes = self.blobs.added.swap(0, Ordering::Relaxed);
        let added_records = self.index.added.swap(0, Ordering::Relaxed);
        if added_bytes == 0 && added_records == 0 {
            return Ok(());
        }
        if let Some(mut totals) = self.read_totals() {
            totals.bytes += added_bytes;
            totals.records += added_records;
            if totals.bytes <= max_bytes && totals.records <= max_records(max_bytes) {
                return self.write_totals(totals);
            }
        }
        self.collect(max_bytes)?;
        Ok(())
    }

    /// Evicts the least recently used blobs until the rest fit `max_bytes`, and returns how many went.
    /// Blobs that a running build has used stay, even if the cache is then too large.
    pub fn collect(&self, max_bytes: u64) -> io::Result<u64> {
        self.blobs.remove_abandoned_writes();
        let mut blobs = self.blobs.list();
        let protected_from = lease::oldest(&self.leases_folder());
        let mut total: u64 = blobs.iter().map(|blob| blob.size).sum();
        let goal = if total > max_bytes { less_headroom(max_bytes) } else { total };

        blobs.sort_unstable_by_key(|blob| blob.used);
        let mut evicted = 0;
        let mut horizon = SystemTime::UNIX_EPOCH;
        for blob in blobs {
            if total <= goal || protected_from.is_some_and(|start| blob.used >= start) {
                break;
            }
            // A build may have used it since the listing.
            if self.blobs.last_use(blob.digest) != Some(blob.used) {
                continue;
            }
            match self.blobs.remove(blob.digest) {
                // Another program has it open. It goes the next time.
                Err(error) if error.kind() == io::ErrorKind::ResourceBusy => continue,
                removed => removed?,
            }
            total -= blob.size;
            evicted += 1;
            horizon = blob.used - CLOCK_STEP;
        }
        let records = self.index.prune(horizon, less_headroom(max_records(max_bytes)) as usize);
        self.write_totals(Totals { bytes: total, records })?;
        Ok(evicted)
    }

    /// Reads every blob, removes the damaged ones and returns their number.
    pub fn verify(&self) -> io::Result<u64> {
        let mut damaged = 0;
        for blob in self.blobs.list() {
            let is_there = self.blobs.last_use(blob.digest).is_some();
            if is_there && self.blobs.read_verified(blob.digest)?.is_none() {
                damaged += 1;
            }
        }
        Ok(damaged)
    }

    pub(crate) fn read_totals(&self) -> Option<Totals> {
        let text = std::fs::read_to_string(self.folder.join(TOTALS_FILE)).ok()?;
        let (bytes, records) = text.split_once(' ')?;
        Some(Totals { bytes: bytes.parse().ok()?, records: records.parse().ok()? })
    }

    fn write_totals(&self, Totals { bytes, records }: Totals) -> io::Result<()> {
        in_folder(&self.folder, || fs_err::write(self.folder.join(TOTALS_FILE), format!("{bytes} {records}")))
    }
}

fn less_headroom(limit: u64) -> u64 {
    limit - limit / HEADROOM_DIVISOR
}

fn max_records(max_bytes: u64) -> u64 {
    (max_bytes / BYTES_PER_RECORD).max(MIN_RECORDS)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Digest;
    use crate::record::tests::Number;

    /// Stores 100 bytes, and waits until the file system's clock has moved on.
    fn put(cache: &Cache, fill: u8) -> Digest {
        let digest = cache.blobs.put(&[fill; 100]).unwrap();
        std::thread::sleep(Duration::from_millis(20));
        digest
    }

    #[test]
    fn the_least_recently_used_blob_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        let blobs = [1, 2, 3].map(|fill| put(&cache, fill));
        cache.blobs.get(blobs[0]).unwrap();

        assert_eq!(cache.collect(250).unwrap(), 1);
        assert_eq!(blobs.map(|blob| cache.blobs.touch(blob)), [true, false, true]);
    }

    #[test]
    fn records_with_no_blob_are_held_to_their_number_too() {
        let folder = tempfile::tempdir().unwrap();
        // The second finds the index locked.
        for cache in [Cache::open(folder.path()).unwrap(), Cache::open(folder.path()).unwrap()] {
            let keys = (0..3 * MIN_RECORDS).map(|number| crate::Key(Digest::of(&number.to_le_bytes())));
            for key in keys.clone() {
                cache.index.put(key, &Number::<1>(0));
                cache.collect_if_needed(1).unwrap();
            }
            let left = keys.filter_map(|key| cache.index.get::<Number<1>>(key)).count() as u64;
            assert!((MIN_RECORDS / 2..=MIN_RECORDS).contains(&left), "{left}");
        }
    }

    #[test]
    fn a_lease_protects_what_its_build_used_from_another_process() {
        let folder = tempfile::tempdir().unwrap();
        let builder = Cache::open(folder.path()).unwrap();
        let collector = Cache::open(folder.path()).unwrap();
        let unused = put(&builder, 1);
        let reused = put(&builder, 2);
        let lease = builder.lease().unwrap();
        builder.blobs.touch(reused);
        let new = put(&builder, 3);

        assert_eq!(collector.collect(0).unwrap(), 1);
        assert_eq!([unused, reused, new].map(|blob| builder.blobs.touch(blob)), [false, true, true]);
        drop(lease);
        assert_eq!(collector.collect(0).unwrap(), 2);
    }
}
