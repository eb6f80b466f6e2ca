//! What a variant comes to once its preprocessor or linker has run. Variants with one fingerprint compile once.
//!
//! It is only ever a key: the compiler is always given the user's own files.

mod fidelity;
mod identity;
mod inference;
mod sharing;

pub use self::fidelity::{Fidelity, anchor_to_tokens};
pub use self::identity::Fingerprint;
pub use self::sharing::SharedResult;
