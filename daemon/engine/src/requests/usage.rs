//! The record of which variants were asked for: for each project, a file of JSON lines beside the cache.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shaderd_cache::{Digest, lock};
use shaderd_proto::VariantName;

use super::call::Call;
use crate::error::{Error, Result};
use crate::project::Variant;

/// A failure to record is no reason to keep a shader from an engine.
pub fn record<'v>(call: &Call, variants: impl IntoIterator<Item = &'v Variant>) {
    let mut requested = lock(&call.session.requested);
    let mut lines = Vec::new();
    for variant in variants {
        if requested.insert(variant.clone()) {
            lines.push(serde_json::to_string(&variant.name()).expect("a name is plain data"));
        }
    }
    if !lines.is_empty()
        && let Err(error) = append(&record_path(call), &lines)
    {
        tracing::warn!("cannot record usage: {error}");
    }
}

pub fn list(call: &Call, clear: bool) -> Result<Vec<VariantName>> {
    let path = record_path(call);
    let text = read(&path).map_err(Error::cache)?;
    if clear && !text.is_empty() {
        shaderd_cache::remove_file(&path).map_err(Error::cache)?;
        for session in call.engine.sessions() {
            lock(&session.requested).clear();
        }
    }
    let lines: BTreeSet<&str> = text.lines().collect();
    Ok(lines.into_iter().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

fn append(path: &Path, lines: &[String]) -> io::Result<()> {
    let recorded = read(path)?;
    let recorded: HashSet<&str> = recorded.lines().collect();
    let new = lines.iter().filter(|line| !recorded.contains(line.as_str()));
    // The newline comes first, in case a killed process left half a line.
    let text: String = new.flat_map(|line| ["\n", line]).collect();
    let open = || fs_err::OpenOptions::new().create(true).append(true).open(path);
    shaderd_cache::creating_parent(path, open)?.write_all(text.as_bytes())
}

fn read(path: &Path) -> io::Result<String> {
    match fs_err::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        bytes => Ok(String::from_utf8_lossy(&bytes?).into_owned()),
    }
}

fn record_path(call: &Call) -> PathBuf {
    let project = Digest::of(call.session.manifest().as_os_str().as_encoded_bytes());
    call.engine.cache.folder().join("usage").join(format!("{project:.32}.jsonl"))
}
