//! A variant's result as a request gets it, with the compilers' messages turned into diagnostics at today's positions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use shaderd_cache::{Digest, lock};
use shaderd_compiler::{
    AnyCompiler, Goal, Language, Message, NamedValues, Note, Severity, Source, Topic, locate_by_tokens,
};
use shaderd_proto::Diagnostic;

use crate::include_chain;
use crate::input::Input;
use crate::project::Variant;
use crate::store::{Product, Records, TeamEntry};
use crate::vfs::{Dependencies, Fidelity, Files, ProjectPath, Reads};

const MAX_SOURCE_LINE_BYTES: usize = 500;

#[derive(Clone)]
pub struct Built {
    pub dependencies: Arc<Dependencies>,
    /// `None` if the variant failed.
    pub product: Option<Product>,
    pub remarks: Box<[Remark]>,
    /// No compiler has confirmed it yet.
    pub is_inferred: bool,
    /// Where it belongs, if there is a team cache to write to.
    pub team_entry: Option<TeamEntry>,
}

/// A diagnostic, and what it is about.
#[derive(Clone)]
pub struct Remark {
    pub diagnostic: Diagnostic,
    pub topic: Topic,
}

impl Built {
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.remarks.iter().map(|remark| &remark.diagnostic)
    }
}

/// The last good result of each of a project's variants. One may be out of date, which its dependencies tell.
#[derive(Default)]
pub struct Memory(Mutex<HashMap<Variant, Arc<Built>>>);

impl Memory {
    pub fn get(&self, variant: &Variant) -> Option<Arc<Built>> {
        lock(&self.0).get(variant).cloned()
    }

    /// A failure is not kept. It may be a crash, and its hints depend on more than its dependencies.
    pub fn keep(&self, variant: &Variant, built: &Arc<Built>) {
        if built.product.is_some() {
            lock(&self.0).insert(variant.clone(), built.clone());
        }
    }

    pub fn forget(&self, variant: &Variant) {
        lock(&self.0).remove(variant);
    }

    pub fn retain(&self, is_kept: impl Fn(&Variant) -> bool) {
        lock(&self.0).retain(|variant, _| is_kept(variant));
    }

    pub fn has_code(&self, digest: Digest) -> bool {
        lock(&self.0).values().any(|built| built.product.is_some_and(|product| product.code == digest))
    }
}

/// Makes results from records. Every result passes through here, whether it was compiled or found.
pub struct Assembler<'a> {
    files: &'a Files,
    /// For each path that was absent, the file that differs from it only in letter case.
    lookalikes: Mutex<HashMap<ProjectPath, Option<ProjectPath>>>,
}

impl<'a> Assembler<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { files, lookalikes: Mutex::default() }
    }

    pub fn assemble(&self, input: &Input, records: &Records) -> Built {
        let Records { reads, fidelity, front, back, .. } = records;
        let family = input.family();
        let mut messages: Vec<Message> = front
            .messages
            .iter()
            .map(|message| locate_by_tokens(message, &reads.sources()).explained_for(family.back.format))
            .collect();
        messages.dedup();
        messages.extend(letter_case_warnings(reads));
        messages.extend(blind_condition(input.variant, reads));
        // A comment moves the line of a warning.
        let fidelity = if messages.is_empty() { *fidelity } else { Fidelity::Text.max(*fidelity) };
        // Only the source's own warnings: one about a skipped optimisation is nothing that its author can mend.
        if family.warnings_as_errors {
            for message in messages.iter_mut().filter(|message| message.topic != Topic::Caveat) {
                message.severity = Severity::Error;
            }
        }
        let mut product = None;
        if let Some(back) = back {
            messages.extend_from_slice(&back.messages);
            product = back.product;
        }
        if let Some(Err(reason)) = product.map(|product| family.limits.check_artifact(product.size)) {
            messages.push(Message::error(reason));
        }
        if messages.iter().any(Message::is_error) {
            product = None;
        }
        let remarks = messages.into_iter().map(|message| self.remark(&family.request.source, reads, message));
        let dependencies = reads.dependencies(fidelity).clone();
        Built { dependencies, product, remarks: remarks.collect(), is_inferred: front.is_inferred, team_entry: None }
    }

    fn remark(&self, source: &ProjectPath, reads: &Reads, message: Message) -> Remark {
        let file = if message.file.is_empty() { source.clone() } else { ProjectPath::verbatim(&message.file) };
        // `#line` can name any file, and only those that were compiled may be quoted.
        let text = reads.source(&file).map(|source| &**source.text());
        let line = match text {
            // What is missing at the end is reported past the last line. `#line` can make any other number right.
            Some(text) if !text.contains("#line") => message.line.min(text.lines().count() as u32),
            _ if message.line == Message::END_OF_FILE => 0,
            _ => message.line,
        };
        let mut diagnostic = match message.severity {
            Severity::Error => Diagnostic::error(message.text),
            Severity::Warning => Diagnostic::warning(message.text),
        };
        diagnostic.file = file.tidy();
        diagnostic.line = line;
        diagnostic.column = message.column;
        diagnostic.source_line = text.and_then(|text| quote(text, line));
        diagnostic.code = message.code;
        let note = |Note { file, line, column, text, .. }| shaderd_proto::Note {
            file: ProjectPath::verbatim(&file).tidy(),
            line,
            column,
            message: text,
        };
        diagnostic.notes = message.notes.into_iter().map(note).collect();
        if diagnostic.is_error() && file != *source {
            diagnostic.notes.extend(include_chain::notes(reads, &file));
        }
        if let Topic::MissingInclude(header) = &message.topic {
            diagnostic.hint = Some(self.include_hint(reads, header));
        }
        Remark { diagnostic, topic: message.topic }
    }

    fn include_hint(&self, reads: &Reads, header: &str) -> String {
        let absent = reads.iter().filter(|(_, content)| content.is_absent()).map(|(path, _)| path);
        let tried: Vec<_> = absent.filter(|path| path.ends_with(header.trim_start_matches("./"))).collect();
        if let Some(real) = tried.iter().find_map(|path| self.lookalike(path)) {
            return format!("letter case matters: the file is `{}`", real.tidy());
        }
        let tried: String = tried.iter().map(|path| format!("`{}` does not exist; ", path.tidy())).collect();
        tried + "add its folder to `include` in the manifest"
    }

    fn lookalike(&self, path: &ProjectPath) -> Option<ProjectPath> {
        lock(&self.lookalikes).entry(path.clone()).or_insert_with(|| self.files.find_ignoring_case(path)).clone()
    }
}

/// The error for an `#if` that can't tell the names apart that an axis has for values. A drop-in does as its compiler does.
fn blind_condition(variant: &Variant, reads: &Reads) -> Option<Message> {
    let family = &variant.family;
    let (front, back, space) = (&family.front, &family.back, &family.space);
    let is_wgsl = front.compiler.description().is_some_and(|known| known.languages == [Language::Wgsl]);
    if is_wgsl || back.drop_in.is_some() || front.goal != Goal::Code {
        return None;
    }
    let values_of = |name: &str| {
        let axes = space.axes.iter().filter(|axis| axis.name == name);
        axes.flat_map(|axis| &axis.values).map(|value| value.label.as_str()).collect()
    };
    let (defines, files) = (&variant.request().defines, &reads.sources());
    let switches = || {
        let axes = space.axes.iter().filter(|axis| axis.values.iter().any(|value| value.label == "true"));
        axes.map(|axis| axis.name.as_str()).collect()
    };
    let knows_booleans = !matches!(front.compiler, AnyCompiler::Glslang(_) | AnyCompiler::Slang(_));
    let arguments = front.compiler.arguments();
    NamedValues { defines, values_of: &values_of, arguments, knows_booleans, switches: &switches, files }.check()
}

/// One for each path that found its file only because this system ignores letter case.
fn letter_case_warnings(reads: &Reads) -> impl Iterator<Item = Message> {
    reads.iter().filter_map(|(path, content)| {
        let correct = content.correct_path()?;
        let text = format!("`{}` is spelt `{}` on disk, so Linux will not find it", path.tidy(), correct.tidy());
        let mut warning = Message { severity: Severity::Warning, topic: Topic::LetterCase, ..Message::error(text) };
        let wrong_parts = path.parts().zip(correct.parts()).filter(|(given, correct)| given != correct);
        if let Some((file, line)) = wrong_parts.last().and_then(|(given, _)| line_that_names(reads, given)) {
            warning.file = file.to_string();
            warning.line = line;
        }
        Some(warning)
    })
}

/// The first include or import that has this part of a path. It only places a warning. The manifest may have it instead.
fn line_that_names<'a>(reads: &'a Reads, part: &str) -> Option<(&'a ProjectPath, u32)> {
    let stem = part.split('.').next().unwrap_or(part);
    let names_it = |line: &str| {
        (line.contains("include") && line.contains(part)) || (line.contains("import") && line.contains(stem))
    };
    let find = |(path, source): (_, &Source)| Some((path, source.text().lines().position(names_it)? as u32 + 1));
    reads.sources().into_iter().find_map(find)
}

/// The start of a line, which counts from 1.
fn quote(text: &str, line: u32) -> Option<String> {
    let line = text.lines().nth(line.checked_sub(1)? as usize)?;
    Some(line[..line.floor_char_boundary(MAX_SOURCE_LINE_BYTES)].to_owned())
}
