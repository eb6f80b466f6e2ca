//! The code that `embed` adds to the bindings, and the tables that find it.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use shaderd_engine::Result;
use shaderd_proto::{Axis, Family, Layout};

use crate::Catalog;

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203u32.to_le_bytes();

/// Each different artifact, by its digest.
pub type Arrays<'a> = IndexMap<&'a str, Array>;

pub enum Array {
    /// SPIR-V, which graphics APIs take as words.
    Words(Vec<u32>),
    Bytes(Vec<u8>),
}

/// The variants of one entry point for one target.
pub struct CodeTable<'a> {
    /// Its function's name: `code`, and then what tells it from the shader's other tables.
    pub words: String,
    pub axes: &'a [Axis],
    /// Its arrays are all words, and not bytes.
    pub has_words: bool,
    /// Sorted by their values.
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    /// The position of its value on each axis.
    pub values: &'a [u32],
    /// Its place among the arrays.
    pub array: usize,
    pub entry_point: String,
}

/// `families` are those of one shader. One with no variant gets no table. Their code is added to `arrays`.
pub fn code_tables<'a>(
    catalog: &Catalog,
    families: &[&'a Family],
    layouts: &HashMap<&str, Layout>,
    arrays: &mut Arrays<'a>,
) -> Result<Vec<CodeTable<'a>>> {
    let differ_in =
        |field: fn(&Family) -> &String| HashSet::<_>::from_iter(families.iter().map(|each| field(each))).len() > 1;
    let mut tables = Vec::new();
    for family in families.iter().filter(|family| !family.variants.is_empty()) {
        let mut rows = Vec::new();
        for variant in &family.variants {
            let array = match arrays.get_index_of(variant.digest.as_str()) {
                Some(known) => known,
                None => arrays.insert_full(&variant.digest, Array::of(catalog.code(variant)?)).0,
            };
            let entry_point = layouts[variant.layout_digest.as_str()].entry_point.clone();
            rows.push(Row { values: &variant.values, array, entry_point });
        }
        rows.sort_by_key(|row| row.values);
        let entry = if differ_in(|each| &each.entry) { family.entry.as_str() } else { "" };
        let target = if differ_in(|each| &each.target) { family.target.as_str() } else { "" };
        let has_words = matches!(arrays[rows[0].array], Array::Words(_));
        tables.push(CodeTable { words: format!("code {entry} {target}"), axes: &family.axes, has_words, rows });
    }
    Ok(tables)
}

impl Array {
    fn of(code: Vec<u8>) -> Self {
        match code.as_chunks() {
            (words @ [SPIRV_MAGIC, ..], []) => Self::Words(words.iter().copied().map(u32::from_le_bytes).collect()),
            _ => Self::Bytes(code),
        }
    }
}

/// What a key type and its fields are called in the output.
pub struct KeyNames<'a> {
    pub axes: &'a [Axis],
    pub name: String,
    pub fields: Vec<String>,
}

/// The items of an array, as both C and Rust take them.
pub fn number_lines<T: std::fmt::LowerHex>(numbers: &[T], indent: &str) -> String {
    const BYTES_PER_LINE: usize = 32;
    let line = |numbers: &[T]| {
        let items: String = numbers.iter().map(|number| format!("{number:#x},")).collect();
        format!("{indent}{items}\n")
    };
    numbers.chunks(BYTES_PER_LINE / size_of::<T>()).map(line).collect()
}

/// Such as `1, 0, 2`.
pub fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}
