//! The tokens that a compiler's own preprocessor makes of one variant, and the way back from those to its files.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::declarations::{TYPE_KEYWORDS, extents};
use super::lexer::{is_name, lex};
use super::places;
use super::tags::{self, PrintedToken, SourceToken};
use super::tokens::Tokens;
use crate::source::find_read;
use crate::{ProjectPath, ReadFiles};

/// The daemon reads a stream with no time limit around it.
pub const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stream {
    /// Slang's has a space after each token, or else a line's end where that ends the declaration of a type. DXC's has the
    /// lines that it printed, its pragmas among them.
    pub text: String,
    /// The directive that chose the language's version, if there was one.
    pub language: String,
    /// False if the parser would also go by spacing or a directive that is not kept here.
    pub is_whole: bool,
    files: Vec<ProjectPath>,
    statement_ends: Vec<StatementEnd>,
}

/// A `;`, `{` or `}` whose origin is known.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct StatementEnd {
    /// Its byte in the stream's text.
    offset: u32,
    file: u32,
    /// Its place among that file's tokens.
    token: u32,
}

/// A token's place that holds in every stream that has the same text in this declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub declaration: u32,
    /// From the declaration's start to the end of the token's statement.
    offset: u32,
    /// From that end to the token, as the statement is written in its file.
    tokens_back: u32,
    /// A hash of the statement as it is written, since other words can expand to the same.
    written: u64,
}

impl Stream {
    /// It has no text yet.
    pub fn of_files(files: Vec<ProjectPath>) -> Self {
        Self { files, is_whole: true, ..Self::default() }
    }

    /// Notes that the text has at `offset` a token of a file. They must come in order.
    pub fn add_statement_end(&mut self, offset: usize, file: usize, token: usize) {
        self.statement_ends.push(StatementEnd { offset: offset as u32, file: file as u32, token: token as u32 });
    }

    /// Reads a preprocessor's output. `files` are by the numbers that they were [tagged](tags::tagged) with.
    pub fn read(output: &str, files: &ReadFiles) -> Option<Self> {
        if output.len() > MAX_BYTES {
            return None;
        }
        let printed = tags::read(output)?;
        let file_tokens: Vec<&Tokens> = files.iter().map(|(_, source)| Tokens::of(source)).collect::<Option<_>>()?;
        let mut stream = Self::of_files(files.iter().map(|&(path, _)| path.clone()).collect());
        // For each brace that is open: whether it may be a type's.
        let mut open_braces = Vec::new();
        let mut may_declare_type = false;
        for (index, PrintedToken { word, origin }) in printed.iter().enumerate() {
            let mut separator = ' ';
            match *word {
                "#" => {
                    // One with no tag was among a macro's arguments, where it is no directive.
                    let language = language_directive((*origin)?, &file_tokens).filter(|_| index == 0);
                    stream.is_whole &= language.is_some();
                    stream.language.extend(language);
                    continue;
                }
                "{" => open_braces.push(std::mem::take(&mut may_declare_type)),
                "}" if open_braces.pop()? => match ends_its_line(&printed[index..], &file_tokens) {
                    Some(true) => separator = '\n',
                    Some(false) => {}
                    None => stream.is_whole = false,
                },
                ";" => may_declare_type = false,
                "::" if may_be_cast_of_signed_value(&printed[index..]) => stream.is_whole = false,
                _ => may_declare_type |= TYPE_KEYWORDS.contains(word),
            }
            if let Some(SourceToken { file, token }) = *origin {
                stream.add_statement_end(stream.text.len(), file, token);
            }
            stream.text.push_str(word);
            stream.text.push(separator);
        }
        Some(stream)
    }

    /// Adds the stream of another module.
    pub fn append(&mut self, other: &Self) {
        let (offset, file) = (self.text.len() as u32, self.files.len() as u32);
        let moved = |end: &StatementEnd| StatementEnd { offset: end.offset + offset, file: end.file + file, ..*end };
        self.statement_ends.extend(other.statement_ends.iter().map(moved));
        self.files.extend_from_slice(&other.files);
        self.text.push_str(&other.text);
    }

    /// The file that has a statement, which is a slice of the text. `None` if a macro has made its end.
    pub fn file_of(&self, statement: &str) -> Option<&ProjectPath> {
        let start = statement.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        let end = self.statement_end_at(start + statement.len().checked_sub(1)?)?;
        Some(&self.files[end.file as usize])
    }

    /// `None` if the token is in a macro's definition, is used twice, or is in a statement that a directive splits.
    pub fn anchor(&self, path: &str, token: usize, files: &ReadFiles) -> Option<Anchor> {
        let tokens = Tokens::of(find_read(files, path)?)?;
        let mut rest = (token..tokens.len()).take_while(|index| !tokens.is_in_directive(*index));
        let last = rest.find(|index| tokens.ends_statement(*index))?;
        let is_it = |end: &StatementEnd| end.token as usize == last && self.files[end.file as usize].as_str() == path;
        let mut uses = self.statement_ends.iter().enumerate().filter(|(_, end)| is_it(end));
        let (Some((position, end)), None) = (uses.next(), uses.next()) else { return None };

        // A macro may have chosen among equal words, and another variant's may choose otherwise.
        let written = statement(tokens, last);
        let start = position.checked_sub(1).map_or(0, |before| self.statement_ends[before].offset as usize + 1);
        let expanded = &self.text[start..=end.offset as usize];
        let is_word = |word: &&str| *word == tokens.word(token);
        let expanded_count = lex(expanded)?.iter().map(|each| &expanded[each.bytes()]).filter(is_word).count();
        if written.iter().copied().filter(is_word).count() != expanded_count {
            return None;
        }
        let declarations = extents(&self.text)?;
        let declaration = declarations.iter().position(|bytes| bytes.contains(&(end.offset as usize)))?;
        Some(Anchor {
            declaration: declaration as u32,
            offset: end.offset - declarations[declaration].start as u32,
            tokens_back: (last - token) as u32,
            written: hash(&written),
        })
    }

    /// The file and the token that an anchor stands for here.
    pub fn locate(&self, anchor: Anchor, files: &ReadFiles) -> Option<(&ProjectPath, u32)> {
        let declaration: Range<usize> = extents(&self.text)?.get(anchor.declaration as usize)?.clone();
        let end = self.statement_end_at(declaration.start + anchor.offset as usize)?;
        let path = &self.files[end.file as usize];
        let written = statement(Tokens::of(find_read(files, path)?)?, end.token as usize);
        if hash(&written) != anchor.written || places::renumbers_lines(files) {
            return None;
        }
        Some((path, end.token.checked_sub(anchor.tokens_back)?))
    }

    fn statement_end_at(&self, offset: usize) -> Option<StatementEnd> {
        let index = self.statement_ends.binary_search_by_key(&offset, |end| end.offset as usize).ok()?;
        Some(self.statement_ends[index])
    }
}

/// The text of a `#language` in which no macro can have a part. `None` for any other directive.
fn language_directive(origin: SourceToken, files: &[&Tokens]) -> Option<String> {
    let tokens = files.get(origin.file)?;
    let words = tokens.words(tags::settings(tokens).find(|setting| setting.start == origin.token)?);
    let ["#", "language" | "lang", operands @ ..] = words.as_slice() else { return None };
    let is_plain = |word: &&str| matches!(*word, "slang" | "latest" | "legacy") || word.parse::<u32>().is_ok();
    operands.iter().all(is_plain).then(|| words.join(" ") + "\n")
}

/// Slang needs no `;` after a type's `}` if the next token starts a line. `rest` starts at such a `}`.
///
/// `None` unless it is known where that next token was written.
fn ends_its_line(rest: &[PrintedToken], files: &[&Tokens]) -> Option<bool> {
    let [brace, next, ..] = rest else { return Some(true) };
    if next.word == ";" {
        return Some(false);
    }
    let SourceToken { file, token } = brace.origin?;
    let mut tokens = *files.get(file)?;
    let mut first = token + 1;
    if first == tokens.len() || tokens.is_in_directive(first) {
        let SourceToken { file, token: last } = rest[1..].iter().find_map(|printed| printed.origin)?;
        tokens = files.get(file)?;
        first = tokens.statement_start(last);
    }
    (tokens.word(first) == next.word).then(|| tokens.starts_line(first))
}

/// Slang tells `(A::B) -c` from `(A::B) - c` by the spaces. `rest` starts at the `::`.
fn may_be_cast_of_signed_value(rest: &[PrintedToken]) -> bool {
    matches!(rest, [_, name, close, sign, ..] if is_name(name.word) && close.word == ")" && matches!(sign.word, "+" | "-"))
}

/// The words of the statement that ends at this token.
fn statement(tokens: &Tokens, last: usize) -> Vec<&str> {
    (tokens.statement_start(last)..=last).map(|index| tokens.word(index)).collect()
}

fn hash(words: &[&str]) -> u64 {
    xxh3_64(words.join("\n").as_bytes())
}
