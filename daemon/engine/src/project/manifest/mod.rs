//! Reads `shaderd.toml`, and points errors at its lines.

mod defines;
mod excerpt;
mod limits;
mod schema;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use shaderd_compiler::Source;
use shaderd_proto::Diagnostic;

pub use self::defines::{Setting, ends_on_its_line, is_identifier, macro_name};
pub(crate) use self::excerpt::Focus;
use self::excerpt::TableIndex;
pub use self::limits::{Limits, mib};
pub(crate) use self::schema::{CompilerTable, Environment, Options, RemoteTable, ShaderTable, Table, TargetTable};
use crate::error::{Error, ErrorKind, Result};
use crate::vfs::ProjectPath;

/// What someone may take for the key of a secret. Its line is not shown.
const SECRET_KEYS: [&str; 7] = ["token", "login", "password", "secret", "api_key", "header", "headers"];

/// For a backslash between double quotes, which TOML takes for the start of an escape.
pub(crate) const BACKSLASH_HINT: &str =
    "between double quotes, `\\` starts an escape; write `/` in a path, or use single quotes";

/// The first whose text is a part of the parser's message is given.
const HINTS: [(&str, &str); 6] = [
    ("map, expected a sequence", "a list of tables has double brackets, as in `[[shader]]`"),
    ("expected a sequence", "a list has brackets even around one value, as in `[1]` or `['lib']`"),
    ("sequence, expected struct", "this table has single brackets, as in `[project]` or `[targets.vk]`"),
    ("expected a map", "a table is written as `{ NAME = 1 }`, or under a heading such as `[targets.vk]`"),
    ("escaped value", BACKSLASH_HINT),
    ("unicode value", BACKSLASH_HINT),
];

pub struct Manifest {
    pub(crate) tables: schema::Tables,
    pub(crate) source: Arc<Source>,
    pub(crate) path: ProjectPath,
    table_index: OnceLock<TableIndex>,
}

impl Manifest {
    pub fn parse(path: ProjectPath, source: Arc<Source>) -> Result<Self> {
        let parsed = toml::from_str(source.text());
        let manifest = Self { tables: schema::Tables::default(), source, path, table_index: OnceLock::new() };
        match parsed {
            Ok(tables) => Ok(Self { tables, ..manifest }),
            Err(fault) => {
                let mut error = manifest.blame(fault.span().unwrap_or_default(), reword(fault.message()));
                if SECRET_KEYS.iter().any(|key| fault.message().starts_with(&format!("unknown field `{key}`"))) {
                    error.diagnostic.source_line = None;
                    error = error.hint(
                        "a secret goes into SHADERD_REMOTE_TOKEN, SHADERD_REMOTE_LOGIN or SHADERD_REMOTE_HEADERS",
                    );
                }
                Err(error)
            }
        }
    }

    /// How many `[[shader]]` tables it has.
    pub fn shader_count(&self) -> usize {
        self.tables.shader.len()
    }

    /// Makes `error` the manifest's fault, at the start of `span`.
    pub(crate) fn blame(&self, span: Range<usize>, mut error: Error) -> Error {
        error.kind = ErrorKind::Invalid;
        self.place(span, &mut error.diagnostic);
        error
    }

    pub(crate) fn place(&self, span: Range<usize>, diagnostic: &mut Diagnostic) {
        let text = self.source.text();
        let before = &text[..text.floor_char_boundary(span.start)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        diagnostic.file = self.path.to_string();
        diagnostic.line = self.line(span.start);
        diagnostic.column = Some(before[line_start..].chars().count() as u32 + 1);
        diagnostic.source_line = text[line_start..].lines().next().map(hide_logins);
        diagnostic.message = hide_logins(&diagnostic.message);
    }

    pub(crate) fn line(&self, offset: usize) -> u32 {
        self.source.text().bytes().take(offset).filter(|byte| *byte == b'\n').count() as u32 + 1
    }
}

/// Draft 7, which the TOML extensions of editors read.
pub fn json_schema() -> String {
    let schema =
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<schema::Tables>();
    format!("{:#}\n", schema.as_value())
}

/// Blanks out `USER:PASSWORD` in each address of a remote, and keeps the columns.
fn hide_logins(text: &str) -> String {
    let mut parts = text.split("://");
    let mut shown = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (login, rest) = part.split_at(part.rfind('@').unwrap_or(0));
        shown += &format!("://{}{rest}", "*".repeat(login.chars().count()));
    }
    shown
}

/// serde says "unknown field `a`, expected one of `b`, `c`".
fn reword(message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split_once(" `").map(|(start, _)| start), quoted.next()) {
        (Some("unknown field"), Some(name)) => Error::unknown("key", name, quoted),
        (Some("unknown variant"), Some(name)) => Error::unknown("value", name, quoted),
        _ => in_words_of_toml(message.trim()),
    }
}

fn in_words_of_toml(message: &str) -> Error {
    let mut reworded = message.replace("missing field", "missing key");
    if let Some(mismatch) = message.strip_prefix("invalid type: ")
        && let Some((found, expected)) = mismatch.rsplit_once(", expected ")
    {
        reworded = format!("expected {}, but found {}", toml_kind(expected), toml_kind(found));
    }
    let error = Error::invalid(reworded);
    match HINTS.iter().find(|(part, _)| message.contains(part)) {
        Some((_, hint)) => error.hint(*hint),
        None => error,
    }
}

fn toml_kind(serde_kind: &str) -> &str {
    match serde_kind {
        "sequence" | "a sequence" => "a list",
        "map" | "a map" => "a table",
        table if table.starts_with("struct ") => "a table",
        other => other,
    }
}
