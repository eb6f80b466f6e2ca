//! Reads `shaderd.toml`, and points errors at its lines.

pub mod defines;
pub mod schema;

use std::ops::Range;
use std::sync::Arc;

use shaderd_compiler::Source;

use crate::error::{Error, Kind, Result};

pub struct Manifest {
    pub tables: schema::Tables,
    pub source: Arc<Source>,
    pub file_name: String,
}

impl Manifest {
    pub fn parse(file_name: &str, source: Arc<Source>) -> Result<Self> {
        let parsed = toml::from_str(source.text());
        let manifest = Self { tables: schema::Tables::default(), source, file_name: file_name.to_owned() };
        match parsed {
            Ok(tables) => Ok(Self { tables, ..manifest }),
            Err(error) => Err(manifest.blame(error.span().unwrap_or_default(), reword(error.message()))),
        }
    }

    /// Places `error` at the start of `span`.
    pub fn blame(&self, span: Range<usize>, mut error: Error) -> Error {
        let text = self.source.text();
        let before = &text[..text.floor_char_boundary(span.start)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        error.kind = Kind::Invalid;
        error.diagnostic.file = self.file_name.clone();
        error.diagnostic.line = self.line(span.start);
        error.diagnostic.column = Some(before[line_start..].chars().count() as u32 + 1);
        error.diagnostic.source_line = text[line_start..].lines().next().map(str::to_owned);
        error
    }

    pub fn line(&self, offset: usize) -> u32 {
        self.source.text().bytes().take(offset).filter(|byte| *byte == b'\n').count() as u32 + 1
    }
}

/// Draft 7, which the TOML extensions of editors read.
pub fn json_schema() -> String {
    let schema =
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<schema::Tables>();
    format!("{:#}\n", schema.as_value())
}

/// serde says "unknown field `a`, expected one of `b`, `c`".
fn reword(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split_once(" `").map(|(start, _)| start), quoted.next()) {
        (Some("unknown field"), Some(name)) => Error::unknown("key", name, quoted),
        (Some("unknown variant"), Some(name)) => Error::unknown("value", name, quoted),
        _ => Error::invalid(message.trim().replace("missing field", "missing key")),
    }
}
