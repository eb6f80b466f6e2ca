//! Finds the functions that attributes mark as entry points.

use crate::scan::lexer::{Kind, Token, bracketed};
use crate::{EntryPoint, Language, Source, Stage};

/// No list of generic parameters is longer. Looking further would make the scan quadratic.
const MAX_LOOKAHEAD: usize = 128;

pub fn find(_: Language, source: &Source) -> Vec<EntryPoint> {
    let tokens = source.tokens();
    let mut rest = tokens.as_slice();
    let mut found = Vec::new();
    // This is the stage that attributes have given to the next function.
    let mut stage = None;
    while let [first, after @ ..] = rest {
        if first.text == "[" {
            let (attribute, after_attribute) = bracketed(rest);
            stage = stage_after(attribute, stage);
            rest = after_attribute;
            continue;
        }
        rest = after;
        let Some(marked_stage) = stage else { continue };
        if first.text == "<" {
            rest = skip_generic_arguments(after);
        } else if first.kind == Kind::Name && starts_parameters(after) {
            found.push(EntryPoint::new(first.text, marked_stage));
            stage = None;
        }
    }
    found
}

/// The stage once `attribute` is added to those that gave `stage`.
fn stage_after(attribute: &[Token], mut stage: Option<Stage>) -> Option<Stage> {
    for [name, _open, argument] in attribute.array_windows() {
        match name.text {
            "shader" => stage = Stage::from_name(argument.text.trim_matches('"')),
            "numthreads" if stage.is_none() => stage = Some(Stage::Compute),
            _ => {}
        }
    }
    stage
}

/// Skips to the next `>`, if one is near.
fn skip_generic_arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    match tokens.iter().take(MAX_LOOKAHEAD).position(|token| token.text.starts_with('>')) {
        Some(close) => &tokens[close..],
        None => tokens,
    }
}

fn starts_parameters(tokens: &[Token]) -> bool {
    match tokens.first().map(|first| first.text) {
        Some("(") => true,
        Some("<") => starts_generic_parameters(tokens),
        _ => false,
    }
}

/// Tells `<...>(` from the arguments of a generic return type.
fn starts_generic_parameters(tokens: &[Token]) -> bool {
    let Some(open) = tokens.iter().take(MAX_LOOKAHEAD).position(|token| token.text == "(") else { return false };
    let generics = &tokens[..open];
    let opened = generics.iter().filter(|token| token.text == "<").count();
    let closed: usize = generics.iter().map(|token| token.text.matches('>').count()).sum();
    let ends_closed = generics.last().is_some_and(|last| last.text.ends_with('>'));
    let name_follows_type = generics.array_windows().any(|[token, next]| token.text == ">" && next.kind == Kind::Name);
    opened == closed && ends_closed && !name_follows_type
}
