//! Splits a unit into its declarations, and tells which of them are surely plain functions.

use std::cell::Cell;
use std::ops::Range;

use nohash_hasher::{IntMap, IntSet};

use super::lexer::{is_name, lex};
use super::macros::Definition;
use super::pasting::pastable_names;
use super::unit::UnitText;
use super::vocabulary::{is_built_in_type, is_core_type, is_qualifier, is_statement_keyword};
use crate::languages::name::Name;

/// This runs with no time limit around it. Beyond this many words looked at, all that is left counts as live.
const MAX_STEPS: usize = 1 << 24;
/// A function's head has a few words before its name.
const MAX_HEAD_WORDS: usize = 12;
/// Each comma searches all open brackets, so their number is bounded.
const MAX_OPEN_BRACKETS: usize = 256;

pub struct Declarations<'a> {
    /// A token, a directive or a mark each; the unit's defines come first.
    pub lines: Vec<&'a str>,
    pub define_count: usize,
    pub all: Vec<Declaration>,
    /// All definitions of each macro.
    macros: IntMap<Name, Vec<Macro<'a>>>,
    /// The declarations that may declare each name.
    declarers: IntMap<Name, Vec<usize>>,
    steps: Cell<usize>,
}

pub struct Macro<'a> {
    /// `None` if it takes no arguments.
    pub parameters: Option<Vec<&'a str>>,
    /// If it pastes, all names that it could spell come after its own words.
    pub words: Vec<&'a str>,
    pub pastes: bool,
    /// The lines from its `#define` to its `#undef`.
    lines: Range<usize>,
}

/// A plain function, or else whatever stands between two of those or before a `;`.
pub struct Declaration {
    pub lines: Range<usize>,
    /// For a plain function: the line of its `{`.
    pub body: Option<usize>,
}

/// What some words lead to.
pub struct Reached {
    /// One flag for each declaration.
    pub declarations: Vec<bool>,
    /// All names on the way.
    pub names: IntSet<Name>,
}

/// A token outside all brackets, or a pair of brackets with all that is inside.
struct Outer<'a> {
    /// The token, or the opening bracket.
    word: &'a str,
    lines: Range<usize>,
}

impl<'a> Declarations<'a> {
    /// `None` if conditionals or macros could hide the unit's structure.
    pub fn of(unit: &'a UnitText) -> Option<Self> {
        let lines: Vec<&str> = unit.defines.split_terminator('\n').chain(unit.code.split_terminator('\n')).collect();
        let mut macros = read_macros(&lines)?;
        add_pasted_names(&mut macros, &lines)?;
        let outer = outer_words(&lines)?;
        let mut declarations = Self {
            lines,
            define_count: unit.defines.lines().count(),
            all: Vec::new(),
            macros,
            declarers: IntMap::default(),
            steps: Cell::new(0),
        };
        let mut rest = outer.as_slice();
        while !rest.is_empty() {
            rest = declarations.take_one(rest)?;
        }
        Some(declarations)
    }

    /// Returns the words after the declaration. `None` if the steps run out.
    fn take_one<'o>(&mut self, words: &'o [Outer<'a>]) -> Option<&'o [Outer<'a>]> {
        if let Some(length) = self.function_length(words) {
            let [.., name, _parameters, body] = &words[..length] else { unreachable!("a function has these three") };
            let lines = words[0].lines.start..body.lines.end;
            self.add(Declaration { lines, body: Some(body.lines.start) }, [name.word]);
            return Some(&words[length..]);
        }
        let is_last = |at: usize| {
            let is_before_function = || self.function_length(&words[at + 1..]).is_some();
            words[at].word == ";"
                || ((words[at].word == "{" || self.ends_in_semicolon(&words[at])) && is_before_function())
        };
        let (own, rest) = words.split_at((0..words.len()).position(is_last).map_or(words.len(), |last| last + 1));
        let declaration = Declaration { lines: own[0].lines.start..own[own.len() - 1].lines.end, body: None };
        let declared = self.names_that_may_be_declared(own, &declaration)?;
        self.add(declaration, declared);
        self.spend(own.len()).then_some(rest)
    }

    /// Whether it is a macro that surely ends in a `;`.
    fn ends_in_semicolon(&self, outer: &Outer<'a>) -> bool {
        let does = |each: &Macro| each.parameters.is_none() && !each.pastes && each.words.last() == Some(&";");
        self.definitions_of(Name::of(outer.word)).iter().all(does) && self.is_expanded(outer.word, false, &outer.lines)
    }

    /// The number of words in `TYPE name ( … ) { … }`, if they start with just that.
    fn function_length(&self, words: &[Outer<'a>]) -> Option<usize> {
        let parameters =
            words.iter().take(MAX_HEAD_WORDS).position(|outer| !is_name(outer.word) && outer.word != "[")?;
        let [first, .., name] = &words[..parameters] else { return None };
        let has_shape = words[parameters].word == "(" && words.get(parameters + 1)?.word == "{";
        if !has_shape || !is_name(first.word) || !is_name(name.word) || self.is_macro(name.word) {
            return None;
        }
        let head = words[..parameters].iter().map(|outer| outer.word).filter(|word| *word != "[");
        let is_plain_word = |word: &&str| {
            is_name(word) && self.definitions_of(Name::of(word)).iter().all(|each| each.parameters.is_none())
        };
        self.expand(head).iter().all(is_plain_word).then_some(parameters + 2)
    }

    /// More than are declared does no harm. `None` if an array with no size may be named like a type.
    fn names_that_may_be_declared(&self, own: &[Outer<'a>], declaration: &Declaration) -> Option<Vec<&'a str>> {
        let could_be_type = |word: &str| is_built_in_type(word) && !is_core_type(word);
        for [name, open, close] in self.lines_of(declaration).array_windows() {
            if [*open, *close] == ["[", "]"] && self.expand([*name]).into_iter().any(could_be_type) {
                return None;
            }
        }
        let outer_words = self.expand(own.iter().map(|outer| outer.word).filter(|word| !is_opening(word)));
        let calls_macro = outer_words
            .iter()
            .flat_map(|word| self.definitions_of(Name::of(word)))
            .any(|each| each.parameters.is_some());
        // The members of a block with no instance name are global. Other braces may be a function's.
        let is_struct = own[0].word == "struct";
        let has_open_braces = own.iter().enumerate().any(|(at, outer)| {
            let names_instance = own.get(at + 1).is_some_and(|next| is_name(next.word) && !self.is_macro(next.word));
            let is_block = outer_words.iter().any(|word| matches!(*word, "uniform" | "buffer" | "in" | "out"));
            let is_initializer = at > 0 && own[at - 1].word == "=";
            let hides_its_names = is_struct || is_initializer || (is_block && names_instance);
            outer.word == "{" && !hides_its_names
        });
        let is_opaque = calls_macro || has_open_braces || outer_words.contains(&"{");
        let mut names = if is_opaque { self.expand(self.words(declaration)) } else { outer_words };
        names.retain(|word| {
            is_name(word) && !is_built_in_type(word) && !is_qualifier(word) && !is_statement_keyword(word)
        });
        Some(names)
    }

    fn add(&mut self, declaration: Declaration, names: impl IntoIterator<Item = &'a str>) {
        for name in names {
            let declarers = self.declarers.entry(Name::of(name)).or_default();
            if declarers.last() != Some(&self.all.len()) {
                declarers.push(self.all.len());
            }
        }
        self.all.push(declaration);
    }

    /// Returns whether there were steps to spend.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.replace(self.steps.get() + steps) < MAX_STEPS
    }

    pub fn lines_of(&self, declaration: &Declaration) -> &[&'a str] {
        &self.lines[declaration.lines.clone()]
    }

    pub fn words(&self, declaration: &Declaration) -> impl Iterator<Item = &'a str> + Clone {
        self.lines_of(declaration).iter().copied().filter(|word| !is_directive(word))
    }

    pub fn is_macro(&self, word: &str) -> bool {
        self.macros.contains_key(&Name::of(word))
    }

    /// Whether `word` is replaced wherever it stands in these lines. `is_called` says that a `(` follows it.
    pub fn is_expanded(&self, word: &str, is_called: bool, lines: &Range<usize>) -> bool {
        self.definitions_of(Name::of(word)).iter().any(|definition| {
            let is_in_force = definition.lines.start < lines.start && lines.end <= definition.lines.end;
            let names_itself = || self.expand(definition.words.iter().copied()).contains(&word);
            is_in_force && (is_called || definition.parameters.is_none()) && !names_itself()
        })
    }

    /// Empty if the name is no macro.
    pub fn definitions_of(&self, name: Name) -> &[Macro<'a>] {
        self.macros.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn declarers_of(&self, name: Name) -> &[usize] {
        self.declarers.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The words, and those of each macro that they could expand.
    pub fn expand(&self, words: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let mut all = Vec::from_iter(words);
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

    pub fn reached(&self, words: impl Iterator<Item = &'a str>) -> Reached {
        let mut reached = Reached { declarations: vec![false; self.all.len()], names: IntSet::default() };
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
                    pending.extend(self.words(&self.all[index]).filter(|word| is_name(word)));
                }
            }
        }
        reached
    }
}

/// All definitions of each macro. `None` if a directive could hide the unit's structure.
fn read_macros<'a>(lines: &[&'a str]) -> Option<IntMap<Name, Vec<Macro<'a>>>> {
    let mut macros: IntMap<Name, Vec<Macro>> = IntMap::default();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_directive(line)) {
        if line.starts_with("#if") || line.contains('"') {
            return None;
        }
        let earlier = macro_name(line).and_then(|name| macros.get_mut(&Name::of(name))?.last_mut());
        if let Some(earlier) = earlier {
            earlier.lines.end = earlier.lines.end.min(index);
        }
        let Some(operands) = line.strip_prefix("#define ") else { continue };
        let tokens = lex(operands)?.tokens;
        let Definition { name, parameters, body } = Definition::parse(&tokens)?;
        let words: Vec<&str> = body.iter().map(|token| token.text).collect();
        if words.contains(&"#") {
            return None;
        }
        // As an argument, this macro could be split at such a comma.
        let mut brackets = Brackets { open: vec!["("] };
        if !words.iter().all(|word| brackets.pass(word) && !brackets.open.is_empty()) || brackets.open.len() > 1 {
            return None;
        }
        let pastes = words.contains(&"##");
        macros.entry(Name::of(name)).or_default().push(Macro { parameters, words, pastes, lines: index..lines.len() });
    }
    Some(macros)
}

/// Whatever searches a macro's words then finds those that it can make, too. `None` if it could make `precise`.
fn add_pasted_names<'a>(macros: &mut IntMap<Name, Vec<Macro<'a>>>, lines: &[&'a str]) -> Option<()> {
    if !macros.values().flatten().any(|definition| definition.pastes) {
        return Some(());
    }
    let defined = lines.iter().filter_map(|line| macro_name(line));
    let in_macros = macros.values().flatten().flat_map(|definition| definition.words.iter().copied());
    let in_code = lines.iter().copied().filter(|line| !is_directive(line));
    let names = pastable_names(in_code.chain(in_macros).chain(defined))?;
    let pasting = macros.values_mut().flatten().filter(|definition| definition.pastes);
    for definition in pasting {
        definition.words.extend(names.iter().filter(|name| can_make(definition, name)).collect::<Vec<_>>());
    }
    let makes_precise = macros.values().flatten().any(|definition| definition.words.contains(&"precise"));
    if makes_precise { None } else { Some(()) }
}

/// A word beside a `##` that is no parameter is in all that is made there.
fn can_make(definition: &Macro, name: &str) -> bool {
    let is_in_name =
        |word: &str| definition.parameters.iter().flatten().any(|each| *each == word) || name.contains(word);
    definition.words.array_windows().any(|[left, paste, right]| *paste == "##" && is_in_name(left) && is_in_name(right))
}

/// `None` unless the brackets match.
fn outer_words<'a>(lines: &[&'a str]) -> Option<Vec<Outer<'a>>> {
    let mut outer: Vec<Outer> = Vec::new();
    let mut brackets = Brackets { open: Vec::new() };
    for (line, &word) in lines.iter().enumerate().filter(|(_, word)| !is_directive(word)) {
        match outer.last_mut() {
            Some(last) if !brackets.open.is_empty() => last.lines.end = line + 1,
            _ => outer.push(Outer { word, lines: line..line + 1 }),
        }
        if !brackets.pass(word) {
            return None;
        }
    }
    brackets.open.is_empty().then_some(outer)
}

struct Brackets<'a> {
    open: Vec<&'a str>,
}

impl<'a> Brackets<'a> {
    /// False for a bracket that does not match, and for a comma at which a macro's arguments could split a pair.
    fn pass(&mut self, word: &'a str) -> bool {
        match word {
            "(" | "[" | "{" => {
                self.open.push(word);
                self.open.len() <= MAX_OPEN_BRACKETS
            }
            ")" => self.open.pop() == Some("("),
            "]" => self.open.pop() == Some("["),
            "}" => self.open.pop() == Some("{"),
            "," => self.open.last() == Some(&"(") || !self.open.contains(&"("),
            _ => true,
        }
    }
}

/// The macro that a `#define` or `#undef` line is about.
pub fn macro_name(line: &str) -> Option<&str> {
    let operands = line.strip_prefix("#define ").or(line.strip_prefix("#undef "))?;
    operands.split([' ', '(']).next()
}

fn is_opening(word: &str) -> bool {
    matches!(word, "(" | "[" | "{")
}

/// Whether a line is a directive or a mark.
pub fn is_directive(line: &str) -> bool {
    line.starts_with('#')
}
