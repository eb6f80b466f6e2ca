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

const OPERATORS: [&str; 23] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "::", "##",
];

/// `None` for a comment with no end, or a line continuation that joins a token or extends a comment.
pub fn lex(text: &str) -> Option<Lexed<'_>> {
    let mut lexed = Lexed { tokens: Vec::new(), continues_lines: false };
    let (mut rest, mut position) = (text, Position { line: 1, column: 1 });
    let (mut starts_line, mut follows_space) = (true, false);
    while !rest.is_empty() {
        let length = match rest.as_bytes() {
            [space @ (b'\n' | b' ' | b'\t'), ..] => {
                (starts_line, follows_space) = (starts_line || *space == b'\n', true);
                1
            }
            [b'/', b'/', ..] => Some(first_line(rest)).filter(|comment| !comment.ends_with('\\'))?.len(),
            [b'/', b'*', ..] => {
                follows_space = true;
                Some(&rest[..rest[2..].find("*/")? + 4]).filter(|comment| !comment.contains("*\\\n"))?.len()
            }
            [b'\\', b'\n', after @ ..] => {
                let ends_token = lexed.tokens.last().is_none_or(|token| ";,(){}".contains(token.text));
                (follows_space || ends_token || after.first().is_none_or(u8::is_ascii_whitespace)).then_some(())?;
                lexed.continues_lines = true;
                2
            }
            _ => {
                let (kind, length) = token(rest, &lexed.tokens, starts_line);
                lexed.tokens.push(Token { kind, text: &rest[..length], position, starts_line, follows_space });
                (starts_line, follows_space) = (false, false);
                length
            }
        };
        for character in rest[..length].chars() {
            position = match character {
                '\n' => Position { line: position.line + 1, column: 1 },
                _ => Position { column: position.column + 1, ..position },
            };
        }
        rest = &rest[length..];
    }
    Some(lexed)
}

/// The tokens inside the brackets that `tokens` starts with, and those after them.
pub fn bracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"));
        if depth <= 0 {
            return (&tokens[1.min(index)..index], &tokens[index + 1..]);
        }
    }
    (&[], &[])
}

fn token(rest: &str, before: &[Token], starts_line: bool) -> (Kind, usize) {
    let bytes = rest.as_bytes();
    let is_header = !starts_line
        && matches!(before, [.., hash, word] if hash.starts_line && hash.text == "#" && word.text == "include");
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let run = |goes_on: &dyn Fn(usize) -> bool| (1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len());
    match bytes {
        [b'"', ..] => string(rest, b'"', !is_header),
        [b'<', ..] if is_header => string(rest, b'>', false),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let is_sign = |at: usize| b"+-".contains(&bytes[at]) && b"eEpP".contains(&bytes[at - 1]);
            (Kind::Number, run(&|at| is_word(bytes[at]) || bytes[at] == b'.' || is_sign(at)))
        }
        [first, ..] if is_word(*first) => (Kind::Name, run(&|at| is_word(bytes[at]))),
        [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';' | b'.' | b'?' | b'~', ..] => (Kind::Operator, 1),
        [first, ..] if b"<>=!&|^+-*/%:#".contains(first) => (
            Kind::Operator,
            OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map_or(1, |found| found.len()),
        ),
        _ => (Kind::Stray, rest.ceil_char_boundary(1)),
    }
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
