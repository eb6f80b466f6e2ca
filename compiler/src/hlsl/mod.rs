//! Reads HLSL and Slang, for any compiler of them.
//!
//! A file is read as [`tokens`], which tells when an edit has only touched comments and spacing. All else is read as a
//! compiler's own preprocessor prints it, with no comments, macros or conditions left.

pub mod attributes;
pub mod dead_code;
mod declarations;
mod lexer;
pub mod places;
pub mod stream;
pub mod tags;
pub mod tokens;
pub mod words;
