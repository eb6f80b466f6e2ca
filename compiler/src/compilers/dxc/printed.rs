//! Makes a stream of what DXC's preprocessor prints. That keeps the lines of the files, and says where each is from.

use std::ops::Range;

use xxhash_rust::xxh3::Xxh3;

use crate::ProjectPath;
use crate::compilers::lookups::Lookups;
use crate::languages::hlsl::lexer::lex;
use crate::languages::hlsl::stream::{MAX_BYTES, Stream};
use crate::languages::hlsl::tokens::Tokens;
use crate::pattern::pattern;

/// `None` if it has anything that is not recognised. `given` are the names of its defines, and its arguments.
pub fn read(output: &str, files: &Lookups, given: &[&str]) -> Option<Stream> {
    if output.len() > MAX_BYTES {
        return None;
    }
    let all_tokens: Vec<&Tokens> = files.sources().map(|(_, source)| Tokens::of(source)).collect::<Option<_>>()?;
    if all_tokens.iter().any(|tokens| tokens.renumbers_lines()) {
        return None;
    }
    let all_lines = Vec::from_iter(all_tokens.iter().map(|tokens| tokens.lines()));
    let mut stream = Stream::of_files(files.present().cloned().collect());
    let is_defined = |word: &str| {
        let defines_it =
            |tokens: &&Tokens| tokens.directives(&["define"]).any(|each| tokens.word(each.start + 2) == word);
        all_tokens.iter().any(defines_it) || given.iter().any(|text| text.contains(word))
    };
    let mut file = 0;
    let mut written_lines: &[Range<usize>] = &[];
    for line in output.lines() {
        if line.starts_with("#line ") {
            let marker = pattern!(r#"^#line (\d+) "(.*)"$"#).captures(line)?;
            let path = ProjectPath::parse(&unescape(&marker[2])?);
            file = files.present().position(|known| *known == path)?;
            written_lines = all_lines[file].get(marker[1].parse::<usize>().ok()?.checked_sub(1)?..)?;
            continue;
        }
        let written = written_lines.split_off_first();
        let line = line.trim();
        if line.starts_with('#') {
            add_pragma(&mut stream, line, is_defined)?;
        } else if !line.is_empty() {
            add_code(&mut stream, line, &WrittenLine { file, tokens: all_tokens[file], line: written?.clone() })?;
        }
    }
    Some(stream)
}

/// The line of a file that a printed line was made from.
struct WrittenLine<'a> {
    /// Its place among the stream's files.
    file: usize,
    tokens: &'a Tokens,
    line: Range<usize>,
}

/// A compile expands the macros in a pragma, which are printed as they are written.
fn add_pragma(stream: &mut Stream, line: &str, is_defined: impl Fn(&str) -> bool) -> Option<()> {
    const WORDS: &str = "pragma warning default disable error once suppress push pop pack_matrix row_major column_major \
        dxc clang diagnostic ignored fatal";
    let is_read_by_dxc = pattern!(r"^#\s*pragma\s+(warning|pack_matrix|dxc|clang|GCC)\b").is_match(line);
    let mut words = lex(line)?.into_iter().map(|token| &line[token.bytes()]);
    let may_be_macro = |word: &str| {
        word.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && (!WORDS.split(' ').any(|own| own == word) || is_defined(word))
    };
    if is_read_by_dxc && words.any(may_be_macro) {
        return None;
    }
    stream.text.extend([line, "\n"]);
    Some(())
}

/// DXC keeps quiet about some code if a macro has made it. So where a line is not as it was written, a comment after it
/// has a hash of that.
fn add_code(stream: &mut Stream, line: &str, written: &WrittenLine) -> Option<()> {
    let printed = lex(line)?;
    let words = Vec::from_iter(printed.iter().map(|token| &line[token.bytes()]));
    let tokens = written.tokens;

    let is_end = |word: &str| matches!(word, ";" | "{" | "}");
    let printed_ends = Vec::from_iter(printed.iter().map(|token| token.bytes()).filter(|at| is_end(&line[at.clone()])));
    let written_ends = Vec::from_iter(written.line.clone().filter(|token| tokens.ends_statement(*token)));
    if printed_ends.iter().map(|at| &line[at.clone()]).eq(written_ends.iter().map(|token| tokens.word(*token))) {
        for (at, token) in printed_ends.iter().zip(written_ends) {
            stream.add_statement_end(stream.text.len() + at.start, written.file, token);
        }
    }
    stream.text.push_str(line);
    if words != tokens.words(written.line.clone()) {
        stream.text += &format!(" // {:016x}", written.hash());
    }
    stream.text.push('\n');
    Some(())
}

impl WrittenLine<'_> {
    /// It goes on for as long as brackets are open, since all arguments of a macro are printed in its first line.
    fn hash(&self) -> u64 {
        let mut hasher = Xxh3::new();
        let mut depth = 0_usize;
        for token in self.line.start..self.tokens.len() {
            let starts_later_line = token >= self.line.end && self.tokens.starts_line(token);
            if starts_later_line && (depth == 0 || self.tokens.is_in_directive(token)) {
                break;
            }
            let word = self.tokens.word(token);
            depth = (depth + usize::from(word == "(")).saturating_sub(usize::from(word == ")"));
            hasher.update(word.as_bytes());
            hasher.update(b"\0");
        }
        hasher.digest()
    }
}

/// A marker doubles each `\` of a path, and has three octal digits for each byte that is not ASCII.
fn unescape(path: &str) -> Option<String> {
    let mut bytes = Vec::new();
    for piece in pattern!(r"\\([0-7]{3})|\\?(.)").captures_iter(path) {
        match piece.get(1) {
            Some(octal) => bytes.push(u8::from_str_radix(octal.as_str(), 8).ok()?),
            None => bytes.extend(piece[2].bytes()),
        }
    }
    String::from_utf8(bytes).ok()
}
