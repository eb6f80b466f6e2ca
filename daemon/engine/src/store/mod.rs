//! Results in the local and the team cache.

mod direct;
mod history;
mod local;
mod records;
mod result;
mod shared;
mod team;

pub use self::history::{Effort, Histories};
pub use self::local::{Origin, Store, back_key};
pub use self::records::{DerivedRecord, Product, SharedRecord};
pub use self::result::Records;
pub use self::team::{Pulled, TeamCache, TeamEntry};
