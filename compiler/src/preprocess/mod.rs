//! Cuts GLSL down to the text that one variant reads, without running a compiler.
//!
//! Each file is lexed once into an [`Outline`](crate::scan::outline::Outline). For a variant, [`slice`] follows includes and conditions
//! through the outlines, and drops comments, spacing, branches not taken and macros not used. Macros are not
//! expanded: glslang does that, and decides any condition that can't be decided here.
//!
//! The resulting text is what gets hashed *and* what gets compiled, so its key can't be stale. It has one
//! token on each line, so a line in glslang's log names a token, and [`Unit::locate`] finds that token
//! wherever comments have since moved it.

mod dead_code;
mod expansion;
#[cfg(test)]
mod tests;
mod unit;
mod vocabulary;
mod walk;

pub use dead_code::{DeadCode, DeadCodeDigests};
pub use expansion::{source_macro_tokens, unit_macro_tokens};
pub use unit::{Unit, UnitText};
pub use walk::slice;
