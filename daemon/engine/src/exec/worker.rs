//! What a local worker's process and a farm's have in common.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shaderd_compiler::Source;

use crate::project::toolchain::{CompilerLibrary, Tool};
use crate::vfs::{Content, ProjectPath};

/// The compilers recurse over expressions. Only what is touched takes memory.
pub const STACK_BYTES: usize = 64 << 20;

/// What is at a path, as it travels to a worker: nothing, a source, or why it can't be used.
pub type SentFile = Result<Option<SentSource>, String>;

#[derive(Clone, Serialize, Deserialize)]
pub struct SentSource {
    text: Arc<str>,
    real_path: Option<ProjectPath>,
}

/// A compiler's library, as a worker is to load it.
#[derive(Serialize, Deserialize)]
pub struct SentLibrary {
    pub compiler: String,
    pub path: PathBuf,
    /// By their paths from its folder.
    pub companions: Vec<String>,
}

pub fn send_file(content: &Content) -> SentFile {
    let send = |source: Arc<Source>| SentSource { text: source.text().clone(), real_path: source.real_path().cloned() };
    Ok(content.for_compiler()?.map(send))
}

pub fn receive_file(file: SentFile) -> Result<Option<Arc<Source>>, String> {
    Ok(file?.map(|sent| Source::new(sent.text).at(sent.real_path).into()))
}

impl SentLibrary {
    pub fn new(library: CompilerLibrary, tool: &Tool, path: PathBuf) -> Self {
        Self { compiler: library.name.to_owned(), path, companions: tool.companions.keys().cloned().collect() }
    }

    pub fn load(&self) -> Result<(), String> {
        let known =
            CompilerLibrary::named(&self.compiler).ok_or_else(|| format!("{} has no library", self.compiler))?;
        (known.library.load)(&self.path, &self.companions)
    }
}
