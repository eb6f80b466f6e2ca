//! All of the cache that is particular to an operating system.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use self::linux::*;
#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// Only Linux lets a thread's timers run over.
#[cfg(not(target_os = "linux"))]
pub struct LazyTimers;

#[cfg(not(target_os = "linux"))]
impl LazyTimers {
    pub fn start() -> Self {
        Self
    }
}
