//! `#ifdef`, `#ifndef`, `#if NAME == VALUE`, `#else` with any of those or alone, and `#endif`.

use crate::compilers::naga::file::{Defines, SourceLine};
use crate::languages::wgsl::lines::first_name;

/// The conditions that are open in one file, outermost first.
#[derive(Default)]
pub struct Conditions(Vec<Condition>);

struct Condition {
    start: SourceLine,
    /// Whether the current branch is taken, as those around it are.
    holds: bool,
    /// No later branch can be taken.
    is_settled: bool,
    has_plain_else: bool,
}

impl Conditions {
    /// Whether the lines that come now count.
    pub fn hold(&self) -> bool {
        self.0.last().is_none_or(|condition| condition.holds)
    }

    pub fn unclosed(&self) -> Option<&SourceLine> {
        self.0.last().map(|condition| &condition.start)
    }

    /// Returns whether the directive is one of these.
    pub fn take(&mut self, word: &str, rest: &str, defines: &Defines, origin: &SourceLine) -> Result<bool, String> {
        match word {
            "if" | "ifdef" | "ifndef" => {
                let is_reached = self.hold();
                let holds = is_reached && decide(word, rest, defines)?;
                let start = origin.clone();
                self.0.push(Condition { start, holds, is_settled: holds || !is_reached, has_plain_else: false });
            }
            "else" => {
                let open = self.0.last_mut().filter(|condition| !condition.has_plain_else);
                let condition = open.ok_or("this `#else` has no condition to belong to")?;
                let (word, rest) = rest.split_at(first_name(rest).len());
                condition.has_plain_else = word.is_empty();
                condition.holds = !condition.is_settled && (word.is_empty() || decide(word, rest.trim(), defines)?);
                condition.is_settled |= condition.holds;
            }
            "endif" => {
                self.0.pop().ok_or("this `#endif` has no condition to end")?;
            }
            "elif" | "elseif" | "elifdef" => {
                return Err(format!("naga_oil has no `#{word}`; write `#else if` or `#else ifdef`"));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// As everywhere in a manifest, a define that is `false` counts as undefined.
fn decide(word: &str, operands: &str, defines: &Defines) -> Result<bool, String> {
    let name = first_name(operands);
    let value = defines.get(name).map(String::as_str);
    let is_defined = value.is_some_and(|value| value != "false");
    match word {
        _ if name.is_empty() => Err(format!("`#{word}` needs a name")),
        "ifdef" | "ifndef" if !operands[name.len()..].trim_end_matches(';').is_empty() => {
            Err(format!("`#{word}` takes one name; nest conditions to test more"))
        }
        "ifdef" => Ok(is_defined),
        "ifndef" => Ok(!is_defined),
        "if" => {
            let value = value.ok_or_else(|| format!("`#if` needs a define named `{name}`"))?;
            let is_a_name = |_| {
                format!(
                    "`#if` compares integers and booleans, and `{name}` is `{value}`; test an axis as in `#ifdef {name}_{value}`"
                )
            };
            compare(number(value).map_err(is_a_name)?, operands[name.len()..].trim())
        }
        _ => Err(format!("`{word}` can't follow `#else`")),
    }
}

/// `comparison` is such as `>= 3`.
fn compare(value: i64, comparison: &str) -> Result<bool, String> {
    let other = comparison.trim_start_matches(['=', '!', '<', '>']);
    let order = value.cmp(&number(other.trim())?);
    Ok(match &comparison[..comparison.len() - other.len()] {
        "==" => order.is_eq(),
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        _ => return Err("`#if` takes a name, one of == != < <= > >=, and a value".to_owned()),
    })
}

fn number(text: &str) -> Result<i64, String> {
    match text {
        "true" => Ok(1),
        "false" => Ok(0),
        _ => text
            .trim_end_matches(['u', 'i'])
            .parse()
            .map_err(|_| format!("`#if` compares a define with an integer or a boolean, and `{text}` is neither")),
    }
}
