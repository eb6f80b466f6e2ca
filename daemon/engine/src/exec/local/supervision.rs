//! What ends a compile early.

use std::time::{Duration, Instant};

use crate::cancel::Cancel;
use crate::exec::executor::Fault;
use crate::project::manifest::{Limits, mib};

/// How often a running compiler's memory and time are measured. The system has no event for either.
pub const MEASURE_INTERVAL: Duration = Duration::from_millis(50);

pub struct Supervision<'a> {
    pub limits: Limits,
    pub cancel: &'a Cancel,
    started: Instant,
    already_spent: Duration,
}

impl<'a> Supervision<'a> {
    pub fn start(limits: Limits, cancel: &'a Cancel, already_spent: Duration) -> Self {
        Self { limits, cancel, started: Instant::now(), already_spent }
    }

    /// `resident` is the compiler's memory, where it is known.
    pub fn check(&self, resident: Option<u64>) -> Result<(), Fault> {
        self.cancel.check()?;
        let Limits { compile_seconds, compile_mib, .. } = self.limits;
        if self.already_spent + self.started.elapsed() > Duration::from_secs(compile_seconds.into()) {
            let reason = format!("the compiler took more than {compile_seconds} s (`limits.compile_seconds`)");
            return Err(Fault::Aborted(reason));
        }
        if resident.is_some_and(|bytes| bytes > mib(compile_mib)) {
            let reason = format!("the compiler needed more than {compile_mib} MiB (`limits.compile_mib`)");
            return Err(Fault::Aborted(reason));
        }
        Ok(())
    }
}
