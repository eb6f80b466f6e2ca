//! Reads glslang's log: `ERROR: file:line:column: 'token' : reason detail`.

use shaderd_native::glslang::{Ending, Output};

use crate::message::MAX_MESSAGES;
use crate::{Message, Outcome, Severity, Topic};

const PREFIXES: [(&str, Severity); 8] = [
    ("ERROR: ", Severity::Error),
    ("INTERNAL ERROR: ", Severity::Error),
    ("UNIMPLEMENTED: ", Severity::Error),
    ("WARNING: ", Severity::Warning),
    ("error: ", Severity::Error),
    ("warning: ", Severity::Warning),
    ("Missing functionality: ", Severity::Warning),
    ("TBD functionality: ", Severity::Warning),
];

/// The whole of a message that only ever follows another error.
const GAVE_UP: &str = "compilation terminated";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wording {
    Tidied,
    /// For programs that match what glslc or glslang prints.
    Verbatim,
}

/// A message's place as glslang prints it.
#[derive(Default)]
struct Location<'a> {
    file: &'a str,
    line: i64,
    column: i64,
}

pub fn outcome(output: Output, wording: Wording) -> Outcome<Vec<u8>> {
    let mut messages = parse_log(&output.log, wording);
    if output.ending == Ending::LinkFailed {
        for error in messages.iter_mut().filter(|message| message.is_error()) {
            error.topic = Topic::Linking;
        }
    }
    let first_error = messages.iter().find(|message| message.is_error()).cloned();
    let code = if output.ending == Ending::Succeeded && first_error.is_none() { Some(output.code) } else { None };
    messages.truncate(MAX_MESSAGES);
    // A failure needs an error, even if warnings have crowded it out.
    if code.is_none() && !messages.iter().any(Message::is_error) {
        messages.push(first_error.unwrap_or_else(|| Message::error("glslang failed, and gave no reason")));
    }
    Outcome { output: code, messages }
}

fn parse_log(log: &str, wording: Wording) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in log.lines().filter(|line| !line.trim().is_empty() && !is_error_count(line)) {
        if let Some((severity, rest)) = split_severity(line) {
            messages.push(parse_message(rest, severity, wording));
        } else if let Some(previous) = messages.last_mut() {
            previous.text.push(' ');
            previous.text.push_str(line.trim());
        } else {
            messages.push(Message::warning(line.trim().trim_start_matches("Warning, ")));
        }
    }
    messages.retain(|message| message.text.trim_start_matches("'' : ") != GAVE_UP);
    messages.dedup();
    messages
}

/// The line that ends a log with errors.
fn is_error_count(line: &str) -> bool {
    let count =
        line.strip_prefix("ERROR: ").and_then(|rest| rest.strip_suffix(" compilation errors.  No code generated."));
    count.is_some_and(|count| count.parse::<u32>().is_ok())
}

fn split_severity(line: &str) -> Option<(Severity, &str)> {
    PREFIXES.iter().find_map(|(prefix, severity)| Some((*severity, line.strip_prefix(prefix)?)))
}

fn parse_message(line: &str, severity: Severity, wording: Wording) -> Message {
    let (location, text) = split_location(line).unwrap_or((Location::default(), line));
    let text = match wording {
        Wording::Tidied => tidy(text),
        Wording::Verbatim => text.trim(),
    };
    let mut message = Message { severity, ..Message::error(text) };
    // glslang numbers its strings: the defines are below 0, and what it appends to the source is above.
    match location.file.parse::<i64>() {
        Ok(..0) => message.text += " (in a define of the manifest or command line)",
        Ok(_) => message.line = Message::END_OF_FILE,
        Err(_) => {
            message.file = location.file.to_owned();
            message.line = location.line.try_into().unwrap_or(0);
            message.column = if location.column > 0 { location.column.try_into().ok() } else { None };
        }
    }
    message
}

/// Tries each `: ` in turn, since a file's name may hold one.
fn split_location(line: &str) -> Option<(Location<'_>, &str)> {
    line.match_indices(": ").find_map(|(end, separator)| {
        let location = parse_location(&line[..end])?;
        Some((location, &line[end + separator.len()..]))
    })
}

fn parse_location(text: &str) -> Option<Location<'_>> {
    let (file_and_line, column) = text.rsplit_once(':')?;
    let (file, line) = file_and_line.rsplit_once(':')?;
    Some(Location { file, line: line.parse().ok()?, column: column.parse().ok()? })
}

fn tidy(text: &str) -> &str {
    let text = text.strip_prefix("'' : ").unwrap_or(text).trim();
    let Some(reason) = text.strip_prefix("'#include' : ") else { return text };
    reason.split_once(" for header name: ").map_or(reason, |(reason, _header)| reason)
}
