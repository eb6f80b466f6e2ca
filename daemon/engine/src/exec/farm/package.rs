//! The programs and libraries that an action holds, since a farm's sandbox may have nothing else: this machine's own, or
//! those in a folder that was written on Linux for clients on other systems.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use shaderd_cache::remote::File;
use shaderd_cache::{Digest, lock};

use super::batch::release;
use crate::error::{Error, Result};
use crate::exec::executor::Task;
use crate::exec::worker::SentLibrary;
use crate::project::toolchain::{CompilerLibrary, SearchPaths, Tool};
use crate::sys;
use crate::vfs::{Files, MidSave, Snapshot};

const DESCRIPTION_FILE: &str = "worker.json";

/// It keeps what it has read in memory, so it should last for one run only.
pub struct Package {
    /// `None` for this machine's own.
    folder: Option<(PathBuf, Description)>,
    /// The program has no digest for a key, and each library has its own.
    read: Mutex<HashMap<Option<Digest>, Loaded>>,
}

/// The error says why the files can't be sent.
type Loaded = Result<Vec<Arc<File>>, String>;

/// What a worker's folder holds.
#[derive(Serialize, Deserialize)]
struct Description {
    release: String,
    /// `shaderd`, its loader and its libraries.
    program: Digests,
    /// Each compiler's library, by the compiler's name.
    libraries: BTreeMap<String, PackedLibrary>,
}

#[derive(Serialize, Deserialize)]
struct PackedLibrary {
    version: String,
    file: String,
    companions: Vec<String>,
    /// The library, its companions, and the system's libraries that they need.
    files: Digests,
}

/// Each file's digest in hex, by its path in the folder and in an action.
type Digests = BTreeMap<String, String>;

/// A file to send.
struct Part {
    name: String,
    path: PathBuf,
    /// If it is known, the file must still have it.
    digest: Option<String>,
}

impl Package {
    pub fn own() -> Self {
        Self { folder: None, read: Mutex::default() }
    }

    /// The error says why that worker is refused.
    pub fn in_folder(folder: &Path) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct AnyRelease {
            release: String,
        }

        let refusal =
            |reason: &dyn std::fmt::Display| format!("`{}` is not a worker's folder: {reason}", folder.display());
        let text = fs_err::read(folder.join(DESCRIPTION_FILE)).map_err(|error| refusal(&error))?;
        let AnyRelease { release: theirs } = serde_json::from_slice(&text).map_err(|error| refusal(&error))?;
        if theirs != release() {
            return Err(format!("the worker in `{}` is shaderd {theirs}, and this is {}", folder.display(), release()));
        }
        let description = serde_json::from_slice(&text).map_err(|error| refusal(&error))?;
        Ok(Self { folder: Some((folder.to_owned(), description)), read: Mutex::default() })
    }

    /// An outside compiler is not ours to send, and a folder may lack a library or have another version of it.
    pub(super) fn can_run(&self, task: &Task) -> bool {
        task.family.front.compiler.program().is_none()
            && task.libraries().into_iter().all(|(library, tool)| self.has(library, tool))
    }

    pub fn has(&self, library: CompilerLibrary, tool: &Tool) -> bool {
        self.folder.is_none() || self.packed(library, tool).is_some()
    }

    pub(super) fn program(&self) -> Loaded {
        self.read_once(None, || match &self.folder {
            Some((folder, description)) => Ok(parts_in(folder, &description.program)),
            None => Ok(unchecked(sys::own_program_files()?)),
        })
    }

    /// All the files that these need, and the libraries for the worker to load.
    pub(super) fn for_tasks(&self, tasks: &[&Task]) -> Result<(Vec<Arc<File>>, Vec<SentLibrary>), String> {
        let mut files = self.program()?;
        let mut libraries: Vec<SentLibrary> = Vec::new();
        for (library, tool) in tasks.iter().flat_map(|task| task.libraries()) {
            if libraries.iter().any(|sent| sent.compiler == library.name) {
                continue;
            }
            let packed = self.packed(library, tool);
            files.extend(self.read_once(Some(tool.digest), || match packed {
                Some((folder, packed)) => Ok(parts_in(folder, &packed.files)),
                None => parts_of(tool),
            })?);
            let (file, companions) = match packed {
                Some((_, packed)) => (packed.file.clone(), packed.companions.clone()),
                None => (file_name(tool), tool.companions.keys().cloned().collect()),
            };
            libraries.push(SentLibrary {
                compiler: library.name.to_owned(),
                path: format!("./{file}").into(),
                companions,
            });
        }
        // They all need the C library.
        files.sort_by(|a, b| a.name().cmp(b.name()));
        files.dedup_by(|a, b| a.name() == b.name());
        Ok((files, libraries))
    }

    fn packed(&self, library: CompilerLibrary, tool: &Tool) -> Option<(&Path, &PackedLibrary)> {
        let (folder, description) = self.folder.as_ref()?;
        let packed = description.libraries.get(library.name)?;
        if tool.version.as_ref() == Some(&packed.version) { Some((folder, packed)) } else { None }
    }

    fn read_once(&self, key: Option<Digest>, list: impl FnOnce() -> io::Result<Vec<Part>>) -> Loaded {
        let read = || list()?.iter().map(|part| Ok(File::new(&part.name, part.read()?))).collect::<io::Result<_>>();
        let mut known = lock(&self.read);
        known.entry(key).or_insert_with(|| read().map_err(|error| format!("cannot send the worker: {error}"))).clone()
    }
}

impl Part {
    fn read(&self) -> io::Result<Vec<u8>> {
        let bytes = fs_err::read(&self.path)?;
        if self.digest.as_ref().is_some_and(|digest| *digest != Digest::of(&bytes).to_string()) {
            return Err(io::Error::other(format!("`{}` has been changed", self.path.display())));
        }
        Ok(bytes)
    }
}

/// Copies this program, and each compiler's library that another system can know to be the same as its own. Returns what
/// the folder then holds, in words.
pub fn write_worker(folder: &Path, tools: &SearchPaths) -> Result<Vec<String>> {
    if !sys::RUNS_ON_FARMS {
        return Err(Error::environment("a farm's worker is a program for Linux").hint("run this command on Linux"));
    }
    let has_files = folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
    if has_files && !folder.join(DESCRIPTION_FILE).exists() {
        let error = Error::invalid(format!("`{}` holds other files", folder.display()));
        return Err(error.hint("name a new folder, or one that this command has written before"));
    }
    // The folder is then known as ours, and as not yet usable, if this is cut short.
    let description_file = folder.join(DESCRIPTION_FILE);
    shaderd_cache::creating_parent(&description_file, || fs_err::write(&description_file, ""))?;
    let program = copy_into(folder, &unchecked(sys::own_program_files()?))?;
    let mut description = Description { release: release(), program, libraries: BTreeMap::new() };
    let mut contents = vec![format!("shaderd {}", description.release)];
    let snapshot = Snapshot::new(Files::in_folder(folder), MidSave::TakeAsIs);
    for compiler in CompilerLibrary::all() {
        let Ok(tool) = tools.locate_library(compiler, None, &snapshot) else { continue };
        let file = file_name(&tool);
        // A version that has to be asked for, as DXC's, does not name one build.
        let Some(version) = (compiler.library.version_of)(&file).map(str::to_owned) else { continue };
        contents.push(format!("{} {version}", compiler.title));
        let files = copy_into(folder, &parts_of(&tool)?)?;
        let companions = tool.companions.into_keys().collect();
        description.libraries.insert(compiler.name.to_owned(), PackedLibrary { version, file, companions, files });
    }
    let text = serde_json::to_string_pretty(&description).expect("it is plain data");
    fs_err::write(description_file, text + "\n")?;
    Ok(contents)
}

fn copy_into(folder: &Path, parts: &[Part]) -> io::Result<Digests> {
    let mut digests = Digests::new();
    for part in parts {
        let (bytes, path) = (part.read()?, folder.join(&part.name));
        shaderd_cache::creating_parent(&path, || fs_err::write(&path, &bytes))?;
        digests.insert(part.name.clone(), Digest::of(&bytes).to_string());
    }
    Ok(digests)
}

/// A library of this machine's, as it is in the keys, with all that it loads.
fn parts_of(tool: &Tool) -> io::Result<Vec<Part>> {
    let companions = tool.companions.iter().map(|(name, digest)| (name.clone(), *digest));
    let part = |(name, digest): (String, Digest)| Part {
        path: tool.path.with_file_name(&name),
        digest: Some(digest.to_string()),
        name,
    };
    let mut parts = Vec::from_iter([(file_name(tool), tool.digest)].into_iter().chain(companions).map(part));
    let mut needed = BTreeMap::new();
    for library in parts.iter().filter(|part| part.name.contains(".so")) {
        needed.extend(sys::files_needed_by(&library.path)?);
    }
    needed.retain(|name, _| parts.iter().all(|part| part.name != *name));
    parts.extend(unchecked(needed));
    Ok(parts)
}

fn parts_in(folder: &Path, files: &Digests) -> Vec<Part> {
    let part = |(name, digest): (&String, &String)| Part {
        name: name.clone(),
        path: folder.join(name),
        digest: Some(digest.clone()),
    };
    files.iter().map(part).collect()
}

fn unchecked(files: impl IntoIterator<Item = (String, PathBuf)>) -> Vec<Part> {
    files.into_iter().map(|(name, path)| Part { name, path, digest: None }).collect()
}

fn file_name(tool: &Tool) -> String {
    tool.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
