//! What a local worker's process and a farm's have in common.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shaderd_compiler::Source;

use crate::project::toolchain::{CompilerLibrary, Tool};
use crate::vfs::{Content, ProjectPath};

/// The compilers recurse over expressions. Only what is touched takes memory.
pub const STACK_BYTES: usize = 64 << 20;

const MAX_RECEIVED_BYTES: usize = 8 << 20;

/// What is at a path, as it travels to a worker: nothing, a source, or why it can't be used.
pub type SentFile = Result<Option<SentSource>, String>;

#[derive(Clone, Serialize, Deserialize)]
pub struct SentSource {
    text: Arc<str>,
    real_path: Option<ProjectPath>,
}

/// Stands for a source, so that its text need not travel twice.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldFile {
    digest: [u8; 32],
    real_path: Option<ProjectPath>,
}

impl HeldFile {
    pub fn of(source: &Source) -> Self {
        Self { digest: source.digest(), real_path: source.real_path().cloned() }
    }
}

/// A compiler's library, as a worker is to load it.
#[derive(Serialize, Deserialize)]
pub struct SentLibrary {
    pub compiler: String,
    pub path: PathBuf,
    /// The files that it may load, by their paths from its folder.
    pub companions: Vec<String>,
}

pub fn send_file(content: &Content) -> SentFile {
    let send = |source: Arc<Source>| SentSource { text: source.text().clone(), real_path: source.real_path().cloned() };
    Ok(content.for_compiler()?.map(send))
}

/// The sources that a worker was sent last. One that comes again as it was need not be hashed and lexed again.
#[derive(Default)]
pub struct ReceivedFiles {
    sources: HashMap<ProjectPath, Arc<Source>>,
    bytes: usize,
}

impl ReceivedFiles {
    pub fn last_from(&self, path: &ProjectPath) -> Option<Arc<Source>> {
        self.sources.get(path).cloned()
    }

    pub fn receive(&mut self, path: &ProjectPath, file: SentFile) -> Result<Option<Arc<Source>>, String> {
        let Some(SentSource { text, real_path }) = file? else { return Ok(None) };
        let is_same = |known: &&Arc<Source>| *known.text() == text && known.real_path() == real_path.as_ref();
        if let Some(known) = self.sources.get(path).filter(is_same) {
            return Ok(Some(known.clone()));
        }
        if self.bytes > MAX_RECEIVED_BYTES {
            *self = Self::default();
        }
        self.bytes += text.len();
        let source = Arc::new(Source::new(text).at(real_path));
        self.sources.insert(path.clone(), source.clone());
        Ok(Some(source))
    }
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
