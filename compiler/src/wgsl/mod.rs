//! WGSL as browsers take it, for every compiler and target that reads or writes that language.

mod alignment;
pub mod browser;
pub mod comments;
pub mod reading;
mod uniformity;
pub mod words;
