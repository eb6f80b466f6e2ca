//! Identifiers, and those that glslang keeps for itself.

/// The macros through which a position reaches the code.
pub const POSITION_MACROS: [&str; 2] = ["__LINE__", "__FILE__"];

/// An identifier, by a hash that is cheap to compare and look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u64);

impl nohash_hasher::IsEnabled for Name {}

impl Name {
    pub fn of(text: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether `name` is some fragments, one after another.
pub fn can_be_pasted(name: &str, is_fragment: impl Fn(&str) -> bool) -> bool {
    let mut is_reached = vec![false; name.len() + 1];
    is_reached[0] = true;
    for start in 0..name.len() {
        if !is_reached[start] {
            continue;
        }
        for (end, reaches_end) in is_reached.iter_mut().enumerate().skip(start + 1) {
            *reaches_end = *reaches_end || name.get(start..end).is_some_and(&is_fragment);
        }
    }
    is_reached[name.len()]
}

/// Whether glslang may define this macro itself.
pub fn is_predefined(name: &str) -> bool {
    name.starts_with("GL_") || matches!(name, "VULKAN" | "__VERSION__") || POSITION_MACROS.contains(&name)
}

/// Whether glslang may have something to say about a macro of this name.
pub fn is_reserved(name: &str) -> bool {
    is_predefined(name) || name.contains("__") || name == "defined"
}
