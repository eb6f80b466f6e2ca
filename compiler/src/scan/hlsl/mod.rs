//! Reads one file of HLSL or Slang by Slang's rules, which tells when an edit has only touched comments and spacing.

pub mod lexer;
pub mod tokens;
