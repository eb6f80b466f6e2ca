//! The index on the disk. sled lets only one process have it open.

use std::fs::{File, TryLockError};
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use super::operation::{IndexReply, Operation};
use crate::{Key, open_lock_file, sys};

/// sled's default is 1 GiB.
const MEMORY_BYTES: u64 = 16 << 20;
/// How exactly a record's last use is known. A finer clock would turn every read into a write.
pub const CLOCK_STEP: Duration = Duration::from_secs(3600);
const FOLDER: &str = "index";

pub struct Database {
    db: sled::Db,
    unflushed: AtomicBool,
    /// After one error sled refuses everything, even once the cause is gone.
    has_failed: AtomicBool,
    /// Marks the database to be discarded by the next process that opens it.
    damage_marker: PathBuf,
    _lock: File,
}

/// A record as the database holds it.
struct StoredRecord<'a> {
    /// When it was last used, in clock steps.
    used: u32,
    checksum: [u8; 4],
    record: &'a [u8],
}

/// Takes the lock that lets one process open the database of a cache. Returns `None` if another process has it.
pub fn try_lock(cache: &Path) -> io::Result<Option<File>> {
    let lock = open_lock_file(&cache.join("index.lock"))?;
    if lock.try_lock().is_err() {
        return Ok(None);
    }
    // A process that is exiting may lose our lock just before sled's own, and sled's refusal would pass for damage.
    if File::open(cache.join(FOLDER).join("db")).is_ok_and(|file| is_locked(&file)) {
        return Ok(None);
    }
    Ok(Some(lock))
}

impl Database {
    /// `lock` comes from [`try_lock`].
    pub fn open(cache: &Path, lock: File) -> io::Result<Self> {
        let path = cache.join(FOLDER);
        let damage_marker = cache.join("index.damaged");
        // On a damaged database sled can panic, or abort for want of memory. Then the marker outlives this process.
        let is_suspect = damage_marker.exists();
        fs_err::File::create(&damage_marker)?;
        let first_try = if is_suspect { None } else { panic::catch_unwind(|| open_sled(&path)).ok() };
        let opened = match first_try {
            Some(Ok(db)) => Ok(db),
            Some(Err(sled::Error::Io(error))) if is_machine_fault(&error) => Err(error.into()),
            _ => {
                tracing::warn!("the cache's index is damaged; starting a new one");
                let _ = std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_file(&path));
                open_sled(&path)
            }
        };
        let _ = std::fs::remove_file(&damage_marker);
        Ok(Self { db: opened?, unflushed: false.into(), has_failed: false.into(), damage_marker, _lock: lock })
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    /// `None` if the database has failed.
    pub fn apply(&self, operation: &Operation) -> Option<IndexReply> {
        if self.has_failed() {
            return None;
        }
        match panic::catch_unwind(AssertUnwindSafe(|| self.try_apply(operation))) {
            Ok(Ok(answer)) => return Some(answer),
            Ok(Err(sled::Error::Io(error))) if is_machine_fault(&error) => {}
            _ => {
                let _ = File::create(&self.damage_marker);
            }
        }
        tracing::warn!("the cache's index has failed; keeping new records in memory");
        self.has_failed.store(true, Relaxed);
        None
    }

    fn try_apply(&self, operation: &Operation) -> sled::Result<IndexReply> {
        match operation {
            Operation::Get(key) => return Ok(self.get(*key)?.map_or(IndexReply::Nothing, IndexReply::Record)),
            Operation::Count => {
                return self.db.iter().try_fold(0, |count, entry| entry.map(|_| count + 1)).map(IndexReply::Count);
            }
            Operation::Prune { horizon, max_records } => {
                return self.prune(*horizon, *max_records).map(IndexReply::Count);
            }
            Operation::Put(key, record) => self.put(*key, record)?,
            Operation::Remove(key) => self.remove(&key.0.0)?,
            Operation::Flush if self.unflushed.swap(false, Relaxed) => drop(self.db.flush()?),
            Operation::Flush => {}
        }
        Ok(IndexReply::Nothing)
    }

    fn get(&self, key: Key) -> sled::Result<Option<Vec<u8>>> {
        let bytes = self.db.get(key.0.0)?;
        // A wrong record would be a wrong build, so sled's recovery from damage is not relied on.
        let is_whole = |stored: &StoredRecord| stored.checksum == checksum(key, stored.record);
        let Some(stored) = bytes.as_deref().and_then(StoredRecord::parse).filter(is_whole) else { return Ok(None) };
        if stored.used != tick(SystemTime::now()) {
            self.put(key, stored.record)?;
        }
        Ok(Some(stored.record.to_vec()))
    }

    fn put(&self, key: Key, record: &[u8]) -> sled::Result<()> {
        let stored = StoredRecord { used: tick(SystemTime::now()), checksum: checksum(key, record), record };
        self.db.insert(key.0.0, stored.to_bytes())?;
        self.unflushed.store(true, Relaxed);
        Ok(())
    }

    fn remove(&self, key: &[u8]) -> sled::Result<()> {
        self.db.remove(key)?;
        self.unflushed.store(true, Relaxed);
        Ok(())
    }

    /// Returns how many records are left.
    fn prune(&self, horizon: SystemTime, max_records: usize) -> sled::Result<u64> {
        let mut records = Vec::new();
        for entry in self.db.iter() {
            let (key, bytes) = entry?;
            let used = StoredRecord::parse(&bytes).map_or(0, |stored| stored.used);
            records.push((used, key));
        }
        records.sort_unstable();
        let expired = records.partition_point(|(used, _)| *used < tick(horizon));
        let surplus = expired.max(records.len().saturating_sub(max_records));
        for (_, key) in &records[..surplus] {
            self.remove(key)?;
        }
        Ok((records.len() - surplus) as u64)
    }
}

fn is_locked(file: &File) -> bool {
    let attempt = file.try_lock();
    // Windows may be slow to unlock a file that is only closed. Wine reports an error here although it has unlocked.
    let _ = file.unlock();
    matches!(attempt, Err(TryLockError::WouldBlock))
}

/// sled keeps seven threads for ever, each of which looks for work once a second although it would be told of any. They
/// take their lazy timers from this thread. Its timer for flushing is off for the same reason.
fn open_sled(path: &Path) -> sled::Result<sled::Db> {
    let _timers = sys::LazyTimers::start();
    let db = sled::Config::new().cache_capacity(MEMORY_BYTES).flush_every_ms(None).path(path).open()?;
    // Opening a new database may not have started them yet.
    if !db.was_recovered() {
        db.flush()?;
    }
    Ok(db)
}

impl<'a> StoredRecord<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (used, rest) = bytes.split_first_chunk()?;
        let (checksum, record) = rest.split_first_chunk()?;
        Some(Self { used: u32::from_le_bytes(*used), checksum: *checksum, record })
    }

    fn to_bytes(&self) -> Vec<u8> {
        [&self.used.to_le_bytes(), &self.checksum, self.record].concat()
    }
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
