//! The gRPC edge: turns calls into blocking work for the engine, and runs the daemon around them.

mod access;
mod calls;
mod lifecycle;
mod rpc;

pub use access::GuestPort;
pub use lifecycle::{DaemonOptions, in_process, run_daemon};
