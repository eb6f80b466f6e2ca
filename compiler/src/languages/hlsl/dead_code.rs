//! Shows, without a compile of the whole variant, that an edit to functions that it never calls changes nothing.
//!
//! Two streams give the same code and the same messages if they differ only in bodies that are
//!
//! 1. **never called**: no name leads to them from the entry point, or from anything that is not surely a plain function;
//! 2. **inert**: free of all that outlives a function which the linker drops; and
//! 3. **valid**: the compiler has nothing new to say of them, nor of the functions that call them ([`ExcerptJudge`]).

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::declarations::{self, Declaration, Function, TYPE_KEYWORDS};
use super::lexer::is_name;
use super::shared_message::SharedMessage;
use crate::Message;
use crate::languages::dead_code::{DeclarationDigests, Excerpt};

/// With these, a function can be reached by no name: as a witness, or from another module.
const UNNAMED_CALLS: [&str; 6] = ["interface", "export", "import", "__import", "__include", "implementing"];

/// Besides types and Slang's own names, the words in a body that declare or derive something at the module's level, or
/// that shaderd looks for in the whole text.
const LASTING_WORDS: &str =
    "=> spirv_asm fwd_diff bwd_diff no_diff typedef typealias groupshared uniform precise centroid vk layout";

/// Besides a `static` that is not `const`, the words that make a global a variable.
const VARIABLE_WORDS: [&str; 3] = ["groupshared", "out", "__global"];

/// What the search needs to know besides the stream.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeadCodeRules {
    pub entry: String,
    /// The directives that a check must start with.
    pub directives: String,
}

pub struct DeadCode<'a> {
    text: &'a str,
    rules: &'a DeadCodeRules,
    declarations: Vec<Declaration<'a>>,
    /// The declarations of each function's name.
    functions: HashMap<&'a str, Vec<usize>>,
    /// Slang warns of a global variable that no function writes, whether or not that function is called.
    unset_globals: HashSet<&'a str>,
    /// One flag for each declaration.
    is_live: Vec<bool>,
    /// The declarations that are never called and inert.
    inert: Vec<usize>,
}

/// Judges what a compiler says of an excerpt with the edited functions in it.
pub struct ExcerptJudge {
    /// For each of its lines: the declaration that it is from.
    lines: Vec<Option<u32>>,
    dead: HashSet<u32>,
}

impl<'a> DeadCode<'a> {
    /// `None` if the stream has no such function.
    pub fn find(text: &'a str, rules: &'a DeadCodeRules) -> Option<Self> {
        let declarations = declarations::split(text)?;
        let mut functions: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, declaration) in declarations.iter().enumerate() {
            if declaration.words.iter().any(|word| UNNAMED_CALLS.contains(word)) || hides_a_name(&declaration.words) {
                return None;
            }
            if let Some(function) = &declaration.function {
                functions.entry(function.name).or_default().push(index);
            }
        }
        let unset_globals = declarations.iter().flat_map(possibly_unset_globals).collect();
        let mut found =
            Self { text, rules, declarations, functions, unset_globals, is_live: Vec::new(), inert: Vec::new() };
        let is_root = |function: &Function| function.is_marked || function.name == rules.entry;
        let roots = found.indices().filter(|index| found.declarations[*index].function.as_ref().is_none_or(is_root));
        found.is_live = found.reached_from(roots.collect());
        found.inert = found.indices().filter(|index| !found.is_live[*index] && found.is_inert(*index)).collect();
        if found.inert.is_empty() { None } else { Some(found) }
    }

    pub fn digests(&self) -> DeclarationDigests {
        let mut live = blake3::Hasher::new();
        live.update(self.rules.directives.as_bytes());
        let mut live_start = 0;
        let mut bodies = Vec::new();
        for &index in &self.inert {
            let declaration = &self.declarations[index];
            let body_start = body(declaration)[0].as_ptr().addr() - self.text.as_ptr().addr();
            live.update(&self.text.as_bytes()[live_start..body_start]).update(b"\0");
            let digest = blake3::hash(&self.text.as_bytes()[body_start..declaration.bytes.end]);
            bodies.push(*digest.as_bytes().first_chunk().expect("a hash is longer"));
            live_start = declaration.bytes.end;
        }
        live.update(&self.text.as_bytes()[live_start..]);
        DeclarationDigests { live: live.finalize().into(), dead: bodies }
    }

    /// `edited` are places in [`DeclarationDigests::dead`].
    /// The excerpt has those functions, and all that could make a compiler speak of them.
    pub fn check(&self, edited: &[usize]) -> (Excerpt, ExcerptJudge) {
        // What a function needs, or leaves undefined, can first be a fault in its caller.
        let mut starts = self.with_callers(edited.iter().map(|body| self.inert[*body]).collect());
        starts.extend(self.indices().filter(|index| self.declarations[*index].function.is_none()));
        let is_kept = self.reached_from(starts);

        let mut code = self.rules.directives.clone();
        let mut lines = vec![None; code.lines().count()];
        for index in self.indices().filter(|index| is_kept[*index]) {
            for line in self.text[self.declarations[index].bytes.clone()].lines() {
                code.extend([line, "\n"]);
                lines.push(Some(index as u32));
            }
        }
        let dead = self.indices().filter(|index| !self.is_live[*index]).map(|index| index as u32).collect();
        (Excerpt { code, ..Excerpt::default() }, ExcerptJudge { lines, dead })
    }

    fn indices(&self) -> std::ops::Range<usize> {
        0..self.declarations.len()
    }

    /// The names of the functions that a declaration may use. An attribute names one in a string.
    fn named_functions(&self, index: usize) -> impl Iterator<Item = &'a str> {
        let words = self.declarations[index].words.iter().map(|word| word.trim_matches('"'));
        words.filter(|word| is_name(word) && self.functions.contains_key(word))
    }

    /// One flag for each declaration.
    fn reached_from(&self, mut pending: Vec<usize>) -> Vec<bool> {
        let mut is_reached = vec![false; self.declarations.len()];
        let mut seen = HashSet::new();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                let new_names = self.named_functions(index).filter(|name| seen.insert(*name));
                pending.extend(new_names.flat_map(|name| &self.functions[name]));
            }
        }
        is_reached
    }

    /// These functions, and all that may call one of them, however indirectly.
    fn with_callers(&self, mut functions: Vec<usize>) -> Vec<usize> {
        let mut callers: HashMap<&str, Vec<usize>> = HashMap::new();
        for index in self.indices().filter(|index| !self.is_live[*index]) {
            for name in self.named_functions(index) {
                callers.entry(name).or_default().push(index);
            }
        }
        let mut next = 0;
        while let Some(&index) = functions.get(next) {
            let name = self.declarations[index].function.as_ref().map(|function| function.name);
            functions.extend(name.and_then(|name| callers.remove(name)).unwrap_or_default());
            next += 1;
        }
        functions
    }

    fn is_inert(&self, index: usize) -> bool {
        let declaration = &self.declarations[index];
        let body = body(declaration);
        let lasts = |word: &&str| {
            word.starts_with("__")
                || word.starts_with('"')
                || TYPE_KEYWORDS.contains(word)
                || LASTING_WORDS.split(' ').any(|lasting| lasting == *word)
                || self.unset_globals.contains(word)
        };
        // The compiler would turn to that one early, and so put the module in another order.
        let names_later_function = self.named_functions(index).any(|name| self.functions[name][0] > index);
        !(body.is_empty() || body.iter().any(lasts) || has_mutable_static(body) || names_later_function)
    }
}

impl ExcerptJudge {
    /// Whether the compiler has said of the check just what it had said of that code before the edit, and nothing of a
    /// function that is never called.
    pub fn confirms(&self, said: &[Message], said_before: &[SharedMessage]) -> bool {
        let is_outside = |before: &SharedMessage| {
            before.declaration().is_some_and(|declaration| !self.lines.contains(&Some(declaration)))
        };
        let expected: Vec<&SharedMessage> = said_before.iter().filter(|before| !is_outside(before)).collect();
        let is_same = |(now, before): (&Message, &SharedMessage)| {
            let declaration = now.line.checked_sub(1).and_then(|line| *self.lines.get(line as usize)?);
            let is_in_live_code = declaration.is_some_and(|declaration| !self.dead.contains(&declaration));
            let has_notes = !now.notes.is_empty() || !before.message.notes.is_empty();
            is_in_live_code && declaration == before.declaration() && now.text == before.message.text && !has_notes
        };
        let has_note_inside = said_before.iter().filter(|before| is_outside(before)).any(|before| {
            before
                .declarations()
                .any(|declaration| self.dead.contains(&declaration) && self.lines.contains(&Some(declaration)))
        });
        said.len() == expected.len() && said.iter().zip(expected).all(is_same) && !has_note_inside
    }
}

/// Empty unless it is a function that has one.
fn body<'d, 'a>(declaration: &'d Declaration<'a>) -> &'d [&'a str] {
    declaration.function.as_ref().map_or(&[], |function| &declaration.words[function.head_length..])
}

/// Whether an attribute spells a function's name in pieces or with escapes.
fn hides_a_name(words: &[&str]) -> bool {
    words.array_windows().any(|[attribute, _, name, next]| {
        attribute.eq_ignore_ascii_case("patchconstantfunc") && (name.contains('\\') || *next != ")")
    })
}

fn has_mutable_static(words: &[&str]) -> bool {
    words.array_windows().any(|[word, next]| *word == "static" && *next != "const")
}

/// Every name that it may declare as a global variable with no initial value, also inside a struct or a namespace.
fn possibly_unset_globals<'a>(declaration: &Declaration<'a>) -> Vec<&'a str> {
    let words = &declaration.words;
    let has_variable = has_mutable_static(words) || words.iter().any(|word| VARIABLE_WORDS.contains(word));
    if declaration.function.is_some() || !has_variable {
        return Vec::new();
    }
    let ends_declarator = |word: &str| matches!(word, ";" | "," | "[" | ":" | "<");
    words.array_windows().filter(|[name, next]| is_name(name) && ends_declarator(next)).map(|[name, _]| *name).collect()
}
