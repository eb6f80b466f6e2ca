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
    let statements = || files.iter().flat_map(|tokens| tokens.split(|token| matches!(token.text, ";" | "{" | "}")));
    let text = |tokens: &[Token]| tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ");
    // The words of `extern ... NAME ...`, up to any default.
    let declaration = |name: &str| {
        statements().find_map(|statement| {
            let words = statement[statement.iter().position(|token| token.text == "extern")? + 1..]
                .split(|token| token.text == "=")
                .next()?;
            words
                .split(|token| token.text == ":")
                .next()?
                .last()
                .is_some_and(|last| last.text == name)
                .then(|| text(words))
        })
    };
    for (name, value) in &request.constants {
        let declared = declaration(name)
            .ok_or_else(|| format!("the axis `{name}` needs `extern static const TYPE {name};` in the source"))?;
        arguments.exports += &format!("export {declared} = {value};\n");
    }

    let starts_signature = |at: &usize| files[0][*at].text == entry && matches!(files[0][*at + 1].text, "(" | "<");
    let after_name =
        (0..files[0].len().saturating_sub(1)).rfind(starts_signature).map_or(&[][..], |at| &files[0][at + 1..]);
    let open = after_name.iter().position(|token| token.text == "(").unwrap_or(0);
    let signature = [&after_name[..open], bracketed(&after_name[open..]).0].concat();
    let mut in_signature = Vec::new();
    for (name, value) in &request.types {
        match (declaration(name), signature.iter().position(|token| token.text == name)) {
            (Some(declared), _) => arguments.exports += &format!("export {declared} = {value};\n"),
            (None, Some(position)) => in_signature.push((position, value.as_str())),
            (None, None) => arguments.global_types.push(value),
        }
    }
    in_signature.sort_unstable();
    arguments.entry_types = in_signature.into_iter().map(|(_, value)| value).collect();
    if !arguments.exports.is_empty() {
        let imports = files[0]
            .split(|token| token.text == ";")
            .filter_map(|words| Some(&words[words.iter().position(|token| token.text == "import")?..]));
        arguments.exports.insert_str(0, &imports.map(|words| text(words) + ";\n").collect::<String>());
    }
    Ok(arguments)
}
