//! The tokens that a compiler's own preprocessor makes of one variant, and the way back from those to its files.
//!
//! A preprocessor does not say where its tokens came from. So it is given each file with a tag after every `;`, `{` and
//! `}`, which names that token. No macro can use those three, so the tags change nothing else, and are then taken out.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::declarations::{TYPE_KEYWORDS, extents};
use super::lexer::{is_name, lex};
use super::places;
use super::tokens::Tokens;
use crate::source::find_read;
use crate::{Message, ProjectPath, ReadFiles, Source};

/// A character for private use, which starts and ends each tag. A preprocessor takes it for part of a name.
const TAG_MARK: char = '\u{e000}';
/// The daemon reads a stream with no time limit around it.
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stream {
    /// A space follows each token, or else a line's end where that ends the declaration of a type.
    pub text: String,
    files: Vec<ProjectPath>,
    statement_ends: Vec<StatementEnd>,
}

/// A token that had a tag.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct StatementEnd {
    /// Into the stream's text.
    offset: u32,
    file: u32,
    /// In that file.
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

/// The text to give a preprocessor for the file of this number. Its lines are the file's own.
pub fn tagged(source: &Source, file: usize) -> Option<String> {
    let (text, tokens) = (source.text(), source.hlsl_tokens()?);
    if text.contains(TAG_MARK) {
        return None;
    }
    let mut tagged = String::with_capacity(text.len() * 5 / 4);
    let mut copied = 0;
    for index in (0..tokens.len()).filter(|index| tokens.ends_statement(*index)) {
        let end = tokens.bytes(index)?.end;
        write!(tagged, "{} {TAG_MARK}{file}_{index}{TAG_MARK} ", &text[copied..end]).ok()?;
        copied = end;
    }
    Some(tagged + &text[copied..])
}

/// Whether a message about a tagged file is the same as for the file itself.
pub fn is_unmoved_by_tags(message: &Message, files: &ReadFiles) -> bool {
    let mut message = message.clone();
    let has_tag = message.text.contains(TAG_MARK) || message.notes.iter().any(|note| note.text.contains(TAG_MARK));
    let mut places = message.places().filter(|place| *place.line > 0);
    let is_in_directive = |file: &str, line: u32, column: Option<u32>| {
        let source = find_read(files, file)?;
        let tokens = source.hlsl_tokens()?;
        Some(tokens.is_in_directive(tokens.at(source.offset(line, column?)?)?))
    };
    !has_tag
        && !places::renumbers_lines(files)
        && places.all(|place| is_in_directive(place.file, *place.line, *place.column) == Some(true))
}

/// One token of a preprocessor's output.
struct Printed<'a> {
    word: &'a str,
    /// The file and the token that its tag names.
    origin: Option<(usize, usize)>,
}

impl Stream {
    /// Reads a preprocessor's output. `files` are by the numbers that they were [`tagged`] with.
    ///
    /// `None` if a macro has used a tag, or if the parser would look at spacing that the output does not have.
    pub fn read(output: &str, files: &[(ProjectPath, Arc<Source>)]) -> Option<Self> {
        let printed = read_tags(output).filter(|_| output.len() <= MAX_BYTES)?;
        let file_tokens: Vec<&Tokens> = files.iter().map(|(_, source)| source.hlsl_tokens()).collect::<Option<_>>()?;
        let mut stream = Self { files: files.iter().map(|(path, _)| path.clone()).collect(), ..Self::default() };
        // For each brace that is open: whether it may be a type's.
        let mut open_braces = Vec::new();
        let mut may_declare_type = false;
        for (index, Printed { word, origin }) in printed.iter().enumerate() {
            if let Some((file, token)) = *origin {
                let offset = stream.text.len() as u32;
                stream.statement_ends.push(StatementEnd { offset, file: file as u32, token: token as u32 });
            }
            let mut separator = ' ';
            match *word {
                "{" => open_braces.push(std::mem::take(&mut may_declare_type)),
                "}" if open_braces.pop()? && ends_its_line(&printed[index..], &file_tokens)? => separator = '\n',
                ";" => may_declare_type = false,
                "::" if may_be_cast_of_signed_value(&printed[index..]) => return None,
                // It was among a macro's arguments, where it is no directive.
                "#" => return None,
                _ => may_declare_type |= TYPE_KEYWORDS.contains(word),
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
        let tokens = find_read(files, path)?.hlsl_tokens()?;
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
        let written = statement(find_read(files, path)?.hlsl_tokens()?, end.token as usize);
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

/// `None` unless each tag is whole, and still follows its token.
fn read_tags(output: &str) -> Option<Vec<Printed<'_>>> {
    let mut printed: Vec<Printed> = Vec::new();
    for token in lex(output)? {
        let word = &output[token.bytes()];
        if word.is_ascii() || !word.contains(TAG_MARK) {
            printed.push(Printed { word, origin: None });
            continue;
        }
        let (file, token) = word.strip_prefix(TAG_MARK)?.strip_suffix(TAG_MARK)?.split_once('_')?;
        let tagged = printed.last_mut().filter(|last| matches!(last.word, ";" | "{" | "}") && last.origin.is_none())?;
        tagged.origin = Some((file.parse().ok()?, token.parse().ok()?));
    }
    Some(printed)
}

/// Slang needs no `;` after a type's `}` if the next token starts a line. `rest` starts at such a `}`.
///
/// `None` unless it is known where that next token was written.
fn ends_its_line(rest: &[Printed], files: &[&Tokens]) -> Option<bool> {
    let [brace, next, ..] = rest else { return Some(true) };
    if next.word == ";" {
        return Some(false);
    }
    let (file, token) = brace.origin?;
    let mut tokens = *files.get(file)?;
    let mut first = token + 1;
    if first == tokens.len() || tokens.is_in_directive(first) {
        let (file, last) = rest[1..].iter().find_map(|printed| printed.origin)?;
        tokens = files.get(file)?;
        first = tokens.statement_start(last);
    }
    (tokens.word(first) == next.word).then(|| tokens.starts_line(first))
}

/// Slang tells `(A::B) -c` from `(A::B) - c` by the spaces. `rest` starts at the `::`.
fn may_be_cast_of_signed_value(rest: &[Printed]) -> bool {
    matches!(rest, [_, name, close, sign, ..] if is_name(name.word) && close.word == ")" && matches!(sign.word, "+" | "-"))
}

/// The words of the statement that ends at this token.
fn statement(tokens: &Tokens, last: usize) -> Vec<&str> {
    (tokens.statement_start(last)..=last).map(|index| tokens.word(index)).collect()
}

fn hash(words: &[&str]) -> u64 {
    xxh3_64(words.join("\n").as_bytes())
}
