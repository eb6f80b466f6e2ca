//! What the end-to-end tests and the benchmark share: projects on disk, and the real programs that work on them.

mod differential;
mod edits;
mod front;
mod generator;
mod kills;
mod process;
mod programs;
mod project;
mod promise;
mod servers;
mod soak;
mod sys;
pub mod tools;
pub mod wine;

pub use differential::{Comparison, compare_edits, compare_with_glslc, compare_with_verify};
pub use front::{Front, Reply};
pub use generator::Language;
pub use kills::{Victim, check_kills};
pub use process::{Lines, Run, memory, signal, wait_until, wake_ups};
pub use programs::compare_optimized;
pub use project::{Counts, Project, compiled, files_under};
pub use promise::{Compiles, check_promise};
pub use servers::{Proxy, Server};
pub use soak::{Footprint, soak};
pub use sys::{ABORTED, Signal, copy_program, file_id, is_running, symlink};
