//! Splits text into tokens exactly as Slang's lexer does, or refuses it.

use std::ops::Range;

use crate::languages::name::is_word_byte;

/// The longer of two that start alike comes first.
const OPERATORS: [&str; 26] = [
    ">>=", "<<=", "...", "++", "+=", "--", "-=", "->", "*=", "/=", "%=", "||", "|=", "&&", "&=", "^=", ">>", ">=",
    "<<", "<=", "==", "=>", "!=", "##", "::", "..",
];
const SINGLE_OPERATORS: &str = "+-*/%|&^<>=!#~:;,{}[]()?@$.";
const LINE_CONTINUATION: &str = "\\\n";

#[derive(Clone, Copy)]
pub struct Token {
    start: u32,
    end: u32,
    pub gap: Gap,
    /// A `\` and a line's end come just before it, and Slang takes those for the start of the token.
    pub follows_continuation: bool,
}

/// All that a compiler knows of what stands between a token and the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    /// Spaces or comments. A line's end inside a `/* */` counts as no more.
    Space,
    Line,
}

impl Token {
    pub fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// `None` for a raw string, a stray character, a comment that never ends, or a token that is split over two lines.
pub fn lex(text: &str) -> Option<Vec<Token>> {
    u32::try_from(text.len()).ok()?;
    let joined = text.replace(LINE_CONTINUATION, "");
    // Where each continuation was, as an offset into the joined text.
    let joins = text.match_indices(LINE_CONTINUATION).enumerate();
    let mut joins = joins.map(|(earlier, (at, _))| at - earlier * LINE_CONTINUATION.len()).peekable();
    let mut removed_bytes = 0;

    let mut tokens = Vec::new();
    let mut gap = Gap::Line;
    let mut start = 0;
    while start < joined.len() {
        let rest = &joined[start..];
        if let Some((length, kind)) = leading_gap(rest) {
            gap = gap.max(kind);
            start += length?;
            continue;
        }
        let end = start + token_length(rest)?;
        let mut follows_continuation = false;
        while let Some(join) = joins.next_if(|join| *join < end) {
            if join > start {
                return None;
            }
            follows_continuation = join == start;
            removed_bytes += LINE_CONTINUATION.len();
        }
        let in_text = |offset: usize| (offset + removed_bytes) as u32;
        tokens.push(Token { start: in_text(start), end: in_text(end), gap, follows_continuation });
        gap = Gap::None;
        start = end;
    }
    Some(tokens)
}

/// The space or comment that `rest` starts with. Its length is `None` if it never ends.
fn leading_gap(rest: &str) -> Option<(Option<usize>, Gap)> {
    match rest.as_bytes() {
        [b'\n', ..] => Some((Some(1), Gap::Line)),
        [b' ' | b'\t', ..] => Some((Some(1), Gap::Space)),
        [b'/', b'/', ..] => Some((Some(rest.find('\n').unwrap_or(rest.len())), Gap::Space)),
        [b'/', b'*', ..] => Some((rest[2..].find("*/").map(|inside| inside + "/**/".len()), Gap::Space)),
        _ => None,
    }
}

pub(super) fn token_length(rest: &str) -> Option<usize> {
    let bytes = rest.as_bytes();
    match bytes {
        [b'R', b'"', ..] | [b'#', b'?', ..] => None,
        [quote @ (b'"' | b'\''), ..] => Some(literal_length(bytes, *quote)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number_length(bytes),
        [first, ..] if is_in_name(*first) => Some(run_length(bytes, is_in_name)),
        [b'$', b'$', ..] => Some(2),
        [b';' | b',' | b'(' | b')' | b'{' | b'}' | b'[' | b']', ..] => Some(1),
        [first, ..] if SINGLE_OPERATORS.as_bytes().contains(first) => {
            Some(OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map_or(1, |operator| operator.len()))
        }
        _ => None,
    }
}

/// One that is not closed ends with its line. That is no error in a branch that is skipped.
fn literal_length(bytes: &[u8], quote: u8) -> usize {
    let mut length = 1;
    loop {
        match bytes[length..] {
            [] | [b'\n', ..] => return length,
            [byte, ..] if byte == quote => return length + 1,
            [b'\\', b'\'' | b'"' | b'\\', ..] => length += 2,
            _ => length += 1,
        }
    }
}

fn number_length(bytes: &[u8]) -> Option<usize> {
    let (mut length, is_digit, exponent): (usize, fn(u8) -> bool, &[u8]) = match bytes {
        [b'0', b'x' | b'X', ..] => (2, |byte| byte.is_ascii_hexdigit(), b"pP"),
        [b'0', b'b' | b'B', ..] => (2, |byte| byte.is_ascii_digit(), b""),
        [b'0', b'0'..=b'9', ..] => (1, |byte| byte.is_ascii_digit(), b""),
        _ => (0, |byte| byte.is_ascii_digit(), b"eE"),
    };
    length += run_length(&bytes[length..], is_digit);
    // `1.xxx` and `1.rrr` are swizzles.
    if matches!(bytes[length..], [b'.', ..]) && !matches!(bytes[length..], [_, b'x' | b'r', ..]) {
        length += 1 + run_length(&bytes[length + 1..], is_digit);
    }
    match bytes[length..] {
        [b'#', b'I', b'N', b'F', ..] => length += "#INF".len(),
        [b'#', ..] => return None,
        [letter, b'+' | b'-', ..] if exponent.contains(&letter) => length += 2,
        _ => {}
    }
    Some(length + run_length(&bytes[length..], is_word_byte))
}

fn is_in_name(byte: u8) -> bool {
    is_word_byte(byte) || !byte.is_ascii()
}

pub fn is_name(word: &str) -> bool {
    word.bytes().next().is_some_and(|first| is_in_name(first) && !first.is_ascii_digit()) && !word.ends_with('"')
}

fn run_length(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|byte| !belongs(*byte)).unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt(text: &str) -> Option<String> {
        Some(Vec::from_iter(lex(text)?.iter().map(|token| &text[token.bytes()])).join("|"))
    }

    /// `slangc -E` prints these tokens.
    #[test]
    fn tokens_end_where_slang_ends_them() {
        assert_eq!(spelt("1.xx+1.e+5f-0xe+1.#INF").unwrap(), "1|.|xx|+|1.e+5f|-|0xe|+|1.#INF");
        assert_eq!(spelt("a>>=b...c+++é1").unwrap(), "a|>>=|b|...|c|++|+|é1");
        assert_eq!(spelt("\"a\\\"//b\" // c\\\nd\n/*/ */e \\\nf").unwrap(), "\"a\\\"//b\"|e|f");
    }

    #[test]
    fn what_is_not_recognised_is_refused() {
        for text in ["R\"(a)\"", "a /* b", "a\\\nb", "a \\ b", "a\x0cb", "`"] {
            assert_eq!(spelt(text), None, "{text}");
        }
    }
}
