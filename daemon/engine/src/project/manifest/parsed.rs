//! A manifest with its text, so that an error can point at its lines.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use shaderd_compiler::Source;
use shaderd_proto::Diagnostic;

use super::table_index::TableIndex;
use super::{schema, wording};
use crate::error::{Error, ErrorKind, Result};
use crate::project::manifest::RemoteTable;
use crate::vfs::ProjectPath;

/// What someone may take for the key of a secret. Its line is not shown.
const SECRET_KEYS: [&str; 7] = ["token", "login", "password", "secret", "api_key", "header", "headers"];

pub struct Manifest {
    pub(crate) tables: schema::Tables,
    pub(crate) source: Arc<Source>,
    pub(crate) path: ProjectPath,
    pub(super) table_index: OnceLock<TableIndex>,
}

impl Manifest {
    pub fn parse(path: ProjectPath, source: Arc<Source>) -> Result<Self> {
        let parsed = toml::from_str(source.text());
        let manifest = Self { tables: schema::Tables::default(), source, path, table_index: OnceLock::new() };
        match parsed {
            Ok(tables) => Ok(Self { tables, ..manifest }),
            Err(fault) => {
                let (span, text) = (fault.span().unwrap_or_default(), manifest.source.text());
                let start = text.floor_char_boundary(span.start);
                let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
                let mut error = manifest.blame(span, wording::reword(fault.message(), &text[..line_end]));
                if may_hold_secret(&text[..line_end]) {
                    error.diagnostic.source_line = None;
                }
                let key = key_of(text[..line_end].rsplit('\n').next().unwrap_or_default());
                if SECRET_KEYS
                    .iter()
                    .any(|secret| *secret == key || fault.message().starts_with(&format!("unknown field `{secret}`")))
                {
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

/// Whether the last line of `text`, which does not parse, may have one. Under `[remote]` any unknown key may be meant for it.
fn may_hold_secret(text: &str) -> bool {
    let line = text.rsplit('\n').next().unwrap_or_default().to_lowercase();
    let heading = text.lines().rev().map(str::trim_start).find(|line| line.starts_with('['));
    let is_remote = heading.is_some_and(|heading| heading.contains("remote")) || key_of(&line).starts_with("remote");
    let has_known_key =
        || schemars::schema_for!(RemoteTable).pointer(&format!("/properties/{}", key_of(&line))).is_some();
    let mut words = line.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.any(|word| SECRET_KEYS.contains(&word)) || (is_remote && !has_known_key() && !line.contains("://"))
}

fn key_of(line: &str) -> &str {
    line.split(['=', ':']).next().unwrap_or_default().trim()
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
