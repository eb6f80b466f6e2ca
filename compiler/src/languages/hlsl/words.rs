//! Preprocessed text as words, for finding declarations in it. Unlike the lexer, it takes any text, and splits operators
//! into their characters, so that `>>` closes two lists.

use super::lexer::token_length;

/// Each is a slice of `text`. Directives, which some preprocessors pass on, are left out.
pub fn split(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    let mut starts_line = true;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' if starts_line => rest.find('\n').unwrap_or(rest.len()),
            _ if first.is_whitespace() => first.len_utf8(),
            _ => {
                words.push(&rest[..word_length(rest, first)]);
                words[words.len() - 1].len()
            }
        };
        starts_line = first == '\n' || (starts_line && first.is_whitespace());
        rest = &rest[length..];
    }
    words
}

/// The part of `text` from the first of its `words` to the last.
pub fn spanned<'a>(text: &'a str, words: &[&str]) -> &'a str {
    let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    match (words.first(), words.last()) {
        (Some(first), Some(last)) => &text[offset(first)..offset(last) + last.len()],
        _ => "",
    }
}

/// The words inside the brackets that `words` starts with, and those after them.
pub fn bracketed<'w, 'a>(words: &'w [&'a str]) -> (&'w [&'a str], &'w [&'a str]) {
    let mut depth = 0;
    for (index, word) in words.iter().enumerate() {
        match *word {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return (words.get(1..index).unwrap_or_default(), &words[index + 1..]);
        }
    }
    (&[], &[])
}

pub fn are_brackets_paired(words: &[&str]) -> bool {
    let mut awaited = Vec::new();
    for word in words {
        match *word {
            "(" => awaited.push(")"),
            "[" => awaited.push("]"),
            "{" => awaited.push("}"),
            ")" | "]" | "}" if awaited.pop() != Some(word) => return false,
            _ => {}
        }
    }
    awaited.is_empty()
}

fn word_length(rest: &str, first: char) -> usize {
    if let Some(length) = raw_string_length(rest) {
        return length;
    }
    let is_operator = first.is_ascii_punctuation() && !matches!(first, '_' | '"' | '\'');
    token_length(rest).filter(|_| !is_operator).unwrap_or(first.len_utf8())
}

/// `R"tag( … )tag"`.
fn raw_string_length(rest: &str) -> Option<usize> {
    let (tag, _) = rest.strip_prefix("R\"")?.split_once('(')?;
    let end = format!("){tag}\"");
    Some(rest.find(&end).map_or(rest.len(), |at| at + end.len()))
}
