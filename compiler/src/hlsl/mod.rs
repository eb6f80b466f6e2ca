//! Reads HLSL and Slang as a compiler's preprocessor prints them: with no comments, macros or conditions left.

pub mod attributes;
pub mod words;
