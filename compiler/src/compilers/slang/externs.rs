//! Matches a variant's constants and types with the declarations that take them, in Slang's preprocessed text.

use std::collections::HashSet;

use crate::Request;
use crate::languages::hlsl::lexer::is_name;
use crate::languages::hlsl::words::{self, bracketed, spanned};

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
pub struct LinkArguments<'a> {
    /// Definitions for `extern` declarations that name nothing but Slang's own types. They must be in another module.
    pub plain_exports: String,
    /// The others, which must be able to see what the source declares and imports.
    pub dependent_exports: String,
    /// For global type parameters and interface-typed globals, in their order.
    pub global_types: Vec<&'a str>,
    /// For the entry point's generic and interface-typed parameters, in their order.
    pub entry_types: Vec<&'a str>,
}

/// An `extern` constant or type.
struct Extern {
    /// The namespaces around it, joined by dots.
    namespace: String,
    /// It is inside a type or a function, where no other module can define it.
    is_member: bool,
    /// Its declaration, without `extern` and without a default.
    declared: String,
}

/// `modules` are the preprocessed texts of the root, and then of what it imports.
pub fn arguments<'a>(request: &'a Request, entry: &str, modules: &[String]) -> Result<LinkArguments<'a>, String> {
    let mut arguments = LinkArguments::default();
    let split: Vec<Vec<&str>> = modules.iter().map(|text| words::split(text)).collect();
    let find = |name| Vec::from_iter(modules.iter().zip(&split).flat_map(|(text, words)| externs(text, words, name)));
    for (name, value) in &request.constants {
        let found = find(name);
        if found.is_empty() {
            return Err(format!("the axis `{name}` needs `extern static const TYPE {name};` in the source"));
        }
        arguments.export(&found, name, value)?;
    }

    let signature = signature(&split[0], entry);
    let mut in_signature = Vec::new();
    let mut globals = Vec::new();
    for (name, value) in &request.types {
        let found = find(name);
        if !found.is_empty() {
            arguments.export(&found, name, value)?;
        } else if let Some(position) = position_of(&signature, name) {
            in_signature.push((position, value.as_str()));
        } else {
            globals.push((position_of_global(&split[0], name), value.as_str()));
        }
    }
    in_signature.sort_unstable();
    arguments.entry_types = in_signature.into_iter().map(|(_, value)| value).collect();
    // Keys that are not the source's own names go by the manifest's order.
    if globals.iter().all(|(position, _)| position.is_some()) {
        globals.sort_unstable();
    }
    arguments.global_types = globals.into_iter().map(|(_, value)| value).collect();
    if !arguments.dependent_exports.is_empty() {
        arguments.dependent_exports.insert_str(0, &imports(&modules[0], &split[0]));
    }
    Ok(arguments)
}

impl LinkArguments<'_> {
    /// Defines `name` once in each namespace that declares it.
    fn export(&mut self, found: &[Extern], name: &str, value: &str) -> Result<(), String> {
        let is_plain = |word: &&str| {
            let is_keyword = matches!(*word, "export" | "public" | "static" | "const" | "true" | "false");
            !is_name(word) || *word == name || is_keyword || SCALARS.contains(word)
        };
        if found.iter().all(|each| each.is_member) {
            return Err(format!("the axis `{name}` names a member of a type; declare it outside the type"));
        }
        let mut defined = HashSet::new();
        for Extern { namespace, declared, .. } in found.iter().filter(|each| !each.is_member) {
            if !defined.insert(namespace) {
                continue;
            }
            let definition = format!("export {declared} = {value};");
            let are_all_plain = words::split(&definition).iter().all(is_plain);
            let exports = if are_all_plain { &mut self.plain_exports } else { &mut self.dependent_exports };
            *exports += &match namespace.as_str() {
                "" => format!("{definition}\n"),
                _ => format!("namespace {namespace} {{ {definition} }}\n"),
            };
        }
        Ok(())
    }
}

fn externs(text: &str, words: &[&str], name: &str) -> Vec<Extern> {
    let mut found = Vec::new();
    // For each `{` that is open, the namespace that it opens, if it opens one.
    let mut scopes: Vec<Option<String>> = Vec::new();
    for piece in words.split_inclusive(|word| matches!(*word, ";" | "{" | "}")) {
        let Some((end, statement)) = piece.split_last() else { continue };
        if let Some(declared) = extern_declaration(text, statement, name) {
            let namespace = Vec::from_iter(scopes.iter().flatten().map(String::as_str)).join(".");
            found.push(Extern { namespace, is_member: scopes.contains(&None), declared });
        }
        match *end {
            "{" => scopes.push(namespace_opened_by(statement)),
            "}" => drop(scopes.pop()),
            _ => {}
        }
    }
    found
}

fn namespace_opened_by(statement: &[&str]) -> Option<String> {
    let path = &statement[position_of(statement, "namespace")? + 1..];
    Some(Vec::from_iter(path.iter().copied().filter(|word| is_name(word))).join("."))
}

/// What the statement says of `name`, if it declares that as `extern`.
fn extern_declaration(text: &str, statement: &[&str], name: &str) -> Option<String> {
    let keyword = position_of(statement, "extern")?;
    let after = &statement[keyword + 1..];
    if let Some(position) = position_of(after, "struct") {
        return (after.get(position + 1) == Some(&name)).then(|| spanned(text, up_to(after, "=")).to_owned());
    }
    let declarators = declarators(after);
    let (type_words, first) = declarators[0].split_at(position_of_variable(declarators[0])?);
    let own = [first].into_iter().chain(declarators[1..].iter().copied()).find(|each| each.first() == Some(&name))?;
    let mut parts: Vec<&str> =
        statement[..keyword].iter().copied().filter(|word| matches!(*word, "static" | "const")).collect();
    parts.extend([spanned(text, type_words), spanned(text, own)]);
    Some(parts.join(" "))
}

/// Cuts `TYPE a = 1, b[2]` into `TYPE a` and `b[2]`.
fn declarators<'w, 'a>(words: &'w [&'a str]) -> Vec<&'w [&'a str]> {
    let mut depth = 0;
    let mut has_met_a_default = false;
    let is_separator = |word: &&str| {
        match *word {
            "=" => has_met_a_default = true,
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            // In a default, these may be operators.
            "<" if !has_met_a_default => depth += 1,
            ">" if !has_met_a_default => depth -= 1,
            _ => {}
        }
        *word == "," && depth == 0
    };
    words.split(is_separator).map(|declarator| up_to(declarator, "=")).collect()
}

/// Where `a` is in `TYPE a` or `TYPE a[2]`.
fn position_of_variable(declarator: &[&str]) -> Option<usize> {
    let mut depth = 0;
    declarator.iter().rposition(|word| {
        depth += i32::from(*word == "]") - i32::from(*word == "[");
        depth == 0 && is_name(word)
    })
}

/// Where the module first has `name` outside all brackets, which is where a global is declared.
fn position_of_global(words: &[&str], name: &str) -> Option<usize> {
    let mut rest = words;
    while let [first, after @ ..] = rest {
        if *first == name && matches!(after.first(), Some(&(":" | ";" | "[" | ","))) {
            return Some(words.len() - rest.len());
        }
        rest = if matches!(*first, "(" | "[" | "{") { bracketed(rest).1 } else { after };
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
