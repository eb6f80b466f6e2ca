//! A shader's name, from its table's template.

use shaderd_compiler::EntryPoint;
use shaderd_compiler::template::{self, Segment};

use super::output_path::Field;
use crate::error::{Error, Result};
use crate::vfs::ProjectPath;

/// Stands in for a stage or an entry point that is not yet known. No real name can hold it.
const UNKNOWN: &str = "\0";

/// What is known of a source's names before its entry points are.
#[derive(Clone)]
pub enum NamePattern {
    Exact(String),
    Between { start: String, end: String },
}

impl NamePattern {
    pub const ANY: Self = Self::Between { start: String::new(), end: String::new() };

    pub fn new(template: Option<&str>, source: &ProjectPath) -> Result<Self> {
        let Some(template) = template else { return Ok(Self::Exact(source.to_string())) };
        let name = fill(template, &fields(source, UNKNOWN, UNKNOWN))?;
        Ok(match (name.split_once(UNKNOWN), name.rsplit_once(UNKNOWN)) {
            (Some((start, _)), Some((_, end))) => Self::Between { start: start.to_owned(), end: end.to_owned() },
            _ => Self::Exact(name),
        })
    }

    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(exact) => name == exact,
            Self::Between { start, end } => name.starts_with(start) && name.ends_with(end),
        }
    }
}

pub fn shader_name(template: &str, fields: &[Field]) -> Result<String> {
    let name = fill(template, fields)?;
    if name.is_empty() || name.contains(char::is_control) {
        return Err(Error::invalid("a shader's name can't be empty or hold control characters"));
    }
    Ok(name)
}

pub fn source_fields<'a>(source: &'a ProjectPath, entry: &'a EntryPoint) -> [Field<'a>; 5] {
    fields(source, entry.stage.name(), &entry.name)
}

fn fields<'a>(source: &'a ProjectPath, stage: &'a str, entry: &'a str) -> [Field<'a>; 5] {
    let (dir, file) = source.rsplit_once('/').unwrap_or(("", source));
    [
        Field { name: "dir", value: dir },
        Field { name: "file", value: file },
        Field { name: "stem", value: file.rsplit_once('.').map_or(file, |(stem, _)| stem) },
        Field { name: "stage", value: stage },
        Field { name: "entry", value: entry },
    ]
}

fn fill(template: &str, fields: &[Field]) -> Result<String> {
    let mut name = String::new();
    for Segment { text, placeholder } in template::split(template).map_err(Error::invalid)? {
        name += text;
        let Some(placeholder) = placeholder else { continue };
        let unknown = || Error::unknown("placeholder", placeholder, fields.iter().map(|field| field.name));
        name += fields.iter().find(|field| field.name == placeholder).ok_or_else(unknown)?.value;
    }
    Ok(name)
}
