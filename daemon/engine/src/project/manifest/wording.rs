//! Puts the parser's complaints into the words of a manifest, with the likely remedy.

use crate::error::Error;

pub const BACKSLASH_HINT: &str =
    "between double quotes, `\\` starts an escape; write `/` in a path, or use single quotes";

/// The first whose text is a part of the parser's message is given.
const HINTS: [(&str, &str); 4] = [
    ("expected a sequence", "a list has brackets even around one value, as in `[1]`, `['lib']` or `[{ A = 1 }]`"),
    ("expected a map", "a table is written as `{ NAME = 1 }`"),
    ("escaped value", BACKSLASH_HINT),
    ("unicode value", BACKSLASH_HINT),
];

/// The top-level keys that hold lists of tables, and so have double brackets.
const LISTS: [&str; 2] = ["shader", "program"];

/// `text` is the manifest up to the end of the line that has the fault.
pub fn reword(message: &str, text: &str) -> Error {
    // serde says "unknown field `a`, expected one of `b`, `c`".
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split_once(" `").map(|(start, _)| start), quoted.next()) {
        (Some("unknown field"), Some(name)) => Error::unknown("key", name, quoted),
        _ if let Some(error) = wrong_brackets(text) => error,
        (Some("unknown variant"), Some(name)) => Error::unknown("value", name, quoted),
        _ => in_words_of_toml(message.trim()),
    }
}

/// serde fills a struct from a list by position, so its own complaint would be about some other key.
fn wrong_brackets(text: &str) -> Option<Error> {
    let heading = text.lines().rev().map(str::trim_start).find(|line| line.starts_with('['))?;
    let name = heading.trim_start_matches('[').split_once(']')?.0.trim();
    let is_double = heading.starts_with("[[");
    // A line of a long list may start with brackets too.
    let top = name.split('.').next().filter(|top| top.starts_with(char::is_alphabetic))?;
    if LISTS.contains(&name) && !is_double {
        Some(Error::invalid(format!("`{name}` is a list of tables")).hint(format!("write `[[{name}]]`")))
    } else if is_double && !LISTS.contains(&top) {
        Some(Error::invalid(format!("`{name}` is a single table")).hint(format!("write `[{name}]`")))
    } else {
        None
    }
}

fn in_words_of_toml(message: &str) -> Error {
    let mismatch = message.strip_prefix("invalid type: ").and_then(|rest| rest.rsplit_once(", expected "));
    let error = Error::invalid(match mismatch {
        Some((found, expected)) => format!("expected {}, but found {}", toml_kind(expected), toml_kind(found)),
        None => message.replace("missing field", "missing key").replace("wanted string or table", "expected a string"),
    });
    match HINTS.iter().find(|(part, _)| message.contains(part)) {
        Some((_, hint)) => error.hint(*hint),
        None => error,
    }
}

fn toml_kind(serde_kind: &str) -> &str {
    match serde_kind {
        "sequence" | "a sequence" => "a list",
        "map" | "a map" => "a table",
        "u8" | "u16" | "u32" | "u64" => "a whole number",
        table if table.starts_with("struct ") => "a table",
        other => other,
    }
}
