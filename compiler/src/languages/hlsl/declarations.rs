//! Splits a [`Stream`](super::stream::Stream)'s text into its outermost declarations, and tells which are surely functions.

use std::ops::Range;

use super::lexer::{is_name, lex};
use super::words::bracketed;

pub const TYPE_KEYWORDS: [&str; 4] = ["struct", "class", "enum", "interface"];

/// Besides those, the words that can start a declaration which only looks like a function's.
const OTHER_KEYWORDS: [&str; 9] =
    ["cbuffer", "tbuffer", "namespace", "extension", "typedef", "typealias", "import", "layout", "operator"];

pub struct Declaration<'a> {
    /// With the space or line's end that follows it, if one does.
    pub bytes: Range<usize>,
    pub words: Vec<&'a str>,
    pub function: Option<Function<'a>>,
}

pub struct Function<'a> {
    pub name: &'a str,
    /// It has an attribute or a modifier that may keep it in the program though nothing calls it.
    pub is_marked: bool,
    /// How many words come before its body. That is all of them if it has none.
    pub head_length: usize,
}

/// `None` unless the brackets pair up.
pub fn split(text: &str) -> Option<Vec<Declaration<'_>>> {
    let mut declarations = Vec::new();
    let mut words = Vec::new();
    let mut start = 0;
    let mut depth: usize = 0;
    let mut declares_type = false;
    let mut has_pragma = false;
    let mut tokens = lex(text)?.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let word = &text[token.bytes()];
        if word == "#" {
            let end = token.bytes().start + text[token.bytes().start..].find('\n')? + 1;
            while tokens.next_if(|next| next.bytes().start < end).is_some() {}
            // It acts on all that follows, so it is kept wherever it stands.
            if words.is_empty() {
                declarations.push(Declaration { bytes: start..end, words: Vec::new(), function: None });
                start = end;
            } else {
                has_pragma = true;
            }
            continue;
        }
        words.push(word);
        match word {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => declares_type |= depth == 0 && TYPE_KEYWORDS.contains(&word),
        }
        let next = *text.as_bytes().get(token.bytes().end)?;
        let end = token.bytes().end + usize::from(next.is_ascii_whitespace());
        if depth == 0 && (word == ";" || (word == "}" && (next == b'\n' || !declares_type))) {
            let words = std::mem::take(&mut words);
            let function = if std::mem::take(&mut has_pragma) { None } else { function(&words) };
            declarations.push(Declaration { bytes: start..end, function, words });
            start = end;
            declares_type = false;
        }
    }
    words.is_empty().then_some(declarations)
}

/// The bytes of each declaration.
pub fn extents(text: &str) -> Option<Vec<Range<usize>>> {
    Some(split(text)?.into_iter().map(|declaration| declaration.bytes).collect())
}

/// It knows `[attribute] TYPE name(…) : SEMANTIC`, followed by a body or a `;`.
fn function<'a>(words: &[&'a str]) -> Option<Function<'a>> {
    let mut rest = words;
    while rest.first() == Some(&"[") {
        rest = bracketed(rest).1;
    }
    let has_attribute = rest.len() < words.len();
    let (before, parameters) = rest.split_at(rest.iter().position(|word| *word == "(")?);
    let [first, .., name] = before else { return None };
    let is_in_type = |word: &&str| {
        let is_keyword = TYPE_KEYWORDS.contains(word) || OTHER_KEYWORDS.contains(word);
        let is_number = word.starts_with(|first: char| first.is_ascii_digit());
        (is_name(word) && !is_keyword) || is_number || matches!(*word, "<" | ">" | ">>" | ",")
    };
    if !is_name(first) || !is_name(name) || !before.iter().all(is_in_type) {
        return None;
    }
    let body = match bracketed(parameters).1 {
        [":", semantic, body @ ..] if is_name(semantic) => body,
        body => body,
    };
    let head_length = match body {
        // `T a(1);` is a variable.
        [";"] if declares_parameters(bracketed(parameters).0) => words.len(),
        ["{", ..] => words.len() - body.len(),
        _ => return None,
    };
    let is_mark = |word: &&str| word.starts_with("__") || matches!(*word, "export" | "extern");
    Some(Function { name, is_marked: has_attribute || before.iter().any(is_mark), head_length })
}

fn declares_parameters(words: &[&str]) -> bool {
    matches!(words, [kind, name, ..] if is_name(kind) && is_name(name) && *kind != "new")
}
