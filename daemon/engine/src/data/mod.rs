//! The data folder. It holds what no build can make again, and so must outlast the cache folder.

mod path_record;
mod usage_record;

use std::io;
use std::path::{Path, PathBuf};

use shaderd_cache::Digest;
use walkdir::WalkDir;

pub use self::path_record::PathRecord;
pub(crate) use self::usage_record::UsageRecords;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DataFolder(pub PathBuf);

impl DataFolder {
    pub(crate) fn toolchains(&self) -> PathBuf {
        self.0.join("toolchains")
    }

    pub(crate) fn usage_record(&self, manifest: &Path) -> PathBuf {
        self.0.join("usage").join(name_for(manifest)).with_extension("jsonl")
    }

    /// Moves in what releases up to 0.2 kept in the cache folder. What can't be moved stays, for the next try.
    pub fn take_over_from(&self, cache_dir: &Path) {
        let take_over = |old: &str, new: PathBuf, move_one: fn(&Path, &Path) -> io::Result<()>| {
            let old = cache_dir.join(old);
            if old.canonicalize().ok() == new.canonicalize().ok() {
                return;
            }
            for entry in old.read_dir().into_iter().flatten().flatten() {
                if let Err(error) = move_one(&entry.path(), &new.join(entry.file_name())) {
                    tracing::warn!("cannot move `{}` into the data folder: {error}", entry.path().display());
                }
            }
            let _ = std::fs::remove_dir(old);
        };
        take_over("v1/usage", self.0.join("usage"), usage_record::move_into);
        take_over("toolchains", self.toolchains(), move_toolchain);
    }
}

fn name_for(path: &Path) -> String {
    format!("{:.32}", Digest::of(path.as_os_str().as_encoded_bytes()))
}

/// Its folder's name has its version, so one that is there already is the same.
fn move_toolchain(old: &Path, new: &Path) -> io::Result<()> {
    if !new.exists() {
        match shaderd_cache::replace_file(old, new) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => copy_folder(old, new)?,
            moved => return moved,
        }
    }
    fs_err::remove_dir_all(old)
}

/// The copy appears all at once.
fn copy_folder(old: &Path, new: &Path) -> io::Result<()> {
    let staging = shaderd_cache::creating_parent(new, || tempfile::tempdir_in(new.with_file_name("")))?;
    let staged = staging.path().join("copy");
    for entry in WalkDir::new(old).follow_links(true) {
        let entry = entry?;
        let copy = staged.join(entry.path().strip_prefix(old).expect("the walk stays in its folder"));
        if entry.file_type().is_dir() {
            fs_err::create_dir(copy)?;
        } else {
            fs_err::copy(entry.path(), copy)?;
        }
    }
    shaderd_cache::replace_file(&staged, new)
}
