//! Embedded code for C.

use shaderd_cache::Digest;

use super::embedded::{Array, Arrays, CodeTable, KeyNames, joined, number_lines};

const SHARED: &str = r"#include <stdalign.h>

#ifndef SHADERD_CODE_TYPE
#define SHADERD_CODE_TYPE
typedef struct shaderd_code {
    const void* data; /* NULL if there is no such variant. Text ends in a NUL that `size` leaves out. */
    size_t size;      /* in bytes */
    const char* entry_point;
} shaderd_code;

/* `keys` has `axes` numbers for each of the codes, and is sorted. */
static inline shaderd_code shaderd_find_code(const uint32_t* key, size_t axes, const uint32_t* keys,
                                             const shaderd_code* codes, size_t count) {
    const shaderd_code none = {NULL, 0, NULL};
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const uint32_t* row = keys + middle * axes;
        size_t axis = 0;
        while (axis < axes && row[axis] == key[axis]) axis++;
        if (axis == axes) return codes[middle];
        if (row[axis] < key[axis]) low = middle + 1; else high = middle;
    }
    return none;
}
#endif
";

pub struct Code {
    /// The arrays, and what the functions need.
    pub definitions: String,
    /// For each array, its name and its size as a `shaderd_code` has them.
    fields: Vec<String>,
}

impl Code {
    pub fn new(arrays: &Arrays) -> Self {
        // Headers of several projects can then be included together.
        let project = Digest::of(String::from_iter(arrays.keys().copied()).as_bytes());
        let mut code = Self { definitions: SHARED.to_owned(), fields: Vec::new() };
        for (index, array) in arrays.values().enumerate() {
            let name = format!("shaderd_{project:.8}_{index}");
            let (element, items, size) = match array {
                Array::Words(words) => ("uint32_t", number_lines(words, "    "), size_of_val(&words[..])),
                Array::Bytes(bytes) => {
                    ("unsigned char", number_lines(&[bytes, &[0][..]].concat(), "    "), bytes.len())
                }
            };
            code.definitions += &format!("\nalignas(16) static const {element} {name}[] = {{\n{items}}};\n");
            code.fields.push(format!("{name}, {size}"));
        }
        code
    }

    /// A shader with no axes has no key.
    pub fn function(&self, name: &str, table: &CodeTable, key: Option<&KeyNames>) -> String {
        let codes = table
            .rows
            .iter()
            .map(|row| format!("        {{{}, {}}},\n", self.fields[row.array], literal(&row.entry_point)));
        let codes = format!("    static const shaderd_code codes[] = {{\n{}    }};\n", String::from_iter(codes));
        let Some(key) = key else {
            return format!("\nstatic inline shaderd_code {name}(void) {{\n{codes}    return codes[0];\n}}\n");
        };
        let keys = String::from_iter(table.rows.iter().map(|row| format!("        {},\n", joined(row.values))));
        format!(
            "\nstatic inline shaderd_code {name}({} key) {{\n    static const uint32_t keys[] = {{\n{keys}    }};\n{codes}    \
             const uint32_t wanted[] = {{{}}};\n    return shaderd_find_code(wanted, {}, keys, codes, {});\n}}\n",
            key.name,
            joined(key.fields.iter().map(|field| format!("(uint32_t)key.{field}"))),
            key.fields.len(),
            table.rows.len()
        )
    }
}

/// Octal escapes end after three digits, and `?` could start a trigraph.
pub fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
