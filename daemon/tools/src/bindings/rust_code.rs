//! Embedded code for Rust.

use super::embedded::{Array, Arrays, CodeTable, KeyNames, joined, number_lines};

/// No shader's module starts with `_` and a letter.
pub const MODULE: &str = "_embedded";

const SHARED: &str = "\
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code<T: 'static> {
    /// The words of SPIR-V, or the bytes of any other format. They are aligned to 16 bytes.
    pub data: &'static [T],
    pub entry_point: &'static str,
}

#[repr(C, align(16))]
pub struct Aligned<T>(pub T);
";

/// The items of [`MODULE`].
pub fn definitions(arrays: &Arrays) -> String {
    let mut text = SHARED.to_owned();
    for (index, array) in arrays.values().enumerate() {
        let (element, length, value) = match array {
            Array::Words(words) => ("u32", words.len(), format!("[\n{}]", number_lines(words, "    "))),
            // rustc reads one literal much faster than a list.
            Array::Bytes(bytes) => ("u8", bytes.len(), format!("*b\"{}\"", bytes.escape_ascii())),
        };
        text += &format!("\npub static CODE_{index}: Aligned<[{element}; {length}]> = Aligned({value});\n");
    }
    text
}

/// A shader with no axes has no key, and always has its code.
pub fn function(name: &str, table: &CodeTable, key: Option<&KeyNames>) -> String {
    let code_type = format!("super::{MODULE}::Code<{}>", if table.has_words { "u32" } else { "u8" });
    let code = |position: usize| {
        let row = &table.rows[position];
        let entry_point = row.entry_point.escape_default();
        format!(
            "super::{MODULE}::Code {{ data: &super::{MODULE}::CODE_{}.0, entry_point: \"{entry_point}\" }}",
            row.array
        )
    };
    let Some(key) = key else { return format!("\npub fn {name}() -> {code_type} {{\n    {}\n}}\n", code(0)) };
    let rows = table
        .rows
        .iter()
        .enumerate()
        .map(|(position, row)| format!("        ([{}], {}),\n", joined(row.values), code(position)));
    format!(
        "\npub fn {name}(key: {}) -> ::core::option::Option<{code_type}> {{\n    \
         static ROWS: [([u32; {}], {code_type}); {}] = [\n{}    ];\n    \
         ROWS.binary_search_by_key(&[{}], |row| row.0).ok().map(|found| ROWS[found].1)\n}}\n",
        key.name,
        key.fields.len(),
        table.rows.len(),
        String::from_iter(rows),
        joined(key.fields.iter().map(|field| format!("key.{field} as u32"))),
    )
}
