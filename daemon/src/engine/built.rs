//! A variant's result, with the compilers' messages turned into diagnostics at today's positions.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use shaderd_compiler::{Message, Severity};
use shaderd_proto::Diagnostic;

use super::lookup::{BackRecord, FrontRecord, Input, Product};
use crate::files::{Content, Fidelity, Inputs, Snapshot, tidy};
use crate::lock;
use crate::manifest::schema::mib;

const MAX_SOURCE_LINE_BYTES: usize = 500;

pub struct Built {
    pub inputs: Arc<Inputs>,
    /// `None` if the variant failed.
    pub product: Option<Product>,
    pub diagnostics: Box<[Diagnostic]>,
}

/// Makes results for one snapshot, sharing what many variants have in common.
pub struct Assembler<'a> {
    snapshot: &'a Snapshot,
    inputs: Mutex<HashSet<Arc<Inputs>>>,
    lookalikes: Mutex<HashMap<Arc<str>, Option<String>>>,
}

impl<'a> Assembler<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, inputs: Mutex::default(), lookalikes: Mutex::default() }
    }

    pub fn assemble(&self, input: &Input, front: &FrontRecord, back: Option<&BackRecord>) -> Built {
        let locate =
            |message: &Message| input.unit.as_ref().map_or_else(|| message.clone(), |unit| unit.locate(message));
        let mut messages: Vec<Message> = front.messages.iter().map(locate).collect();
        // Only the source's own warnings: one about a skipped optimisation is nothing that its author can mend.
        if input.family.warnings_as_errors {
            messages.iter_mut().for_each(|message| message.severity = Severity::Error);
        }
        messages.extend(back.iter().flat_map(|back| back.messages.iter().cloned()));
        let (product, limit) = (back.and_then(|back| back.output), input.family.limits.artifact_mib);
        if product.is_some_and(|product| product.size > mib(limit)) {
            messages.push(Message::error(format!("the artifact is larger than {limit} MiB (`limits.artifact_mib`)")));
        }
        // A comment moves the line of a warning.
        let fidelity =
            if input.unit.is_some() && !front.messages.is_empty() { Fidelity::Text } else { input.fidelity() };
        Built {
            inputs: self.intern(input.reads.inputs(fidelity)),
            product: product.filter(|_| messages.iter().all(|message| message.severity != Severity::Error)),
            diagnostics: messages.into_iter().map(|message| self.diagnostic(input, message)).collect(),
        }
    }

    fn intern(&self, inputs: Inputs) -> Arc<Inputs> {
        let mut known = lock(&self.inputs);
        known.get(&inputs).cloned().unwrap_or_else(|| {
            let inputs = Arc::new(inputs);
            known.insert(inputs.clone());
            inputs
        })
    }

    fn diagnostic(&self, input: &Input, message: Message) -> Diagnostic {
        let file = if message.file.is_empty() { &input.request.source } else { &message.file };
        // `#line` can name any file, and only those that were compiled may be quoted.
        let text = input.reads.files.get(file.as_str()).and_then(Content::source).map(|source| source.text());
        let line = match text {
            // What is missing at the end is reported past the last line. `#line` can make any other number right.
            Some(text) if !text.contains("#line") => message.line.min(text.lines().count() as u32),
            _ if message.line == Message::END_OF_FILE => 0,
            _ => message.line,
        };
        let source_line = text.zip(line.checked_sub(1)).and_then(|(text, index)| text.lines().nth(index as usize));
        Diagnostic {
            file: tidy(file),
            line,
            column: message.column,
            hint: message.missing_include().map(|header| self.include_hint(input, header)),
            source_line: source_line.map(|line| line[..line.floor_char_boundary(MAX_SOURCE_LINE_BYTES)].to_owned()),
            ..match message.severity {
                Severity::Error => Diagnostic::error(&message.text),
                Severity::Warning => Diagnostic::warning(&message.text),
            }
        }
    }

    fn include_hint(&self, input: &Input, header: &str) -> String {
        let is_probe = |path: &str| path.ends_with(header.trim_start_matches("./"));
        let absent =
            input.reads.files.iter().filter(|(path, content)| matches!(content, Content::Absent) && is_probe(path));
        let tried: Vec<_> = absent.map(|(path, _)| path).collect();
        let mut lookalikes = lock(&self.lookalikes);
        let mut lookalike = |path: &Arc<str>| {
            lookalikes.entry(path.clone()).or_insert_with(|| self.snapshot.files.find_ignoring_case(path)).clone()
        };
        if let Some(real) = tried.iter().find_map(|path| lookalike(path)) {
            return format!("letter case matters: the file is `{real}`");
        }
        let tried: String = tried.iter().map(|path| format!("`{}` does not exist; ", tidy(path))).collect();
        tried + "add its folder to `include` in the manifest"
    }
}
