//! Joins the permutations of several lines under one set of axes.

use indexmap::{IndexMap, IndexSet};
use toml::Value;

use super::config::Defines;
use super::table::{TableText, inline_table, macro_value};

/// What one permutation does with a macro.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Choice<'a> {
    Undefined,
    /// With no text it is defined as 1.
    Defined(Option<&'a str>),
}

/// Sets `defines`, `axes` and `only`. The key of a blob's entry has every macro of its line, so `for_blobs` makes an
/// axis even of one that has a single value.
pub fn set(table: &mut TableText, lines: &[&Defines], for_blobs: bool) {
    let mut all: IndexMap<&str, IndexSet<Choice>> = IndexMap::new();
    for name in lines.iter().flat_map(|line| line.keys()) {
        all.entry(name).or_insert_with(|| lines.iter().flat_map(|line| choices(line, name)).collect());
    }
    let (axes, fixed): (Vec<_>, Vec<_>) = all.iter().partition(|(_, values)| for_blobs || values.len() > 1);
    table.set_table("defines", fixed.iter().map(|(name, values)| (**name, values[0].value())));
    table.set_table("axes", axes.iter().map(|(name, values)| (**name, list(values.iter().copied()))));

    let mut only = IndexMap::new();
    let mut narrowed_axes = IndexSet::new();
    for line in lines {
        let own = axes.iter().map(|(name, values)| (**name, choices(line, name), values.len()));
        let narrowed = Vec::from_iter(own.filter(|(_, own, all)| own.len() < *all));
        if narrowed.is_empty() {
            return;
        }
        narrowed_axes.extend(narrowed.iter().map(|(name, ..)| *name));
        let rule = inline_table(narrowed.into_iter().map(|(name, own, _)| match own[..] {
            [one] => (name, one.value()),
            _ => (name, list(own)),
        }));
        only.insert(rule.to_string(), rule);
    }
    // Lines that differ in one macro have all of its values between them.
    if narrowed_axes.len() > 1 {
        table.set_long_list("only", &Vec::from_iter(only.into_values()));
    }
}

fn choices<'a>(line: &'a Defines, name: &str) -> Vec<Choice<'a>> {
    match line.get(name) {
        Some(texts) => texts.iter().map(|text| Choice::Defined(text.as_deref())).collect(),
        None => vec![Choice::Undefined],
    }
}

fn list<'a>(choices: impl IntoIterator<Item = Choice<'a>>) -> Value {
    Value::Array(choices.into_iter().map(Choice::value).collect())
}

impl Choice<'_> {
    fn value(self) -> Value {
        match self {
            Self::Undefined => Value::Boolean(false),
            Self::Defined(text) => macro_value(text),
        }
    }
}
