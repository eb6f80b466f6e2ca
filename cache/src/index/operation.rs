//! What can be asked of the index, whether it is on the disk, in another process or in memory.

use std::collections::HashMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Key;

/// Different releases exchange these, so cases may only be added, at the end.
#[derive(Serialize, Deserialize)]
pub enum Operation {
    Get(Key),
    Put(Key, #[serde(with = "serde_bytes")] Vec<u8>),
    Remove(Key),
    /// Hands new records to the operating system.
    Flush,
    Count,
    /// Removes the records last used before `horizon`, then the oldest beyond `max_records`, and counts the rest.
    Prune {
        horizon: SystemTime,
        max_records: usize,
    },
}

#[derive(Serialize, Deserialize)]
pub enum IndexReply {
    Nothing,
    Record(#[serde(with = "serde_bytes")] Vec<u8>),
    Count(u64),
}

/// Changes that may not have reached the disk. `None` stands for a record that was removed.
#[derive(Default)]
pub struct Memory(HashMap<Key, Option<Vec<u8>>>);

impl Memory {
    pub fn apply(&mut self, operation: Operation) -> IndexReply {
        match operation {
            Operation::Get(key) => {
                return self.0.get(&key).cloned().flatten().map_or(IndexReply::Nothing, IndexReply::Record);
            }
            Operation::Count => return IndexReply::Count(self.0.values().flatten().count() as u64),
            Operation::Prune { max_records, .. } => {
                let surplus = self.0.values().flatten().count().saturating_sub(max_records);
                self.0.extract_if(|_, record| record.is_some()).take(surplus).for_each(drop);
                return self.apply(Operation::Count);
            }
            Operation::Put(key, record) => drop(self.0.insert(key, Some(record))),
            Operation::Remove(key) => drop(self.0.insert(key, None)),
            Operation::Flush => {}
        }
        IndexReply::Nothing
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What would make the same changes to another index.
    pub fn changes(&self) -> impl Iterator<Item = Operation> {
        self.0
            .iter()
            .map(|(key, record)| record.clone().map_or(Operation::Remove(*key), |record| Operation::Put(*key, record)))
    }
}
