//! Tells when two GLSL sources are the same to glslang, without running it.
//!
//! Each file is lexed once into an [`Outline`](outline::Outline). For a variant, [`slice`] follows includes and
//! conditions through the outlines, and drops comments, spacing, branches not taken and macros not used. Macros are not
//! expanded, and a condition that can't be decided here stays. Where glslang could notice that something was dropped, a
//! mark stands for it.
//!
//! The resulting [`Unit`] is a key. glslang compiles the user's own files, and two variants with equal units get equal
//! results. A message is stored by the token that it names, so it finds its line wherever comments have since moved that.

pub mod condition;
mod dead_code;
mod declarations;
mod inertness;
pub mod lexer;
mod macro_tokens;
mod macros;
pub mod number;
pub mod outline;
mod parser;
mod pasting;
mod selection;
#[cfg(test)]
mod tests;
mod unit;
mod vocabulary;
mod walk;

pub use dead_code::DeadCode;
pub use macro_tokens::{added_by_macros, source_macro_tokens};
pub use unit::{Unit, UnitText, is_mark};
pub use walk::{IncludeRules, enables_includes, slice};
