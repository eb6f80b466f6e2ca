//! One call of DXC, with its files served from the project's sources.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{ffi, library, log};
use crate::source::read_root;
use crate::{Message, ProjectPath, Request, Source, Sources};

/// The files that DXC has read.
pub type Files = BTreeMap<ProjectPath, Arc<Source>>;

pub struct Run {
    /// As in [`ffi::Output`].
    pub code: Vec<u8>,
    pub reflection: Vec<u8>,
    pub messages: Vec<Message>,
    pub files: Files,
}

impl Run {
    /// A run that has failed has at least one.
    pub fn errors(&self) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(|message| message.is_error())
    }

    pub fn succeeded(&self) -> bool {
        self.errors().next().is_none()
    }
}

/// What every call for one variant has.
pub struct Command<'a> {
    pub settings: Vec<String>,
    pub request: &'a Request,
}

impl Command<'_> {
    pub fn run(&self, more_arguments: &[&str], sources: &mut dyn Sources) -> Result<Run, Message> {
        let path = &self.request.source;
        let root = read_root(self.request, sources)?;
        let mut arguments = self.settings.clone();
        arguments.extend(more_arguments.iter().map(|argument| (*argument).to_owned()));
        arguments.push(if path.starts_with('-') { format!("./{path}") } else { path.to_string() });

        let mut files = Files::from([(path.clone(), root.clone())]);
        let mut unusable = None;
        let mut include = |written: &str| {
            let path = ProjectPath::parse(written);
            let source = sources.read(&path).unwrap_or_else(|reason| {
                unusable.get_or_insert(reason);
                None
            })?;
            files.insert(path, source.clone());
            Some(source.text().clone())
        };
        let ffi::Output { succeeded, code, log, reflection } =
            library::loaded()?.compile(root.text(), &arguments, &mut include);
        // DXC takes such a file for absent, and may have gone on to another of its name.
        if let Some(reason) = unusable {
            return Err(Message::error(reason));
        }
        let messages = log::messages(&log, &files, succeeded);
        Ok(Run { code, reflection, messages, files })
    }

    /// Its code is the text. An old DXC takes what follows `-P` for the output's name, and the last of its inputs.
    pub fn preprocess(&self, sources: &mut dyn Sources) -> Result<Run, Message> {
        let mut run = self.run(&["-P", "-Fi", "preprocessed"], sources)?;
        run.messages.retain(|message| !message.text.contains("options ignored with Preprocess"));
        Ok(run)
    }
}
