//! Splits GLSL into tokens. Where glslang might split differently, text is kept in one piece.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    String,
    Operator,
    /// A character that GLSL has no use for, or a string with no end.
    Stray,
}

#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub line: u32,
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

/// `None` for a comment with no end, or a line continuation that joins a token or extends a comment.
pub fn lex(text: &str) -> Option<Lexed<'_>> {
    let mut lexed = Lexed { tokens: Vec::new(), continues_lines: false };
    let mut rest = text;
    let mut position = Position { line: 1, column: 1 };
    let mut starts_line = true;
    let mut follows_space = false;
    while !rest.is_empty() {
        let length = match rest.as_bytes() {
            [b'\n', ..] => {
                starts_line = true;
                follows_space = true;
                1
            }
            [b' ' | b'\t', ..] => {
                follows_space = true;
                1
            }
            [b'/', b'/', ..] => line_comment_length(rest)?,
            [b'/', b'*', ..] => {
                follows_space = true;
                block_comment_length(rest)?
            }
            [b'\\', b'\n', after @ ..] => {
                let follows_separator = lexed.tokens.last().is_none_or(|token| ";,(){}".contains(token.text));
                let precedes_space = after.first().is_none_or(u8::is_ascii_whitespace);
                let is_between_tokens = follows_space || follows_separator || precedes_space;
                if !is_between_tokens {
                    return None;
                }
                lexed.continues_lines = true;
                "\\\n".len()
            }
            _ => {
                let is_header = !starts_line && ends_with_include(&lexed.tokens);
                let (kind, length) = first_token(rest, is_header);
                lexed.tokens.push(Token { kind, text: &rest[..length], position, starts_line, follows_space });
                starts_line = false;
                follows_space = false;
                length
            }
        };
        position.advance_over(&rest[..length]);
        rest = &rest[length..];
    }
    Some(lexed)
}

/// The tokens inside the brackets that `tokens` starts with, and those after them.
pub fn bracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += depth_change(token.text);
        if depth <= 0 {
            let inside = if index == 0 { &[] } else { &tokens[1..index] };
            return (inside, &tokens[index + 1..]);
        }
    }
    (&[], &[])
}

/// How a token changes the number of open brackets.
pub fn depth_change(token: &str) -> i32 {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// Whether a token's text is an identifier or a keyword.
pub fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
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
    matches!(tokens, [.., hash, word] if hash.starts_line && hash.text == "#" && word.text == "include")
}

/// The kind and length of the token that `rest` starts with. `is_header` says that it follows `#include`.
fn first_token(rest: &str, is_header: bool) -> (Kind, usize) {
    let bytes = rest.as_bytes();
    match bytes {
        [b'"', ..] => string(rest, b'"', !is_header),
        [b'<', ..] if is_header => string(rest, b'>', false),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [first, ..] if is_word_byte(*first) => (Kind::Name, name_length(bytes)),
        [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';' | b'.' | b'?' | b'~', ..] => (Kind::Operator, 1),
        [first, ..] if b"<>=!&|^+-*/%:#".contains(first) => (Kind::Operator, operator_length(rest)),
        _ => (Kind::Stray, rest.ceil_char_boundary(1)),
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn name_length(bytes: &[u8]) -> usize {
    bytes.iter().position(|byte| !is_word_byte(*byte)).unwrap_or(bytes.len())
}

fn number_length(bytes: &[u8]) -> usize {
    let is_exponent_sign = |at: usize| b"+-".contains(&bytes[at]) && b"eEpP".contains(&bytes[at - 1]);
    let is_in_number = |at: usize| is_word_byte(bytes[at]) || bytes[at] == b'.' || is_exponent_sign(at);
    (1..bytes.len()).find(|&at| !is_in_number(at)).unwrap_or(bytes.len())
}

fn operator_length(rest: &str) -> usize {
    LONG_OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map_or(1, |operator| operator.len())
}

fn string(rest: &str, close: u8, has_escapes: bool) -> (Kind, usize) {
    let mut is_escaped = false;
    for (at, byte) in rest.bytes().enumerate().skip(1) {
        if byte == b'\n' {
            return (Kind::Stray, at);
        }
        if byte == close && !is_escaped {
            return (Kind::String, at + 1);
        }
        is_escaped = has_escapes && byte == b'\\' && !is_escaped;
    }
    (Kind::Stray, rest.len())
}

fn first_line(text: &str) -> &str {
    &text[..text.find('\n').unwrap_or(text.len())]
}
