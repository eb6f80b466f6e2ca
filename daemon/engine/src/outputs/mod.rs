//! The output folder: artifacts, layouts and index.json.

mod folder;
mod index;
mod writer;

pub(crate) use self::folder::Folder;
pub use self::index::Listing;
pub(crate) use self::index::{Contents, PdbFile};
pub(crate) use self::writer::{Ledger, Placement, Writer};
