//! Telling blocking work to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::error::{Error, Kind, Result};

/// How often a blocked thread looks at its token.
pub const CHECK_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Arc<AtomicBool>>,
}

impl Cancel {
    /// A token that is also cancelled when this one is.
    pub fn child(&self) -> Self {
        Self { flag: Arc::default(), parent: Some(self.flag.clone()) }
    }

    pub fn cancel(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.parent.iter().chain([&self.flag]).any(|flag| flag.load(Ordering::Relaxed)) {
            return Err(Error::new(Kind::Cancelled, "the daemon was stopped"));
        }
        Ok(())
    }
}
