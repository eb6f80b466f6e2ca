//! Reads DXC's log, which is in the style of clang's.

use crate::compilers::lookups::Lookups;
use crate::message::MAX_MESSAGES;
use crate::pattern::pattern;
use crate::{Message, Note, ProjectPath, Severity, Topic};

/// A log with no error is given one, unless the call has `succeeded`.
pub fn messages(log: &str, files: &Lookups, succeeded: bool) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        // The line above a caret is the user's own, and may look like anything.
        let is_quoted = lines.next_if(|next| pattern!(r"^[ ~]*\^[ ~]*$").is_match(next)).is_some();
        if is_quoted || line.trim().is_empty() || line.starts_with("In file included from ") {
            continue;
        }
        match (read_line(line, files), messages.last_mut()) {
            (Some(Line::Note(note)), Some(last)) => last.add_note(note),
            (Some(Line::Message(message)), _) => messages.push(message),
            // A suggested mend follows the caret.
            (None, Some(last)) if last.line > 0 => {}
            (None, Some(last)) => last.text.extend(["\n", line]),
            (_, None) => messages.push(Message::warning(line)),
        }
    }
    let first_error = messages.iter().position(Message::is_error);
    if let Some(crowded_out) = first_error.filter(|index| *index >= MAX_MESSAGES) {
        messages.swap(MAX_MESSAGES - 1, crowded_out);
    }
    messages.truncate(MAX_MESSAGES);
    if !succeeded && first_error.is_none() {
        // What it says of its options has no severity.
        let cause = messages.pop_if(|message| message.line == 0).map(|message| message.text);
        messages.push(Message::error(cause.unwrap_or_else(|| "DXC failed, and gave no reason".to_owned())));
    }
    messages
}

enum Line {
    Message(Message),
    Note(Note),
}

fn read_line(line: &str, files: &Lookups) -> Option<Line> {
    let head = pattern!(r"^(?:(.*?):(\d+):(\d+): |Function: \S+: )?(fatal error|error|warning|note): (.*)");
    let parts = head.captures(line)?;
    let mut message = Message::warning(&parts[5]);
    if let Some(option) = pattern!(r" \[(?:-Werror,)?(-W[^\]]+)\]$").captures(&parts[5]) {
        message.code = Some(option[1].to_owned());
        message.text.truncate(message.text.len() - option[0].len());
    }
    // The places of the defines are in `<built-in>` and `<command line>`.
    if let Some(file) = parts.get(1).filter(|file| !file.as_str().starts_with('<')) {
        let path = ProjectPath::parse(file.as_str());
        let (line, byte) = (parts[2].parse().ok()?, parts[3].parse().ok()?);
        message = message.at(&path, (line, column_of(files, &path, line, byte).unwrap_or(byte)));
    }
    if let Some(missing) = pattern!(r"^'(.*)' file not found").captures(&parts[5]) {
        message.topic = Topic::MissingInclude(missing[1].to_owned());
    }
    Some(match &parts[4] {
        "note" => Line::Note(message.into_note()),
        "warning" => Line::Message(message),
        _ => Line::Message(Message { severity: Severity::Error, ..message }),
    })
}

/// DXC counts bytes, and our columns count characters.
fn column_of(files: &Lookups, path: &ProjectPath, line: u32, byte: u32) -> Option<u32> {
    let text = files.source(path)?.text().lines().nth(line.checked_sub(1)? as usize)?;
    Some(text.get(..byte.checked_sub(1)? as usize)?.chars().count() as u32 + 1)
}
