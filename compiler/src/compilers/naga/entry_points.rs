//! Finds the functions that attributes mark as entry points, with the `@if` conditions that they stand under.

use crate::entry_point::combine;
use crate::scan::condition::Term;
use crate::scan::lexer::bracketed;
use crate::{EntryPoint, Language, Source, Stage};

pub fn find(_: Language, source: &Source) -> Vec<EntryPoint> {
    let tokens = source.tokens();
    let mut rest = tokens.as_slice();
    let mut found = Vec::new();
    // `untaken` holds if no earlier branch of the current `@if` chain does.
    let (mut stage, mut condition, mut untaken) = (None, Vec::new(), Vec::new());
    while let [first, after @ ..] = rest {
        rest = match (first.text, after) {
            ("@", [word, arguments @ ..]) if matches!(word.text, "if" | "elif") => {
                let (own, after) = bracketed(arguments);
                let (own, earlier) =
                    (Vec::from_iter(own.iter().map(Term::of)), if word.text == "if" { &[][..] } else { &untaken });
                condition = combine(earlier, *b"&&", &own);
                untaken = combine(earlier, *b"&&", &[&[Term::NOT, Term::OPEN], &own[..], &[Term::CLOSE]].concat());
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
                found.extend(
                    stage
                        .take()
                        .map(|stage| EntryPoint { condition: condition.clone(), ..EntryPoint::new(name.text, stage) }),
                );
                after
            }
            ("(", _) => bracketed(rest).1,
            ("{" | ";", _) => {
                condition.clear();
                bracketed(rest).1
            }
            _ => after,
        };
    }
    found
}
