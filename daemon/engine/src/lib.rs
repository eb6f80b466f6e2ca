//! From a project and a request to results, by the cheapest route that is certain. It blocks, and knows no transport.
//!
//! ARCHITECTURE.md follows a variant through these modules, and defines their words.

mod backlog;
mod built;
mod cancel;
pub mod data;
mod engine;
mod error;
mod exec;
mod include_chain;
mod input;
mod job;
mod keys;
pub mod outputs;
pub mod project;
mod remotes;
pub mod requests;
mod run;
mod session;
mod store;
mod sys;
#[cfg(test)]
mod tests;
pub mod vfs;

pub use built::Remark;
pub use cancel::Cancel;
pub use engine::{DEFAULT_CACHE_BYTES, Engine, Lifetime};
pub use error::{Error, ErrorKind, Result};
pub use exec::{BATCH_COMMAND, WORKER_COMMAND, serve_batch, serve_worker, write_worker};
pub use session::{Preferences, Session};
pub use sys::{Stamp, build_time, neutral_folder, own_program, umask};
