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

impl<'a> DeadCode<'a> {
    /// `None` if the unit has no such function, or has conditionals or macros that could hide its structure.
    pub fn find(unit: &'a UnitText) -> Option<Self> {
        let analysis = Analysis::new(unit)?;
        let roots = analysis.declarations.iter().filter(|declaration| declaration.body.is_none());
        let live = analysis.reached(roots.flat_map(|declaration| analysis.words(declaration)).chain(["main"])).0;
        let is_dead = |index: &usize| analysis.declarations[*index].body.is_some() && !live[*index];
        let inert: Vec<_> = (0..live.len()).filter(is_dead).filter(|index| analysis.is_inert(*index)).collect();
        (!inert.is_empty()).then_some(Self { analysis, inert })
    }

    pub fn digests(&self) -> DeadCodeDigests {
        let Analysis { lines, define_count, declarations, .. } = &self.analysis;
        let hash =
            |hasher: &mut blake3::Hasher, lines: &[&str]| _ = hasher.update(lines.join("\n").as_bytes()).update(b"\0");
        let (mut rest, mut start, mut bodies) = (blake3::Hasher::new(), 0, Vec::new());
        rest.update(&define_count.to_le_bytes());
        for declaration in self.inert.iter().map(|index| &declarations[*index]) {
            let (open, mut body) = (declaration.body.unwrap_or(start), blake3::Hasher::new());
            hash(&mut rest, &lines[start..open]);
            hash(&mut body, &lines[open..declaration.lines.end]);
            bodies.push(*body.finalize().as_bytes().first_chunk().expect("a hash is longer"));
            start = declaration.lines.end;
        }
        hash(&mut rest, &lines[start..]);
        DeadCodeDigests { live: rest.finalize().into(), bodies }
    }

    /// A small unit that compiles cleanly only if the body at this place in [`DeadCodeDigests::bodies`] is valid.
    pub fn check(&self, body: usize) -> UnitText {
        let analysis = &self.analysis;
        let function = &analysis.declarations[self.inert[body]];
        let (needed, names) = analysis.reached(analysis.words(function));
        let mut is_kept: Vec<bool> = analysis
            .lines
            .iter()
            .map(|line| match macro_name(line) {
                Some(name) => names.contains(&Name::of(name)),
                None => line.starts_with('#'),
            })
            .collect();
        for (declaration, needed) in analysis.declarations.iter().zip(needed) {
            if needed || analysis.words(declaration).any(|word| word == "precision") {
                declaration.lines.clone().for_each(|line| is_kept[line] |= !analysis.lines[line].starts_with('#'));
            }
        }
        let text = |lines: Range<usize>| {
            lines.filter(|line| is_kept[*line]).flat_map(|line| [analysis.lines[line], "\n"]).collect::<String>()
        };
        UnitText {
            defines: text(0..analysis.define_count),
            code: text(analysis.define_count..is_kept.len()) + "void main() {}\n",
        }
    }
}

impl<'a> Analysis<'a> {
    fn new(unit: &'a UnitText) -> Option<Self> {
        let lines: Vec<&str> = unit.defines.split_terminator('\n').chain(unit.code.split_terminator('\n')).collect();
        let mut macros: IntMap<Name, Vec<Macro>> = IntMap::default();
        for line in lines.iter().filter(|line| line.starts_with('#')) {
            (!line.starts_with("#if") && !line[1..].contains('#') && !line.contains('"')).then_some(())?;
            if let Some((name, rest)) = line
                .strip_prefix("#define ")
                .and(macro_name(line))
                .map(|name| (name, &line["#define ".len() + name.len()..]))
            {
                let (parameters, body) =
                    rest.strip_prefix('(').map_or(Some(("", rest)), |list| list.split_once(')'))?;
                let words: Vec<&str> = body.split_whitespace().collect();
                (words.iter().try_fold(0, |depth: i32, word| Some(depth + nesting(word)).filter(|depth| *depth >= 0))
                    == Some(0))
                .then_some(())?;
                macros
                    .entry(Name::of(name))
                    .or_default()
                    .push(Macro { parameters: parameters.split_whitespace().collect(), words });
            }
        }
        let mut this = Self {
            lines,
            define_count: unit.defines.lines().count(),
            macros,
            declarations: Vec::new(),
            declarers: IntMap::default(),
            steps: Cell::new(0),
        };
        this.split_declarations()?;
        Some(this)
    }

    fn split_declarations(&mut self) -> Option<()> {
        // `outer` has the words outside all brackets; `called`, the last of them that a `(` followed.
        let (mut start, mut depth, mut body, mut called) = (None, 0, None, "");
        let (mut outer, mut previous) = (Vec::new(), "");
        for (line, &word) in self.lines.iter().enumerate().filter(|(_, word)| !word.starts_with('#')) {
            let first = *start.get_or_insert(line);
            match (depth, word) {
                (0, "(") => called = previous,
                (0, "{") if previous == ")" && !outer.contains(&"=") => body = Some(line),
                (0, _) => outer.push(word),
                _ => {}
            }
            depth += nesting(word);
            (depth >= 0 && self.spend(0)).then_some(())?;
            if depth == 0 && (word == ";" || (word == "}" && body.is_some())) {
                let expanded = self.expand(outer.drain(..));
                let is_plain = is_name(called)
                    && !self.macros.contains_key(&Name::of(called))
                    && !expanded.iter().any(|word| matches!(*word, ";" | "}"));
                let declaration = Declaration { lines: first..line + 1, body: body.filter(|_| is_plain) };
                // The members of a block with no instance name are global, and a macro could declare any of its words.
                let is_opaque = body.is_some()
                    || (previous == "}" && !expanded.contains(&"struct"))
                    || expanded.contains(&"}")
                    || self.macros.contains_key(&Name::of(called));
                let declared = match declaration.body {
                    Some(_) => vec![called],
                    None if is_opaque => self.expand(self.words(&declaration)),
                    None => expanded,
                };
                for name in
                    declared.into_iter().filter(|word| is_name(word) && !is_built_in_type(word) && !is_qualifier(word))
                {
                    self.declarers.entry(Name::of(name)).or_default().push(self.declarations.len());
                }
                self.declarations.push(declaration);
                (start, body, called) = (None, None, "");
            }
            previous = word;
        }
        start.is_none().then_some(())
    }

    /// Returns whether there were steps to spend.
    fn spend(&self, steps: usize) -> bool {
        self.steps.replace(self.steps.get() + steps) < MAX_STEPS
    }

    fn words(&self, declaration: &Declaration) -> impl Iterator<Item = &'a str> + Clone {
        self.lines[declaration.lines.clone()].iter().copied().filter(|word| !word.starts_with('#'))
    }

    /// The words, and those of each macro that they could expand.
    fn expand(&self, words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let (mut all, mut seen, mut next) = (Vec::from_iter(words), IntSet::default(), 0);
        while let Some(&word) = all.get(next) {
            let definitions =
                Some(word).filter(|word| is_name(word)).and_then(|word| self.macros.get_key_value(&Name::of(word)));
            all.extend(
                definitions
                    .filter(|(name, _)| seen.insert(**name))
                    .into_iter()
                    .flat_map(|(_, all)| all)
                    .flat_map(|each| &each.words),
            );
            next += 1;
        }
        self.spend(all.len());
        all
    }

    /// Which declarations these words lead to, and all names on the way.
    fn reached(&self, words: impl Iterator<Item = &'a str>) -> (Vec<bool>, IntSet<Name>) {
        let (mut reached, mut names) = (vec![false; self.declarations.len()], IntSet::default());
        let mut pending: Vec<&str> = words.filter(|word| is_name(word)).collect();
        while let Some(word) = pending.pop() {
            let name = Name::of(word);
            if !names.insert(name) {
                continue;
            }
            pending.extend(
                self.macros.get(&name).into_iter().flatten().flat_map(|each| &each.words).filter(|word| is_name(word)),
            );
            for &index in self.declarers.get(&name).into_iter().flatten() {
                if !std::mem::replace(&mut reached[index], true) {
                    pending.extend(self.words(&self.declarations[index]).filter(|word| is_name(word)));
                }
            }
        }
        (reached, names)
    }

    /// Parsing can change the module even for a function that is then dropped: `t[7]` sizes an array declared as
    /// `t[]`, and a built-in variable, a type such as `coopmat` or a call such as `EmitStreamVertex` sets a mode.
    /// So each name must be a local, a member, a harmless built-in, or the user's own and of a fixed size.
    fn is_inert(&self, index: usize) -> bool {
        let lines = &self.lines[self.declarations[index].lines.clone()];
        let is_own = |word: &str| {
            let is_sized = |index: &usize| {
                let declaration = &self.declarations[*index];
                self.spend(1) && (declaration.body.is_some() || !self.may_be_unsized(declaration))
            };
            let declarers = self.declarers.get(&Name::of(word));
            !word.starts_with("gl_")
                && declarers.is_some_and(|all| {
                    all.iter().all(is_sized) && all.iter().any(|index| self.introduces(*index, word))
                })
        };
        let is_known = |word: &str| {
            let is_built_in = is_built_in_type(word) || is_harmless(word);
            is_own(word)
                || (is_built_in && !self.declarers.contains_key(&Name::of(word)))
                || self.macros.contains_key(&Name::of(word))
        };
        if !self.spend(lines.len()) {
            return false;
        }
        let locals: HashSet<&str> =
            lines.array_windows().filter(|[kind, _]| self.is_type(kind)).map(|[_, name]| *name).collect();
        let all_known = |words: &[&str], own: &HashSet<&str>| {
            let is_fine = |(at, word): (usize, &&str)| {
                let is_local = own.contains(word)
                    && words.get(at + 1) != Some(&"(")
                    && !self.declarers.contains_key(&Name::of(word));
                !is_name(word) || is_local || (at > 0 && words[at - 1] == ".") || is_known(word)
            };
            words.iter().enumerate().all(is_fine)
        };
        let used_macros =
            self.expand(lines.iter().copied()).into_iter().filter_map(|word| self.macros.get(&Name::of(word)));
        !lines.iter().any(|line| line.starts_with('#'))
            && all_known(lines, &locals)
            && used_macros.flatten().all(|each| all_known(&each.words, &each.parameters.iter().copied().collect()))
    }

    /// Whether the declaration surely declares `word`, which is then no keyword: it follows a type, `struct` or a block.
    fn introduces(&self, index: usize, word: &str) -> bool {
        let lines = &self.lines[self.declarations[index].lines.clone()];
        self.spend(lines.len())
            && lines
                .array_windows()
                .any(|[before, name]| *name == word && (matches!(*before, "struct" | "}") || self.is_type(before)))
    }

    fn is_type(&self, word: &str) -> bool {
        let is_struct = |index: &usize| {
            self.spend(1) && self.lines[self.declarations[*index].lines.clone()].starts_with(&["struct", word])
        };
        let names_type = |each: &Macro| self.spend(1) && matches!(each.words[..], [only] if is_built_in_type(only));
        is_built_in_type(word)
            || (is_name(word) && self.macros.get(&Name::of(word)).is_some_and(|all| all.iter().all(names_type)))
            || (is_name(word)
                && self.declarers.get(&Name::of(word)).is_some_and(|all| self.spend(0) && all.iter().any(is_struct)))
    }

    fn may_be_unsized(&self, declaration: &Declaration) -> bool {
        let words = self.expand(self.words(declaration));
        let may_vanish = |word: &&str| {
            self.macros
                .get(&Name::of(word))
                .into_iter()
                .flatten()
                .any(|each| each.words.is_empty() || !each.parameters.is_empty())
        };
        words.array_windows().any(|pair| *pair == ["[", "]"]) || words.iter().any(may_vanish)
    }
}

/// The macro that a `#define` or `#undef` line is about.
fn macro_name(line: &str) -> Option<&str> {
    line.strip_prefix("#define ").or(line.strip_prefix("#undef "))?.split([' ', '(']).next()
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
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

fn nesting(word: &str) -> i32 {
    match word {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}
