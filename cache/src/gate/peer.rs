//! What is known of one connection, by which it may be dropped.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::task::Waker;
use std::time::{Duration, Instant};

use futures_util::task::AtomicWaker;

use crate::lock;

/// How long a client may take to make its first call, or stand still in the middle of a message.
const MAX_SILENCE: Duration = Duration::from_secs(10);
/// A transfer has stalled if it moves less than this, which is more than keepalive pings come to.
const MIN_PROGRESS_BYTES: usize = 1024;

pub struct Peer {
    activity: Mutex<Activity>,
    /// The bytes read and written since the last look.
    moved: AtomicUsize,
    is_dropped: AtomicBool,
    /// The connection's task.
    waker: AtomicWaker,
}

#[derive(Clone, Copy)]
pub struct Activity {
    /// One of its calls has passed the check of tokens.
    pub is_admitted: bool,
    /// It has sent something.
    pub has_spoken: bool,
    pub calls: usize,
    /// Messages that hold memory until the client has sent or taken them.
    transfers: usize,
    /// When its last call ended, or else when it was accepted.
    pub idle_since: Instant,
    transferring_since: Instant,
}

/// Counts as a call until it is dropped.
pub struct Call(pub Arc<Peer>);

/// Counts as a transfer until it is dropped.
pub struct Transfer(Arc<Peer>);

impl Peer {
    /// Also starts the task that drops it if it goes silent.
    pub fn new() -> Arc<Self> {
        let now = Instant::now();
        let activity = Activity {
            is_admitted: false,
            has_spoken: false,
            calls: 0,
            transfers: 0,
            idle_since: now,
            transferring_since: now,
        };
        let peer = Arc::new(Self {
            activity: Mutex::new(activity),
            moved: AtomicUsize::new(0),
            is_dropped: AtomicBool::new(false),
            waker: AtomicWaker::new(),
        });
        tokio::spawn(drop_once_silent(Arc::downgrade(&peer)));
        peer
    }

    pub fn activity(&self) -> Activity {
        *lock(&self.activity)
    }

    pub fn begin_call(self: &Arc<Self>, is_admitted: bool) -> Call {
        let mut activity = lock(&self.activity);
        activity.is_admitted |= is_admitted;
        activity.calls += 1;
        if activity.calls == 1 {
            // It may be waiting for its turn, and must now be read.
            self.waker.wake();
        }
        Call(self.clone())
    }

    pub fn begin_transfer(self: &Arc<Self>) -> Transfer {
        let mut activity = lock(&self.activity);
        if activity.transfers == 0 {
            activity.transferring_since = Instant::now();
        }
        activity.transfers += 1;
        Transfer(self.clone())
    }

    pub fn note_read(&self, bytes: usize) {
        lock(&self.activity).has_spoken = true;
        self.note_moved(bytes);
    }

    pub fn note_moved(&self, bytes: usize) {
        self.moved.fetch_add(bytes, SeqCst);
    }

    pub fn drop_connection(&self) {
        self.is_dropped.store(true, SeqCst);
        self.waker.wake();
    }

    /// Whether the connection must close. `waker` hears when that changes, or when a call begins.
    pub fn poll_is_dropped(&self, waker: &Waker) -> bool {
        self.waker.register(waker);
        self.is_dropped.load(SeqCst)
    }

    fn is_silent(&self) -> bool {
        let activity = self.activity();
        let has_moved = self.moved.swap(0, SeqCst) >= MIN_PROGRESS_BYTES;
        let is_stalled = activity.transfers > 0 && activity.transferring_since.elapsed() >= MAX_SILENCE && !has_moved;
        let is_stranger = !activity.is_admitted && activity.calls == 0 && activity.idle_since.elapsed() >= MAX_SILENCE;
        is_stalled || is_stranger
    }
}

async fn drop_once_silent(peer: Weak<Peer>) {
    loop {
        tokio::time::sleep(MAX_SILENCE).await;
        let Some(peer) = peer.upgrade() else { return };
        if peer.is_silent() {
            return peer.drop_connection();
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let mut activity = lock(&self.0.activity);
        activity.calls -= 1;
        activity.idle_since = Instant::now();
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        lock(&self.0.activity).transfers -= 1;
    }
}
