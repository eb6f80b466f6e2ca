//! Tells whether a function that is dropped leaves the module as it would be without it.
//!
//! Parsing can change the module even for such a function: `t[7]` sizes an array declared as `t[]`, and a built-in
//! variable, a coherent reference, a type such as `coopmat` or a call such as `EmitStreamVertex` sets a mode. So each name
//! must be a local, a member, a harmless built-in, or the user's own and none of those.
//! What `##` makes is not known, so it may be none of these.

use std::collections::HashSet;

use nohash_hasher::IntSet;

use super::declarations::{Declaration, Declarations, Macro, is_directive};
use super::lexer::is_name;
use super::unit::is_mark;
use super::vocabulary::{is_built_in_type, is_harmless};
use crate::languages::name::Name;

pub struct Inertness<'d, 'a> {
    declarations: &'d Declarations<'a>,
    /// One flag for each declaration: whether it may declare an array with no size, or a coherent reference.
    has_effect_if_named: Vec<bool>,
    /// All words of those declarations. Any of them may be such a variable, as a member of a block.
    words_with_effect: IntSet<Name>,
}

impl<'d, 'a> Inertness<'d, 'a> {
    pub fn new(declarations: &'d Declarations<'a>) -> Self {
        let mut inertness =
            Self { declarations, has_effect_if_named: Vec::new(), words_with_effect: IntSet::default() };
        let mut has_references = false;
        for declaration in &declarations.all {
            let has_room = declaration.body.is_none() && declarations.spend(1);
            let words = if has_room { declarations.expand(declarations.words(declaration)) } else { Vec::new() };
            has_references |= words.iter().any(|word| word.eq_ignore_ascii_case("buffer_reference"));
            let is_shared = |word: &&str| word.ends_with("coherent") || *word == "nonprivate";
            let has_effect_if_named =
                inertness.may_have_empty_brackets(&words) || (has_references && words.iter().any(is_shared));
            if has_effect_if_named {
                inertness
                    .words_with_effect
                    .extend(words.iter().filter(|word| is_name(word)).map(|word| Name::of(word)));
            }
            inertness.has_effect_if_named.push(has_effect_if_named);
        }
        inertness
    }

    pub fn is_inert(&self, function: &Declaration) -> bool {
        let declarations = self.declarations;
        let has_directive = declarations.lines_of(function).iter().any(|line| is_directive(line) && !is_mark(line));
        if !declarations.spend(function.lines.len()) || has_directive {
            return false;
        }
        let words: Vec<&str> = declarations.words(function).collect();
        let locals: HashSet<&str> =
            words.array_windows().filter(|[before, _]| self.is_type(before)).map(|[_, name]| *name).collect();
        if !self.are_inert_words(&words, &locals, function) {
            return false;
        }
        let expanded = declarations.expand(words);
        let mut used_macros = expanded.into_iter().flat_map(|word| declarations.definitions_of(Name::of(word)));
        used_macros.all(|definition| {
            let parameters = definition.parameters.iter().flatten().copied().collect();
            !definition.pastes && self.are_inert_words(&definition.words, &parameters, function)
        })
    }

    /// A macro passes, since [`Inertness::is_inert`] looks at its words too.
    fn are_inert_words(&self, words: &[&str], locals: &HashSet<&str>, function: &Declaration) -> bool {
        words.iter().enumerate().filter(|(_, word)| is_name(word)).all(|(at, word)| {
            let is_called = words.get(at + 1) == Some(&"(");
            let is_member = at > 0 && words[at - 1] == ".";
            let is_local = locals.contains(word) && !is_called;
            if self.declarations.is_expanded(word, is_called, &function.lines) {
                true
            } else if is_member || is_local {
                // A local's name may also be a global's, or come after a `.` that a macro gives.
                !word.starts_with("gl_") && !self.words_with_effect.contains(&Name::of(word))
            } else {
                self.is_inert_global(word)
            }
        })
    }

    fn is_inert_global(&self, word: &str) -> bool {
        let declarers = self.declarations.declarers_of(Name::of(word));
        if declarers.is_empty() {
            return is_built_in_type(word) || is_harmless(word);
        }
        let is_introduced = || declarers.iter().any(|&index| self.introduces(&self.declarations.all[index], word));
        self.declarations.spend(declarers.len())
            && !word.starts_with("gl_")
            && !declarers.iter().any(|&index| self.has_effect_if_named[index])
            && (is_harmless(word) || is_introduced())
    }

    /// Whether the declaration surely declares `word`, which is then no keyword: it follows a type, `struct` or a block.
    fn introduces(&self, declaration: &Declaration, word: &str) -> bool {
        let head_end = declaration.body.unwrap_or(declaration.lines.end);
        let lines = &self.declarations.lines[declaration.lines.start..head_end];
        self.declarations.spend(lines.len())
            && lines
                .array_windows()
                .any(|[before, name]| *name == word && (matches!(*before, "struct" | "}") || self.is_type(before)))
    }

    fn is_type(&self, word: &'a str) -> bool {
        is_built_in_type(word) || (is_name(word) && (self.is_macro_for_built_in_type(word) || self.is_struct(word)))
    }

    /// It may get there by way of other macros.
    fn is_macro_for_built_in_type(&self, word: &'a str) -> bool {
        let declarations = self.declarations;
        let is_alias = |word: &str| {
            let definitions = declarations.definitions_of(Name::of(word));
            !definitions.is_empty() && definitions.iter().all(|each| each.parameters.is_none() && each.words.len() == 1)
        };
        if !is_alias(word) || !declarations.spend(1) {
            return false;
        }
        let words = declarations.expand([word]);
        words.iter().any(|word| is_built_in_type(word))
            && words.iter().all(|word| is_built_in_type(word) || is_alias(word))
    }

    fn is_struct(&self, word: &str) -> bool {
        let declarations = self.declarations;
        let declarers = declarations.declarers_of(Name::of(word));
        let declares_struct =
            |index: &usize| declarations.lines_of(&declarations.all[*index]).starts_with(&["struct", word]);
        declarations.spend(declarers.len()) && declarers.iter().any(declares_struct)
    }

    /// `words` are followed by those of their macros. The first word in a pair of brackets may expand to nothing.
    fn may_have_empty_brackets(&self, words: &[&'a str]) -> bool {
        let declarations = self.declarations;
        let macros_of = |words: &[&'a str]| -> Vec<&Macro> {
            words.iter().flat_map(|word| declarations.definitions_of(Name::of(word))).collect()
        };
        if !words.contains(&"[") {
            return false;
        }
        let parameters: HashSet<&str> =
            macros_of(words).into_iter().flat_map(|each| each.parameters.iter().flatten()).copied().collect();
        let may_vanish = |word: &'a str| {
            let is_hollow = |each: &&Macro| each.words.is_empty() || each.parameters.is_some();
            !declarations.spend(1)
                || parameters.contains(word)
                || macros_of(&declarations.expand([word])).iter().any(is_hollow)
        };
        words.array_windows().any(|[open, first]| *open == "[" && (*first == "]" || may_vanish(first)))
    }
}
