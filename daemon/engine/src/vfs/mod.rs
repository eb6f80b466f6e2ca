//! The only code that reads a project's files. Events and memory are never trusted: each request looks at the disk.

mod content;
mod disk;
mod files;
pub mod generated;
mod glob;
mod overlay;
mod protected;
mod reader;
mod reads;
mod root;
mod snapshot;
mod spelling;

pub use shaderd_compiler::{Fidelity, ProjectPath};

pub use self::content::Content;
pub use self::disk::{Disk, RealDisk, Status};
pub use self::files::Files;
pub use self::glob::{Glob, Listing};
pub use self::overlay::Overlay;
pub use self::protected::{Protected, TELLING_BYTES, may_be_source};
pub use self::reader::Reader;
pub use self::reads::{Dependencies, Reads};
pub use self::root::{Root, from_native, tidy_native};
pub use self::snapshot::{MidSave, Snapshot, TimedInputs};
pub use crate::sys::real_path;
