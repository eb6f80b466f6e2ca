use std::num::NonZeroU64;

use rustix::thread::set_current_timer_slack;

const LAZY_NANOSECONDS: u64 = 3_600_000_000_000;

/// While this lives, a timed wait of this thread may run far over. A thread that it starts meanwhile stays like that.
pub struct LazyTimers;

impl LazyTimers {
    pub fn start() -> Self {
        let _ = set_current_timer_slack(NonZeroU64::new(LAZY_NANOSECONDS));
        Self
    }
}

impl Drop for LazyTimers {
    fn drop(&mut self) {
        let _ = set_current_timer_slack(None);
    }
}
