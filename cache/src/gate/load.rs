//! The memory that the calls in flight hold.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use tokio::sync::{Mutex, Notify, OwnedSemaphorePermit, Semaphore};

/// Above this, a connection with no call in flight waits before it is read. What it has sent stays with the system.
const BUSY_BYTES: usize = 32 << 20;
/// A connection that has a call in flight must be read on. Above this, its other calls are refused.
const MAX_BYTES: usize = 96 << 20;
/// The memory for making replies. A call waits for its share.
const REPLY_BYTES: usize = 48 << 20;

pub struct Load {
    /// What calls hold that will end by themselves.
    bytes: AtomicUsize,
    /// What subscriptions hold. Nobody waits for that, since it may never be freed.
    standing_bytes: AtomicUsize,
    eased: Notify,
    /// Those who wait for the load to ease, in order of arrival.
    queue: Mutex<()>,
    replies: Arc<Semaphore>,
}

/// Counts in the load until it is dropped.
pub struct Charge {
    load: Arc<Load>,
    bytes: usize,
    is_standing: bool,
}

impl Default for Load {
    fn default() -> Self {
        let replies = Semaphore::new(REPLY_BYTES).into();
        Self {
            bytes: AtomicUsize::new(0),
            standing_bytes: AtomicUsize::new(0),
            eased: Notify::new(),
            queue: Mutex::new(()),
            replies,
        }
    }
}

impl Load {
    /// Counts memory that is in use already, and so never waits.
    pub fn charge(self: &Arc<Self>, bytes: usize) -> Charge {
        self.bytes.fetch_add(bytes, SeqCst);
        Charge { load: self.clone(), bytes, is_standing: false }
    }

    /// `None` if there is no room.
    pub fn try_charge(self: &Arc<Self>, bytes: usize) -> Option<Charge> {
        let charge = self.charge(bytes);
        if self.bytes.load(SeqCst) + self.standing_bytes.load(SeqCst) > MAX_BYTES { None } else { Some(charge) }
    }

    pub async fn reserve_reply(&self, bytes: usize) -> OwnedSemaphorePermit {
        let permit = self.replies.clone().acquire_many_owned(bytes.min(REPLY_BYTES) as u32);
        permit.await.expect("the semaphore is never closed")
    }

    /// Whether a newcomer must wait for its [`Self::turn`].
    pub fn has_queue(&self) -> bool {
        self.is_busy() || self.queue.try_lock().is_err()
    }

    pub async fn turn(&self) {
        let _first = self.queue.lock().await;
        while self.is_busy() {
            // A notice that comes just before this wait is kept for it.
            self.eased.notified().await;
        }
    }

    fn release(&self, bytes: usize) {
        let before = self.bytes.fetch_sub(bytes, SeqCst);
        if before > BUSY_BYTES && before - bytes <= BUSY_BYTES {
            self.eased.notify_one();
        }
    }

    fn is_busy(&self) -> bool {
        self.bytes.load(SeqCst) > BUSY_BYTES
    }
}

impl Charge {
    pub fn absorb(&mut self, mut other: Self) {
        if self.is_standing {
            other.stand();
        }
        self.bytes += std::mem::take(&mut other.bytes);
    }

    pub fn stand(&mut self) {
        if !std::mem::replace(&mut self.is_standing, true) {
            self.load.standing_bytes.fetch_add(self.bytes, SeqCst);
            self.load.release(self.bytes);
        }
    }

    pub fn is_standing(&self) -> bool {
        self.is_standing
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if self.is_standing {
            self.load.standing_bytes.fetch_sub(self.bytes, SeqCst);
        } else {
            self.load.release(self.bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn newcomers_wait_only_for_memory_that_will_be_freed_and_the_rest_counts_against_the_limit() {
        let load = Arc::<Load>::default();
        let mut subscriptions = load.try_charge(MAX_BYTES - 1).unwrap();
        assert!(load.has_queue());
        subscriptions.stand();
        assert!(!load.has_queue() && load.try_charge(1).is_some() && load.try_charge(2).is_none());
        drop(subscriptions);
        assert!(load.try_charge(MAX_BYTES).is_some());
    }
}
