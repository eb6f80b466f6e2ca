//! What is remembered of a file or folder that shaderd writes. It is kept apart from those, which people ship and compare.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{DataFolder, name_for};
use crate::sys;

/// No other process can open it until it is dropped.
pub struct PathRecord<T> {
    file: fs_err::File,
    subject: PathBuf,
    pub value: T,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    subject: PathBuf,
    value: T,
}

impl<T: Default + Serialize + DeserializeOwned> PathRecord<T> {
    /// Each type has a `kind` of its own. A record that is missing or damaged has the default value.
    pub fn open(data: &DataFolder, kind: &str, subject: &Path) -> io::Result<Self> {
        let subject = sys::real_path(subject)?;
        let records = data.0.join(kind);
        let path = records.join(name_for(&subject)).with_extension("json");
        if !path.exists() {
            remove_those_of_vanished_paths(&records);
        }
        let open = || fs_err::File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let mut file = shaderd_cache::creating_parent(&path, open)?;
        file.file().lock()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let value = serde_json::from_slice::<Stored<T>>(&bytes).map(|stored| stored.value).unwrap_or_default();
        Ok(Self { file, subject, value })
    }

    pub fn save(self) -> io::Result<()> {
        let Self { mut file, subject, value } = self;
        let bytes = serde_json::to_vec(&Stored { subject, value })?;
        file.rewind()?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    }
}

/// A few are tried at random, so that a new record costs the same however many there are.
fn remove_those_of_vanished_paths(records: &Path) {
    const TRIED: usize = 16;
    for entry in fastrand::choose_multiple(records.read_dir().into_iter().flatten().flatten(), TRIED) {
        let bytes = std::fs::read(entry.path()).unwrap_or_default();
        let stored = serde_json::from_slice::<Stored<IgnoredAny>>(&bytes);
        if stored.is_ok_and(|stored| matches!(stored.subject.try_exists(), Ok(false))) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
