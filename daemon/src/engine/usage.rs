//! The record of which variants were asked for: for each project, a file of JSON lines beside the cache.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use shaderd_cache::Digest;
use shaderd_proto::VariantName;

use super::Call;
use crate::error::{Error, Result};
use crate::lock;
use crate::plan::Variant;

impl Call<'_> {
    /// A failure to record is no reason to keep a shader from an engine.
    pub fn record_usage<'v>(&self, variants: impl IntoIterator<Item = &'v Variant>) {
        let mut requested = lock(&self.session.requested);
        let new = variants.into_iter().filter(|variant| requested.insert((*variant).clone()));
        let lines: Vec<String> =
            new.map(|variant| serde_json::to_string(&variant.name()).expect("a name is plain data")).collect();
        if !lines.is_empty()
            && let Err(error) = self.append_usage(lines)
        {
            tracing::warn!("cannot record usage: {error}");
        }
    }

    pub fn usage(&self, clear: bool) -> Result<Vec<VariantName>> {
        let text = self.read_usage().map_err(Error::cache)?;
        if clear && !text.is_empty() {
            fs_err::remove_file(self.usage_path()).map_err(Error::cache)?;
            self.engine.sessions().iter().for_each(|session| lock(&session.requested).clear());
        }
        let names: BTreeMap<_, _> =
            text.lines().filter_map(|line| Some((line, serde_json::from_str(line).ok()?))).collect();
        Ok(names.into_values().collect())
    }

    fn append_usage(&self, mut lines: Vec<String>) -> io::Result<()> {
        let (path, recorded) = (self.usage_path(), self.read_usage()?);
        let recorded: std::collections::HashSet<&str> = recorded.lines().collect();
        lines.retain(|line| !recorded.contains(line.as_str()));
        let mut file =
            shaderd_cache::creating_parent(&path, || fs_err::OpenOptions::new().create(true).append(true).open(&path))?;
        // The newline comes first, in case a killed process left half a line.
        file.write_all(lines.iter().flat_map(|line| ["\n", line]).collect::<String>().as_bytes())
    }

    fn read_usage(&self) -> io::Result<String> {
        match fs_err::read(self.usage_path()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            bytes => Ok(String::from_utf8_lossy(&bytes?).into_owned()),
        }
    }

    fn usage_path(&self) -> PathBuf {
        let project = Digest::of(self.session.manifest.as_os_str().as_encoded_bytes());
        self.engine.cache.folder().join("usage").join(format!("{project:.32}.jsonl"))
    }
}
