//! A program that the manifest's `[compilers]` describes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::intermediate::{Form, bare_layout};
use crate::spirv::module::{Module, entry_function};
use crate::template::{self, Segment};
use crate::{
    Compiler, Feature, FolderHint, FrontOptions, Intermediate, Message, Note, Outcome, Program, ProgramFiles,
    ProjectPath, Request, Severity, Sources, Survey,
};

/// Between the folders in a variable such as PATH.
const LIST_SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

const SEVERITIES: [(&str, Severity); 3] =
    [("error", Severity::Error), ("fatal error", Severity::Error), ("warning", Severity::Warning)];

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

    fn survey(&self, _: &FrontOptions, _: &Request, _: &mut dyn Sources) -> Survey {
        Survey::unreadable("an outside compiler can't be asked for its entry points")
    }

    fn supports(&self, feature: Feature) -> bool {
        matches!(feature, Feature::FormatVersion | Feature::BackEnd)
    }

    fn arguments(&self) -> &[String] {
        &self.args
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

    /// Only the exit code says whether it failed. A failure with no line that reads as an error has its whole log as the
    /// message.
    fn messages(&self, log: &str, root: &ProjectPath, succeeded: bool) -> Vec<Message> {
        let mut messages: Vec<Message> = Vec::new();
        for line in log.lines() {
            if let Some(message) = parse_line(line, root) {
                messages.push(message);
            } else if let Some(last) = messages.last_mut() {
                add_line(last, line, root);
            }
        }
        if succeeded {
            for message in &mut messages {
                message.severity = Severity::Warning;
            }
        } else if !log.trim().is_empty() && !messages.iter().any(Message::is_error) {
            messages.push(Message::error(log.trim()));
        }
        messages
    }

    fn search_folders(&self) -> Vec<FolderHint<'_>> {
        let is_include_flag = |flag: &str| {
            matches!(flag, "-I" | "/I" | "-isystem" | "-iquote" | "-idirafter") || flag.contains("-include")
        };
        let mut hints = Vec::new();
        for (index, argument) in self.args.iter().enumerate().filter(|(_, argument)| !argument.contains('{')) {
            let attached = argument.strip_prefix("-I").map(|folder| ("-I", folder)).or(argument.split_once('='));
            let previous = index.checked_sub(1).map_or("", |previous| &self.args[previous]);
            let (flag, folder) = attached.unwrap_or((previous, argument));
            if !folder.is_empty() && !folder.starts_with('-') {
                hints.push(FolderHint { folder, is_certain: is_include_flag(flag) });
            }
        }
        let in_environment =
            self.env.values().flat_map(|value| value.split(LIST_SEPARATOR)).filter(|folder| !folder.is_empty());
        hints.extend(in_environment.map(|folder| FolderHint { folder, is_certain: false }));
        hints
    }
}

/// Keeps a path from being read as an option, or as a file of options.
fn as_argument(path: &ProjectPath) -> String {
    if path.is_empty() || path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_string() }
}

/// Takes `place: error …: text` and `error[code]: text`, and the same for warnings. The first severity in the line counts.
fn parse_line(line: &str, root: &ProjectPath) -> Option<Message> {
    let starts = std::iter::once(0).chain(line.match_indices(": ").map(|(at, separator)| at + separator.len()));
    for start in starts {
        for (word, severity) in SEVERITIES {
            let Some((code, text)) = line[start..].strip_prefix(word).and_then(|rest| rest.split_once(':')) else {
                continue;
            };
            if !code.is_empty() && !code.starts_with([' ', '[']) {
                continue;
            }
            let mut message = Message { severity, ..Message::error(text.trim()) };
            message.code = Some(code.trim_matches([' ', '[', ']']).to_owned()).filter(|code| !code.is_empty());
            place(&mut message, line[..start].trim_end_matches([':', ' ']), root);
            return Some(message);
        }
    }
    None
}

/// A line that is no message of its own gives the last one its place, as ` --> file:line:column` does, or says more.
fn add_line(message: &mut Message, line: &str, root: &ProjectPath) {
    match line.trim_start().strip_prefix("--> ") {
        Some(written) if message.line == 0 => place(message, written, root),
        _ if line.trim().is_empty() => {}
        _ => match message.notes.last_mut() {
            Some(note) => note.text = format!("{}\n{line}", note.text),
            None => message.add_note(Note::new(line)),
        },
    }
}

/// Takes `file:line`, with or without a column, and `file(line)`.
fn place(message: &mut Message, written: &str, root: &ProjectPath) {
    let file = written.trim_end_matches(|character: char| character.is_ascii_digit() || ":(,)".contains(character));
    let mut numbers = written[file.len()..].split(|character: char| !character.is_ascii_digit());
    if let Some(line) = numbers.find_map(|number| number.parse().ok()) {
        message.file = ProjectPath::parse(file).seen_from(root).to_string();
        message.line = line;
    }
}

impl Intermediate {
    /// Takes a program's output. SPIR-V goes on through the back end; anything else is final, with a bare layout.
    pub fn adopt(options: &FrontOptions, code: Vec<u8>) -> Outcome<Self> {
        if !code.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) {
            return Outcome::success(Self { code, form: Form::Final(bare_layout(options)) });
        }
        let function = Module::parse(&code).and_then(|module| entry_function(&module, options));
        let intermediate = function.map(|function| Self { code, form: Form::OutsideSpirv { function } });
        Outcome::of(intermediate.map_err(Message::from), Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_severity_of_a_line_counts_and_later_lines_stay_with_their_message() {
        let outside = Outside { name: "cc".into(), args: Vec::new(), profile: String::new(), env: BTreeMap::new() };
        let log = "/p/a.h(3,1): warning X12: not an: error: at all\nerror[E7]: no\n --> b.h:4:2\n  | why\n";
        let messages = outside.messages(log, &ProjectPath::parse("/p"), false);
        let parts = |message: &Message| {
            let Message { severity, file, line, code, text, notes, .. } = message;
            format!(
                "{severity:?} {file}:{line} {code:?} {text} {:?}",
                Vec::from_iter(notes.iter().map(|note| &note.text))
            )
        };
        assert_eq!(
            Vec::from_iter(messages.iter().map(parts)),
            [r#"Warning a.h:3 Some("X12") not an: error: at all []"#, r#"Error b.h:4 Some("E7") no ["  | why"]"#]
        );
    }
}
