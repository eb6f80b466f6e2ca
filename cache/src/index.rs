//! Small records by key, in sled. Losing them costs time only, so a failed read is a miss.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use crate::{Key, Record, encode, lock, open_lock_file, sys};

/// sled's default is 1 GiB.
const MEMORY_BYTES: u64 = 16 << 20;
/// How exactly a record's last use is known. A finer clock would turn every read into a write.
pub(crate) const CLOCK_STEP: Duration = Duration::from_secs(3600);

pub struct Index {
    /// `None` if another process has it.
    disk: Option<Disk>,
    /// Stands in for a database that is another's or has failed.
    memory: Mutex<HashMap<Key, Vec<u8>>>,
    /// Records put since the cache was last measured.
    pub(crate) added: AtomicU64,
}

struct Disk {
    db: sled::Db,
    unflushed: AtomicBool,
    /// After one error sled refuses everything, even once the cause is gone.
    has_failed: AtomicBool,
    /// Marks the database to be discarded by the next process that opens it.
    damage_marker: PathBuf,
    _lock: File,
}

/// A record as the database holds it.
struct Stored<'a> {
    /// When it was last used, in clock steps.
    used: u32,
    checksum: [u8; 4],
    record: &'a [u8],
}

impl Index {
    /// A process that finds the index locked by another keeps its records in memory.
    pub(crate) fn open(cache: &Path) -> io::Result<Self> {
        let lock = open_lock_file(&cache.join("index.lock"))?;
        let disk = if lock.try_lock().is_ok() { Some(Disk::open(cache, lock)?) } else { None };
        Ok(Self { disk, memory: Mutex::default(), added: AtomicU64::new(0) })
    }

    /// Whether new records will be lost when this process exits, and the next could do better.
    pub fn has_failed(&self) -> bool {
        self.disk.as_ref().is_some_and(|disk| disk.has_failed.load(Relaxed))
    }

    pub fn get<R: Record>(&self, key: Key) -> Option<R> {
        let key = key.for_record::<R>();
        let Some(stored) = self.with_database(|db| db.get(key.0.0)) else {
            return postcard::from_bytes(lock(&self.memory).get(&key)?).ok();
        };
        let bytes = stored?;
        let stored = Stored::parse(&bytes)?;
        // A wrong record would be a wrong build, so sled's recovery from damage is not relied on.
        if stored.checksum != checksum(key, stored.record) {
            return None;
        }
        if stored.used != tick(SystemTime::now()) {
            self.insert(key, stored.record);
        }
        postcard::from_bytes(stored.record).ok()
    }

    pub fn put<R: Record>(&self, key: Key, record: &R) {
        self.insert(key.for_record::<R>(), &encode(record));
        self.added.fetch_add(1, Relaxed);
    }

    pub fn remove<R: Record>(&self, key: Key) {
        let key = key.for_record::<R>();
        if self.write(|db| db.remove(key.0.0)).is_none() {
            lock(&self.memory).remove(&key);
        }
    }

    /// Hands new records to the operating system. sled's timer is off, so that an idle process never wakes.
    pub fn flush(&self) {
        if self.disk.as_ref().is_some_and(|disk| disk.unflushed.swap(false, Relaxed)) {
            self.with_database(|db| db.flush());
        }
    }

    pub(crate) fn len(&self) -> u64 {
        self.with_database(|db| db.iter().try_fold(0, |count, entry| entry.map(|_| count + 1))).unwrap_or(0)
    }

    /// Removes the records last used before `horizon`, then the oldest beyond `max_records`. Returns how many are left.
    pub(crate) fn prune(&self, horizon: SystemTime, max_records: usize) -> u64 {
        if let Some(left) = self.write(|db| prune_database(db, horizon, max_records)) {
            return left as u64;
        }
        let mut memory = lock(&self.memory);
        let mut surplus = memory.len().saturating_sub(max_records);
        memory.retain(|_, _| {
            if surplus == 0 {
                return true;
            }
            surplus -= 1;
            false
        });
        memory.len() as u64
    }

    fn insert(&self, key: Key, record: &[u8]) {
        let stored = Stored { used: tick(SystemTime::now()), checksum: checksum(key, record), record }.to_bytes();
        if self.write(|db| db.insert(key.0.0, stored)).is_none() {
            lock(&self.memory).insert(key, record.to_vec());
        }
    }

    fn write<T>(&self, operation: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Option<T> {
        let value = self.with_database(operation)?;
        if let Some(disk) = &self.disk {
            disk.unflushed.store(true, Relaxed);
        }
        Some(value)
    }

    /// `None` if the database is another's or has failed.
    fn with_database<T>(&self, operation: impl FnOnce(&sled::Db) -> sled::Result<T>) -> Option<T> {
        if self.has_failed() {
            return None;
        }
        let disk = self.disk.as_ref()?;
        match panic::catch_unwind(AssertUnwindSafe(|| operation(&disk.db))) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(sled::Error::Io(error))) if is_machine_fault(&error) => {}
            _ => {
                let _ = File::create(&disk.damage_marker);
            }
        }
        tracing::warn!("the cache's index has failed; keeping new records in memory");
        disk.has_failed.store(true, Relaxed);
        None
    }
}

impl Disk {
    fn open(cache: &Path, lock: File) -> io::Result<Self> {
        let path = cache.join("index");
        let damage_marker = cache.join("index.damaged");
        let open = || sled::Config::new().cache_capacity(MEMORY_BYTES).flush_every_ms(None).path(&path).open();
        // On a damaged database sled can panic, or abort for want of memory. Then the marker outlives this process.
        let is_suspect = damage_marker.exists();
        fs_err::File::create(&damage_marker)?;
        let first_try = if is_suspect { None } else { panic::catch_unwind(AssertUnwindSafe(open)).ok() };
        let opened = match first_try {
            Some(Ok(db)) => Ok(db),
            Some(Err(sled::Error::Io(error))) if is_machine_fault(&error) => Err(error.into()),
            _ => {
                tracing::warn!("the cache's index is damaged; starting a new one");
                let _ = std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_file(&path));
                open()
            }
        };
        let _ = std::fs::remove_file(&damage_marker);
        Ok(Self { db: opened?, unflushed: false.into(), has_failed: false.into(), damage_marker, _lock: lock })
    }
}

impl<'a> Stored<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (used, rest) = bytes.split_first_chunk()?;
        let (checksum, record) = rest.split_first_chunk()?;
        Some(Self { used: u32::from_le_bytes(*used), checksum: *checksum, record })
    }

    fn to_bytes(&self) -> Vec<u8> {
        [&self.used.to_le_bytes(), &self.checksum, self.record].concat()
    }
}

/// Returns how many records are left.
fn prune_database(db: &sled::Db, horizon: SystemTime, max_records: usize) -> sled::Result<usize> {
    let mut records = Vec::new();
    for entry in db.iter() {
        let (key, bytes) = entry?;
        let used = Stored::parse(&bytes).map_or(0, |stored| stored.used);
        records.push((used, key));
    }
    records.sort_unstable();
    let expired = records.partition_point(|(used, _)| *used < tick(horizon));
    let surplus = expired.max(records.len().saturating_sub(max_records));
    for (_, key) in &records[..surplus] {
        db.remove(key)?;
    }
    Ok(records.len() - surplus)
}

/// Whether the fault is the machine's, and says nothing about the database.
fn is_machine_fault(error: &io::Error) -> bool {
    use io::ErrorKind::{QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | ReadOnlyFilesystem) || sys::is_exhaustion(error)
}

fn tick(time: SystemTime) -> u32 {
    (time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs() / CLOCK_STEP.as_secs()) as u32
}

fn checksum(key: Key, record: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&key.0.0);
    hasher.update(record);
    hasher.finalize().to_le_bytes()
}
