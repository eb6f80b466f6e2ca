//! Reads each source language without a compiler, by that compiler's own rules.
//!
//! What is found here is a key or a hint, and never what gets compiled. Each reader gives up on all that it does not recognise.

pub mod dead_code;
mod directives;
pub mod glsl;
pub mod hlsl;
pub mod name;
pub mod named_values;
pub mod wgsl;
