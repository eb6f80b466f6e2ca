//! What the engine can be asked. Each request is a function that takes a [`Call`], and most make one or more runs.

pub mod assembly;
pub mod build;
pub(crate) mod call;
mod catalog;
pub mod checkup;
pub mod explain;
pub mod fill_team;
pub mod get;
pub mod inputs;
mod programs;
pub mod standalone;
pub mod supplied;
mod surveys;
mod tally;
pub mod usage;
mod verify;

pub use self::call::{Call, Watched};
pub use self::tally::Tally;
