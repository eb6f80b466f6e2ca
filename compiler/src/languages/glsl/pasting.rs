//! Finds the names that `##` could make in a unit, without expanding any macro.

use std::collections::HashSet;

use super::lexer::is_name;
use super::vocabulary::TELLING_WORDS;
use crate::languages::name::{can_be_pasted, is_word_byte};

/// This runs with no time limit around it, and each name costs the square of its length.
const MAX_NAME_BYTES: usize = 128;
const MAX_NAMES: usize = 2048;

/// glslang's own macros expand to numbers that no file has.
const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];

/// Those of the unit's words that are two or more of its words in a row. A name that it has nowhere can't be
/// declared by, or lead to, anything that is written out. `None` if there are too many.
pub fn pastable_names<'a>(words: impl Iterator<Item = &'a str>) -> Option<Vec<&'a str>> {
    let is_fragment = |word: &&str| word.bytes().all(is_word_byte);
    let fragments: HashSet<&str> = words.filter(is_fragment).chain(DIGITS).collect();
    let candidates = fragments.iter().copied().filter(|word| is_name(word)).chain(TELLING_WORDS);
    let has_parts = |name: &str| can_be_pasted(name, |part| part.len() < name.len() && fragments.contains(part));
    let names: Vec<&str> = candidates.filter(|name| name.len() > MAX_NAME_BYTES || has_parts(name)).collect();
    if names.len() > MAX_NAMES { None } else { Some(names) }
}
