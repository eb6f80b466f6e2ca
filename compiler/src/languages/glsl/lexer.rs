//! Splits GLSL into the tokens that glslang's preprocessor would, or admits that it can't.

use super::number;
use crate::languages::name::is_word_byte;

/// glslang refuses a longer token.
const MAX_TOKEN_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    String,
    /// The name in an `#include`, with its quotes or angle brackets.
    Header,
    Operator,
    /// A character that GLSL has no use for. It does no harm in a branch that is not taken.
    Stray,
    /// Text that glslang may refuse wherever it stands, or split in another way.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    /// It counts characters, and not bytes.
    pub column: u32,
}

impl Position {
    fn advance_over(&mut self, text: &str) {
        for character in text.chars() {
            if character == '\n' {
                self.line += 1;
                self.column = 1;
            } else {
                self.column += 1;
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub position: Position,
    /// Whether it is the first of its line, after continued lines are joined.
    pub starts_line: bool,
    /// Whether a space or a comment comes before it on its line. A line's end does not count.
    pub follows_space: bool,
}

pub struct Lexed<'a> {
    pub tokens: Vec<Token<'a>>,
    pub continues_lines: bool,
}

/// One that starts another comes after it, so the first match is the longest.
const LONG_OPERATORS: [&str; 23] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "::", "##",
];

const CONTINUATION: &str = "\\\n";

/// `None` for a comment with no end, or a line continuation that joins a token, extends a comment or ends the text.
pub fn lex(text: &str) -> Option<Lexed<'_>> {
    let mut lexed = Lexed { tokens: Vec::new(), continues_lines: false };
    let mut rest = text;
    let mut position = Position { line: 1, column: 1 };
    let mut starts_line = true;
    let mut follows_space = false;
    let mut follows_comment = false;
    while !rest.is_empty() {
        let length = match rest.as_bytes() {
            [b'\n', ..] => {
                starts_line = true;
                follows_space = false;
                1
            }
            [b' ' | b'\t', ..] => {
                follows_space = true;
                1
            }
            [b'/', b'/', ..] => line_comment_length(rest)?,
            [b'/', b'*', ..] => {
                let length = block_comment_length(rest)?;
                lexed.continues_lines |= rest[..length].contains(CONTINUATION);
                follows_space = true;
                follows_comment = true;
                length
            }
            [b'\\', b'\n', after @ ..] => {
                let follows_separator =
                    lexed.tokens.last().is_none_or(|token| matches!(token.text, ";" | "," | "(" | ")" | "{" | "}"));
                let precedes_space = matches!(after.first()?, b' ' | b'\t' | b'\n');
                let is_between_tokens = starts_line || follows_space || follows_separator || precedes_space;
                if !is_between_tokens {
                    return None;
                }
                lexed.continues_lines = true;
                CONTINUATION.len()
            }
            _ => {
                let is_header = !starts_line && !follows_comment && ends_with_include(&lexed.tokens);
                let (kind, length) = if is_header { header(rest) } else { first_token(rest) };
                let kind = if length > MAX_TOKEN_BYTES { Kind::Unknown } else { kind };
                lexed.tokens.push(Token { kind, text: &rest[..length], position, starts_line, follows_space });
                starts_line = false;
                follows_space = false;
                follows_comment = false;
                length
            }
        };
        position.advance_over(&rest[..length]);
        rest = &rest[length..];
    }
    Some(lexed)
}

/// Whether a token's text is an identifier or a keyword.
pub fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

/// In a branch that is not taken, glslang splits a header's name as if it were code. This says whether that is harmless.
pub fn header_can_be_skipped(header: &str) -> bool {
    let is_plain = |token: &Token| token.kind != Kind::Unknown;
    let has_comment = header.starts_with('<') && (header.contains("//") || header.contains("/*"));
    !has_comment && !header.contains('\\') && lex(header).is_some_and(|lexed| lexed.tokens.iter().all(is_plain))
}

/// `None` if a line continuation extends the comment.
fn line_comment_length(rest: &str) -> Option<usize> {
    let comment = first_line(rest);
    if comment.ends_with('\\') {
        return None;
    }
    Some(comment.len())
}

/// `None` if the comment has no end, or if a line continuation could join a `*` to a `/` in it.
fn block_comment_length(rest: &str) -> Option<usize> {
    let inner_length = rest["/*".len()..].find("*/")?;
    let comment = &rest[.."/*".len() + inner_length + "*/".len()];
    if comment.contains("*\\\n") {
        return None;
    }
    Some(comment.len())
}

fn ends_with_include(tokens: &[Token]) -> bool {
    matches!(tokens, [.., hash, word] if hash.starts_line && hash.text == "#" && word.text == "include" && !word.starts_line)
}

/// The kind and length of the token that `rest` starts with.
fn first_token(rest: &str) -> (Kind, usize) {
    let bytes = rest.as_bytes();
    match bytes {
        [b'"', ..] => string(rest),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => match number::length(rest) {
            Some(length) => (Kind::Number, length),
            None => (Kind::Unknown, 1 + word_length(&bytes[1..])),
        },
        [first, ..] if is_word_byte(*first) => (Kind::Name, word_length(bytes)),
        [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';' | b'.' | b'?' | b'~', ..] => (Kind::Operator, 1),
        [first, ..] if b"<>=!&|^+-*/%:#".contains(first) => (Kind::Operator, operator_length(rest)),
        _ => (Kind::Stray, rest.ceil_char_boundary(1)),
    }
}

fn word_length(bytes: &[u8]) -> usize {
    bytes.iter().position(|byte| !is_word_byte(*byte)).unwrap_or(bytes.len())
}

fn operator_length(rest: &str) -> usize {
    LONG_OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map_or(1, |operator| operator.len())
}

fn header(rest: &str) -> (Kind, usize) {
    let close = match rest.as_bytes()[0] {
        b'"' => '"',
        b'<' => '>',
        _ => return first_token(rest),
    };
    let line = first_line(rest);
    match line[1..].find(close) {
        Some(inner_length) => (Kind::Header, inner_length + 2),
        None => (Kind::Unknown, line.len()),
    }
}

/// Only the commonest escapes are recognised. `#error` reads `\"` in another way than the rest of glslang does.
fn string(rest: &str) -> (Kind, usize) {
    let mut bytes = rest.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return (Kind::String, at + 1),
            b'\n' => break,
            b'\\' if !matches!(bytes.next(), Some((_, b'n' | b't' | b'r' | b'\\'))) => break,
            _ => {}
        }
    }
    (Kind::Unknown, first_line(rest).len())
}

fn first_line(text: &str) -> &str {
    &text[..text.find('\n').unwrap_or(text.len())]
}
