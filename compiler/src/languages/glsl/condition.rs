//! Decides `#if` conditions, or admits that it can't.

use super::lexer::{Kind, Token};
use crate::languages::name::{Name, is_predefined};

/// Beyond these a condition is left to glslang, which also ends macros that expand to themselves.
const MAX_EXPANSION_DEPTH: usize = 16;
const MAX_TERMS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Number(i32),
    Name(Name),
    Defined,
    /// Its characters, padded with spaces.
    Operator([u8; 2]),
    /// Something that only glslang can evaluate.
    Opaque,
}

impl Term {
    pub const NOT: Self = Self::Operator(*b"! ");
    pub const OPEN: Self = Self::Operator(*b"( ");
    const CLOSE: Self = Self::Operator(*b") ");

    pub fn of(token: &Token) -> Self {
        Self::new(token.kind, token.text)
    }

    pub fn new(kind: Kind, text: &str) -> Self {
        match (kind, text.as_bytes()) {
            (Kind::Name, b"defined") => Self::Defined,
            (Kind::Name, _) if !is_predefined(text) => Self::Name(Name::of(text)),
            (Kind::Number, _) => parse_integer(text).map_or(Self::Opaque, Self::Number),
            (Kind::Operator, &[first]) => Self::Operator([first, b' ']),
            (Kind::Operator, &[first, second]) => Self::Operator([first, second]),
            _ => Self::Opaque,
        }
    }
}

fn parse_integer(text: &str) -> Option<i32> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => i32::from_str_radix(&text[2..], 16).ok(),
        [b'0', ..] => i32::from_str_radix(text, 8).ok(),
        _ => text.parse().ok(),
    }
}

/// What is known of a macro at some point of a variant.
#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    Undefined,
    Defined(&'a [Term]),
    /// It was changed in a branch that glslang decides.
    Unknown,
}

pub struct Scope<'s, 'a> {
    pub lookup: &'s dyn Fn(Name) -> Meaning<'a>,
    /// ES makes an undefined name an error, which is glslang's to report.
    pub undefined_is_zero: bool,
}

impl Scope<'_, '_> {
    /// `None` if the condition is left to glslang.
    pub fn decide(&self, condition: &[Term]) -> Option<bool> {
        let mut terms = Vec::with_capacity(condition.len());
        let mut budget = MAX_TERMS;
        self.expand(condition, 0, &mut terms, &mut budget)?;
        let mut rest = terms.as_slice();
        let value = expression(&mut rest, 0)?;
        rest.is_empty().then_some(value != 0)
    }

    /// Replaces macros and `defined`, so that `out` gets only numbers and operators.
    fn expand(&self, mut rest: &[Term], depth: usize, out: &mut Vec<Term>, budget: &mut usize) -> Option<()> {
        while !rest.is_empty() {
            *budget = budget.checked_sub(1)?;
            rest = match rest {
                [Term::Defined, Term::Name(name), after @ ..]
                | [Term::Defined, Term::OPEN, Term::Name(name), Term::CLOSE, after @ ..]
                    if depth == 0 =>
                {
                    out.push(match (self.lookup)(*name) {
                        Meaning::Undefined => Term::Number(0),
                        Meaning::Defined(_) => Term::Number(1),
                        Meaning::Unknown => return None,
                    });
                    after
                }
                [Term::Name(name), after @ ..] => {
                    match (self.lookup)(*name) {
                        Meaning::Undefined if self.undefined_is_zero => out.push(Term::Number(0)),
                        Meaning::Defined(value) if depth < MAX_EXPANSION_DEPTH => {
                            self.expand(value, depth + 1, out, budget)?;
                        }
                        _ => return None,
                    }
                    after
                }
                [term @ (Term::Number(_) | Term::Operator(_)), after @ ..] => {
                    out.push(*term);
                    after
                }
                _ => return None,
            };
        }
        Some(())
    }
}

/// Overflow and division by zero are left to glslang.
fn expression(rest: &mut &[Term], min_precedence: u8) -> Option<i32> {
    let mut left = operand(rest)?;
    while let Some((precedence, apply)) = rest.first().and_then(binary_operator)
        && precedence > min_precedence
    {
        *rest = &rest[1..];
        let right = expression(rest, precedence)?;
        left = apply(left, right)?;
    }
    Some(left)
}

fn operand(rest: &mut &[Term]) -> Option<i32> {
    match *rest.split_off_first()? {
        Term::Number(value) => Some(value),
        Term::OPEN => {
            let value = expression(rest, 0)?;
            let next = rest.split_off_first()?;
            if *next == Term::CLOSE { Some(value) } else { None }
        }
        Term::NOT => Some((operand(rest)? == 0).into()),
        Term::Operator([b'-', b' ']) => operand(rest)?.checked_neg(),
        Term::Operator([b'+', b' ']) => operand(rest),
        Term::Operator([b'~', b' ']) => Some(!operand(rest)?),
        _ => None,
    }
}

type Operation = fn(i32, i32) -> Option<i32>;

/// Its precedence, of which a higher one binds tighter, and what it computes.
fn binary_operator(term: &Term) -> Option<(u8, Operation)> {
    let Term::Operator(operator) = term else { return None };
    Some(match operator {
        b"||" => (1, |a, b| Some((a != 0 || b != 0).into())),
        b"&&" => (2, |a, b| Some((a != 0 && b != 0).into())),
        b"| " => (3, |a, b| Some(a | b)),
        b"^ " => (4, |a, b| Some(a ^ b)),
        b"& " => (5, |a, b| Some(a & b)),
        b"==" => (6, |a, b| Some((a == b).into())),
        b"!=" => (6, |a, b| Some((a != b).into())),
        b"< " => (7, |a, b| Some((a < b).into())),
        b"> " => (7, |a, b| Some((a > b).into())),
        b"<=" => (7, |a, b| Some((a <= b).into())),
        b">=" => (7, |a, b| Some((a >= b).into())),
        b"<<" => (8, |a, b| a.checked_shl(b.try_into().ok()?)),
        b">>" => (8, |a, b| a.checked_shr(b.try_into().ok()?)),
        b"+ " => (9, i32::checked_add),
        b"- " => (9, i32::checked_sub),
        b"* " => (10, i32::checked_mul),
        b"/ " => (10, i32::checked_div),
        b"% " => (10, i32::checked_rem),
        _ => return None,
    })
}
