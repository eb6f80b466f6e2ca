//! Where `-o` and `--depfile` lead. No file that the project reads is replaced, and packs and blobs go with their shaders.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_client::daemon::default_data_dir;
use shaderd_engine::data::{DataFolder, FolderRecord};
use shaderd_engine::vfs::{Protected, from_native, may_be_source};
use shaderd_proto::CheckDestinationsRequest;

use super::args::{Globals, Selection};
use super::backend::with_connection;
use super::failure::Result;
use super::{files, render};

/// What commands have written into one folder, by their paths from it.
type Written = BTreeMap<String, WrittenFile>;

#[derive(Serialize, Deserialize)]
struct WrittenFile {
    digest: String,
    member: Option<Member>,
}

/// A file that is one of several that a command writes.
#[derive(Serialize, Deserialize)]
struct Member {
    manifest: PathBuf,
    set: String,
    target: String,
}

/// The packs, or the blobs of one form, that a command has just written.
pub struct FileSet<'a> {
    pub folder: &'a Path,
    /// Sets of other names can share the folder.
    pub name: String,
    /// The path of each, and its target.
    pub files: Vec<(PathBuf, &'a str)>,
}

pub struct Guard<'a> {
    pub globals: &'a Globals,
    /// The files that the command is known to have read.
    pub inputs: Vec<PathBuf>,
}

impl Guard<'_> {
    pub async fn save(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write(path, bytes, || files::save(path, bytes)).await
    }

    /// `write` puts those bytes there.
    pub async fn write(&self, path: &Path, bytes: &[u8], write: impl FnOnce() -> Result<()>) -> Result<()> {
        let folder = path.with_file_name("");
        self.check(&folder, &[path.to_owned()]).await?;
        write()?;
        if may_be_source(bytes) && path.is_file() {
            update_record(&folder, |written| {
                let file = WrittenFile { digest: Digest::of(bytes).to_string(), member: None };
                written.insert(name_in(&folder, path), file);
                written.retain(|name, _| folder.join(name).exists());
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Fails if one of these files in `folder` is read. The daemon is only asked about text that no command wrote, since it
    /// must look at the whole project.
    pub async fn check(&self, folder: &Path, paths: &[PathBuf]) -> Result<()> {
        let existing = Vec::from_iter(paths.iter().filter(|path| path.is_file()));
        if existing.is_empty() {
            return Ok(());
        }
        let protected = Protected::new(self.inputs.iter().cloned());
        let mut texts = Vec::new();
        for path in existing {
            protected.check(path)?;
            let bytes = shaderd_cache::read_file(path)?;
            if may_be_source(&bytes) {
                texts.push((path, Digest::of(&bytes).to_string()));
            }
        }
        if !texts.is_empty()
            && let Ok(record) = open_record(folder)
        {
            texts.retain(|(path, digest)| {
                record.value.get(&name_in(folder, path)).is_none_or(|file| file.digest != *digest)
            });
        }
        if texts.is_empty() {
            return Ok(());
        }
        let absolute = |(path, _): &(&PathBuf, _)| Ok(std::path::absolute(path)?.to_string_lossy().into_owned());
        let paths = texts.iter().map(absolute).collect::<io::Result<_>>()?;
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
        let is_covered = |member: &Member| {
            let Selection { shaders, targets, usage, .. } = selection;
            let has_target = targets.is_empty() || targets.contains(&member.target);
            member.manifest == manifest
                && member.set == self.name
                && has_target
                && shaders.is_empty()
                && usage.is_none()
        };
        update_record(self.folder, |written| {
            let mut earlier =
                Written::from_iter(written.extract_if(.., |_, file| file.member.as_ref().is_some_and(is_covered)));
            for (path, target) in &self.files {
                let member =
                    Member { manifest: manifest.clone(), set: self.name.clone(), target: (*target).to_owned() };
                let name = name_in(self.folder, path);
                earlier.remove(&name);
                written.insert(name, WrittenFile { digest: files::digest_at(path)?.to_string(), member: Some(member) });
            }
            // Where letter case is ignored, a shader that was only renamed still has its file.
            let current = Protected::new(self.files.iter().map(|(path, _)| path.clone()));
            for (name, file) in earlier {
                let path = self.folder.join(&name);
                let is_unchanged = files::digest_at(&path).is_ok_and(|digest| digest.to_string() == file.digest);
                if is_unchanged && current.check(&path).is_ok() {
                    shaderd_cache::remove_with_empty_folders(self.folder, Path::new(&name))?;
                    render::note(format!("removed `{}`, since the project no longer has what it held", path.display()));
                }
            }
            Ok(())
        })
    }
}

fn name_in(folder: &Path, path: &Path) -> String {
    from_native(path.strip_prefix(folder).unwrap_or(path)).to_string()
}

fn open_record(folder: &Path) -> io::Result<FolderRecord<Written>> {
    FolderRecord::open(&DataFolder(default_data_dir()?), "written", &Path::new(".").join(folder))
}

/// Without a record, the next command only takes longer and removes less.
fn update_record(folder: &Path, update: impl FnOnce(&mut Written) -> Result<()>) -> Result<()> {
    let Ok(mut record) = open_record(folder) else { return Ok(()) };
    update(&mut record.value)?;
    let _ = record.save();
    Ok(())
}
