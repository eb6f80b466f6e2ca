//! Worker processes. Compilers crash, hang and leak, so none runs in the daemon.

pub mod batch;
mod child;
pub mod outside;
mod pool;
mod process;
mod protocol;

pub use child::serve;
pub use pool::{Pool, Priority, Rental};
pub use process::{Fault, Supervision};

/// The hidden command that runs a worker.
pub const COMMAND: &str = "worker";
