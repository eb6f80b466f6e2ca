//! Telling that a file has changed, without reading it.

use std::time::{Duration, SystemTime};

const COARSEST_FILE_CLOCK: Duration = Duration::from_secs(2);

/// What is at a path, once symbolic links have been followed.
pub enum Entry {
    File(Stamp),
    Folder(Stamp),
    /// A pipe, a socket or a device.
    Special(Stamp),
}

/// Changes whenever a file is written or replaced, as finely as the file system's clock can tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub(super) device: u64,
    pub(super) file: u64,
    pub(super) size: u64,
    /// Both times are in nanoseconds since 1970.
    pub(super) modified: i64,
    pub(super) changed: i64,
}

impl Stamp {
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The stamp, if it vouches for what was read from the file at `time`.
    ///
    /// 1. We stat and read the file.
    /// 2. It is written again within the same tick of the file system's clock.
    /// 3. Its stamp is as before.
    ///
    /// So a stamp only counts if it was already old. That goes by the change time, which moves even when a program puts the
    /// modification time back. Only on Windows can a program set that too, and it must then copy the file's own earlier one.
    pub fn if_old_at(self, time: SystemTime) -> Option<Self> {
        let changed = SystemTime::UNIX_EPOCH + Duration::from_nanos(self.changed.max(0) as u64);
        (changed + COARSEST_FILE_CLOCK < time).then_some(self)
    }

    pub fn changed_before(&self, other: &Self) -> bool {
        self.changed < other.changed
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.device == other.device && self.file == other.file
    }

    /// Whether the two differ by no more than a move would make them.
    pub fn is_same_but_for_a_move(&self, other: &Self) -> bool {
        *self == Self { changed: self.changed, ..*other }
    }
}
