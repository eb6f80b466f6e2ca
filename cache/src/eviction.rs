//! Measuring the cache, holding it to its size, and finding damage.

use std::io;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use crate::index::CLOCK_STEP;
use crate::{Cache, lease};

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

impl Cache {
    pub fn usage(&self) -> Usage {
        let blobs = self.blobs.list();
        Usage { blobs: blobs.len() as u64, bytes: blobs.iter().map(|blob| blob.size).sum(), records: self.index.len() }
    }

    /// Collects if enough was written to pass `max_bytes`. It is cheap to call after every build.
    pub fn collect_if_needed(&self, max_bytes: u64) -> io::Result<()> {
        let added = [&self.blobs.added, &self.index.added].map(|count| count.swap(0, Ordering::Relaxed));
        if added == [0, 0] {
            return Ok(());
        }
        // Running totals save each process a scan of everything. Racing updates only delay a collection.
        match self.recorded_size().map(|[bytes, records]| [bytes + added[0], records + added[1]]) {
            Some(totals @ [bytes, records]) if bytes <= max_bytes && records <= max_records(max_bytes) => {
                self.record_size(totals)
            }
            _ => self.collect(max_bytes).map(drop),
        }
    }

    /// Evicts the least recently used blobs until the rest fit `max_bytes`, and returns how many went.
    /// Blobs that a running build has used stay, even if the cache is then too large.
    pub fn collect(&self, max_bytes: u64) -> io::Result<u64> {
        self.blobs.remove_abandoned_writes();
        let mut blobs = self.blobs.list();
        let protected_from = lease::oldest(&self.leases_folder());
        let mut total: u64 = blobs.iter().map(|blob| blob.size).sum();
        let goal = if total > max_bytes { max_bytes - max_bytes / HEADROOM_DIVISOR } else { total };

        blobs.sort_unstable_by_key(|blob| blob.used);
        let (mut evicted, mut horizon) = (0, SystemTime::UNIX_EPOCH);
        for blob in blobs {
            if total <= goal || protected_from.is_some_and(|start| blob.used >= start) {
                break;
            }
            // A build may have used it since the listing.
            if self.blobs.last_use(blob.digest) == Some(blob.used) {
                self.blobs.remove(blob.digest)?;
                (total, evicted, horizon) = (total - blob.size, evicted + 1, blob.used - CLOCK_STEP);
            }
        }
        let records = max_records(max_bytes);
        self.record_size([total, self.index.prune(horizon, (records - records / HEADROOM_DIVISOR) as usize)])?;
        Ok(evicted)
    }

    /// Reads every blob, removes the damaged ones and returns their number.
    pub fn verify(&self) -> io::Result<u64> {
        let mut damaged = 0;
        for blob in self.blobs.list() {
            let is_there = self.blobs.last_use(blob.digest).is_some();
            damaged += u64::from(is_there && self.blobs.read_verified(blob.digest)?.is_none());
        }
        Ok(damaged)
    }

    /// The bytes of the blobs, and the most records that there can be.
    pub(crate) fn recorded_size(&self) -> Option<[u64; 2]> {
        let text = std::fs::read_to_string(self.folder.join("size")).ok()?;
        let (bytes, records) = text.split_once(' ')?;
        Some([bytes.parse().ok()?, records.parse().ok()?])
    }

    fn record_size(&self, [bytes, records]: [u64; 2]) -> io::Result<()> {
        crate::in_folder(&self.folder, || fs_err::write(self.folder.join("size"), format!("{bytes} {records}")))
    }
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
        let (builder, collector) = (Cache::open(folder.path()).unwrap(), Cache::open(folder.path()).unwrap());
        let (unused, reused) = (put(&builder, 1), put(&builder, 2));
        let lease = builder.lease().unwrap();
        builder.blobs.touch(reused);
        let new = put(&builder, 3);

        assert_eq!(collector.collect(0).unwrap(), 1);
        assert_eq!([unused, reused, new].map(|blob| builder.blobs.touch(blob)), [false, true, true]);
        drop(lease);
        assert_eq!(collector.collect(0).unwrap(), 2);
    }
}
