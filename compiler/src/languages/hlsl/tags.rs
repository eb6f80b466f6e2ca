//! Makes a preprocessor say where its tokens came from, and which directives it came to.
//!
//! It is given each file with a tag after every `;`, `{` and `}`, which names that token. No macro can make anything of
//! those three, so the tags change nothing else. A directive that matters to the parser, and would leave no token, is
//! replaced by a tag.

use std::ops::Range;

use super::lexer::lex;
use super::places;
use super::tokens::Tokens;
use crate::source::find_read;
use crate::{Message, ReadFiles, Source};

/// A character for private use, which starts and ends each tag. A preprocessor takes it for part of a name.
const MARK: char = '\u{e000}';

/// One token of a preprocessor's output.
pub struct PrintedToken<'a> {
    /// It is `#` where a directive was replaced.
    pub word: &'a str,
    pub origin: Option<SourceToken>,
}

#[derive(Clone, Copy)]
pub struct SourceToken {
    /// The number that the file was [`tagged`] with.
    pub file: usize,
    pub token: usize,
}

/// The text to give a preprocessor for the file of this number. Its lines are the file's own.
pub fn tagged(source: &Source, file: usize) -> Option<String> {
    let text = source.text();
    let tokens = Tokens::of(source).filter(|_| !text.contains(MARK))?;
    let mut settings = settings(tokens).peekable();
    let mut tagged = String::with_capacity(text.len() * 5 / 4);
    let mut copied = 0;
    for index in 0..tokens.len() {
        let bytes = tokens.bytes(index)?;
        if let Some(setting) = settings.next_if(|setting| setting.start == index) {
            tagged.push_str(&text[copied..bytes.start]);
            copied = tokens.bytes(setting.end - 1)?.end;
            tagged += &format!("{MARK}{file}_{index}_{MARK}");
            tagged.extend(text[bytes.start..copied].matches('\n'));
        } else if tokens.ends_statement(index) {
            tagged.push_str(&text[copied..bytes.end]);
            copied = bytes.end;
            tagged += &format!(" {MARK}{file}_{index}{MARK} ");
        }
    }
    Some(tagged + &text[copied..])
}

/// The tokens of each directive that is replaced.
pub fn settings(tokens: &Tokens) -> impl Iterator<Item = Range<usize>> {
    let has_effect = |directive: &Range<usize>| match tokens.words(directive.clone())[1..] {
        ["pragma", "warning", ref operands @ ..] => !operands.iter().all(|word| is_for_other_compilers(word)),
        ["pragma", ..] => false,
        _ => true,
    };
    tokens.directives(&["language", "lang", "version", "pragma"]).filter(has_effect)
}

/// For a word of a `#pragma warning`. The warnings of FXC and DXC have four digits, and none of Slang's has.
fn is_for_other_compilers(word: &str) -> bool {
    let is_their_number = word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit()) && !word.starts_with('0');
    is_their_number || matches!(word, "(" | ")" | ":" | ";" | "push" | "pop" | "disable" | "default" | "error" | "once")
}

/// Takes the tags out of a preprocessor's output. `None` unless each is whole, and still follows its token.
pub fn read(output: &str) -> Option<Vec<PrintedToken<'_>>> {
    let mut printed: Vec<PrintedToken> = Vec::new();
    for token in lex(output)? {
        let word = &output[token.bytes()];
        if word.is_ascii() || !word.contains(MARK) {
            printed.push(PrintedToken { word, origin: None });
            continue;
        }
        let inside = word.strip_prefix(MARK)?.strip_suffix(MARK)?;
        let (file, token) = inside.trim_end_matches('_').split_once('_')?;
        let origin = Some(SourceToken { file: file.parse().ok()?, token: token.parse().ok()? });
        if inside.ends_with('_') {
            printed.push(PrintedToken { word: "#", origin });
        } else {
            printed.last_mut().filter(|last| matches!(last.word, ";" | "{" | "}") && last.origin.is_none())?.origin =
                origin;
        }
    }
    Some(printed)
}

/// Whether a message about tagged files is surely the same as for the files themselves.
pub fn leave_unmoved(message: &Message, files: &ReadFiles) -> bool {
    let mut message = message.clone();
    let has_tag = message.text.contains(MARK) || message.notes.iter().any(|note| note.text.contains(MARK));
    let mut places = message.places().filter(|place| *place.line > 0);
    let is_in_directive = |file: &str, line: u32, column: Option<u32>| {
        let source = find_read(files, file)?;
        let tokens = Tokens::of(source)?;
        Some(tokens.is_in_directive(tokens.at(source.offset(line, column?)?)?))
    };
    !has_tag
        && !places::renumbers_lines(files)
        && places.all(|place| is_in_directive(place.file, *place.line, *place.column) == Some(true))
}
