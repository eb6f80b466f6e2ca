//! The output folder: artifacts, layouts and index.json.

mod folder;
mod index;
mod ledger;
mod owner;
mod writer;

pub(crate) use self::folder::Folder;
pub use self::index::Listing;
pub(crate) use self::index::{Contents, PdbFile};
pub(crate) use self::ledger::Ledger;
pub(crate) use self::owner::Owner;
pub(crate) use self::writer::{Placement, Writer};
