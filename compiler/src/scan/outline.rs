//! One file as a tree of code and directives, shared by every variant that reads it.

use std::collections::HashSet;
use std::ops::Range;

use super::condition::Term;
use super::lexer::{Kind, Position, Token, lex};

/// glslang's limit.
const MAX_NESTING: usize = 64;

/// In a directive's line, the index of the token after the `#` and the directive's name.
const FIRST_OPERAND: usize = 2;

/// An identifier, by a hash that is cheap to compare and look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u64);

impl nohash_hasher::IsEnabled for Name {}

impl Name {
    pub fn of(text: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
    }

    pub const fn constant(text: &str) -> Self {
        Self(xxhash_rust::const_xxh3::xxh3_64(text.as_bytes()))
    }
}

/// Whether glslang may define this macro itself.
pub fn is_predefined(name: &str) -> bool {
    name.starts_with("GL_") || matches!(name, "VULKAN" | "__VERSION__" | "__LINE__" | "__FILE__")
}

pub struct Outline {
    /// The file without comments or spacing: one line for each directive, and for each token outside them.
    pub text: String,
    /// Where each line of `text` came from.
    pub positions: Vec<Position>,
    pub items: Vec<Item>,
    pub continues_lines: bool,
    pub digest: [u8; 32],
}

/// Whole lines of [`Outline::text`].
pub struct Span {
    pub bytes: Range<usize>,
    pub lines: Range<usize>,
    /// The identifiers in it, once each.
    pub names: Box<[Name]>,
}

pub enum Item {
    Code(Span),
    /// `#extension` or `#pragma`.
    Setting(Span),
    Version {
        span: Span,
        number: u32,
        es: bool,
    },
    Define(Macro),
    Undef(Span, Name),
    Include {
        header: String,
        quoted: bool,
    },
    Conditional {
        branches: Vec<Branch>,
        endif: Span,
    },
    Error(Span),
    /// Something that glslang must see as it was written, should a variant come to it.
    Unsupported,
}

pub struct Branch {
    pub directive: Span,
    pub condition: Vec<Term>,
    pub items: Vec<Item>,
}

pub struct Macro {
    pub span: Span,
    pub name: Name,
    /// What it expands to in a condition.
    pub value: Vec<Term>,
    /// glslang has something to say about the definition itself, used or not.
    pub is_reserved: bool,
    pub pastes: bool,
    pub stringifies: bool,
}

impl Outline {
    /// `None` if the file can't be lexed, or its conditionals are malformed.
    pub fn parse(source: &str) -> Option<Self> {
        let lexed = lex(source)?;
        let mut parser = Parser { rest: &lexed.tokens, text: String::new(), positions: Vec::new() };
        let items = parser.items(0)?;
        if !parser.rest.is_empty() {
            return None;
        }
        let mut hasher = blake3::Hasher::new_derive_key("shaderd outline");
        hasher.update(&[lexed.continues_lines.into()]);
        hasher.update(parser.text.as_bytes());
        let digest = hasher.finalize().into();
        Some(Self {
            text: parser.text,
            positions: parser.positions,
            items,
            continues_lines: lexed.continues_lines,
            digest,
        })
    }
}

struct Parser<'t, 'a> {
    rest: &'t [Token<'a>],
    text: String,
    positions: Vec<Position>,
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
                    items.push(self.directive(line));
                }
            }
        }
        Some(items)
    }

    fn conditional(&mut self, nesting: usize) -> Option<Item> {
        if nesting >= MAX_NESTING {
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
            let items = self.items(nesting)?;
            branches.push(Branch { directive, condition, items });
        }
    }

    fn code(&mut self, tokens: &[Token]) -> Item {
        let start = self.start_span();
        for token in tokens {
            self.text.extend([token.text, "\n"]);
            self.positions.push(token.position);
        }
        if tokens.iter().any(|token| token.kind == Kind::Stray || token.text.starts_with('#')) {
            return self.unsupported();
        }
        Item::Code(self.span_since(start, tokens))
    }

    fn directive(&mut self, line: &[Token]) -> Item {
        let span = self.write_directive(line);
        if line[0].text != "#" || line.iter().any(|token| token.kind == Kind::Stray) {
            return self.unsupported();
        }
        let word = line.get(1).map_or("", |word| word.text);
        let item = match (word, operands(line)) {
            ("extension" | "pragma" | "", _) => Some(Item::Setting(span)),
            ("error", _) => Some(Item::Error(span)),
            ("define", [name, rest @ ..]) => define(span, name, rest).map(Item::Define),
            ("undef", [name]) if name.kind == Kind::Name && !is_reserved(name.text) => {
                Some(Item::Undef(span, Name::of(name.text)))
            }
            ("include", [header]) if header.kind == Kind::String => Some(Item::Include {
                header: header.text[1..header.text.len() - 1].to_owned(),
                quoted: header.text.starts_with('"'),
            }),
            ("version", [number, profile @ ..]) => version(span, line[0].position, number, profile.first()),
            _ => None,
        };
        item.unwrap_or_else(|| self.unsupported())
    }

    /// Leaves a mark in the text, since spacing alone can be the cause and the digest must tell.
    fn unsupported(&mut self) -> Item {
        self.text.push_str("#?\n");
        self.positions.push(Position { line: 0, column: 0 });
        Item::Unsupported
    }

    fn write_directive(&mut self, line: &[Token]) -> Span {
        let start = self.start_span();
        let is_define = line.get(1).is_some_and(|word| word.text == "define");
        // `#define X(a)` is not `#define X (a)`; and glslang pastes on for as long as tokens touch.
        let pastes = is_define && line[1..].iter().any(|token| token.text.starts_with('#'));
        for (index, token) in line.iter().enumerate() {
            let is_operand = index >= FIRST_OPERAND;
            let follows_macro_name = is_define && index == FIRST_OPERAND + 1;
            let spacing_matters = pastes || follows_macro_name;
            if is_operand && (token.follows_space || !spacing_matters) {
                self.text.push(' ');
            }
            self.text.push_str(token.text);
        }
        self.text.push('\n');
        self.positions.push(line[0].position);
        self.span_since(start, operands(line))
    }

    fn start_span(&self) -> SpanStart {
        SpanStart { byte: self.text.len(), line: self.positions.len() }
    }

    fn span_since(&self, start: SpanStart, tokens: &[Token]) -> Span {
        let mut names: Vec<_> =
            tokens.iter().filter(|token| token.kind == Kind::Name).map(|token| Name::of(token.text)).collect();
        names.sort_unstable();
        names.dedup();
        Span { bytes: start.byte..self.text.len(), lines: start.line..self.positions.len(), names: names.into() }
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

fn is_reserved(name: &str) -> bool {
    is_predefined(name) || name.contains("__") || name == "defined"
}

fn version(span: Span, position: Position, number: &Token, profile: Option<&Token>) -> Option<Item> {
    let es = number.text == "100" || profile.is_some_and(|profile| profile.text == "es");
    // ES allows not even a comment before `#version`.
    let is_first = span.lines.start == 0 && (!es || position.line == 1);
    if !is_first {
        return None;
    }
    Some(Item::Version { span, number: number.text.parse().ok()?, es })
}

fn define(span: Span, name: &Token, rest: &[Token]) -> Option<Macro> {
    if name.kind != Kind::Name {
        return None;
    }
    let touches_name = rest.first().is_some_and(|next| !next.follows_space);
    if touches_name && !starts_with_parameter_list(rest) {
        return None;
    }
    let value = if touches_name { vec![Term::Opaque] } else { rest.iter().map(Term::of).collect() };
    let has = |operator| rest.iter().any(|token| token.text == operator);
    Some(Macro {
        span,
        name: Name::of(name.text),
        value,
        is_reserved: is_reserved(name.text),
        pastes: has("##"),
        stringifies: has("#"),
    })
}

/// Whether `tokens` starts with `(a, b)`, in which no name comes twice.
fn starts_with_parameter_list(tokens: &[Token]) -> bool {
    let Some(close) = tokens.iter().position(|token| token.text == ")") else { return false };
    if tokens[0].text != "(" {
        return false;
    }
    let list = &tokens[1..close];
    if list.is_empty() {
        return true;
    }
    let mut seen = HashSet::new();
    for parameter in list.split(|token| token.text == ",") {
        let [name] = parameter else { return false };
        if name.kind != Kind::Name || !seen.insert(name.text) {
            return false;
        }
    }
    true
}
