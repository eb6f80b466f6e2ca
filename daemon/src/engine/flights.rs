//! Lets equal jobs run once: whoever comes second waits, and then finds the result in the cache.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex, PoisonError};

use shaderd_cache::Key;

use crate::cancel::{CHECK_INTERVAL, Cancel};
use crate::error::Result;
use crate::lock;

#[derive(Default)]
pub struct Flights {
    keys: Mutex<HashSet<Key>>,
    landed: Condvar,
}

pub struct Flight<'a> {
    flights: &'a Flights,
    key: Key,
}

impl Flights {
    pub fn enter(&self, key: Key, cancel: &Cancel) -> Result<Flight<'_>> {
        let mut keys = lock(&self.keys);
        while !keys.insert(key) {
            cancel.check()?;
            keys = self.landed.wait_timeout(keys, CHECK_INTERVAL).unwrap_or_else(PoisonError::into_inner).0;
        }
        Ok(Flight { flights: self, key })
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        lock(&self.flights.keys).remove(&self.key);
        self.flights.landed.notify_all();
    }
}
