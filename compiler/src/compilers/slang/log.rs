//! Reads Slang's machine-readable log: code, severity, file, line, column, end line, end column and text, by tabs.

use crate::message::MAX_MESSAGES;
use crate::{Message, Outcome, ProjectPath, Severity};

/// The module that a variant's source is loaded as.
pub const ROOT_MODULE: &str = "shaderd_root";

pub fn messages(log: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in log.lines().filter(|line| !line.trim().is_empty()) {
        let [_, severity, file, number, column, _, _, text] = line.splitn(8, '\t').collect::<Vec<_>>()[..] else {
            messages.push(if line.contains("error") {
                Message::error(line.trim())
            } else {
                Message::warning(line.trim())
            });
            continue;
        };
        let message = match severity {
            "warning" => Message::warning(text),
            _ if severity.ends_with("error") => Message::error(text),
            // The first span restates its message with the particulars.
            "span"
                if let Some(last) =
                    messages.last_mut().filter(|last| number.parse() == Ok(last.line) && !text.is_empty()) =>
            {
                last.text = if text.contains(&last.text) { text.to_owned() } else { format!("{}: {text}", last.text) };
                continue;
            }
            _ => continue,
        };
        messages.push(match (number.parse(), column.parse()) {
            (Ok(number @ 1..), Ok(column)) => message.at(&ProjectPath::default().join(file), (number, column)),
            _ => message,
        });
    }
    // `check_pack_matrix` has found that the pragma agrees with the options.
    messages.retain(|message| !message.text.contains("pack_matrix") && !message.text.contains("compilation ceased"));
    // The source is loaded as a module, and its own errors say why that failed.
    messages.retain(|message| !message.text.contains(&format!("import of module '{ROOT_MODULE}' failed")));
    messages.dedup();
    messages.truncate(MAX_MESSAGES);
    messages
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
