//! The tokens of WGSL, and edits that move none of them.

use std::ops::Range;

use wgsl_parse::lexer::{Lexer, Token};

pub struct Word {
    pub token: Token,
    pub bytes: Range<usize>,
}

/// What is no token is left out.
pub fn words(text: &str) -> Vec<Word> {
    Lexer::new(text).flatten().map(|(start, token, end)| Word { token, bytes: start..end }).collect()
}

/// The bytes from the first word to the last. There must be at least one.
pub fn extent(words: &[Word]) -> Range<usize> {
    words[0].bytes.start..words[words.len() - 1].bytes.end
}

/// Overwrites these bytes with spaces, but keeps line ends.
pub fn blank(text: &mut String, bytes: Range<usize>) {
    let blanks: String = text[bytes.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(bytes, &blanks);
}

/// The number of words up to and including the first `last` that leaves no bracket open.
pub fn length_until(words: &[Word], last: Token) -> Option<usize> {
    let mut depth = 0usize;
    for (index, word) in words.iter().enumerate() {
        match word.token {
            Token::SymBraceLeft | Token::SymParenLeft => depth += 1,
            Token::SymBraceRight | Token::SymParenRight => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 && word.token == last {
            return Some(index + 1);
        }
    }
    None
}
