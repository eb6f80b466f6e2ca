//! Takes the variants of one request to their results: from memory, the cache, the team cache or an executor.
//!
//! A job passes through `lookup`, `fingerprint`, `schedule` and `collect`, and ends as soon as `reuse` or a compiler has
//! its result. Only this folder changes a job's state.

mod claims;
mod collect;
mod delivery;
mod derived;
mod edits;
mod fingerprint;
mod lookup;
pub(crate) mod parallel;
mod queue;
mod reuse;
mod schedule;
mod verify;

pub use self::claims::Claims;
pub use self::delivery::{Counts, Delivery, Ending, Run, Sink};
pub use self::edits::{Clock, EditCheck};
pub use self::verify::{Mismatch, WrongStep, verify};
