//! Reads glslang's log: `ERROR: file:line:column: 'token' : reason detail`.

use shaderd_native::glslang::Output;

use crate::message::MAX_MESSAGES;
use crate::{Message, Outcome, Severity};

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wording {
    Tidied,
    /// For programs that match what glslc prints.
    Verbatim,
}

pub fn outcome(output: Output, wording: Wording) -> Outcome<Vec<u8>> {
    let mut messages: Vec<Message> = Vec::new();
    for line in output.log.lines().filter(|line| !is_noise(line)) {
        let start = PREFIXES.iter().find_map(|(prefix, severity)| Some((line.strip_prefix(prefix)?, *severity)));
        match (start, messages.last_mut()) {
            (Some((rest, severity)), _) => messages.push(parse(rest, severity, wording)),
            (None, Some(previous)) => previous.text.extend([" ", line.trim()]),
            (None, None) => messages.push(Message::warning(line.trim().trim_start_matches("Warning, "))),
        }
    }
    messages.dedup();
    let is_error = |message: &Message| message.severity == Severity::Error;
    let first_error = messages.iter().find(|message| is_error(message)).cloned();
    let code = output.code.filter(|_| first_error.is_none());
    messages.truncate(MAX_MESSAGES);
    if code.is_none() && !messages.iter().any(is_error) {
        messages.push(first_error.unwrap_or_else(|| Message::error("glslang failed, and gave no reason")));
    }
    Outcome { output: code, messages }
}

fn is_noise(line: &str) -> bool {
    line.trim().is_empty() || line.ends_with("No code generated.") || line.contains("'' : compilation terminated")
}

fn parse(line: &str, severity: Severity, wording: Wording) -> Message {
    let located = line.match_indices(": ").find_map(|(end, _)| {
        let mut parts = line[..end].rsplitn(3, ':');
        let (column, number) = (parts.next()?.parse::<i64>().ok()?, parts.next()?.parse::<i64>().ok()?);
        Some((parts.next()?, number, column, &line[end + 2..]))
    });
    let (file, number, column, text) = located.unwrap_or(("", 0, 0, line));
    let mut message =
        Message { severity, ..Message::error(if wording == Wording::Tidied { tidy(text) } else { text.trim() }) };
    // glslang numbers its strings: the defines are below 0, and what it appends to the source is above.
    match file.parse::<i64>() {
        Ok(..0) => message.text += " (in a define of the manifest or command line)",
        Ok(_) => message.line = Message::END_OF_FILE,
        Err(_) => {
            message.file = file.to_owned();
            message.line = number.try_into().unwrap_or(0);
            message.column = column.try_into().ok().filter(|column| *column > 0);
        }
    }
    message
}

fn tidy(text: &str) -> &str {
    let text = text.strip_prefix("'' : ").unwrap_or(text).trim();
    text.strip_prefix("'#include' : ").and_then(|text| text.split(" for header name: ").next()).unwrap_or(text)
}
