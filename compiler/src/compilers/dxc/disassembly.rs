//! The syntax of a module's disassembly, which is LLVM 3.7's. DXIL's specification describes the metadata.

use std::collections::HashMap;

/// The operands of each node of metadata, by its name.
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

/// The text of each function that a shader or an export comes to. A library has the others too, until it is optimised.
pub fn live_functions<'a>(disassembly: &'a str, nodes: &Nodes<'a>) -> Vec<&'a str> {
    let texts = disassembly.split("\ndefine ").skip(1).filter_map(|rest| rest.split("\n}").next());
    let mut unreached: HashMap<&str, &str> = texts.filter_map(|text| Some((split_call(text)?.1, text))).collect();
    // A hull shader's properties name its function for patch constants.
    let properties = nodes.operands("!dx.fnprops").into_iter().flat_map(|node| nodes.operands(node));
    let mut pending = Vec::from_iter(properties.map(last_word));
    let is_root = |name: &str, text: &str| !text.starts_with("internal ") || name.contains("_GLOBAL__");
    pending.extend(unreached.iter().filter(|(name, text)| is_root(name, text)).map(|(name, _)| *name));
    let mut live = Vec::new();
    while let Some(name) = pending.pop() {
        let Some(text) = unreached.remove(name) else { continue };
        pending.extend(text.lines().filter_map(|line| Some(split_call(line.split_once(" call ")?.1)?.1)));
        live.push(text);
    }
    live.sort_by_key(|text| text.as_ptr());
    live
}

/// The name in the source of a global or a function such as `@main` or `@"\01?shade@@YAMXZ"`.
pub fn source_name(name: &str) -> &str {
    name.split(['@', '"', '?']).find(|part| !matches!(*part, "" | "\\01")).unwrap_or(name)
}

/// The result's type, the function's name with its `@` and any quotes, and the arguments.
pub fn split_call(text: &str) -> Option<(&str, &str, Vec<&str>)> {
    let (returned, rest) = text.split_at(text.find(" @")? + 1);
    let end = if rest.starts_with("@\"") { rest.find("\"(")? + 1 } else { rest.find('(')? };
    Some((returned.trim_end(), &rest[..end], split_list(&rest[end + 1..])))
}

pub fn last_word(text: &str) -> &str {
    text.rsplit(' ').next().unwrap_or(text)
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
