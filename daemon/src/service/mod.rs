//! The gRPC edge: turns calls into blocking work for the engine, and runs the daemon around them.

mod access;
mod calls;
mod index_sharing;
mod lifecycle;
mod rpc;
mod succession;

pub use access::GuestPort;
pub use lifecycle::{in_process, open_engine, run_daemon};

/// For the calls that give one reply. Clients over TCP can't take them all, so the owner always gets one.
pub const MAX_THREADS: usize = 2048;
