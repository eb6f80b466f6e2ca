//! The metadata in a module's disassembly, which DXIL's specification describes.

use std::collections::HashMap;

/// The operands of each node, by its name.
pub struct Nodes<'a>(HashMap<&'a str, &'a str>);

impl<'a> Nodes<'a> {
    pub fn read(disassembly: &'a str) -> Self {
        let definitions = disassembly.lines().filter_map(|line| line.split_once(" = "));
        Self(
            definitions
                .filter_map(|(name, value)| Some((name, value.strip_prefix("!{")?.strip_suffix('}')?)))
                .collect(),
        )
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.0.get(name).copied()
    }

    /// Empty for `null`.
    pub fn operands(&self, name: &str) -> Vec<&'a str> {
        self.text(name).map(split_list).unwrap_or_default()
    }
}

/// Splits at the commas that are outside all brackets and quotes, and stops at a bracket that closes the list.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let (mut start, mut end, mut depth, mut is_quoted) = (0, text.len(), 0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth > 0 => depth -= 1,
            b')' | b';' if depth == 0 => {
                end = at;
                break;
            }
            b',' if depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(text[start..end].trim());
    items
}
