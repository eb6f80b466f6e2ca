//! Matches a variant's constants and types with the declarations that take them, in Slang's preprocessed text.

use crate::Request;
use crate::hlsl::words::{self, bracketed, is_name, spanned};

const SCALARS: [&str; 16] = [
    "bool",
    "int",
    "uint",
    "half",
    "float",
    "double",
    "int8_t",
    "uint8_t",
    "int16_t",
    "uint16_t",
    "int32_t",
    "uint32_t",
    "int64_t",
    "uint64_t",
    "float16_t",
    "float32_t",
];

/// A request's constants and types, sorted by how the source takes them.
#[derive(Default)]
pub struct Arguments<'a> {
    /// Definitions for `extern` declarations that name nothing but Slang's own types. They must be in another module.
    pub plain_exports: String,
    /// The others, which must be able to see what the source declares and imports.
    pub dependent_exports: String,
    /// For global type parameters and interface-typed globals, in the manifest's order.
    pub global_types: Vec<&'a str>,
    /// For the entry point's generic and interface-typed parameters, in their order.
    pub entry_types: Vec<&'a str>,
}

/// `modules` are the preprocessed texts of the root, and then of what it imports.
pub fn arguments<'a>(request: &'a Request, entry: &str, modules: &[String]) -> Result<Arguments<'a>, String> {
    let mut arguments = Arguments::default();
    let split: Vec<Vec<&str>> = modules.iter().map(|text| words::split(text)).collect();
    let find =
        |name| modules.iter().zip(&split).find_map(|(text, words)| Some(spanned(text, find_extern(words, name)?)));
    for (name, value) in &request.constants {
        let declared = find(name)
            .ok_or_else(|| format!("the axis `{name}` needs `extern static const TYPE {name};` in the source"))?;
        arguments.export(declared, name, value);
    }

    let signature = signature(&split[0], entry);
    let mut in_signature = Vec::new();
    for (name, value) in &request.types {
        if let Some(declared) = find(name) {
            arguments.export(declared, name, value);
        } else if let Some(position) = position_of(&signature, name) {
            in_signature.push((position, value.as_str()));
        } else {
            arguments.global_types.push(value);
        }
    }
    in_signature.sort_unstable();
    arguments.entry_types = in_signature.into_iter().map(|(_, value)| value).collect();
    if !arguments.dependent_exports.is_empty() {
        arguments.dependent_exports.insert_str(0, &imports(&modules[0], &split[0]));
    }
    Ok(arguments)
}

impl Arguments<'_> {
    fn export(&mut self, declared: &str, name: &str, value: &str) {
        let definition = format!("export {declared} = {value};\n");
        let is_plain = |word: &&str| {
            let is_keyword = matches!(*word, "export" | "public" | "static" | "const" | "true" | "false");
            !is_name(word) || *word == name || is_keyword || SCALARS.contains(word)
        };
        let are_all_plain = words::split(&definition).iter().all(is_plain);
        *(if are_all_plain { &mut self.plain_exports } else { &mut self.dependent_exports }) += &definition;
    }
}

/// The words of `… extern … NAME …` but for `extern`, up to any default.
fn find_extern<'w, 'a>(words: &'w [&'a str], name: &str) -> Option<&'w [&'a str]> {
    for statement in words.split(|word| matches!(*word, ";" | "{" | "}")) {
        let Some(keyword) = position_of(statement, "extern") else { continue };
        let declared = up_to(&statement[keyword + 1..], "=");
        let is_declared = |[word, next]: &[&str; 2]| *word == name && matches!(*next, ":" | "[");
        if declared.last() == Some(&name) || declared.array_windows().any(is_declared) {
            return Some(declared);
        }
    }
    None
}

/// The entry point's generic parameters, and then its ordinary ones. Empty if it is not found.
fn signature<'a>(words: &[&'a str], entry: &str) -> Vec<&'a str> {
    let function = entry.rsplit('.').next().unwrap_or(entry);
    let starts_signature = |[name, next]: &[&str; 2]| *name == function && matches!(*next, "(" | "<");
    let Some(name) = words.array_windows().rposition(starts_signature) else { return Vec::new() };
    let after_name = &words[name + 1..];
    let (generics, after_generics) = after_name.split_at(position_of(after_name, "(").unwrap_or(0));
    let (parameters, _) = bracketed(after_generics);
    [generics, parameters].concat()
}

/// The module's `import` statements, one on each line.
fn imports(text: &str, words: &[&str]) -> String {
    let mut imports = String::new();
    for statement in words.split(|word| *word == ";") {
        if let Some(keyword) = position_of(statement, "import") {
            imports += spanned(text, &statement[keyword..]);
            imports += ";\n";
        }
    }
    imports
}

fn position_of(words: &[&str], wanted: &str) -> Option<usize> {
    words.iter().position(|word| *word == wanted)
}

/// The words before the first `end`, or all if there is none.
fn up_to<'w, 'a>(words: &'w [&'a str], end: &str) -> &'w [&'a str] {
    &words[..position_of(words, end).unwrap_or(words.len())]
}
