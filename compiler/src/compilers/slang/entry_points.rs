//! Finds the functions that attributes mark as entry points.

use crate::scan::lexer::{Kind, Token, bracketed};
use crate::{EntryPoint, Language, Source, Stage};

/// No list of generic parameters is longer. Looking further would make the scan quadratic.
const MAX_LOOKAHEAD: usize = 128;

pub fn find(_: Language, source: &Source) -> Vec<EntryPoint> {
    let tokens = source.tokens();
    let mut rest = tokens.as_slice();
    let (mut found, mut stage) = (Vec::new(), None);
    while let [first, after @ ..] = rest {
        rest = match (first.text, stage, after) {
            ("[", ..) => {
                let (attribute, after) = bracketed(rest);
                for [name, _, argument] in attribute.array_windows() {
                    stage = match name.text {
                        "shader" => Stage::from_name(argument.text.trim_matches('"')),
                        "numthreads" => stage.or(Some(Stage::Compute)),
                        _ => stage,
                    };
                }
                after
            }
            ("<", Some(_), _) => {
                &after[after.iter().take(MAX_LOOKAHEAD).position(|token| token.text.starts_with('>')).unwrap_or(0)..]
            }
            (name, Some(known), [next, ..])
                if first.kind == Kind::Name && (next.text == "(" || is_generic_function(after)) =>
            {
                found.push(EntryPoint::new(name, known));
                stage = None;
                after
            }
            _ => after,
        };
    }
    found
}

/// `<...>(` rather than the arguments of a generic return type.
fn is_generic_function(tokens: &[Token]) -> bool {
    if tokens.first().is_none_or(|first| first.text != "<") {
        return false;
    }
    let open = tokens.iter().take(MAX_LOOKAHEAD).position(|token| token.text == "(").unwrap_or(0);
    tokens[..open].iter().filter(|token| token.text == "<").count()
        == tokens[..open].iter().map(|token| token.text.matches('>').count()).sum::<usize>()
        && tokens[..open].last().is_some_and(|last| last.text.ends_with('>'))
        && tokens[..open].array_windows().all(|[a, b]| !(a.text == ">" && b.kind == Kind::Name))
}
