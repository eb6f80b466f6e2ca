//! Reads, changes and optimises SPIR-V, whichever compiler wrote it.

pub mod module;
pub mod optimizer;
pub mod reflect;
pub mod rewrite;
