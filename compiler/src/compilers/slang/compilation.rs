//! One variant that Slang is to compile, and the commands that it takes.

use std::collections::BTreeMap;

use super::arguments;
use super::command::SlangCommand;
use super::options::Slang;
use crate::{FrontOptions, ProjectPath, Request};

/// Slang takes `b0`, `t0` and `u0` all for Metal's buffer 0. This makes each register a semantic that means nothing.
const IGNORE_REGISTERS: &str = "#define register(...) SHADERD_NO_REGISTER\n#line 1\n";

#[derive(Clone, Copy)]
pub struct Compilation<'a> {
    pub slang: &'a Slang,
    pub options: &'a FrontOptions,
    pub request: &'a Request,
}

impl Compilation<'_> {
    pub fn is_in_library(&self) -> bool {
        arguments::is_in_library(self.slang, self.options)
    }

    pub fn command_without_defines(&self, path: &ProjectPath) -> SlangCommand {
        Compilation { request: &Request { defines: BTreeMap::new(), ..self.request.clone() }, ..*self }.command(path)
    }

    /// Reads `path`, which is the source or a module that it imports.
    pub fn command(&self, path: &ProjectPath) -> SlangCommand {
        let Self { slang, options, request, .. } = *self;
        let mut arguments = arguments::settings(slang, options, request);
        arguments.extend(arguments::source(path));
        let prelude = if slang.ignores_registers && *path == request.source { IGNORE_REGISTERS } else { "" };
        SlangCommand {
            arguments,
            root: path.clone(),
            prelude,
            postlude: "",
            respelling: slang.respelling(),
            exports: String::new(),
            is_tagged: false,
            binaries: BTreeMap::new(),
        }
    }
}
