//! WGSL as browsers take it, for every compiler and target that reads or writes that language.

mod alignment;
pub mod browser;
mod expressions;
pub mod lines;
pub mod overrides;
pub mod reading;
pub mod reflect;
mod uniformity;
pub mod words;
