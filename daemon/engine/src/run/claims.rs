//! Lets equal compiles run once, also across requests: whoever comes second waits, and then finds the result in the cache.

use std::collections::HashSet;
use std::sync::Mutex;

use shaderd_cache::{Key, lock};
use tokio::sync::Notify;

use crate::cancel::Cancel;
use crate::error::Result;

#[derive(Default)]
pub struct Claims {
    keys: Mutex<HashSet<Key>>,
    released: Notify,
}

/// The sole right to compile a key, until it is dropped.
pub struct Claim<'a> {
    claims: &'a Claims,
    key: Key,
}

impl Claims {
    pub fn claim(&self, key: Key, cancel: &Cancel) -> Result<Claim<'_>> {
        loop {
            // It hears of every release from here on, so none is missed between the look and the wait.
            let released = self.released.notified();
            if let Some(claim) = self.try_claim(key) {
                return Ok(claim);
            }
            cancel.wait(released)?;
        }
    }

    /// `None` if another has it.
    fn try_claim(&self, key: Key) -> Option<Claim<'_>> {
        let is_free = lock(&self.keys).insert(key);
        is_free.then(|| Claim { claims: self, key })
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        lock(&self.claims.keys).remove(&self.key);
        self.claims.released.notify_waiters();
    }
}
