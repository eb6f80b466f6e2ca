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

/// There must be at least one.
pub fn extent(words: &[Word]) -> Range<usize> {
    words[0].bytes.start..words[words.len() - 1].bytes.end
}

/// Line ends stay.
pub fn blank(text: &mut String, bytes: Range<usize>) {
    let blanks: String = text[bytes.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(bytes, &blanks);
}
