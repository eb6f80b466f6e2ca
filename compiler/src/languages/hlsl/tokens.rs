//! One file of HLSL or Slang as its tokens. Files with one digest differ only in where those tokens are.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use nohash_hasher::IntSet;

use super::lexer::{Gap, Token, lex};
use crate::Source;
use crate::languages::name::{Name, can_be_pasted};

const LINE_MACRO: &str = "__LINE__";

pub struct Tokens {
    text: Arc<str>,
    tokens: Vec<Token>,
    /// The tokens of each directive, from its `#` on.
    directives: Vec<Range<usize>>,
    /// A digest of the tokens, and of which follow a space or start a line.
    pub digest: [u8; 32],
    /// The names in it that are `__LINE__`, or could be pasted into that.
    line_fragments: Vec<&'static str>,
    pub pastes: bool,
    distinct_words: OnceLock<IntSet<Name>>,
}

impl Tokens {
    /// A source is lexed once, however many variants read it.
    pub fn of(source: &Source) -> Option<&Self> {
        source.memo(|| Self::read(source.text())).as_ref()
    }

    /// `None` if the text has anything that the lexer does not recognise.
    pub fn read(text: &Arc<str>) -> Option<Self> {
        let tokens = lex(text)?;
        let mut hashed = Vec::with_capacity(text.len());
        let mut directives: Vec<Range<usize>> = Vec::new();
        let mut line_fragments = Vec::new();
        let mut pastes = false;
        for (index, token) in tokens.iter().enumerate() {
            let word = &text[token.bytes()];
            // No source has a NUL in it.
            hashed.extend([0, token.gap as u8, token.follows_continuation.into()]);
            hashed.extend(word.as_bytes());
            match directives.last_mut() {
                _ if token.gap == Gap::Line && word == "#" => directives.push(index..index + 1),
                Some(directive) if token.gap != Gap::Line && directive.end == index => directive.end += 1,
                _ => {}
            }
            pastes |= word == "##";
            if word.starts_with(['_', 'L', 'I', 'N', 'E']) {
                line_fragments.extend(LINE_MACRO.find(word).map(|at| &LINE_MACRO[at..at + word.len()]));
            }
        }
        for directive in &directives {
            hashed.extend(read_as_text(text, &tokens[directive.clone()]).as_bytes());
        }
        // DXC joins such a line to the next, also in a comment.
        if text.lines().any(|line| !line.ends_with('\\') && line.trim_end().ends_with('\\')) {
            hashed.extend(text.as_bytes());
        }
        line_fragments.sort_unstable();
        line_fragments.dedup();
        let digest = blake3::derive_key("shaderd HLSL tokens", &hashed);
        Some(Self {
            text: text.clone(),
            tokens,
            directives,
            digest,
            line_fragments,
            pastes,
            distinct_words: OnceLock::new(),
        })
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Empty past the end.
    pub fn word(&self, index: usize) -> &str {
        self.tokens.get(index).map_or("", |token| &self.text[token.bytes()])
    }

    pub fn bytes(&self, index: usize) -> Option<Range<usize>> {
        self.tokens.get(index).map(|token| token.bytes())
    }

    pub fn starts_line(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.gap == Gap::Line)
    }

    /// The token that starts at this byte.
    pub fn at(&self, offset: usize) -> Option<usize> {
        self.tokens.binary_search_by_key(&offset, |token| token.bytes().start).ok()
    }

    pub fn is_in_directive(&self, index: usize) -> bool {
        let next = self.directives.partition_point(|directive| directive.end <= index);
        self.directives.get(next).is_some_and(|directive| directive.contains(&index))
    }

    /// The tokens of each directive that has one of these names.
    pub fn directives(&self, names: &[&str]) -> impl Iterator<Item = Range<usize>> {
        let is_named = |tokens: &&Range<usize>| tokens.len() > 1 && names.contains(&self.word(tokens.start + 1));
        self.directives.iter().filter(is_named).cloned()
    }

    pub fn words(&self, tokens: Range<usize>) -> Vec<&str> {
        tokens.map(|index| self.word(index)).collect()
    }

    pub fn has_word(&self, word: &str) -> bool {
        let all = || (0..self.len()).map(|index| Name::of(self.word(index))).collect();
        self.distinct_words.get_or_init(all).contains(&Name::of(word))
    }

    /// The tokens of each line of the text.
    pub fn lines(&self) -> Vec<Range<usize>> {
        let mut lines: Vec<Range<usize>> = Vec::new();
        let mut line_end = 0;
        for line in self.text.split_inclusive('\n') {
            line_end += line.len();
            let first = lines.last().map_or(0, |before| before.end);
            lines.push(first..self.tokens.partition_point(|token| token.bytes().start < line_end));
        }
        lines
    }

    /// Whether it is a `;`, `{` or `}` outside a directive.
    pub fn ends_statement(&self, index: usize) -> bool {
        matches!(self.word(index), ";" | "{" | "}") && !self.is_in_directive(index)
    }

    /// The first token after the statement or directive that comes before this one.
    pub fn statement_start(&self, index: usize) -> usize {
        let is_boundary = |before: &usize| self.ends_statement(*before) || self.is_in_directive(*before);
        (0..index).rfind(is_boundary).map_or(0, |boundary| boundary + 1)
    }

    /// With a `#line`, a compiler's messages name other places than those of their tokens.
    pub fn renumbers_lines(&self) -> bool {
        self.directives(&["line"]).next().is_some()
    }
}

/// The lines of a directive whose spaces and comments DXC can see, as in a message or a `<path>`. Empty for the others.
fn read_as_text<'a>(text: &'a str, directive: &[Token]) -> &'a str {
    let word = |index: usize| directive.get(index).map_or("", |token| &text[token.bytes()]);
    let is_text = matches!(word(1), "error" | "warning") || (word(1) == "include" && word(2) == "<");
    let ([first, .., last], true) = (directive, is_text) else { return "" };
    let last_line = text[last.bytes().end..].lines().next().unwrap_or_default();
    &text[first.bytes().start..last.bytes().end + last_line.len()]
}

/// Whether a compile of these files together may act on the line that a token is in.
pub fn may_depend_on_lines(all: &[&Tokens]) -> bool {
    let fragments: Vec<&str> = all.iter().flat_map(|tokens| &tokens.line_fragments).copied().collect();
    let pastes = all.iter().any(|tokens| tokens.pastes);
    let is_fragment = |part: &str| fragments.contains(&part);
    let reads_line = is_fragment(LINE_MACRO) || (pastes && can_be_pasted(LINE_MACRO, is_fragment));
    let mut pragmas = all.iter().flat_map(|tokens| tokens.directives(&["pragma"]).map(|pragma| tokens.words(pragma)));
    let acts_on_next_line = pragmas.any(|words| words.contains(&"suppress"));
    reads_line || acts_on_next_line
}
