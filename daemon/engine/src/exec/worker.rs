//! What a local worker's process and a farm's have in common.

use std::path::Path;
use std::sync::Arc;

use shaderd_compiler::Source;

use crate::project::toolchain::CompilerLibrary;
use crate::vfs::Content;

/// The compilers recurse over expressions. Only what is touched takes memory.
pub const STACK_BYTES: usize = 64 << 20;

/// What is at a path, as it travels to a worker: nothing, a text, or why it can't be used.
pub type SentFile = Result<Option<Arc<str>>, String>;

pub fn send_file(content: &Content) -> SentFile {
    Ok(content.for_compiler()?.map(|source| source.text().clone()))
}

pub fn receive_file(file: SentFile) -> Result<Option<Arc<Source>>, String> {
    Ok(file?.map(|text| Source::new(text).into()))
}

pub fn load_library(compiler: &str, path: &Path) -> Result<(), String> {
    let known = CompilerLibrary::named(compiler).ok_or_else(|| format!("{compiler} has no library"))?;
    (known.library.load)(path)
}
