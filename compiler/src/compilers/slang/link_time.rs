//! Axes that need no new parse: link-time constants, and types.

use std::sync::Arc;

use crate::scan::lexer::{Token, bracketed};
use crate::{Request, Source};

/// A request's constants and types, sorted by how the source takes them.
#[derive(Default)]
pub struct Arguments<'a> {
    /// Definitions for `extern` declarations. They must be in another module than those.
    pub exports: String,
    /// For global type parameters and interface-typed globals, in the manifest's order.
    pub global_types: Vec<&'a str>,
    /// For the entry point's generic and interface-typed parameters, in their order.
    pub entry_types: Vec<&'a str>,
}

/// `files` are the root and all that it reads.
pub fn arguments<'a>(request: &'a Request, entry: &str, files: &[Arc<Source>]) -> Result<Arguments<'a>, String> {
    let mut arguments = Arguments::default();
    if request.constants.is_empty() && request.types.is_empty() {
        return Ok(arguments);
    }
    let files: Vec<Vec<Token>> = files.iter().map(|file| file.tokens()).collect();
    for (name, value) in &request.constants {
        let declared = find_extern(&files, name)
            .ok_or_else(|| format!("the axis `{name}` needs `extern static const TYPE {name};` in the source"))?;
        arguments.exports += &export(declared, value);
    }

    let root = &files[0];
    let signature = signature(root, entry);
    let mut in_signature = Vec::new();
    for (name, value) in &request.types {
        if let Some(declared) = find_extern(&files, name) {
            arguments.exports += &export(declared, value);
        } else if let Some(position) = position_of(&signature, name) {
            in_signature.push((position, value.as_str()));
        } else {
            arguments.global_types.push(value);
        }
    }
    in_signature.sort_unstable();
    arguments.entry_types = in_signature.into_iter().map(|(_, value)| value).collect();
    if !arguments.exports.is_empty() {
        arguments.exports.insert_str(0, &imports(root));
    }
    Ok(arguments)
}

/// The words after `extern` in `extern ... NAME ...`, up to any default.
fn find_extern<'t, 'a>(files: &'t [Vec<Token<'a>>], name: &str) -> Option<&'t [Token<'a>]> {
    let statements = files.iter().flat_map(|tokens| tokens.split(|token| matches!(token.text, ";" | "{" | "}")));
    for statement in statements {
        let Some(keyword) = position_of(statement, "extern") else { continue };
        let declared = up_to(&statement[keyword + 1..], "=");
        if up_to(declared, ":").last().is_some_and(|last| last.text == name) {
            return Some(declared);
        }
    }
    None
}

fn export(declared: &[Token], value: &str) -> String {
    format!("export {} = {value};\n", join(declared))
}

/// The entry point's generic parameters, and then its ordinary ones. Empty if it is not found.
fn signature<'a>(tokens: &[Token<'a>], entry: &str) -> Vec<Token<'a>> {
    let starts_signature = |[name, next]: &[Token; 2]| name.text == entry && matches!(next.text, "(" | "<");
    let Some(name) = tokens.array_windows().rposition(starts_signature) else { return Vec::new() };
    let after_name = &tokens[name + 1..];
    let open = position_of(after_name, "(").unwrap_or(0);
    let (generics, after_generics) = after_name.split_at(open);
    let (parameters, _) = bracketed(after_generics);
    [generics, parameters].concat()
}

/// The file's `import` statements, one on each line.
fn imports(tokens: &[Token]) -> String {
    let mut text = String::new();
    for statement in tokens.split(|token| token.text == ";") {
        if let Some(keyword) = position_of(statement, "import") {
            text += &join(&statement[keyword..]);
            text += ";\n";
        }
    }
    text
}

fn position_of(tokens: &[Token], text: &str) -> Option<usize> {
    tokens.iter().position(|token| token.text == text)
}

/// The tokens before the first `end`, or all if there is none.
fn up_to<'t, 'a>(tokens: &'t [Token<'a>], end: &str) -> &'t [Token<'a>] {
    &tokens[..position_of(tokens, end).unwrap_or(tokens.len())]
}

fn join(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
}
