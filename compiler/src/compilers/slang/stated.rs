//! What a source states that Slang ignores on some target, and that its reflection does not tell.

use std::collections::{HashMap, HashSet};

use super::compilation::Compilation;
use super::ports::{Ports, Sides};
use super::program::Program;
use crate::Sources;
use crate::compilers::lookups::Lookups;
use crate::languages::hlsl::lexer::is_name;
use crate::languages::hlsl::words::{self, bracketed};
use crate::pattern::pattern;

/// The preprocessed text of a source and of all that it imports.
pub struct Stated(String);

impl Stated {
    /// `files` are those that a compile of it has read.
    pub fn of(compilation: &Compilation, files: &Lookups, sources: &mut dyn Sources) -> Self {
        if let Some(program) = Program::of(compilation, sources) {
            return Self(program.modules.iter().map(|module| module.stream.text.as_str()).collect());
        }
        let Ok((mut text, run)) = compilation.command(&compilation.request.source).preprocess(sources) else {
            return Self(String::new());
        };
        for (path, _) in files.sources().filter(|(path, _)| run.files.source(path).is_none()) {
            text.extend(compilation.command(path).preprocess(sources).ok().map(|(imported, _)| imported));
        }
        Self(text)
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.after(word).next().is_some()
    }

    /// Whether it is the last word of an attribute's name.
    pub fn has_attribute(&self, word: &str) -> bool {
        let is_attribute = |rest: &str| {
            let before = self.0[..self.0.len() - rest.len() - word.len()].trim_end();
            before.ends_with("::") || (before.ends_with(['[', ',']) && word.starts_with(char::is_uppercase))
        };
        self.after(word).any(is_attribute) || self.has_word(&format!("vk_{word}"))
    }

    /// Whether a varying may be `centroid` or `sample`. The second is also a common name.
    pub fn has_sampling(&self) -> bool {
        let is_declaration = |rest: &str| rest.split_whitespace().next().is_some_and(is_name);
        self.after("centroid").chain(self.after("sample")).any(is_declaration)
    }

    /// Whether a declaration with this type has a qualifier of a varying.
    pub fn qualifies(&self, type_name: &str) -> bool {
        let has_type = |rest: &str| heading(rest).contains(&type_name);
        ["nointerpolation", "noperspective", "centroid", "sample"].iter().any(|word| self.after(word).any(has_type))
    }

    /// `centroid` or `sample`, if a declaration of this name has one.
    pub fn sampling_of(&self, name: &str) -> Option<&'static str> {
        let declares = |rest: &str| matches!(heading(rest)[..], [.., _, last] if last == name);
        ["centroid", "sample"].into_iter().find(|word| self.after(word).any(declares))
    }

    /// The names that have a `packoffset` or a `vk::offset`.
    pub fn placed_members(&self) -> HashSet<&str> {
        let mut names = HashSet::new();
        if self.has_word("packoffset") {
            names.extend(self.names(pattern!(r"(\w+)\s*(?:\[[^;]*\]\s*)?:\s*packoffset\b")));
        }
        if self.has_attribute("offset") {
            names
                .extend(self.names(pattern!(r"vk\s*(?:::|_)\s*offset\s*\([^;]*?\][^;]*?(\w+)\s*(?:\[[^;\]]*\]\s*)*;")));
        }
        names
    }

    /// The buffers whose type names a rule for packing, such as `Std140DataLayout`.
    pub fn ruled_buffers(&self) -> HashSet<&str> {
        if !self.0.contains("DataLayout") {
            return HashSet::new();
        }
        self.names(pattern!(r"\b(?:Std140|Std430|Scalar|C)DataLayout\s*>\s*(\w+)")).collect()
    }

    /// The resources that have a `vk::binding`.
    pub fn bound_resources(&self) -> HashSet<&str> {
        if !self.has_attribute("binding") {
            return HashSet::new();
        }
        self.names(pattern!(r"vk\s*(?:::|_)\s*binding\s*\([^;{]*?(\w+)\s*(?:\[[^;{]*\]\s*)?(?::\s*register\b|[;{])"))
            .collect()
    }

    /// Whether the entry point's varyings have `vk::location`s. Slang allows only all or none on each side.
    pub fn locations(&self, ports: &Ports) -> Sides<bool> {
        let mut located = Sides::default();
        if !self.0.contains("location") {
            return located;
        }
        let words = words::split(&self.0);
        for (at, pair) in words.array_windows().enumerate() {
            match *pair {
                ["struct", name] => {
                    let start = words[at..].iter().position(|word| matches!(*word, "{" | ";")).unwrap_or(0);
                    if has_location(bracketed(&words[at + start..]).0) {
                        located.inputs |= ports.structs.inputs.contains(name);
                        located.outputs |= ports.structs.outputs.contains(name);
                    }
                }
                [name, "("] if name == ports.function => {
                    let heading = words[..at].rsplit(|word| matches!(*word, "{" | "}" | ";")).next();
                    located.outputs |= heading.is_some_and(has_location);
                    let parameters = bracketed(&words[at + 1..]).0.split(|word| *word == ",");
                    for parameter in parameters.filter(|parameter| has_location(parameter)) {
                        *located.side(parameter.contains(&"out")) = true;
                    }
                }
                _ => {}
            }
        }
        located
    }

    /// The `vk::location` of each name in the structs that have this semantic.
    pub fn locations_beside(&self, semantic: &str) -> HashMap<&str, u32> {
        let located = pattern!(r"location\s*\(\s*(\d+)\s*\)[^;]*?(\w+)\s*(?:\[[^;\]]*\]\s*)*:[^:]");
        let semantic = semantic.to_uppercase();
        let bodies = self
            .0
            .split(['{', '}'])
            .filter(|body| body.contains("location") && body.to_uppercase().contains(&semantic));
        let found = bodies.flat_map(|body| located.captures_iter(body));
        found.filter_map(|found| Some((found.get(2)?.as_str(), found[1].parse().ok()?))).collect()
    }

    fn names<'a>(&'a self, pattern: &'a regex_lite::Regex) -> impl Iterator<Item = &'a str> {
        pattern.captures_iter(&self.0).filter_map(|found| Some(found.get(1)?.as_str()))
    }

    /// The text that follows each use of a word.
    fn after<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
        self.0.match_indices(word).filter_map(move |(start, _)| {
            let rest = &self.0[start + word.len()..];
            (!self.0[..start].ends_with(is_in_word) && !rest.starts_with(is_in_word)).then_some(rest)
        })
    }
}

/// The words of a declaration, up to its name.
fn heading(rest: &str) -> Vec<&str> {
    rest.split([':', ';', ',', '[', '(', ')', '=']).next().unwrap_or_default().split_whitespace().collect()
}

fn has_location(words: &[&str]) -> bool {
    words
        .array_windows()
        .any(|three| matches!(three, [":", "location", "("] | ["(", "location", "="] | [_, "vk_location", _]))
}
