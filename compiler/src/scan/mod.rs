//! Reads one file's text without a compiler: its tokens, its directives, and the conditions in those.

pub mod condition;
pub mod lexer;
pub mod outline;
