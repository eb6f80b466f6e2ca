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

/// Whether `name` is some of the fragments, one after another.
pub fn can_be_pasted_from(name: &str, fragments: &[&str]) -> bool {
    can_be_pasted(name, |part| fragments.contains(&part))
}

/// The same, for fragments that are too many to list.
pub fn can_be_pasted(name: &str, is_fragment: impl Fn(&str) -> bool) -> bool {
    let mut is_reached = vec![false; name.len() + 1];
    is_reached[0] = true;
    for start in 0..name.len() {
        for end in start + 1..=name.len() {
            if is_reached[start] && !is_reached[end] {
                is_reached[end] = name.get(start..end).is_some_and(&is_fragment);
            }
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
