//! One run of Slang on a command line, which is all that slangc is.

use std::collections::HashMap;

use super::ffi::Invocation;
use super::files::Server;
use super::imports::Binaries;
use super::respelling::Respelling;
use super::{library, log};
use crate::compilers::lookups::Lookups;
use crate::{Message, ProjectPath, Sources};

/// The module that a source is compiled as, where another must import it.
pub const ROOT_MODULE: &str = "shaderd_root";

/// All that a run depends on, besides its files.
#[derive(Clone, PartialEq)]
pub struct Command {
    pub arguments: Vec<String>,
    pub root: ProjectPath,
    /// What comes before the root's text.
    pub prelude: &'static str,
    /// What comes after it.
    pub postlude: &'static str,
    pub respelling: Respelling,
    /// The text of a second module. Empty if there is none.
    pub exports: String,
    /// Each file is served with [tags](crate::hlsl::tags), which only `-E` can take.
    pub is_tagged: bool,
    /// The only binary modules that it may find.
    pub binaries: Binaries,
}

pub struct Run {
    pub invocation: Invocation,
    pub succeeded: bool,
    pub files: Lookups,
    pub messages: Vec<Message>,
}

impl Command {
    pub fn with(mut self, arguments: &[&str]) -> Self {
        self.arguments.extend(arguments.iter().map(|argument| (*argument).to_owned()));
        self
    }

    pub fn run(&self, sources: &mut dyn Sources) -> Result<Run, Message> {
        let invocation =
            library::loaded()?.invocation().ok_or_else(|| Message::error("Slang can't start a compile"))?;
        let mut files = Lookups::default();
        let mut server = Server { files: &mut files, sources, command: self, identities: HashMap::new() };
        let succeeded = invocation.reading(&mut server, || {
            if !invocation.take_arguments(&self.arguments) {
                return false;
            }
            if !self.exports.is_empty() {
                invocation.add_module("shaderd_exports", log::EXPORTS_PATH, &self.exports);
            }
            invocation.compile()
        });
        let mut messages = log::messages(&invocation.diagnostics());
        self.respelling.explain(&mut messages);
        messages.extend(files.errors());
        Ok(Run { invocation, succeeded, files, messages })
    }

    /// Slang's preprocessor prints its tokens, and carries on after most errors.
    pub fn preprocess(&self, sources: &mut dyn Sources) -> Result<(String, Run), Message> {
        let run = self.clone().with(&["-E"]).run(sources)?;
        Ok((run.invocation.printed(), run))
    }
}
