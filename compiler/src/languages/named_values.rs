//! Finds an `#if QUALITY == HIGH` that holds whatever `QUALITY` is, because its value is a name and no macro, and an
//! `#if FOG == true` where the preprocessor does not know that word.
//!
//! A preprocessor takes every such name for 0, and leaves no trace of that. The variants then have one fingerprint, and
//! share a result. So this is no part of a compile, but is asked of each variant's own files once it has its result.

use std::collections::BTreeMap;

use nohash_hasher::{IntMap, IntSet};

use super::directives::{Directive, Directives, operands, term};
use super::glsl::condition::{Meaning, Scope, Term};
use super::name::{Name, is_word_byte};
use crate::{Message, ReadFiles, Source};

const PASTE: Term = Term::Operator(*b"##");

/// A quick look, which spares most files the reading of their directives.
fn has_true_in_directive(source: &Source) -> bool {
    let compares = |line: &str| line.trim_start().starts_with('#') && line.contains('=') && line.contains("true");
    *source.memo(|| source.text().replace("\\\n", "").lines().any(compares))
}

pub struct NamedValues<'a> {
    pub defines: &'a BTreeMap<String, String>,
    /// Every value of the axis of this name. It is empty for a plain define.
    pub values_of: &'a dyn Fn(&str) -> Vec<&'a str>,
    /// The compiler's, which may define more macros.
    pub arguments: &'a [String],
    /// Its preprocessor may take `true` for 1, as that of C++ does.
    pub knows_booleans: bool,
    /// The axes that have the value `true`.
    pub switches: &'a dyn Fn() -> Vec<&'a str>,
    pub files: &'a ReadFiles<'a>,
}

impl NamedValues<'_> {
    /// An error for the first condition that can't tell a define's value from other names.
    pub fn check(&self) -> Option<Message> {
        self.check_names().or_else(|| self.check_switches())
    }

    /// `None` if a file can't be read, since that may define any name.
    fn directives(&self) -> Option<Vec<&Directives>> {
        self.files.iter().map(|(_, source)| Directives::of(source)).collect()
    }

    /// A define that is `true` is 1, and one that is `false` is undefined, so such a comparison means its opposite.
    fn check_switches(&self) -> Option<Message> {
        if self.knows_booleans || !self.files.iter().any(|(_, source)| has_true_in_directive(source)) {
            return None;
        }
        let all = self.directives()?;
        let (macros, word) = (Macros::new(self, &all), Name::of("true"));
        macros.bare_value(word)?;
        let turned_on = self.defines.iter().filter(|(_, value)| *value == "1").map(|(name, _)| name.as_str());
        (self.switches)().into_iter().chain(turned_on).find_map(|name| {
            let is_blind = |terms: &[Term]| compared_with(Name::of(name), terms).any(|other| other == word);
            let text = format!(
                "`#if` takes `true` for 0, so comparing `{name}` with it means the opposite; write `#if {name}`"
            );
            self.place(Message::error(text), &all, |directives| macros.first_condition(directives, is_blind))
        })
    }

    /// Puts the error at the first offset that `find` gives for a file. `None` if there is none.
    fn place<'d>(
        &self,
        error: Message,
        all: &[&'d Directives],
        find: impl Fn(&'d Directives) -> Option<usize>,
    ) -> Option<Message> {
        let ((path, source), offset) =
            self.files.iter().zip(all).find_map(|(file, directives)| Some((file, find(directives)?)))?;
        Some(error.at(path, source.position(offset)))
    }

    fn check_names(&self) -> Option<Message> {
        let mut named = self.defines.iter().filter(|(_, value)| plain_name(value).is_some()).peekable();
        named.peek()?;
        let all = self.directives()?;
        let suspects = Vec::from_iter(named.filter(|(name, _)| may_be_tested(Name::of(name), &all)));
        // Pasting can make a macro of any name.
        if suspects.is_empty() || self.defines.values().any(|value| value.contains("##")) {
            return None;
        }
        let macros = Macros::new(self, &all);
        suspects.into_iter().find_map(|(name, value)| {
            let values = (self.values_of)(name);
            self.place(error(name, value, &values), &all, |directives| {
                macros.blind_condition(Name::of(name), &values, directives)
            })
        })
    }
}

/// It is the same for all of an axis's variants, so that they are reported together.
fn error(name: &str, value: &str, values: &[&str]) -> Message {
    let problem = "is a name that is no macro, and `#if` takes every such name for 0";
    Message::error(match values.iter().rfind(|value| plain_name(value).is_some()) {
        Some(last) => format!(
            "a value of the axis `{name}` {problem}; test it as in `#ifdef {name}_{last}`, or `#define` each name as a number"
        ),
        None => format!("the value of the define `{name}` {problem}; `#define` `{value}` and the others as numbers"),
    })
}

/// A quick look, which spares most variants the rest.
fn may_be_tested(name: Name, all: &[&Directives]) -> bool {
    let mut seen = IntSet::default();
    let mut pending = vec![name];
    while let Some(name) = pending.pop() {
        for directives in all {
            if directives.tested.contains(&name) {
                return true;
            }
            pending.extend(directives.users.get(&name).into_iter().flatten().filter(|user| seen.insert(**user)));
        }
    }
    false
}

/// `None` unless the text is one name, of which no compiler knows by itself.
fn plain_name(text: &str) -> Option<Name> {
    match term(text) {
        Term::Name(name) if text.bytes().all(is_word_byte) => Some(name),
        _ => None,
    }
}

/// The names on the other side of each comparison with `name`.
fn compared_with(name: Name, terms: &[Term]) -> impl Iterator<Item = Name> {
    terms.array_windows().filter_map(move |window| match *window {
        [Term::Name(left), Term::Operator(operator), Term::Name(right)]
            if matches!(&operator, b"==" | b"!=" | b"< " | b"> " | b"<=" | b">=") =>
        {
            (left == name).then_some(right).or((right == name).then_some(left))
        }
        _ => None,
    })
}

/// What is known of a variant's macros without following its includes in order.
struct Macros<'a> {
    /// The defines that no file takes away.
    given: IntMap<Name, Vec<Term>>,
    /// The bodies of every other name that may be a macro somewhere.
    others: IntMap<Name, Vec<&'a [Term]>>,
}

impl<'a> Macros<'a> {
    fn new(variant: &NamedValues, all: &[&'a Directives]) -> Self {
        let anywhere = Self::with(variant, all.iter().flat_map(|directives| &directives.items));
        Self::with(variant, all.iter().flat_map(|directives| anywhere.reached(directives)))
    }

    fn with(variant: &NamedValues, directives: impl Iterator<Item = &'a Directive>) -> Self {
        let value = |text: &str| if text.contains(' ') { Term::Opaque } else { term(text) };
        let given = variant.defines.iter().map(|(name, text)| (Name::of(name), vec![value(text)])).collect();
        let mut macros = Self { given, others: IntMap::default() };
        let words = variant.arguments.iter().flat_map(|argument| argument.split(['=', ' ']));
        for word in words.map(|word| word.trim_start_matches("-D").trim_start_matches("/D")) {
            macros.others.entry(Name::of(word)).or_default();
        }
        if variant.knows_booleans {
            macros.others.extend(["true", "false"].map(|word| (Name::of(word), Vec::new())));
        }
        for directive in directives {
            match directive {
                Directive::Define { name, body } => macros.others.entry(*name).or_default().push(body),
                Directive::Undef(name) if macros.given.remove(name).is_some() => {
                    macros.others.entry(*name).or_default();
                }
                _ => {}
            }
        }
        macros
    }

    /// The offset of a condition that takes the value of `name` for another name, or all its `values` for one.
    fn blind_condition(&self, name: Name, values: &[&str], directives: &'a Directives) -> Option<usize> {
        let own = self.zero_value(name)?;
        let is_bare = |value: &&str| plain_name(value).is_some_and(|name| self.bare_value(name).is_some());
        let are_all_alike = values.len() > 1 && values.iter().all(is_bare);
        let is_value = |other: Name| values.iter().any(|value| plain_name(value) == Some(other));
        // Two names that are both defined as 0 are alike on purpose.
        let is_mistaken_for = |other: Name| match (self.bare_value(own), self.bare_value(other)) {
            (Some(_), Some(_)) => true,
            (None, None) => false,
            _ => is_value(other),
        };
        let is_blind = |terms: &[Term]| {
            let mut zeros = compared_with(name, terms).filter_map(|other| self.zero_value(other));
            (are_all_alike && operands(terms).any(|operand| operand == name))
                || zeros.any(|other| other != own && is_mistaken_for(other))
        };
        self.first_condition(directives, is_blind)
    }

    /// The offset of the first condition that is reached, and that is blind or expands a macro that is.
    fn first_condition(&self, directives: &'a Directives, is_blind: impl Fn(&[Term]) -> bool) -> Option<usize> {
        self.reached(directives).into_iter().find_map(|directive| match directive {
            Directive::Branch { condition, offset, .. } => {
                self.bodies_behind(condition).into_iter().any(&is_blind).then_some(*offset)
            }
            _ => None,
        })
    }

    /// The name that is no macro, and that `name` is or has for its value.
    fn bare_value(&self, name: Name) -> Option<Name> {
        self.zero_value(name).filter(|value| !self.others.contains_key(value))
    }

    /// Like `bare_value`, but also takes a name that the files define as 0.
    fn zero_value(&self, name: Name) -> Option<Name> {
        let value = match self.given.get(&name).map(Vec::as_slice) {
            Some(&[Term::Name(value)]) => value,
            Some(_) => return None,
            None => name,
        };
        let is_zero = self.others.get(&value).is_none_or(|bodies| matches!(bodies[..], [[Term::Number(0)]]));
        (is_zero && !self.given.contains_key(&value)).then_some(value)
    }

    /// The directives of a file, without those that the preprocessor surely skips.
    fn reached<'d>(&self, directives: &'d Directives) -> Vec<&'d Directive> {
        struct Conditional {
            is_skipped: bool,
            /// No later branch can be taken.
            is_settled: bool,
        }
        let lookup = |name| match self.given.get(&name) {
            Some(value) => Meaning::Defined(value),
            None if self.others.contains_key(&name) => Meaning::Unknown,
            None => Meaning::Undefined,
        };
        let scope = Scope { lookup: &lookup, undefined_is_zero: true };
        let mut open: Vec<Conditional> = Vec::new();
        let mut reached = Vec::new();
        for directive in &directives.items {
            let mut is_skipped = open.last().is_some_and(|conditional| conditional.is_skipped);
            match directive {
                Directive::Branch { is_first, condition, .. } => {
                    if !is_first {
                        is_skipped = open.pop().is_some_and(|conditional| conditional.is_settled);
                    }
                    let holds = scope.decide(condition);
                    open.push(Conditional {
                        is_skipped: is_skipped || holds == Some(false),
                        is_settled: is_skipped || holds == Some(true),
                    });
                }
                Directive::End => drop(open.pop()),
                Directive::Define { .. } | Directive::Undef(_) => {}
            }
            reached.extend((!is_skipped).then_some(directive));
        }
        reached
    }

    /// The condition, and the body of each macro that it expands. Empty if one pastes, which can make a macro of any name.
    fn bodies_behind(&self, condition: &'a [Term]) -> Vec<&'a [Term]> {
        let mut bodies = vec![condition];
        let mut seen = IntSet::default();
        let mut next = 0;
        while let Some(&terms) = bodies.get(next) {
            if terms.contains(&PASTE) {
                return Vec::new();
            }
            let expanded = operands(terms).filter(|name| seen.insert(*name));
            bodies.extend(expanded.filter_map(|name| self.others.get(&name)).flatten());
            next += 1;
        }
        bodies
    }
}
