//! Finds the functions that attributes mark as entry points, with the `@if` conditions that they stand under.

use crate::entry_point::combine;
use crate::scan::condition::Term;
use crate::scan::lexer::{Token, bracketed};
use crate::{EntryPoint, Language, Source, Stage};

pub fn find(_: Language, source: &Source) -> Vec<EntryPoint> {
    let tokens = source.tokens();
    let mut rest = tokens.as_slice();
    let mut found = Vec::new();
    let mut stage = None;
    let mut condition = Vec::new();
    // `untaken` holds if no earlier branch of the current `@if` chain does.
    let mut untaken = Vec::new();
    while let [first, after @ ..] = rest {
        rest = match (first.text, after) {
            ("@", [word, arguments @ ..]) if matches!(word.text, "if" | "elif") => {
                if word.text == "if" {
                    untaken.clear();
                }
                let (own, after) = bracketed(arguments);
                let own: Vec<Term> = own.iter().map(Term::of).collect();
                condition = combine(&untaken, Term::AND, &own);
                untaken = combine(&untaken, Term::AND, &negated(&own));
                after
            }
            ("@", [word, after @ ..]) => {
                match word.text {
                    "else" => condition = untaken.clone(),
                    "vertex" | "fragment" | "compute" | "task" | "mesh" => stage = Stage::from_name(word.text),
                    _ => {}
                }
                after
            }
            ("fn", [name, after @ ..]) => {
                if let Some(stage) = stage.take() {
                    found.push(EntryPoint { condition: condition.clone(), ..EntryPoint::new(name.text, stage) });
                }
                after
            }
            ("(", _) => skip_group(rest),
            ("{" | ";", _) => {
                condition.clear();
                skip_group(rest)
            }
            _ => after,
        };
    }
    found
}

fn negated(condition: &[Term]) -> Vec<Term> {
    [&[Term::NOT, Term::OPEN], condition, &[Term::CLOSE]].concat()
}

/// Skips the first token, and all up to its partner if it is an opening bracket.
fn skip_group<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let (_inside, after) = bracketed(tokens);
    after
}
