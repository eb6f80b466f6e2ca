//! Small records by key, in sled. Losing them costs time only, so a failed read is a miss.

mod database;
mod operation;
mod sharing;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

pub(crate) use self::database::CLOCK_STEP;
use self::operation::{IndexReply, Operation};
use self::sharing::SharedIndex;
pub use self::sharing::{Answerer, Exchange, Keeper, Serving, Transport};
use crate::{Key, Record, encode};

pub struct Index {
    shared: Arc<SharedIndex>,
    /// Records put since the cache was last measured.
    pub(crate) added: AtomicU64,
}

impl Index {
    pub(crate) fn open(cache: &Path, transport: Option<Box<dyn Transport>>) -> io::Result<Self> {
        Ok(Self { shared: SharedIndex::open(cache, transport)?, added: AtomicU64::new(0) })
    }

    /// Whether new records will be lost when this process exits, and the next could do better.
    pub fn has_failed(&self) -> bool {
        self.shared.has_failed()
    }

    /// Where its records went last.
    pub fn keeper(&self) -> Keeper {
        self.shared.keeper()
    }

    pub fn get<R: Record>(&self, key: Key) -> Option<R> {
        let IndexReply::Record(bytes) = self.shared.apply(Operation::Get(key.for_record::<R>())) else { return None };
        postcard::from_bytes(&bytes).ok()
    }

    pub fn put<R: Record>(&self, key: Key, record: &R) {
        self.shared.apply(Operation::Put(key.for_record::<R>(), encode(record)));
        self.added.fetch_add(1, Relaxed);
    }

    pub fn remove<R: Record>(&self, key: Key) {
        self.shared.apply(Operation::Remove(key.for_record::<R>()));
    }

    /// Hands new records to the operating system.
    pub fn flush(&self) {
        self.shared.apply(Operation::Flush);
    }

    pub(crate) fn len(&self) -> u64 {
        self.count(Operation::Count)
    }

    /// Removes the records last used before `horizon`, then the oldest beyond `max_records`. Returns how many are left.
    pub(crate) fn prune(&self, horizon: SystemTime, max_records: usize) -> u64 {
        self.count(Operation::Prune { horizon, max_records })
    }

    fn count(&self, operation: Operation) -> u64 {
        if let IndexReply::Count(count) = self.shared.apply(operation) { count } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::tests::Number;
    use crate::{Digest, open_lock_file};

    #[test]
    fn what_was_put_or_removed_while_another_held_the_index_reaches_it_later() {
        let folder = tempfile::tempdir().unwrap();
        let [condemned, added] = [b"a", b"b"].map(|name| Key(Digest::of(name)));
        let first = Index::open(folder.path(), None).unwrap();
        first.put(condemned, &Number::<1>(1));
        first.flush();
        drop(first);
        let holder = open_lock_file(&folder.path().join("index.lock")).unwrap();
        holder.lock().unwrap();

        let index = Index::open(folder.path(), None).unwrap();
        index.remove::<Number<1>>(condemned);
        index.put(added, &Number::<1>(2));
        assert_eq!(index.keeper(), Keeper::Memory);
        drop(holder);
        while index.keeper() != Keeper::ThisProcess {
            std::thread::sleep(std::time::Duration::from_millis(50));
            index.flush();
        }
        assert_eq!([condemned, added].map(|key| index.get(key)), [None, Some(Number::<1>(2))]);
    }

    #[test]
    fn two_versions_of_a_record_neither_read_nor_replace_each_other() {
        let folder = tempfile::tempdir().unwrap();
        let index = Index::open(folder.path(), None).unwrap();
        let key = Key(Digest::of(b"key"));
        index.put(key, &Number::<1>(10));
        assert_eq!(index.get::<Number<2>>(key), None);
        index.put(key, &Number::<2>(20));
        assert_eq!(index.get(key), Some(Number::<1>(10)));
        assert_eq!(index.get(key), Some(Number::<2>(20)));
    }
}
