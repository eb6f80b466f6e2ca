//! Small records by key, in sled. Losing them costs time only, so a failed read is a miss.

use std::fs::File;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Key;

/// sled's default is 1 GiB.
const MEMORY_BYTES: u64 = 16 << 20;

/// How exactly a record's last use is known. A finer clock would turn every read into a write.
pub(crate) const CLOCK_STEP: Duration = Duration::from_secs(3600);

pub struct Index {
    db: sled::Db,
    unflushed: AtomicBool,
    /// Marks the database to be discarded by the next process that opens it.
    damage_marker: Option<PathBuf>,
    _lock: Option<File>,
}

impl Index {
    /// A process that finds the index locked by another gets a temporary one.
    pub(crate) fn open(cache: &Path) -> io::Result<Self> {
        let lock = fs_err::File::create(cache.join("index.lock"))?.into_file();
        if lock.try_lock().is_err() {
            let db = config().temporary(true).open()?;
            return Ok(Self { db, unflushed: false.into(), damage_marker: None, _lock: None });
        }
        let (path, damage_marker) = (cache.join("index"), cache.join("index.damaged"));
        let open = || config().path(&path).open();
        // sled can panic on a damaged database.
        let opened = (!damage_marker.exists()).then(|| panic::catch_unwind(AssertUnwindSafe(open)));
        let db = match opened {
            Some(Ok(Ok(db))) => db,
            _ => {
                tracing::warn!("the cache's index is damaged; starting a new one");
                let _ = std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_file(&path));
                let _ = std::fs::remove_file(&damage_marker);
                open()?
            }
        };
        Ok(Self { db, unflushed: false.into(), damage_marker: Some(damage_marker), _lock: Some(lock) })
    }

    /// Whether records will be gone when this process exits.
    pub fn is_temporary(&self) -> bool {
        self.damage_marker.is_none()
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let stored = self.guarded(|db| db.get(key.0.0))??;
        let (used, record) = split(&stored)?;
        if used != tick(SystemTime::now()) {
            self.insert(key, record);
        }
        postcard::from_bytes(record).ok()
    }

    pub fn put<T: Serialize>(&self, key: Key, record: &T) {
        self.insert(key, &postcard::to_stdvec(record).expect("records hold only plain data"));
    }

    /// Hands new records to the operating system. sled's timer is off, so that an idle process never wakes.
    pub fn flush(&self) {
        if self.unflushed.swap(false, Ordering::Relaxed) {
            self.guarded(|db| db.flush());
        }
    }

    pub(crate) fn len(&self) -> u64 {
        self.guarded(|db| db.iter().try_fold(0, |count, entry| entry.map(|_| count + 1))).unwrap_or(0)
    }

    /// Removes the records last used before `horizon`, then the oldest beyond `max_records`.
    pub(crate) fn prune(&self, horizon: SystemTime, max_records: usize) {
        self.guarded(|db| {
            let mut records = Vec::new();
            for entry in db.iter() {
                let (key, stored) = entry?;
                records.push((split(&stored).map_or(0, |(used, _)| used), key));
            }
            records.sort_unstable();
            let expired = records.partition_point(|(used, _)| *used < tick(horizon));
            let surplus = expired.max(records.len().saturating_sub(max_records));
            records[..surplus].iter().try_for_each(|(_, key)| db.remove(key).map(drop))
        });
        self.unflushed.store(true, Ordering::Relaxed);
    }

    fn insert(&self, key: Key, record: &[u8]) {
        let stored = [&tick(SystemTime::now()).to_le_bytes(), record].concat();
        self.guarded(|db| db.insert(key.0.0, stored));
        self.unflushed.store(true, Ordering::Relaxed);
    }

    fn guarded<T>(&self, operation: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Option<T> {
        match panic::catch_unwind(AssertUnwindSafe(|| operation(&self.db))) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(sled::Error::Io(error))) if error.kind() == io::ErrorKind::StorageFull => {}
            _ => drop(self.damage_marker.as_ref().map(File::create)),
        }
        None
    }
}

fn config() -> sled::Config {
    sled::Config::new().cache_capacity(MEMORY_BYTES).flush_every_ms(None)
}

fn tick(time: SystemTime) -> u32 {
    (time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs() / CLOCK_STEP.as_secs()) as u32
}

fn split(stored: &[u8]) -> Option<(u32, &[u8])> {
    let (used, record) = stored.split_first_chunk()?;
    Some((u32::from_le_bytes(*used), record))
}
