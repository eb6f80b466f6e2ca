//! index.json, which is also the record of which files shaderd wrote.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use shaderd_cache::Digest;
use shaderd_proto::IndexEntry;

use super::{is_allowed, layout_path};
use crate::error::{Error, Result};
use crate::plan::Variant;

pub const FILE_NAME: &str = "index.json";
const VERSION: u32 = 1;

/// The entries by artifact path.
pub type Listing = BTreeMap<Arc<str>, Arc<Listed>>;

/// One entry, kept as its line of the file: that is smaller than the message, and ready to write.
#[derive(PartialEq, Eq)]
pub struct Listed {
    line: Box<str>,
    /// Of the artifact and of the layout.
    pub digests: [Digest; 2],
    pub stale: bool,
}

impl Listed {
    pub fn new(variant: &Variant, artifact: &str, digests: [Digest; 2], stale: bool) -> Self {
        let name = variant.name();
        let entry = IndexEntry {
            shader: name.shader,
            entry: name.entry,
            stage: variant.family.front.stage.name().to_owned(),
            target: name.target,
            permutation: name.permutation,
            artifact: artifact.to_owned(),
            layout: layout_path(artifact),
            digest: digests[0].to_string(),
            layout_digest: digests[1].to_string(),
            stale: stale.then_some(true),
            layout_changed: None,
        };
        Self::of(&entry, digests)
    }

    pub fn entry(&self) -> IndexEntry {
        serde_json::from_str(&self.line).expect("the line was made from an entry")
    }

    fn of(entry: &IndexEntry, digests: [Digest; 2]) -> Self {
        let line = serde_json::to_string(entry).expect("an entry is plain data").into();
        Self { line, digests, stale: entry.stale == Some(true) }
    }
}

/// Whatever can't be read is left out: those files are then written again, and never removed.
pub fn read(path: &Path) -> Result<Listing> {
    #[derive(Deserialize)]
    struct Index<'a> {
        version: u32,
        #[serde(borrow, default)]
        variants: Vec<&'a RawValue>,
    }
    let bytes = std::fs::read(path).unwrap_or_default();
    let Ok(index) = serde_json::from_slice::<Index>(&bytes) else { return Ok(Listing::new()) };
    if index.version > VERSION {
        return Err(Error::environment(format!(
            "`{}` was written by a newer shaderd (format {})",
            path.display(),
            index.version
        ))
        .hint("upgrade shaderd, or pick another folder with `--out`"));
    }
    let listed = |raw: &&RawValue| {
        let entry: IndexEntry = serde_json::from_str(raw.get()).ok()?;
        let digests = [entry.digest.parse().ok()?, entry.layout_digest.parse().ok()?];
        is_allowed(&entry.artifact).then(|| (entry.artifact.as_str().into(), Listed::of(&entry, digests).into()))
    };
    Ok(index.variants.iter().filter_map(listed).collect())
}

pub fn write<'a>(file: &mut dyn Write, entries: impl Iterator<Item = &'a Listed>) -> io::Result<()> {
    let mut file = io::BufWriter::with_capacity(1 << 16, file);
    write!(file, "{{\"version\": {VERSION}, \"variants\": [")?;
    for (position, listed) in entries.enumerate() {
        write!(file, "{}\n  {}", if position == 0 { "" } else { "," }, listed.line)?;
    }
    file.write_all(b"\n]}\n")?;
    file.flush()
}
