//! Reads the slots and structs of text that a compiler has written. It knows that compiler's style, and not the language.

pub mod hlsl;
pub mod metal;
pub mod structs;

/// A name without the number that Slang appends to it.
pub fn source_name(emitted: &str) -> &str {
    match emitted.rsplit_once('_') {
        Some((name, number)) if number.parse::<u32>().is_ok() => name,
        _ => emitted,
    }
}

/// The lines that have `needle`. A pattern is slow over a whole shader.
fn lines_with<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter(move |line| line.contains(needle))
}
