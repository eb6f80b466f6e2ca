//! One file as Slang's preprocessor gives it to the parser: a source, a module, or what a module has by `__include`.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::command::SlangCommand;
use super::compilation::Compilation;
use super::log;
use crate::compilers::kept::Kept;
use crate::compilers::lookups::Lookups;
use crate::languages::hlsl::stream::Stream;
use crate::languages::hlsl::{files, tags};
use crate::{Message, ProjectPath, Sources};

/// Slang reads these macros' definitions, and not only what they expand to.
const NVAPI_MACROS: &str = "NV_SHADER_EXTN_";

const MAX_KEPT: usize = 1024;
const MAX_KEPT_BYTES: usize = 8 << 20;
/// Each is tried in turn, and most that don't fit are of a source that reads its axes.
const MAX_KEPT_OF_A_PATH: usize = 4;

thread_local! {
    static KEPT: Kept<Module> = const { Kept::new(MAX_KEPT, MAX_KEPT_BYTES) };
}

pub struct Module {
    pub path: ProjectPath,
    pub files: Lookups,
    pub stream: Stream,
    /// What the preprocessor has said, unless the module is pinned.
    pub messages: Vec<Message>,
    /// Its tokens are not all that Slang goes on to see, so its digest has the whole text of its files.
    pub is_pinned: bool,
    pub digest: [u8; 32],
    /// It was preprocessed as a variant's source, and not as an import.
    is_source: bool,
    /// What it was preprocessed with, apart from `defines`.
    command: SlangCommand,
    defines: BTreeMap<String, String>,
}

impl Module {
    /// A kept one if all that it can have read is as it was, and otherwise a new one. `None` if it has an error, or
    /// anything that is not recognised.
    pub fn of(compilation: &Compilation, path: &ProjectPath, sources: &mut dyn Sources) -> Option<Rc<Self>> {
        let command = compilation.command_without_defines(path);
        let is_source = *path == compilation.request.source;
        let fits = |kept: &Self| {
            (&kept.path, kept.is_source, &kept.command) == (path, is_source, &command)
                && kept.is_unmoved_by(&compilation.request.defines)
                && kept.files.are_current(sources)
        };
        if let Some(kept) = KEPT.with(|kept| kept.find(fits)) {
            return Some(kept);
        }
        let module = Self::preprocess(compilation, command, sources)?;
        let bytes = module.stream.text.len();
        Some(KEPT.with(|kept| {
            let mut counts = 1..;
            kept.retain(|other| other.path != *path || counts.next() < Some(MAX_KEPT_OF_A_PATH));
            kept.add(module, bytes)
        }))
    }

    fn preprocess(compilation: &Compilation, command: SlangCommand, sources: &mut dyn Sources) -> Option<Self> {
        let path = command.root.clone();
        let (output, run) = SlangCommand { is_tagged: true, ..compilation.command(&path) }.preprocess(sources).ok()?;
        let mut messages = run.messages;
        log::judge_pack_matrix(&mut messages, &run.files, compilation.slang.hlsl.matrix_order);
        messages.dedup();
        if messages.iter().any(Message::is_error) || run.files.present().any(|path| files::is_markdown(path)) {
            return None;
        }
        let is_source = path == compilation.request.source;
        let files = Vec::from_iter(run.files.sources());
        let stream = Stream::read(&output, &files)?;
        // What is said of an import comes in the midst of the compiler's messages.
        let has_own_messages = messages.iter().all(|message| is_source && tags::leave_unmoved(message, &files));
        let mut module = Self {
            path,
            files: run.files,
            stream,
            messages,
            is_pinned: false,
            digest: [0; 32],
            is_source,
            command,
            defines: compilation.request.defines.clone(),
        };
        let sets_nvapi = module.mentions(NVAPI_MACROS) || module.defines.keys().any(|name| name.contains(NVAPI_MACROS));
        if !module.stream.is_whole || !has_own_messages || sets_nvapi {
            module.is_pinned = true;
            module.messages.clear();
        }
        module.digest = module.digest();
        Some(module)
    }

    fn digest(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        for part in [self.path.as_str(), &self.stream.language, &self.stream.text] {
            hasher.update(part.as_bytes()).update(b"\0");
        }
        if self.is_pinned {
            for (path, source) in self.files.sources() {
                hasher.update(&source.digest()).update(path.as_bytes()).update(b"\0");
            }
            for (name, value) in self.defines.iter().filter(|(name, _)| self.may_read(name)) {
                hasher.update(format!("{name}={value}\0").as_bytes());
            }
        }
        hasher.finalize().into()
    }

    /// Whether these defines differ from its own only in what it can't read.
    fn is_unmoved_by(&self, defines: &BTreeMap<String, String>) -> bool {
        let mut names = self.defines.keys().chain(defines.keys());
        names.all(|name| self.defines.get(name) == defines.get(name) || !self.may_read(name))
    }

    fn may_read(&self, define: &str) -> bool {
        let read = Vec::from_iter(self.files.sources());
        let given = Vec::from_iter(self.defines.values().chain(&self.command.arguments).map(String::as_str));
        define.contains(NVAPI_MACROS) || files::may_read_macro(define, &read, &given)
    }

    /// Whether the text is anywhere in its files, in a define's value, or on its command line.
    fn mentions(&self, text: &str) -> bool {
        let mut given = self.defines.values().chain(&self.command.arguments);
        given.any(|given| given.contains(text)) || self.files.sources().any(|(_, source)| source.text().contains(text))
    }
}
