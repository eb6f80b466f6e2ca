//! Reads one GLSL file without a compiler: its tokens, its directives, and the conditions in those.
//!
//! What it finds only ever goes into keys. It follows glslang's rules, and gives up on all that it does not recognise.

pub mod condition;
pub mod lexer;
pub mod macros;
pub mod name;
pub mod number;
pub mod outline;
mod parser;
