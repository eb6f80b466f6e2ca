//! The conditions and the macros of one file, in any language that has C's preprocessor.

use nohash_hasher::{IntMap, IntSet};

use super::glsl::condition::Term;
use super::glsl::lexer::Kind;
use super::hlsl::lexer::is_name;
use super::hlsl::tokens::Tokens;
use super::name::Name;
use crate::Source;

#[derive(Default)]
pub struct Directives {
    pub items: Vec<Directive>,
    /// The names whose values some condition reads.
    pub tested: IntSet<Name>,
    /// For each name, the macros whose bodies have it.
    pub users: IntMap<Name, Vec<Name>>,
}

pub enum Directive {
    /// `#if` and its like if it is the first, and otherwise `#elif` or `#else`.
    Branch {
        is_first: bool,
        condition: Vec<Term>,
        offset: usize,
    },
    End,
    /// Its parameters are opaque in its body.
    Define {
        name: Name,
        body: Vec<Term>,
    },
    Undef(Name),
}

impl Directives {
    pub fn of(source: &Source) -> Option<&Self> {
        source.memo(|| Tokens::of(source).map(Self::read)).as_ref()
    }

    fn read(tokens: &Tokens) -> Self {
        let mut directives = Self::default();
        for range in tokens.directives(&["if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef"]) {
            let offset = tokens.bytes(range.start).map_or(0, |bytes| bytes.start);
            let branch = |is_first, condition| Directive::Branch { is_first, condition, offset };
            let end_of_name = tokens.bytes(range.start + 2).map(|bytes| bytes.end);
            let is_unspaced = tokens.bytes(range.start + 3).map(|bytes| bytes.start) == end_of_name;
            let directive = match tokens.words(range)[1..] {
                [word @ ("if" | "elif"), ref rest @ ..] => branch(word == "if", terms(rest, &[])),
                ["ifdef", name, ..] => branch(true, terms(&["defined", name], &[])),
                ["ifndef", name, ..] => branch(true, terms(&["!", "defined", name], &[])),
                ["else", ..] => branch(false, vec![Term::Number(1)]),
                ["endif", ..] => Directive::End,
                ["define", name, ref rest @ ..] => {
                    let has_parameters = is_unspaced && rest.first() == Some(&"(");
                    let close = rest.iter().position(|word| *word == ")").filter(|_| has_parameters);
                    let (parameters, body) = rest.split_at(close.map_or(0, |close| close + 1));
                    Directive::Define { name: Name::of(name), body: terms(body, parameters) }
                }
                ["undef", name, ..] => Directive::Undef(Name::of(name)),
                _ => continue,
            };
            match &directive {
                Directive::Branch { condition, .. } => directives.tested.extend(operands(condition)),
                Directive::Define { name, body } => {
                    operands(body).for_each(|operand| directives.users.entry(operand).or_default().push(*name));
                }
                Directive::End | Directive::Undef(_) => {}
            }
            directives.items.push(directive);
        }
        directives
    }
}

/// It is opaque for a name that some compiler may define by itself.
pub fn term(word: &str) -> Term {
    if word.starts_with("__") || word.starts_with("SLANG") {
        return Term::Opaque;
    }
    let is_number = word.starts_with(|first: char| first.is_ascii_digit());
    let otherwise = if is_number { Kind::Number } else { Kind::Operator };
    Term::new(if is_name(word) { Kind::Name } else { otherwise }, word)
}

fn terms(words: &[&str], parameters: &[&str]) -> Vec<Term> {
    words
        .iter()
        .map(|word| if is_name(word) && parameters.contains(word) { Term::Opaque } else { term(word) })
        .collect()
}

/// The names that are not only asked about with `defined`.
pub fn operands(terms: &[Term]) -> impl Iterator<Item = Name> {
    terms.iter().enumerate().filter_map(|(index, term)| match (&terms[..index], term) {
        ([.., Term::Defined] | [.., Term::Defined, Term::OPEN], _) => None,
        (_, Term::Name(name)) => Some(*name),
        _ => None,
    })
}
