//! What people read on stderr: diagnostics and progress.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use indicatif::{ProgressBar, ProgressStyle};
use shaderd_engine::vfs::{real_path, tidy_native};
use shaderd_proto::{Diagnostic, Note, Progress};

use super::args::{Globals, MessageFormat};

/// Keeps a log of a long build short.
const PLAIN_INTERVAL: Duration = Duration::from_secs(1);

/// A closed stderr is no reason to fail.
pub fn note(text: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn diagnostics(globals: &Globals, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        note(match globals.message_format {
            MessageFormat::Human => Renderer::styled().render(&[group(diagnostic)]) + "\n",
            MessageFormat::Gcc => gcc_line(globals, diagnostic),
        });
    }
}

/// From the current folder if it is under that, and absolute otherwise.
pub fn from_here(path: &Path) -> String {
    let here = real_path(Path::new(".")).unwrap_or_default();
    let path = tidy_native(&here.join(path));
    Path::new(&path).strip_prefix(here).map_or_else(|_| path.clone(), |below| below.to_string_lossy().into_owned())
}

fn gcc_line(globals: &Globals, diagnostic: &Diagnostic) -> String {
    let Diagnostic { severity, file, line, column, message, hint, example, code, notes, .. } = diagnostic;
    let root = globals.locate().map(|(_, root)| root).unwrap_or_default();
    let place = |file: &str, line: u32, column: Option<u32>| match file {
        "" => "shaderd".to_owned(),
        _ => format!("{}:{}:{}", from_here(&root.join(file)), line.max(1), column.unwrap_or(1)),
    };
    let mut text = format!("{}: {severity}: {message}", place(file, *line, *column));
    if let Some(code) = code {
        text += &format!(" [{code}]");
    }
    if let Some(example) = example {
        text += &format!(" [{example}]");
    }
    if let Some(hint) = hint {
        text += &format!(" (hint: {hint})");
    }
    let notes =
        notes.iter().map(|note| format!("{}: note: {}", place(&note.file, note.line, note.column), note.message));
    Vec::from_iter(std::iter::once(text).chain(notes).map(|line| line.replace(char::is_control, " "))).join("\n")
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let mut title = level.primary_title(&diagnostic.message);
    if let Some(code) = &diagnostic.code {
        title = title.id(code);
    }
    let mut group = Group::with_title(title);
    let file = diagnostic.file.as_str();
    let line = diagnostic.line as usize;
    group = match &diagnostic.source_line {
        Some(text) => {
            let marked = AnnotationKind::Primary.span(token_at(text, diagnostic.column));
            group.element(Snippet::source(text).line_start(line).path(file).annotation(marked))
        }
        None if file.is_empty() => group,
        None if line == 0 => group.element(Origin::path(file)),
        None => group.element(Origin::path(file).line(line)),
    };
    for Note { file, line, message, .. } in &diagnostic.notes {
        let place = if file.is_empty() { String::new() } else { format!("{file}:{line}: ") };
        group = group.element(Level::NOTE.message(place + message));
    }
    if let Some(example) = &diagnostic.example {
        group = group.element(Level::NOTE.message(match diagnostic.variants {
            Some(count @ 2..) => format!("in {count} variants, such as {example}"),
            _ => format!("in {example}"),
        }));
    }
    group.elements(diagnostic.hint.iter().map(|hint| Level::HELP.with_name("hint").message(hint)))
}

/// The bytes of the word at `column`, or of the whole line if that is not known.
fn token_at(line: &str, column: Option<u32>) -> std::ops::Range<usize> {
    let Some((start, first)) = column.and_then(|column| line.char_indices().nth((column as usize).checked_sub(1)?))
    else {
        return line.len() - line.trim_start().len()..line.len();
    };
    let word = line[start..].find(|character: char| !character.is_alphanumeric() && character != '_');
    start..start + word.unwrap_or(line.len() - start).max(first.len_utf8())
}

/// A bar on a terminal, and plain lines elsewhere. Dropping it clears the bar.
pub struct ProgressView {
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl ProgressView {
    pub fn new() -> Self {
        Self { bar: None, last_line: Instant::now() }
    }

    pub fn show(&mut self, Progress { done, total, latest, waiting_for }: Progress) {
        if let Some(folder) = waiting_for {
            note(format!("note: waiting for another build into `{}`", from_here(Path::new(&folder))));
        } else if std::io::stderr().is_terminal() {
            let style =
                ProgressStyle::with_template("[{bar:30}] {pos}/{len} {wide_msg}").expect("the template is valid");
            let bar = self.bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style.progress_chars("=> ")));
            bar.set_length(total);
            bar.set_position(done);
            bar.set_message(latest);
        } else if self.last_line.elapsed() >= PLAIN_INTERVAL {
            self.last_line = Instant::now();
            note(format!("[{done}/{total}] {latest}"));
        }
    }

    pub fn clear(&mut self) {
        // A bar clears itself when it is dropped.
        self.bar = None;
    }
}
