//! index.json, which is also the record of which files shaderd wrote.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use shaderd_cache::Digest;
use shaderd_proto::{IndexEntry, VariantName};

use super::folder::read_if_file;
use crate::error::{Error, Result};
use crate::project::{Variant, is_allowed_output, layout_path};
use crate::vfs::tidy_native;

const VERSION: u32 = 1;

/// The entries by artifact path.
pub type Listing = BTreeMap<Arc<str>, Arc<Listed>>;

/// One entry without its paths. A project can have a million, so it is kept small.
#[derive(PartialEq, Eq)]
pub struct Listed {
    /// A JSON array of its shader, entry point, stage, target and permutation.
    name: Box<str>,
    pub contents: Contents,
    pub stale: bool,
}

/// What a variant's files hold.
#[derive(Clone, PartialEq, Eq)]
pub struct Contents {
    pub code: Digest,
    pub layout: Digest,
    pub pdb: Option<Box<PdbFile>>,
}

/// Variants with the same code, such as the entry points of a library, share one.
#[derive(Clone, PartialEq, Eq)]
pub struct PdbFile {
    pub hash: [u8; 16],
    pub digest: Digest,
}

impl Contents {
    /// The path and the digest of each file.
    pub fn files(&self, artifact: &str) -> Vec<(String, Digest)> {
        let mut files = vec![(artifact.to_owned(), self.code), (layout_path(artifact), self.layout)];
        files.extend(self.pdb.as_ref().map(|pdb| (pdb.path(artifact), pdb.digest)));
        files
    }

    fn listed_in(entry: &IndexEntry) -> Option<Self> {
        let pdb = || {
            let name = entry.pdb.as_ref()?.rsplit('/').next()?.strip_suffix(".pdb")?;
            let hash = u128::from_str_radix(name, 16).ok()?.to_be_bytes();
            Some(PdbFile { hash, digest: entry.pdb_digest.as_ref()?.parse().ok()? }.into())
        };
        Some(Self { code: entry.digest.parse().ok()?, layout: entry.layout_digest.parse().ok()?, pdb: pdb() })
    }
}

impl PdbFile {
    /// It lies beside the artifact, under the name that the code has for it.
    pub(super) fn path(&self, artifact: &str) -> String {
        let folder = artifact.rfind('/').map_or("", |slash| &artifact[..=slash]);
        format!("{folder}{:032x}.pdb", u128::from_be_bytes(self.hash))
    }
}

impl Listed {
    pub(super) fn new(variant: &Variant, contents: Contents, stale: bool) -> Self {
        let VariantName { shader, entry, target, permutation } = variant.name();
        let stage = variant.family.entry.stage.name().to_owned();
        Self::of(
            &IndexEntry { shader, entry, stage, target, permutation, stale: Some(stale), ..IndexEntry::default() },
            contents,
        )
    }

    pub(super) fn made_stale(&self) -> Self {
        Self { name: self.name.clone(), contents: self.contents.clone(), stale: true }
    }

    pub fn entry(&self, artifact: &str) -> IndexEntry {
        let line = serde_json::to_string(&self.line(artifact)).expect("a line is plain data");
        serde_json::from_str(&line).expect("the line was made from an entry")
    }

    fn of(listed: &IndexEntry, contents: Contents) -> Self {
        let IndexEntry { shader, entry, stage, target, permutation, .. } = listed;
        let name = serde_json::to_string(&(shader, entry, stage, target, permutation)).expect("a name is plain data");
        Self { name: name.into(), contents, stale: listed.stale() }
    }

    fn line<'a>(&'a self, artifact: &'a str) -> IndexLine<'a> {
        let [shader, entry, stage, target, permutation] =
            serde_json::from_str(&self.name).expect("it was written here");
        let Contents { code, layout, pdb } = &self.contents;
        IndexLine {
            shader,
            entry,
            stage,
            target,
            permutation,
            artifact,
            layout: layout_path(artifact),
            digest: code.to_string(),
            layout_digest: layout.to_string(),
            pdb: pdb.as_ref().map(|pdb| pdb.path(artifact)),
            pdb_digest: pdb.as_ref().map(|pdb| pdb.digest.to_string()),
            stale: self.stale,
        }
    }
}

/// An [`IndexEntry`] as it is written.
#[derive(Serialize)]
struct IndexLine<'a> {
    shader: &'a RawValue,
    entry: &'a RawValue,
    stage: &'a RawValue,
    target: &'a RawValue,
    permutation: &'a RawValue,
    artifact: &'a str,
    layout: String,
    digest: String,
    layout_digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pdb: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pdb_digest: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stale: bool,
}

/// An entry that can't be parsed is left out: its files are then written again, and never removed.
pub fn read(path: &Path) -> Result<Listing> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    #[derive(Deserialize)]
    struct Index<'a> {
        #[serde(borrow)]
        variants: Vec<&'a RawValue>,
    }
    let bytes = read_if_file(path).map_err(Error::output)?.unwrap_or_default();
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let version = serde_json::from_str(&text).ok().map(|Header { version }| version);
    if let Some(version) = version.filter(|version| *version > VERSION) {
        return Err(Error::environment(format!(
            "`{}` was written by a newer shaderd (format {version})",
            path.display()
        ))
        .hint("upgrade shaderd, or pick another folder with `--out`"));
    }
    let Some(index) = version.and(serde_json::from_str::<Index>(&text).ok()) else {
        return if is_remnant(&text) { Ok(Listing::new()) } else { Err(foreign(path)) };
    };
    let listed = |raw: &&RawValue| {
        let entry: IndexEntry = serde_json::from_str(raw.get()).ok()?;
        if !is_allowed_output(&entry.artifact) {
            return None;
        }
        Some((entry.artifact.as_str().into(), Listed::of(&entry, Contents::listed_in(&entry)?).into()))
    };
    let listing = Listing::from_iter(index.variants.iter().filter_map(listed));
    let is_ours = !listing.is_empty() || index.variants.is_empty() || is_remnant(&text);
    if is_ours { Ok(listing) } else { Err(foreign(path)) }
}

/// Whether it could be what a crash or a bad merge has left of an index.
fn is_remnant(text: &str) -> bool {
    let text = text.trim_matches(|character: char| character == '\0' || character.is_whitespace());
    opening().starts_with(text) || text.starts_with(&(opening() + "\n  {\"")) || text.contains("\"layout_digest\":")
}

fn foreign(path: &Path) -> Error {
    Error::invalid(format!(
        "cannot write the index of the outputs to `{}`: shaderd did not write that file",
        tidy_native(path)
    ))
    .hint("pick another folder with `out` or `--out`, or move the file away")
}

fn opening() -> String {
    format!("{{\"version\": {VERSION}, \"variants\": [")
}

pub fn write<'a>(file: &mut dyn Write, entries: impl Iterator<Item = (&'a str, &'a Listed)>) -> io::Result<()> {
    let mut file = io::BufWriter::with_capacity(1 << 16, file);
    file.write_all(opening().as_bytes())?;
    for (position, (artifact, listed)) in entries.enumerate() {
        file.write_all(if position == 0 { b"\n  " } else { b",\n  " })?;
        serde_json::to_writer(&mut file, &listed.line(artifact))?;
    }
    file.write_all(b"\n]}\n")?;
    file.flush()
}
