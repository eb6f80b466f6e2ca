//! A command line for Slang, and what it is to see in place of its files.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::respelling::Respelling;
use crate::ProjectPath;

/// The module that a source is compiled as, where another must import it.
pub const ROOT_MODULE: &str = "shaderd_root";

/// Binary modules, by the paths at which Slang looks for them.
pub type Binaries = BTreeMap<ProjectPath, Rc<[u8]>>;

/// All that a run depends on, besides its files.
#[derive(Clone, PartialEq)]
pub struct SlangCommand {
    pub arguments: Vec<String>,
    pub root: ProjectPath,
    /// What comes before the root's text.
    pub prelude: &'static str,
    /// What comes after it.
    pub postlude: &'static str,
    pub respelling: Respelling,
    /// The text of a second module. Empty if there is none.
    pub exports: String,
    /// Each file is served with [tags](crate::languages::hlsl::tags), which only `-E` can take.
    pub is_tagged: bool,
    /// The only binary modules that it may find.
    pub binaries: Binaries,
}

impl SlangCommand {
    pub fn with(mut self, arguments: &[&str]) -> Self {
        self.arguments.extend(arguments.iter().map(|argument| (*argument).to_owned()));
        self
    }
}
