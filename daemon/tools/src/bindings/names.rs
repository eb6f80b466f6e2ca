//! Identifiers from any text. They hold only ASCII letters, digits and `_`, so no name can become code.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    Rust,
    C,
}

pub fn notice(embeds: bool) -> String {
    format!("Written by `shaderd {}`. Do not edit.", if embeds { "embed" } else { "bindings" })
}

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

/// The macros of `windows.h` and of what it includes that are in lower case, or are plain words.
const MACROS_OF_WINDOWS: &str = "abnormal_termination cdecl ctlFirst ctlLast environ exception_code exception_info far h_addr \
    h_errno hyper interface near pascal pshHelp s_addr s_host s_imp s_impno s_lh s_net small stderr stdin stdout sys_errlist \
    sys_nerr ABSOLUTE ALTERNATE BLACKNESS CALLBACK CONST DELETE DIFFERENCE DOMAIN DUPLICATE ERROR FALSE FAR HALFTONE IGNORE IN \
    INFINITE INTERFACE NEAR OPAQUE OPTIONAL OUT PASSTHROUGH PLANES PURE REGISTERED RELATIVE STRICT SYNCHRONIZE TECHNOLOGY THIS \
    TRANSPARENT TRUE UNALIGNED VOID WHITENESS WINDING";
/// With a number after them, as in `rad1`, these are the macros for the controls of its dialogs.
const CONTROLS_OF_WINDOWS: &str = "chx cmb ctl edt frm grp ico lst psh rad rct scr stc";

/// A name is words, for each language to join in its own way.
pub struct Named<T> {
    pub words: String,
    pub value: T,
}

/// The text, if the language takes it for an identifier, and otherwise the nearest that it does take.
pub fn identifier(text: &str, language: Language) -> String {
    let mut name = plain(text).trim_start_matches('_').to_owned();
    if name.is_empty() {
        name.push('0');
    }
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name.insert(0, '_');
    }
    if is_reserved(&name) || (language == Language::C && is_macro_of_windows(&name)) {
        name.push('_');
    }
    name
}

fn is_reserved(name: &str) -> bool {
    is_among(RESERVED, name) || RESERVED_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn is_macro_of_windows(name: &str) -> bool {
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_numbered = matches!(name.as_bytes().get(stem.len()), Some(b'1'..=b'9'));
    is_among(MACROS_OF_WINDOWS, name) || (is_numbered && is_among(CONTROLS_OF_WINDOWS, stem))
}

fn is_among(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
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
