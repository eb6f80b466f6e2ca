//! Following changes: into the output folder, or to a subscriber.
//!
//! Each follower has a thread of its own, and loops: take a snapshot, bring its results up to date,
//! send what differs from what it sent last, and wait until the snapshot is out of date. So results can't overtake
//! each other, and a follower that can't send just falls behind, holding one update.

mod events;
mod interest;
mod rebuild;
mod subscribe;
mod watcher;

pub use rebuild::watch;
pub use subscribe::subscribe;
pub use watcher::check_events;
