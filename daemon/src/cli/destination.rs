//! Where `-o` and `--depfile` lead. No file that the project reads is replaced, and packs and blobs go with their shaders.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_client::daemon::default_data_dir;
use shaderd_engine::Error;
use shaderd_engine::data::{DataFolder, PathRecord};
use shaderd_engine::vfs::{Protected, TELLING_BYTES, from_native, may_be_source};
use shaderd_proto::CheckDestinationsRequest;

use super::args::{Globals, Selection};
use super::backend::with_connection;
use super::failure::Result;
use super::{files, render};

/// The packs and blobs that commands have written into one folder, by their paths from it.
type SetFiles = BTreeMap<String, SetFile>;

#[derive(Serialize, Deserialize)]
struct SetFile {
    manifest: PathBuf,
    set: String,
    target: String,
    digest: String,
}

/// The packs, or the blobs of one form, that a command has just written.
pub struct FileSet<'a> {
    pub folder: &'a Path,
    /// Sets of other names can share the folder.
    pub name: String,
    /// The path of each, and its target.
    pub files: Vec<(PathBuf, &'a str)>,
    /// How the names start of those that it has left out on purpose.
    pub left_out: Vec<String>,
}

pub struct Guard<'a> {
    pub globals: &'a Globals,
    /// The files that the build has looked at, as far as they are known. A glob may have matched some that no shader reads.
    pub inputs: &'a [String],
    /// The other files that the command line names.
    pub arguments: Vec<PathBuf>,
}

impl Guard<'_> {
    pub async fn save(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        if files::is_stdout(path) {
            return files::print(bytes);
        }
        self.check(&[path.to_owned()]).await?;
        files::save(path, bytes)?;
        note_written(path, bytes);
        Ok(())
    }

    /// Fails if one of these files is read. The daemon must look at the whole project, so it is only asked about an input, or
    /// about text that no command wrote.
    pub async fn check(&self, destinations: &[PathBuf]) -> Result<()> {
        let arguments = LazyCell::new(|| Protected::new(self.arguments.iter().cloned()));
        let inputs = LazyCell::new(|| Protected::new(self.inputs.iter().map(PathBuf::from)));
        let mut paths = Vec::new();
        for path in destinations {
            files::create_folder_of(path)?;
            if !path.is_file() {
                continue;
            }
            if arguments.check(path).is_err() {
                let problem = format!("cannot write `{}`, which the command line names twice", path.display());
                return Err(Error::invalid(problem).hint("write it to another path").into());
            }
            if inputs.check(path).is_err() || is_foreign_text(path)? {
                paths.push(std::path::absolute(path)?.to_string_lossy().into_owned());
            }
        }
        if paths.is_empty() {
            return Ok(());
        }
        let request = CheckDestinationsRequest { project: Some(self.globals.project()?), paths };
        with_connection(self.globals, async |mut connection| Ok(connection.check_destinations(request.clone()).await?))
            .await
            .map(drop)
    }
}

impl FileSet<'_> {
    /// Removes the files that an earlier command put in the set, and that this one would have written if their shaders
    /// were still there. One that someone has changed stays.
    pub fn replace_earlier(self, globals: &Globals, selection: &Selection) -> Result<()> {
        let (manifest, root) = globals.locate()?;
        let manifest = root.join(Path::new(&manifest).file_name().unwrap_or_default());
        let is_covered = |member: &SetFile| {
            let Selection { shaders, targets, usage, .. } = selection;
            let has_target = targets.is_empty() || targets.contains(&member.target);
            member.manifest == manifest
                && member.set == self.name
                && has_target
                && shaders.is_empty()
                && usage.is_none()
        };
        let is_left_out = |name: &str| self.left_out.iter().any(|start| name.starts_with(start));
        // Without a record, nothing is known to be ours.
        let Ok(mut record) = open_record::<SetFiles>("sets", self.folder) else { return Ok(()) };
        let mut earlier =
            SetFiles::from_iter(record.value.extract_if(.., |name, member| is_covered(member) && !is_left_out(name)));
        for (path, target) in &self.files {
            let name = from_native(path.strip_prefix(self.folder).unwrap_or(path)).to_string();
            let (set, digest) = (self.name.clone(), files::digest_at(path)?.to_string());
            earlier.remove(&name);
            record
                .value
                .insert(name, SetFile { manifest: manifest.clone(), set, target: (*target).to_owned(), digest });
        }
        // Where letter case is ignored, a shader that was only renamed still has its file.
        let current = Protected::new(self.files.iter().map(|(path, _)| path.clone()));
        for (name, member) in earlier {
            let path = self.folder.join(&name);
            let is_unchanged = files::digest_at(&path).is_ok_and(|digest| digest.to_string() == member.digest);
            if is_unchanged && current.check(&path).is_ok() {
                shaderd_cache::remove_with_empty_folders(self.folder, Path::new(&name))?;
                render::note(format!("removed `{}`, since the project no longer has what it held", path.display()));
            }
        }
        let _ = record.save();
        Ok(())
    }
}

/// Records that shaderd wrote this file, so that the next command can replace it without asking the daemon.
pub fn note_written(path: &Path, bytes: &[u8]) {
    if may_be_source(bytes)
        && path.is_file()
        && let Ok(mut record) = open_record("texts", path)
    {
        record.value = Digest::of(bytes).to_string();
        let _ = record.save();
    }
}

fn is_foreign_text(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    shaderd_cache::retrying(|| File::open(path))?.take(TELLING_BYTES as u64).read_to_end(&mut start)?;
    if !may_be_source(&start) {
        return Ok(false);
    }
    let digest = files::digest_at(path)?.to_string();
    Ok(!open_record::<String>("texts", path).is_ok_and(|record| record.value == digest))
}

fn open_record<T: Default + Serialize + DeserializeOwned>(kind: &str, subject: &Path) -> io::Result<PathRecord<T>> {
    PathRecord::open(&DataFolder(default_data_dir()?), kind, subject)
}
