//! A function at which a stage starts.

use std::collections::{BTreeMap, HashMap};

use crate::Stage;
use crate::scan::condition::{MAX_TERMS, Meaning, Scope, Term};
use crate::scan::outline::Name;

const TRUE: &[Term] = &[Term::Number(1)];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
    /// From WESL's `@if`; empty if there is none.
    pub(crate) condition: Vec<Term>,
}

impl EntryPoint {
    pub fn new(name: &str, stage: Stage) -> Self {
        Self { name: name.to_owned(), stage, condition: Vec::new() }
    }

    pub fn is_conditional(&self) -> bool {
        !self.condition.is_empty()
    }

    /// False if `@if` removes it. A condition that makes no sense is left for the compiler to report.
    pub fn exists_with(&self, defines: &BTreeMap<String, String>) -> bool {
        let enabled = defines.iter().filter(|(_, value)| is_enabled(value)).map(|(name, _)| name.as_str());
        let enabled: Vec<Name> = enabled.chain(["true"]).map(Name::of).collect();
        let lookup = |name| if enabled.contains(&name) { Meaning::Defined(TRUE) } else { Meaning::Undefined };
        Scope { lookup: &lookup, undefined_is_zero: true }.decide(&self.condition).unwrap_or(true)
    }

    /// Two branches of a conditional may each define one function.
    pub(crate) fn merge_namesakes(found: Vec<Self>) -> Vec<Self> {
        let mut merged: Vec<Self> = Vec::new();
        let mut positions = HashMap::new();
        for entry in found {
            let position = *positions.entry(entry.name.clone()).or_insert(merged.len());
            match merged.get_mut(position) {
                Some(earlier) if earlier.is_conditional() => {
                    earlier.condition = combine(&earlier.condition, Term::OR, &entry.condition);
                }
                Some(_) => {}
                None => merged.push(entry),
            }
        }
        merged
    }
}

/// Whether a define with this value turns a WESL feature on.
pub(crate) fn is_enabled(value: &str) -> bool {
    !matches!(value, "0" | "false")
}

/// An empty condition is true.
pub(crate) fn combine(left: &[Term], operator: Term, right: &[Term]) -> Vec<Term> {
    if left.len() + right.len() > MAX_TERMS {
        return vec![Term::Opaque];
    }
    [parenthesized(left), vec![operator], parenthesized(right)].concat()
}

fn parenthesized(condition: &[Term]) -> Vec<Term> {
    let terms = if condition.is_empty() { TRUE } else { condition };
    [&[Term::OPEN], terms, &[Term::CLOSE]].concat()
}
