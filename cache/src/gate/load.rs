//! The memory that the calls in flight hold.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::sync::{Mutex, Notify, OwnedSemaphorePermit, Semaphore};

/// Above this, a connection with no call in flight waits before it is read. What it has sent stays with the system.
const BUSY_BYTES: usize = 32 << 20;
/// A connection that has a call in flight must be read on. Above this, its other calls are refused.
const MAX_BYTES: usize = 96 << 20;
/// For making replies from small requests. A call waits for its share.
const REPLY_BYTES: usize = 48 << 20;

pub struct Load {
    bytes: AtomicUsize,
    eased: Notify,
    /// Those who wait for the load to ease, in order of arrival.
    queue: Mutex<()>,
    replies: Arc<Semaphore>,
}

/// Counts in the load until it is dropped.
pub struct Charge {
    load: Arc<Load>,
    bytes: usize,
}

impl Default for Load {
    fn default() -> Self {
        let replies = Semaphore::new(REPLY_BYTES).into();
        Self { bytes: AtomicUsize::new(0), eased: Notify::new(), queue: Mutex::new(()), replies }
    }
}

impl Load {
    /// For memory that is in use already.
    pub fn charge(self: &Arc<Self>, bytes: usize) -> Charge {
        self.bytes.fetch_add(bytes, SeqCst);
        Charge { load: self.clone(), bytes }
    }

    /// `None` if there is no room.
    pub fn try_charge(self: &Arc<Self>, bytes: usize) -> Option<Charge> {
        let charge = self.charge(bytes);
        if self.bytes.load(SeqCst) > MAX_BYTES { None } else { Some(charge) }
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

    fn is_busy(&self) -> bool {
        self.bytes.load(SeqCst) > BUSY_BYTES
    }
}

impl Charge {
    pub fn absorb(&mut self, mut other: Self) {
        self.bytes += std::mem::take(&mut other.bytes);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        let before = self.load.bytes.fetch_sub(self.bytes, SeqCst);
        if before > BUSY_BYTES && before - self.bytes <= BUSY_BYTES {
            self.load.eased.notify_one();
        }
    }
}
