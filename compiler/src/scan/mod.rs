//! Reads one file without a compiler: its tokens, its directives, and the conditions in those.
//!
//! What it finds never reaches a compiler, and it gives up on all that it does not recognise. Outside [`hlsl`], it reads
//! GLSL by glslang's rules.

pub mod condition;
pub mod directives;
pub mod hlsl;
pub mod lexer;
pub mod macros;
pub mod name;
pub mod number;
pub mod outline;
mod parser;
