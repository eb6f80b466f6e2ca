//! The only code that reads a project's files. Events and memory are never trusted: each request looks at the disk.

mod content;
mod disk;
mod files;
pub mod generated;
mod glob;
mod overlay;
mod protected;
mod reads;
mod root;
mod snapshot;
mod spelling;
mod supplied;

pub use shaderd_compiler::ProjectPath;

pub use self::content::{Content, Fidelity};
pub use self::disk::{Disk, RealDisk, Status};
pub use self::files::Files;
pub use self::glob::{Glob, Listing};
pub use self::overlay::Overlay;
pub use self::protected::{Protected, TELLING_BYTES, may_be_source};
pub use self::reads::{Dependencies, Reader, Reads};
pub use self::root::{Root, from_native, tidy_native};
pub use self::snapshot::{MidSave, Snapshot, TimedInputs};
pub use self::supplied::SuppliedFiles;
pub use crate::sys::real_path;
