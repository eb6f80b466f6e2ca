//! Reads Slang's machine-readable log: code, severity, file, line, column, end line, end column and text, by tabs.

use crate::message::MAX_MESSAGES;
use crate::{Message, Outcome, ProjectPath, Severity};

/// The module that a variant's source is loaded as.
pub const ROOT_MODULE: &str = "shaderd_root";

/// The fields of a line of the log that are of use.
struct Record<'a> {
    severity: &'a str,
    file: &'a str,
    line: Option<u32>,
    column: Option<u32>,
    text: &'a str,
}

impl<'a> Record<'a> {
    fn parse(log_line: &'a str) -> Option<Self> {
        let fields: Vec<&str> = log_line.splitn(8, '\t').collect();
        let [_code, severity, file, line, column, _end_line, _end_column, text] = fields[..] else { return None };
        Some(Self { severity, file, line: line.parse().ok(), column: column.parse().ok(), text })
    }

    /// `None` if it is neither a warning nor an error.
    fn message(&self) -> Option<Message> {
        let message = match self.severity {
            "warning" => Message::warning(self.text),
            severity if severity.ends_with("error") => Message::error(self.text),
            _ => return None,
        };
        let (Some(line @ 1..), Some(column)) = (self.line, self.column) else { return Some(message) };
        Some(message.at(&ProjectPath::default().join(self.file), (line, column)))
    }

    /// The first span restates its message with the particulars.
    fn add_span_to(&self, message: &mut Message) {
        if self.line != Some(message.line) || self.text.is_empty() {
            return;
        }
        message.text = if self.text.contains(&message.text) {
            self.text.to_owned()
        } else {
            format!("{}: {}", message.text, self.text)
        };
    }
}

pub fn messages(log: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in log.lines().filter(|line| !line.trim().is_empty()) {
        let Some(record) = Record::parse(line) else {
            messages.push(unstructured_message(line.trim()));
            continue;
        };
        if let Some(message) = record.message() {
            messages.push(message);
        } else if record.severity == "span"
            && let Some(last) = messages.last_mut()
        {
            record.add_span_to(last);
        }
    }
    // `check_pack_matrix` has found that the pragma agrees with the options.
    messages.retain(|message| !message.text.contains("pack_matrix") && !message.text.contains("compilation ceased"));
    // The source is loaded as a module, and its own errors say why that failed.
    messages.retain(|message| !message.text.contains(&format!("import of module '{ROOT_MODULE}' failed")));
    messages.dedup();
    messages.truncate(MAX_MESSAGES);
    messages
}

fn unstructured_message(text: &str) -> Message {
    if text.contains("error") { Message::error(text) } else { Message::warning(text) }
}

/// A failure always has an error, and an error is always a failure.
pub fn conclude<T>(result: Result<T, Option<String>>, messages: Vec<Message>) -> Outcome<T> {
    let has_error = messages.iter().any(|message| message.severity == Severity::Error);
    match result {
        Err(Some(reason)) => Outcome::of(Err(Message::error(reason)), messages),
        _ if has_error => Outcome { output: None, messages },
        result => Outcome::of(result.map_err(|_| Message::error("Slang failed, and gave no reason")), messages),
    }
}
