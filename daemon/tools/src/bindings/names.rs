//! Identifiers from any text. They hold only ASCII letters, digits and `_`, so no name can become code.

use std::collections::HashSet;

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

/// Of Rust, C and C++, with the macros that C compilers and the included headers define.
const RESERVED: &str = "abstract alignas alignof and and_eq as asm assert async auto await become bitand bitor bool box break \
    case catch char class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue crate \
    decltype default delete do double dyn dynamic_cast else enum EOF errno explicit export extern false final float fn for friend gen \
    goto i386 if impl in inline int let linux long loop macro match mod move mut mutable namespace new noexcept not not_eq NULL \
    nullptr offsetof operator or or_eq override priv private protected pub public ref register reinterpret_cast requires restrict \
    return self Self short signed sizeof static static_assert static_cast struct super switch template this thread_local throw \
    trait true try type typedef typeid typename typeof typeof_unqual union unix unsafe unsigned unsized use using virtual void \
    volatile where while xor xor_eq yield";
const RESERVED_ENDINGS: [&str; 4] = ["_t", "_MAX", "_MIN", "_WIDTH"];

/// A name is words, for each language to join in its own way.
pub struct Named<T> {
    pub words: String,
    pub value: T,
}

/// Hands out each identifier once.
#[derive(Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    pub fn claim(&mut self, text: &str) -> String {
        let mut name = plain(text).trim_start_matches('_').to_owned();
        if name.is_empty() {
            name.push('0');
        }
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            name.insert(0, '_');
        }
        if is_reserved(&name) {
            name.push('_');
        }
        self.unique(name)
    }

    pub fn padding(&mut self, offset: u64) -> String {
        self.unique(format!("_pad{offset}"))
    }

    fn unique(&mut self, name: String) -> String {
        let mut candidate = name.clone();
        let mut number = 1;
        while self.0.contains(&candidate) {
            number += 1;
            candidate = format!("{name}_{number}");
        }
        self.0.insert(candidate.clone());
        candidate
    }
}

fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').any(|word| word == name) || RESERVED_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn snake(text: &str) -> String {
    plain(text).to_snake_case()
}

pub fn shouty(text: &str) -> String {
    plain(text).to_shouty_snake_case()
}

pub fn camel(text: &str) -> String {
    plain(text).to_upper_camel_case()
}

/// An axis's value as words, which tell -1 from 1 and 1.5 from 15.
pub fn value_words(value: &str) -> String {
    value.replace('-', " minus ").replace('.', "p")
}

/// Text that can neither end a comment nor continue it.
pub fn comment(text: &str) -> String {
    text.replace(|character: char| !character.is_ascii_alphanumeric() && !" _-.,=[]()".contains(character), "_")
}

fn plain(text: &str) -> String {
    text.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}
