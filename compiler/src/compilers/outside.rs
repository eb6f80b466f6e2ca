//! A program that the manifest's `[compilers]` describes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::template::{self, Segment};
use crate::{
    Compiler, FrontOptions, Intermediate, Message, Outcome, Program, ProgramFiles, ProjectPath, Request, Severity,
    Sources,
};

const SEVERITY_MARKS: [(&str, Severity); 3] =
    [(": error", Severity::Error), (": fatal error", Severity::Error), (": warning", Severity::Warning)];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outside {
    pub name: String,
    /// Templates whose placeholders are all among [`Outside::PLACEHOLDERS`].
    pub args: Vec<String>,
    pub profile: String,
    pub env: BTreeMap<String, String>,
}

impl Outside {
    /// An argument with `{define}` or `{include}` is repeated for each.
    pub const PLACEHOLDERS: [&str; 8] =
        ["source", "output", "depfile", "entry", "stage", "profile", "define", "include"];

    fn values(
        &self,
        placeholder: &str,
        options: &FrontOptions,
        request: &Request,
        files: &ProgramFiles,
    ) -> Vec<String> {
        match placeholder {
            "source" => vec![as_argument(&request.source)],
            "output" => vec![files.output.to_string_lossy().into_owned()],
            "depfile" => vec![files.depfile.to_string_lossy().into_owned()],
            "entry" => vec![options.entry.clone()],
            "stage" => vec![options.stage.name().to_owned()],
            "profile" => vec![self.profile.clone()],
            "define" => request.defines.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            "include" => request.include.iter().map(as_argument).collect(),
            _ => unreachable!("the plan has checked the placeholders"),
        }
    }
}

impl Compiler for Outside {
    fn compile(&self, _: &FrontOptions, _: &Request, _: &mut dyn Sources) -> Outcome<Intermediate> {
        Outcome::failure("an outside compiler is for the caller to run")
    }

    fn program(&self) -> Option<&dyn Program> {
        Some(self)
    }
}

impl Program for Outside {
    fn name(&self) -> &str {
        &self.name
    }

    fn arguments(&self, options: &FrontOptions, request: &Request, files: &ProgramFiles) -> Vec<String> {
        let mut arguments = Vec::new();
        for argument in &self.args {
            let mut forms = vec![String::new()];
            for Segment { text, placeholder } in template::split(argument).expect("the plan has checked the braces") {
                let values = match placeholder {
                    Some(placeholder) => self.values(placeholder, options, request, files),
                    None => vec![String::new()],
                };
                forms = forms
                    .iter()
                    .flat_map(|start| values.iter().map(move |value| format!("{start}{text}{value}")))
                    .collect();
            }
            arguments.extend(forms);
        }
        arguments
    }

    fn environment(&self) -> &BTreeMap<String, String> {
        &self.env
    }

    /// A failure with no line that reads as an error has its whole log as the message.
    fn messages(&self, log: &str, root: &ProjectPath, succeeded: bool) -> Vec<Message> {
        let mut messages: Vec<Message> = log.lines().filter_map(|line| parse_line(line, root)).collect();
        if succeeded {
            messages.retain(|message| !message.is_error());
        } else if !log.trim().is_empty() && !messages.iter().any(Message::is_error) {
            messages.push(Message::error(log.trim()));
        }
        messages
    }
}

/// Keeps a path from being read as an option, or as a file of options.
fn as_argument(path: &ProjectPath) -> String {
    if path.is_empty() || path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_string() }
}

/// Takes `file:line: error: text`, with or without a column, and `file(line): error ...: text`.
fn parse_line(line: &str, root: &ProjectPath) -> Option<Message> {
    let (mark, severity) = SEVERITY_MARKS.into_iter().find(|(mark, _)| line.contains(mark))?;
    let (place, rest) = line.split_once(mark)?;
    let (_, text) = rest.split_once(':')?;
    let file = place.trim_end_matches(|character: char| character.is_ascii_digit() || ":(,)".contains(character));
    let mut numbers = place[file.len()..].split(|character: char| !character.is_ascii_digit());
    let line = numbers.find_map(|number| number.parse().ok())?;
    let file = ProjectPath::parse(file).seen_from(root).to_string();
    Some(Message { severity, file, line, ..Message::error(text.trim()) })
}
