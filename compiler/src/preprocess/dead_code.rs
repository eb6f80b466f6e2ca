//! Shows, without parsing a whole unit again, that an edit to a function that it never calls changes nothing.
//!
//! Two units give the same SPIR-V and no diagnostics if one of them does, and they differ only in bodies that are
//!
//! 1. **never called**: no name leads to them from `main` or from any declaration that is no plain function;
//! 2. **inert**: made only of words that leave no trace in the module (see [`Analysis::is_inert`]); and
//! 3. **valid**: glslang accepts each, together with all that shares a name with it ([`DeadCode::check`]).
//!
//! Many variants give a function the same surroundings, so the third takes few compiles. Whatever is not
//! understood here counts as live, and is then parsed.

use std::cell::Cell;
use std::collections::HashSet;
use std::ops::Range;

use nohash_hasher::{IntMap, IntSet};
use serde::{Deserialize, Serialize};

use super::UnitText;
use super::vocabulary::{is_built_in_type, is_harmless};
use crate::scan::lexer::{depth_change, is_name};
use crate::scan::outline::Name;

/// This runs with no time limit around it. Beyond this many words looked at, all that is left counts as live.
const MAX_STEPS: usize = 1 << 24;

pub struct DeadCode<'a> {
    analysis: Analysis<'a>,
    /// The declarations that are never called and inert.
    inert: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeadCodeDigests {
    /// Of the unit without the bodies that are never called and inert.
    pub live: [u8; 32],
    /// Of each of those bodies.
    pub bodies: Vec<[u8; 16]>,
}

struct Analysis<'a> {
    /// A token or a directive each; the unit's defines come first.
    lines: Vec<&'a str>,
    define_count: usize,
    /// The words of all definitions of each macro.
    macros: IntMap<Name, Vec<Macro<'a>>>,
    declarations: Vec<Declaration>,
    /// The declarations that may declare each name.
    declarers: IntMap<Name, Vec<usize>>,
    steps: Cell<usize>,
}

struct Macro<'a> {
    parameters: Vec<&'a str>,
    words: Vec<&'a str>,
}

struct Declaration {
    lines: Range<usize>,
    /// For a plain function: the line of its `{`.
    body: Option<usize>,
}

/// What has been read of a declaration whose end is still to come.
#[derive(Default)]
struct OpenDeclaration<'a> {
    /// The words outside all brackets.
    outer_words: Vec<&'a str>,
    /// The last of them that a `(` followed.
    function_name: &'a str,
    /// The line of a `{` that looks like the start of a function's body.
    body: Option<usize>,
}

impl OpenDeclaration<'_> {
    /// Keeps the list's memory for the next declaration.
    fn clear(&mut self) {
        self.outer_words.clear();
        self.function_name = "";
        self.body = None;
    }
}

/// What some words lead to.
struct Reached {
    /// One flag for each declaration.
    declarations: Vec<bool>,
    /// All names on the way.
    names: IntSet<Name>,
}

impl<'a> DeadCode<'a> {
    /// `None` if the unit has no such function, or has conditionals or macros that could hide its structure.
    pub fn find(unit: &'a UnitText) -> Option<Self> {
        let analysis = Analysis::new(unit)?;
        let roots = analysis.declarations.iter().filter(|declaration| declaration.body.is_none());
        let live = analysis.reached(roots.flat_map(|declaration| analysis.words(declaration)).chain(["main"]));
        let mut inert = Vec::new();
        for (index, declaration) in analysis.declarations.iter().enumerate() {
            let is_dead = declaration.body.is_some() && !live.declarations[index];
            if is_dead && analysis.is_inert(declaration) {
                inert.push(index);
            }
        }
        if inert.is_empty() {
            return None;
        }
        Some(Self { analysis, inert })
    }

    pub fn digests(&self) -> DeadCodeDigests {
        let Analysis { lines, define_count, declarations, .. } = &self.analysis;
        let mut live = blake3::Hasher::new();
        live.update(&define_count.to_le_bytes());
        let mut live_start = 0;
        let mut bodies = Vec::new();
        for &index in &self.inert {
            let declaration = &declarations[index];
            let body_start = declaration.body.unwrap_or(live_start);
            hash_lines(&mut live, &lines[live_start..body_start]);
            let mut body = blake3::Hasher::new();
            hash_lines(&mut body, &lines[body_start..declaration.lines.end]);
            bodies.push(*body.finalize().as_bytes().first_chunk().expect("a hash is longer"));
            live_start = declaration.lines.end;
        }
        hash_lines(&mut live, &lines[live_start..]);
        DeadCodeDigests { live: live.finalize().into(), bodies }
    }

    /// A small unit that compiles cleanly only if the body at this place in [`DeadCodeDigests::bodies`] is valid.
    pub fn check(&self, body: usize) -> UnitText {
        let analysis = &self.analysis;
        let is_kept = analysis.lines_needed_by(&analysis.declarations[self.inert[body]]);
        let text = |lines: Range<usize>| {
            lines.filter(|line| is_kept[*line]).flat_map(|line| [analysis.lines[line], "\n"]).collect::<String>()
        };
        UnitText {
            defines: text(0..analysis.define_count),
            code: text(analysis.define_count..is_kept.len()) + "void main() {}\n",
        }
    }
}

impl<'a> Macro<'a> {
    /// Reads what follows the name in a `#define`. `None` if its brackets don't balance.
    fn parse(text: &'a str) -> Option<Self> {
        let (parameters, body) = match text.strip_prefix('(') {
            Some(list) => list.split_once(')')?,
            None => ("", text),
        };
        let words: Vec<&str> = body.split_whitespace().collect();
        if !is_balanced(&words) {
            return None;
        }
        Some(Self { parameters: parameters.split_whitespace().collect(), words })
    }

    fn may_vanish(&self) -> bool {
        self.words.is_empty() || !self.parameters.is_empty()
    }
}

impl<'a> Analysis<'a> {
    fn new(unit: &'a UnitText) -> Option<Self> {
        let lines: Vec<&str> = unit.defines.split_terminator('\n').chain(unit.code.split_terminator('\n')).collect();
        let macros = read_macros(&lines)?;
        let mut analysis = Self {
            lines,
            define_count: unit.defines.lines().count(),
            macros,
            declarations: Vec::new(),
            declarers: IntMap::default(),
            steps: Cell::new(0),
        };
        analysis.split_declarations()?;
        Some(analysis)
    }

    /// `None` if a bracket or a declaration is left unfinished, or if the steps run out.
    fn split_declarations(&mut self) -> Option<()> {
        let mut open = OpenDeclaration::default();
        let mut start = None;
        let mut depth = 0;
        let mut previous = "";
        for line in 0..self.lines.len() {
            let word = self.lines[line];
            if is_directive(word) {
                continue;
            }
            let first_line = *start.get_or_insert(line);
            if depth == 0 {
                match word {
                    "(" => open.function_name = previous,
                    "{" if previous == ")" && !open.outer_words.contains(&"=") => open.body = Some(line),
                    _ => open.outer_words.push(word),
                }
            }
            depth += depth_change(word);
            if depth < 0 || !self.has_steps_left() {
                return None;
            }
            let ends_declaration = depth == 0 && (word == ";" || (word == "}" && open.body.is_some()));
            if ends_declaration {
                self.add_declaration(&open, first_line..line + 1, previous);
                open.clear();
                start = None;
            }
            previous = word;
        }
        if start.is_some() {
            return None;
        }
        Some(())
    }

    /// `before_end` is the word before the final `;` or `}`.
    fn add_declaration(&mut self, open: &OpenDeclaration<'a>, lines: Range<usize>, before_end: &str) {
        let outer_words = self.expand(open.outer_words.iter().copied());
        let calls_macro = self.is_macro(open.function_name);
        let is_plain =
            is_name(open.function_name) && !calls_macro && !outer_words.iter().any(|word| matches!(*word, ";" | "}"));
        let declaration = Declaration { lines, body: if is_plain { open.body } else { None } };

        // The members of a block with no instance name are global, and a macro could declare any of its words.
        let is_unnamed_block = before_end == "}" && !outer_words.contains(&"struct");
        let is_opaque = open.body.is_some() || is_unnamed_block || outer_words.contains(&"}") || calls_macro;
        let declared = match declaration.body {
            Some(_) => vec![open.function_name],
            None if is_opaque => self.expand(self.words(&declaration)),
            None => outer_words,
        };
        for word in declared {
            if is_name(word) && !is_built_in_type(word) && !is_qualifier(word) {
                self.declarers.entry(Name::of(word)).or_default().push(self.declarations.len());
            }
        }
        self.declarations.push(declaration);
    }

    fn has_steps_left(&self) -> bool {
        self.steps.get() < MAX_STEPS
    }

    /// Returns whether there were steps to spend.
    fn spend(&self, steps: usize) -> bool {
        let had_steps_left = self.has_steps_left();
        self.steps.set(self.steps.get() + steps);
        had_steps_left
    }

    fn lines_of(&self, declaration: &Declaration) -> &[&'a str] {
        &self.lines[declaration.lines.clone()]
    }

    fn words(&self, declaration: &Declaration) -> impl Iterator<Item = &'a str> + Clone {
        self.lines_of(declaration).iter().copied().filter(|word| !is_directive(word))
    }

    fn is_macro(&self, word: &str) -> bool {
        self.macros.contains_key(&Name::of(word))
    }

    fn may_be_declared(&self, word: &str) -> bool {
        self.declarers.contains_key(&Name::of(word))
    }

    /// Empty if the name is no macro.
    fn definitions_of(&self, name: Name) -> &[Macro<'a>] {
        self.macros.get(&name).map_or(&[], Vec::as_slice)
    }

    fn declarers_of(&self, name: Name) -> &[usize] {
        self.declarers.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The words, and those of each macro that they could expand.
    fn expand(&self, words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let mut all: Vec<&str> = words.collect();
        let mut seen = IntSet::default();
        let mut next = 0;
        while let Some(&word) = all.get(next) {
            next += 1;
            if !is_name(word) {
                continue;
            }
            let name = Name::of(word);
            let Some(definitions) = self.macros.get(&name) else { continue };
            if seen.insert(name) {
                all.extend(definitions.iter().flat_map(|definition| &definition.words));
            }
        }
        self.spend(all.len());
        all
    }

    fn reached(&self, words: impl Iterator<Item = &'a str>) -> Reached {
        let mut reached = Reached { declarations: vec![false; self.declarations.len()], names: IntSet::default() };
        let mut pending: Vec<&str> = words.filter(|word| is_name(word)).collect();
        while let Some(word) = pending.pop() {
            let name = Name::of(word);
            if !reached.names.insert(name) {
                continue;
            }
            for definition in self.definitions_of(name) {
                pending.extend(definition.words.iter().filter(|word| is_name(word)));
            }
            for &index in self.declarers_of(name) {
                if !reached.declarations[index] {
                    reached.declarations[index] = true;
                    pending.extend(self.words(&self.declarations[index]).filter(|word| is_name(word)));
                }
            }
        }
        reached
    }

    /// One flag for each line: what the function leads to, default precisions, and directives that are about no macro.
    fn lines_needed_by(&self, function: &Declaration) -> Vec<bool> {
        let reached = self.reached(self.words(function));
        let is_needed_directive = |line: &str| match macro_name(line) {
            Some(name) => reached.names.contains(&Name::of(name)),
            None => is_directive(line),
        };
        let mut is_needed: Vec<bool> = self.lines.iter().map(|line| is_needed_directive(line)).collect();
        for (declaration, &is_reached) in self.declarations.iter().zip(&reached.declarations) {
            if is_reached || self.words(declaration).any(|word| word == "precision") {
                for line in declaration.lines.clone() {
                    if !is_directive(self.lines[line]) {
                        is_needed[line] = true;
                    }
                }
            }
        }
        is_needed
    }

    /// Parsing can change the module even for a function that is then dropped: `t[7]` sizes an array declared as
    /// `t[]`, and a built-in variable, a type such as `coopmat` or a call such as `EmitStreamVertex` sets a mode.
    /// So each name must be a local, a member, a harmless built-in, or the user's own and of a fixed size.
    fn is_inert(&self, function: &Declaration) -> bool {
        let lines = self.lines_of(function);
        if !self.spend(lines.len()) {
            return false;
        }
        let locals: HashSet<&str> =
            lines.array_windows().filter(|[before, _]| self.is_type(before)).map(|[_, name]| *name).collect();
        let expanded = self.expand(lines.iter().copied());
        if lines.iter().any(|line| is_directive(line)) || !self.are_inert_words(lines, &locals) {
            return false;
        }
        let mut used_macros = expanded.into_iter().flat_map(|word| self.definitions_of(Name::of(word)));
        used_macros.all(|definition| {
            let parameters = definition.parameters.iter().copied().collect();
            self.are_inert_words(&definition.words, &parameters)
        })
    }

    fn are_inert_words(&self, words: &[&str], locals: &HashSet<&str>) -> bool {
        words.iter().enumerate().all(|(at, word)| {
            let is_called = words.get(at + 1) == Some(&"(");
            let is_local = locals.contains(word) && !is_called && !self.may_be_declared(word);
            let is_member = at > 0 && words[at - 1] == ".";
            !is_name(word) || is_local || is_member || self.is_inert_global(word)
        })
    }

    /// A macro passes, since [`Analysis::is_inert`] looks at its words too.
    fn is_inert_global(&self, word: &str) -> bool {
        if self.is_own_and_sized(word) {
            return true;
        }
        let is_built_in = is_built_in_type(word) || is_harmless(word);
        (is_built_in && !self.may_be_declared(word)) || self.is_macro(word)
    }

    /// Whether the user surely declares `word`, and gives it a fixed size.
    fn is_own_and_sized(&self, word: &str) -> bool {
        if word.starts_with("gl_") {
            return false;
        }
        let declarers = self.declarers_of(Name::of(word));
        for &index in declarers {
            if !self.spend(1) {
                return false;
            }
            let declaration = &self.declarations[index];
            if declaration.body.is_none() && self.may_be_unsized(declaration) {
                return false;
            }
        }
        declarers.iter().any(|&index| self.introduces(&self.declarations[index], word))
    }

    /// Whether the declaration surely declares `word`, which is then no keyword: it follows a type, `struct` or a block.
    fn introduces(&self, declaration: &Declaration, word: &str) -> bool {
        let lines = self.lines_of(declaration);
        if !self.spend(lines.len()) {
            return false;
        }
        lines
            .array_windows()
            .any(|[before, name]| *name == word && (matches!(*before, "struct" | "}") || self.is_type(before)))
    }

    fn is_type(&self, word: &str) -> bool {
        is_built_in_type(word) || (is_name(word) && (self.is_macro_for_built_in_type(word) || self.is_struct(word)))
    }

    fn is_macro_for_built_in_type(&self, word: &str) -> bool {
        let Some(definitions) = self.macros.get(&Name::of(word)) else { return false };
        definitions
            .iter()
            .all(|definition| self.spend(1) && matches!(definition.words[..], [only] if is_built_in_type(only)))
    }

    fn is_struct(&self, word: &str) -> bool {
        if !self.has_steps_left() {
            return false;
        }
        let declares_struct = |index: usize| self.lines_of(&self.declarations[index]).starts_with(&["struct", word]);
        self.declarers_of(Name::of(word)).iter().any(|&index| self.spend(1) && declares_struct(index))
    }

    fn may_be_unsized(&self, declaration: &Declaration) -> bool {
        let words = self.expand(self.words(declaration));
        if words.array_windows().any(|pair| *pair == ["[", "]"]) {
            return true;
        }
        words.iter().flat_map(|word| self.definitions_of(Name::of(word))).any(Macro::may_vanish)
    }
}

/// All definitions of each macro. `None` if a directive could hide the unit's structure.
fn read_macros<'a>(lines: &[&'a str]) -> Option<IntMap<Name, Vec<Macro<'a>>>> {
    let mut macros: IntMap<Name, Vec<Macro>> = IntMap::default();
    for line in lines.iter().filter(|line| is_directive(line)) {
        let pastes_or_stringifies = line[1..].contains('#');
        if line.starts_with("#if") || pastes_or_stringifies || line.contains('"') {
            return None;
        }
        if let Some(operands) = line.strip_prefix("#define ")
            && let Some(name) = macro_name(line)
        {
            let definition = Macro::parse(&operands[name.len()..])?;
            macros.entry(Name::of(name)).or_default().push(definition);
        }
    }
    Some(macros)
}

/// The macro that a `#define` or `#undef` line is about.
fn macro_name(line: &str) -> Option<&str> {
    let operands = line.strip_prefix("#define ").or(line.strip_prefix("#undef "))?;
    operands.split([' ', '(']).next()
}

fn hash_lines(hasher: &mut blake3::Hasher, lines: &[&str]) {
    hasher.update(lines.join("\n").as_bytes());
    hasher.update(b"\0");
}

fn is_directive(line: &str) -> bool {
    line.starts_with('#')
}

fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const"
            | "in"
            | "out"
            | "inout"
            | "uniform"
            | "buffer"
            | "shared"
            | "layout"
            | "struct"
            | "readonly"
            | "writeonly"
            | "highp"
            | "mediump"
            | "lowp"
    )
}

fn is_balanced(words: &[&str]) -> bool {
    let mut depth = 0;
    for word in words {
        depth += depth_change(word);
        if depth < 0 {
            return false;
        }
    }
    depth == 0
}
