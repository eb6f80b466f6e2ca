//! Reads HLSL and Slang, for any compiler of them.
//!
//! A variant is read as a compiler's own preprocessor prints it, with no comments, macros or conditions left. Its files'
//! own tokens tell where each word of that came from.

pub mod attributes;
pub mod dead_code;
pub mod declarations;
pub mod files;
pub mod lexer;
pub mod places;
pub mod preprocessed;
pub mod shared_message;
pub mod stream;
pub mod tags;
pub mod tokens;
pub mod words;
