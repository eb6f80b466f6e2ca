//! Reads Slang's machine-readable log: code, severity, file, line, column, end line, end column and text, by tabs.

use crate::compilers::lookups::Lookups;
use crate::languages::hlsl::words;
use crate::message::MAX_MESSAGES;
use crate::{MatrixOrder, Message, Note, Outcome, ProjectPath, Severity};

/// Slang's codes for the messages that are acted on.
pub mod code {
    pub const UNKNOWN_PRAGMA: &str = "E15601";
    pub const MACRO_REDEFINED: &str = "E15400";
    pub const TYPE_MISMATCH: &str = "E30019";
    pub const FUNCTION_REDEFINED: &str = "E30201";
    pub const CONFLICTING_MODIFIER: &str = "E31202";
    pub const REGISTER_WITHOUT_SHIFT: &str = "E39029";
    /// It follows the error that was the cause.
    pub const COMPILATION_CEASED: &str = "E40003";
}

/// What the text is called that defines a source's link-time constants and types.
pub const EXPORTS_PATH: &str = "constants and types of the manifest";
const COMMAND_LINE_PATH: &str = "command line";
/// Slang's own text names only its flags.
const SHIFTS_NOTE: &str = "in a manifest, write `register_shifts = { t = 0, s = 128, b = 256, u = 384 }` or the like";

/// The fields of a line of the log that are of use.
struct Record<'a> {
    code: &'a str,
    severity: &'a str,
    file: &'a str,
    line: u32,
    column: u32,
    text: &'a str,
}

impl<'a> Record<'a> {
    fn parse(log_line: &'a str) -> Option<Self> {
        let fields: Vec<&str> = log_line.splitn(8, '\t').collect();
        let [code, severity, file, line, column, _end_line, _end_column, text] = fields[..] else { return None };
        Some(Self { code, severity, file, line: line.parse().ok()?, column: column.parse().ok()?, text })
    }

    fn message(&self, severity: Severity) -> Message {
        let mut message = Message { severity, ..Message::error(self.text) };
        // A message with no number has only the letter.
        message.code = Some(self.code.to_owned()).filter(|code| code.len() > 1);
        if self.code == code::REGISTER_WITHOUT_SHIFT {
            message.notes.push(Note::new(SHIFTS_NOTE));
        }
        match (self.file, self.line) {
            (COMMAND_LINE_PATH, _) => message.notes.push(Note::new("in a define, or in the manifest's `args`")),
            (EXPORTS_PATH, _) => message.notes.push(Note::new("in a value of the manifest's `constants` or `types`")),
            (_, 0) => {}
            (file, line) => return message.at(&ProjectPath::default().join(file), (line, self.column)),
        }
        message
    }

    /// The span at a message's own place restates it with the particulars.
    fn restate(&self, text: &mut String) {
        *text = if self.text.contains(text.as_str()) { self.text.to_owned() } else { format!("{text}: {}", self.text) };
    }
}

pub fn messages(log: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    let mut previous_place = None;
    for line in log.lines().filter(|line| !line.trim().is_empty()) {
        let Some(record) = Record::parse(line) else {
            continue_last(&mut messages, line);
            continue;
        };
        let place = Some((record.file, record.line, record.column));
        let is_own_span = std::mem::replace(&mut previous_place, place) == place;
        match (record.severity, messages.last_mut()) {
            ("span" | "note-span", _) if record.text.is_empty() => {}
            ("span", Some(last)) if is_own_span => match last.notes.last_mut().filter(|note| note.line > 0) {
                Some(note) => record.restate(&mut note.text),
                None => record.restate(&mut last.text),
            },
            ("span" | "note-span" | "note", Some(last)) => last.add_note(record.message(Severity::Warning).into_note()),
            ("error" | "fatal error" | "internal error", _) => messages.push(record.message(Severity::Error)),
            _ => messages.push(record.message(Severity::Warning)),
        }
    }
    messages.iter_mut().for_each(explain_qualifiers);
    messages
}

/// Rewords Slang's refusal of two qualifiers that HLSL allows together.
fn explain_qualifiers(message: &mut Message) {
    let names = |word: &str| message.text.contains(&format!("'{word}'"));
    if message.has_code(code::CONFLICTING_MODIFIER) && names("noperspective") && (names("centroid") || names("sample"))
    {
        let problem = "Slang can't give a `noperspective` varying `centroid` or `sample`";
        Message { text: message.text, code: message.code, .. } =
            Message::unsupported(problem, "compile it as HLSL with DXC or glslang");
    }
}

/// A message can have several lines, and a few messages never come as records.
fn continue_last(messages: &mut Vec<Message>, line: &str) {
    let Some(last) = messages.last_mut() else { return messages.push(Message::warning(line)) };
    let text = last.notes.last_mut().map_or(&mut last.text, |note| &mut note.text);
    text.push('\n');
    text.push_str(line);
}

/// Slang warns of `#pragma pack_matrix` and ignores it, which would silently transpose every matrix. This drops the
/// warning for a pragma that agrees with `order`, and makes an error of any other.
pub fn judge_pack_matrix(messages: &mut Vec<Message>, files: &Lookups, order: MatrixOrder) {
    messages.retain_mut(|message| match pack_matrix_order(message, files) {
        Some(asked) if asked == order => message.is_error(),
        Some(asked) => {
            let value = if asked == MatrixOrder::Row { "row" } else { "column" };
            message.severity = Severity::Error;
            message.text =
                format!("Slang ignores `#pragma pack_matrix`; set `matrix_order = \"{value}\"` in the manifest");
            true
        }
        None => true,
    });
}

/// The order that a pragma asks for, if the message is about one that is called `pack_matrix`.
fn pack_matrix_order(message: &Message, files: &Lookups) -> Option<MatrixOrder> {
    if !message.has_code(code::UNKNOWN_PRAGMA) {
        return None;
    }
    let lines = files.source(&message.file)?.text().lines().skip(message.line.checked_sub(1)? as usize);
    let mut directive = String::new();
    for line in lines {
        directive += line.trim_end_matches('\\');
        if !line.ends_with('\\') {
            break;
        }
    }
    let pragma: String = directive.chars().skip(message.column? as usize - 1).collect();
    let words = words::split(&pragma);
    let ["pack_matrix", arguments @ ..] = words.as_slice() else { return None };
    arguments.iter().find_map(|word| match *word {
        "row_major" => Some(MatrixOrder::Row),
        "column_major" => Some(MatrixOrder::Column),
        _ => None,
    })
}

pub enum Failure {
    /// Slang's own messages say why.
    Logged,
    Because(String),
}

/// Makes an outcome in which a failure always has an error, and an error is always a failure.
pub fn conclude<T>(result: Result<T, Failure>, mut messages: Vec<Message>) -> Outcome<T> {
    if messages.iter().filter(|message| message.is_error()).count() > 1 {
        messages.retain(|message| !message.has_code(code::COMPILATION_CEASED));
    }
    messages.dedup();
    let first_error = messages.iter().find(|message| message.is_error()).cloned();
    messages.truncate(MAX_MESSAGES);
    match (result, first_error) {
        (Err(Failure::Because(reason)), _) => Outcome::of(Err(Message::error(reason)), messages),
        (_, Some(_)) if messages.iter().any(Message::is_error) => Outcome { output: None, messages },
        (_, Some(crowded_out)) => Outcome::of(Err(crowded_out), messages),
        (Ok(output), None) => Outcome { output: Some(output), messages },
        (Err(Failure::Logged), None) => {
            // A message that did not come as a record has no severity, and is then the cause.
            let unstructured = messages.pop_if(|message| message.code.is_none());
            let text = unstructured.map_or("Slang failed, and gave no reason".to_owned(), |message| message.text);
            Outcome::of(Err(Message::error(text)), messages)
        }
    }
}
