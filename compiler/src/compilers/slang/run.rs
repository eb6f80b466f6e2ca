//! One run of Slang on a command line, which is all that slangc is.

use std::collections::HashMap;

use super::command::SlangCommand;
use super::ffi::Invocation;
use super::files::FileServer;
use super::{library, log};
use crate::compilers::lookups::Lookups;
use crate::{Message, Sources};

pub struct SlangRun {
    pub invocation: Invocation,
    pub succeeded: bool,
    pub files: Lookups,
    pub messages: Vec<Message>,
}

impl SlangCommand {
    pub fn run(&self, sources: &mut dyn Sources) -> Result<SlangRun, Message> {
        let invocation =
            library::loaded()?.invocation().ok_or_else(|| Message::error("Slang can't start a compile"))?;
        let mut files = Lookups::default();
        let mut server = FileServer { files: &mut files, sources, command: self, identities: HashMap::new() };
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
        Ok(SlangRun { invocation, succeeded, files, messages })
    }

    /// Slang's preprocessor prints its tokens, and carries on after most errors.
    pub fn preprocess(&self, sources: &mut dyn Sources) -> Result<(String, SlangRun), Message> {
        let run = self.clone().with(&["-E"]).run(sources)?;
        Ok((run.invocation.printed(), run))
    }
}
