//! Makes a file's [`Outline`].

use super::condition::Term;
use super::lexer::{Kind, Position, Token, header_can_be_skipped, lex};
use super::macros::Definition;
use super::number::{self, Demand};
use super::outline::{Branch, Code, Header, Item, MAX_NESTING, Macro, Outline, Span};
use crate::Source;
use crate::languages::name::{Name, POSITION_MACROS, is_reserved};

/// In a directive's line, the index of the token after the `#` and the directive's name.
const FIRST_OPERAND: usize = 2;

/// glslang's search for `#version` gives up if the word after the number is longer, even if it is a comment.
const MAX_PROFILE_BYTES: usize = "compatibility".len();

impl Outline {
    /// A source is parsed once, however many variants read it.
    pub fn of(source: &Source) -> Option<&Self> {
        source.memo(|| Self::parse(source.text())).as_ref()
    }

    /// `None` if any of the file's tokens is not recognised, or its conditionals are malformed.
    pub fn parse(source: &str) -> Option<Self> {
        let lexed = lex(source)?;
        if lexed.tokens.iter().any(|token| token.kind == Kind::Unknown) {
            return None;
        }
        let outline = Self { continues_lines: lexed.continues_lines, ..Self::default() };
        let mut parser = Parser { source, rest: &lexed.tokens, outline, unskippable_headers: 0 };
        let items = parser.items(0)?;
        if !parser.rest.is_empty() {
            return None;
        }
        let mut outline = Self { items, position_fragments: position_fragments(&lexed.tokens), ..parser.outline };
        let mut hasher = blake3::Hasher::new_derive_key("shaderd outline");
        hasher.update(&[lexed.continues_lines.into()]);
        hasher.update(&Vec::from_iter(outline.spacing.iter().flat_map(|hash| hash.to_le_bytes())));
        outline.digest = hasher.update(outline.text.as_bytes()).finalize().into();
        Some(outline)
    }
}

struct Parser<'t, 'a> {
    source: &'a str,
    rest: &'t [Token<'a>],
    outline: Outline,
    unskippable_headers: usize,
}

/// Where a [`Span`] starts.
struct SpanStart {
    byte: usize,
    line: usize,
}

impl<'t, 'a> Parser<'t, 'a> {
    /// Reads up to the end of the file or of the enclosing branch.
    fn items(&mut self, nesting: usize) -> Option<Vec<Item>> {
        let mut items = Vec::new();
        while let Some(first) = self.rest.first() {
            if !starts_directive(first) {
                let code = self.take_until(starts_directive);
                items.push(self.code(code));
                continue;
            }
            match self.next_directive() {
                "elif" | "else" | "endif" => break,
                "if" | "ifdef" | "ifndef" => items.push(self.conditional(nesting + 1)?),
                _ => {
                    let line = self.take_line();
                    items.push(self.directive(line)?);
                }
            }
        }
        Some(items)
    }

    fn conditional(&mut self, nesting: usize) -> Option<Item> {
        if nesting > MAX_NESTING {
            return None;
        }
        let mut branches = Vec::new();
        let mut after_else = false;
        loop {
            if self.rest.is_empty() {
                return None;
            }
            let word = self.next_directive();
            let line = self.take_line();
            let condition = match (word, &line[FIRST_OPERAND..]) {
                ("endif", []) => return Some(Item::Conditional { branches, endif: self.write_directive(line) }),
                _ if after_else => return None,
                ("if" | "elif", tokens) => tokens.iter().map(Term::of).collect(),
                ("ifdef", [name]) if name.kind == Kind::Name => vec![Term::Defined, Term::of(name)],
                ("ifndef", [name]) if name.kind == Kind::Name => vec![Term::NOT, Term::Defined, Term::of(name)],
                ("else", []) => vec![Term::Number(1)],
                _ => return None,
            };
            after_else = word == "else";
            let directive = self.write_directive(line);
            let unskippable_before = self.unskippable_headers;
            let items = self.items(nesting)?;
            let can_be_skipped = self.unskippable_headers == unskippable_before;
            branches.push(Branch { directive, condition, items, can_be_skipped });
        }
    }

    fn code(&mut self, tokens: &[Token]) -> Item {
        let start = self.start_span();
        for token in tokens {
            self.outline.text.push_str(token.text);
            self.end_line(token.position, (token.kind != Kind::Operator && token.follows_space).into());
        }
        if tokens.iter().any(|token| token.kind == Kind::Stray || token.text.starts_with('#')) {
            return self.unsupported();
        }
        Item::Code(Code {
            span: self.span_since(start, tokens),
            opened: tokens.iter().map(parenthesis_change).sum(),
            ends_statement: tokens.last().is_some_and(|last| matches!(last.text, ";" | "{" | "}")),
        })
    }

    /// `None` if it could hide a conditional or an include from us.
    fn directive(&mut self, line: &[Token]) -> Option<Item> {
        let span = self.write_directive(line);
        let word = line.get(1).map_or("", |word| word.text);
        if line[0].text != "#" || word.starts_with('#') {
            return None;
        }
        let operands = operands(line);
        self.outline.may_name_stage |= word == "pragma" && line.iter().any(|token| token.text.contains("shader_stage"));
        let item = match (word, operands) {
            ("include", [header]) if header.kind == Kind::Header => Some(Item::Include(span, self.header(header.text))),
            ("include", _) => return None,
            _ if line.iter().any(|token| token.kind == Kind::Stray) => None,
            ("extension", _) if may_turn_includes_off(operands) => None,
            ("extension" | "pragma" | "", _) => Some(Item::Setting(span)),
            ("error", _) => Some(Item::Error(span)),
            ("define", _) => Definition::parse(operands).map(|definition| Item::Define(define(span, &definition))),
            ("undef", [name]) if name.kind == Kind::Name && !is_reserved(name.text) => {
                Some(Item::Undef(span, Name::of(name.text)))
            }
            ("version", _) => self.version(span, line),
            _ => None,
        };
        Some(item.unwrap_or_else(|| self.unsupported()))
    }

    fn header(&mut self, text: &str) -> Header {
        if !header_can_be_skipped(text) {
            self.unskippable_headers += 1;
        }
        let header = Header { name: text[1..text.len() - 1].to_owned(), is_quoted: text.starts_with('"') };
        self.outline.headers.push(header.clone());
        header
    }

    /// glslang first looks for this line in the raw text, where comments and spacing count.
    fn version(&self, span: Span, line: &[Token]) -> Option<Item> {
        let (number, profile) = match operands(line) {
            [number] => (number.text, ""),
            [number, profile] => (number.text, profile.text),
            _ => return None,
        };
        let start = line[0].position;
        let raw_line = self.source.lines().nth(start.line as usize - 1)?;
        let (before, raw) = raw_line.split_at(raw_line.char_indices().nth(start.column as usize - 1)?.0);
        let mut words = raw["#".len()..].split([' ', '\t']).filter(|word| !word.is_empty());
        let is_plainly_written = words.next() == Some("version")
            && words.next() == Some(number)
            && match words.next() {
                Some(word) if profile.is_empty() => word.len() <= MAX_PROFILE_BYTES,
                word => word.unwrap_or_default() == profile,
            };
        let es = number == "100" || profile == "es";
        // ES allows not even a comment before it.
        let is_first = span.lines.start == 0 && (!es || (start.line == 1 && before.trim().is_empty()));
        let follows_backslash = self.source.lines().take(start.line as usize).any(|line| line.ends_with('\\'));
        if !is_plainly_written || !is_first || follows_backslash {
            return None;
        }
        Some(Item::Version { span, number: number.parse().ok()?, es })
    }

    /// Leaves a mark in the text, since spacing alone can be the cause and the digest must tell.
    fn unsupported(&mut self) -> Item {
        self.outline.text.push_str("#?");
        self.end_line(Position { line: 0, column: 0 }, 0);
        Item::Unsupported
    }

    /// Plain OpenGL's artifact is made of these lines, so each keeps the spacing that its meaning rests on.
    fn write_directive(&mut self, line: &[Token]) -> Span {
        let start = self.start_span();
        let is_define = line.get(1).is_some_and(|word| word.text == "define");
        let pastes = is_define && line[1..].iter().any(|token| token.text.starts_with('#'));
        for (index, token) in line.iter().enumerate() {
            if index >= FIRST_OPERAND {
                let follows_macro_name = is_define && index == FIRST_OPERAND + 1;
                let may_be_pasted_on = token.kind == Kind::Name && line[index - 1].kind == Kind::Number;
                if token.follows_space || !(pastes || follows_macro_name || may_be_pasted_on) {
                    self.outline.text.push(' ');
                }
            }
            self.outline.text.push_str(token.text);
        }
        let spaces: Vec<u8> = line.iter().skip(FIRST_OPERAND + 1).map(|token| token.follows_space.into()).collect();
        self.end_line(line[0].position, xxhash_rust::xxh3::xxh3_64(&spaces) as u32);
        self.span_since(start, operands(line))
    }

    fn end_line(&mut self, position: Position, spacing: u32) {
        self.outline.text.push('\n');
        self.outline.positions.push(position);
        self.outline.spacing.push(spacing);
    }

    fn start_span(&self) -> SpanStart {
        SpanStart { byte: self.outline.text.len(), line: self.outline.positions.len() }
    }

    fn span_since(&self, start: SpanStart, tokens: &[Token]) -> Span {
        let mut names: Vec<_> =
            tokens.iter().filter(|token| token.kind == Kind::Name).map(|token| Name::of(token.text)).collect();
        names.sort_unstable();
        names.dedup();
        Span {
            bytes: start.byte..self.outline.text.len(),
            lines: start.line..self.outline.positions.len(),
            names: names.into(),
            demand: tokens.iter().map(demand).max().unwrap_or_default(),
        }
    }

    /// The name of the directive that comes next; empty if it has none.
    fn next_directive(&self) -> &'a str {
        match self.rest {
            [hash, word, ..] if hash.text == "#" && !word.starts_line => word.text,
            _ => "",
        }
    }

    fn take_line(&mut self) -> &'t [Token<'a>] {
        self.take_until(|token| token.starts_line)
    }

    /// Takes one token, and then all before the next that `stops`.
    fn take_until(&mut self, stops: impl Fn(&Token) -> bool) -> &'t [Token<'a>] {
        let length = self.rest[1..].iter().position(stops).map_or(self.rest.len(), |at| at + 1);
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}

fn starts_directive(token: &Token) -> bool {
    token.starts_line && token.text.starts_with('#')
}

fn operands<'t, 'a>(directive: &'t [Token<'a>]) -> &'t [Token<'a>] {
    directive.get(FIRST_OPERAND..).unwrap_or_default()
}

fn demand(token: &Token) -> Demand {
    match token.kind {
        Kind::Number => number::demand(token.text),
        Kind::String => Demand::Extension,
        _ => Demand::Nothing,
    }
}

fn parenthesis_change(token: &Token) -> i32 {
    match token.text {
        "(" => 1,
        ")" => -1,
        _ => 0,
    }
}

/// A unit does not show its `#include`s, so these must all be allowed.
fn may_turn_includes_off(extension: &[Token]) -> bool {
    let [name, _colon, behavior] = extension else { return false };
    let is_about_includes = name.text == "all" || name.text.starts_with("GL_GOOGLE_");
    is_about_includes && !matches!(behavior.text, "enable" | "require")
}

fn define(span: Span, definition: &Definition) -> Macro {
    let body = definition.body;
    let mut open = 0;
    let mut is_unbalanced = false;
    for token in body {
        open += parenthesis_change(token);
        is_unbalanced |= open < 0;
    }
    Macro {
        span,
        name: Name::of(definition.name),
        value: if definition.parameters.is_some() { vec![Term::Opaque] } else { body.iter().map(Term::of).collect() },
        is_reserved: is_reserved(definition.name),
        pastes: definition.has("##"),
        stringifies: definition.has("#"),
        has_string: body.iter().any(|token| token.kind == Kind::String),
        is_unbalanced: is_unbalanced || open != 0,
    }
}

fn position_fragments(tokens: &[Token]) -> Vec<Box<str>> {
    let is_fragment = |text: &&str| POSITION_MACROS.iter().any(|name| text.len() < name.len() && name.contains(text));
    let mut fragments: Vec<&str> = tokens.iter().map(|token| token.text).filter(is_fragment).collect();
    fragments.sort_unstable();
    fragments.dedup();
    fragments.into_iter().map(Box::from).collect()
}
