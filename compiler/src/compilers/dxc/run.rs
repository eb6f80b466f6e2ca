//! One call of DXC, with its files served from the project's sources.

use super::{ffi, library, log};
use crate::compilers::lookups::Lookups;
use crate::source::read_root;
use crate::{Message, Pdb, ProjectPath, Request, Sources};

pub struct DxcRun {
    /// As in [`ffi::DxcResult`].
    pub code: Vec<u8>,
    pub reflection: Vec<u8>,
    pub pdb: Option<Pdb>,
    pub messages: Vec<Message>,
    pub files: Lookups,
}

impl DxcRun {
    /// A run that has failed has at least one error.
    pub fn errors(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(|message| message.is_error())
    }

    pub fn succeeded(&self) -> bool {
        self.errors().next().is_none()
    }
}

/// What every call for one variant has.
#[derive(Clone, PartialEq)]
pub struct DxcCommand {
    /// All arguments but the request's defines and source.
    pub settings: Vec<String>,
    pub request: Request,
}

impl DxcCommand {
    pub fn run(&self, more_arguments: &[&str], sources: &mut dyn Sources) -> Result<DxcRun, Message> {
        let path = &self.request.source;
        let root = read_root(&self.request, sources)?;
        let mut arguments = self.settings.clone();
        for (name, value) in &self.request.defines {
            arguments.extend(["-D".to_owned(), format!("{name}={value}")]);
        }
        arguments.extend(more_arguments.iter().map(|argument| (*argument).to_owned()));
        arguments.push(if path.starts_with('-') { format!("./{path}") } else { path.to_string() });

        let mut files = Lookups::default();
        files.read(path, sources);
        let mut include = |written: &str| Some(files.read(&ProjectPath::parse(written), sources)?.text().clone());
        let ffi::DxcResult { succeeded, code, log, reflection, pdb } =
            library::loaded()?.compile(root.text(), &arguments, &mut include);
        // DXC may have gone on to another file of its name.
        if let Some(error) = files.errors().next() {
            return Err(error);
        }
        let messages = log::messages(&log, &files, succeeded);
        Ok(DxcRun { code, reflection, pdb, messages, files })
    }

    /// The run's code is the preprocessed text.
    /// An old DXC takes what follows `-P` for the output's name, and the last of its inputs.
    pub fn preprocess(&self, sources: &mut dyn Sources) -> Result<DxcRun, Message> {
        let mut run = self.run(&["-P", "-Fi", "preprocessed"], sources)?;
        run.messages.retain(|message| !message.text.contains("options ignored with Preprocess"));
        Ok(run)
    }
}
