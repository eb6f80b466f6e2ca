//! Finds the compilers that are not built in: Slang's library, and outside programs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use shaderd_cache::Digest;
use shaderd_proto::ToolPaths;

use crate::error::{Error, Result};
use crate::files::Snapshot;

/// Slang's makers put their library in this package. `toolchain install` takes it from there.
pub const SLANG_PACKAGE: &str = "slangtorch==1.3.22";
pub const SLANG_VERSION: &str = "2026.14.1";
pub const SLANG_LIBRARY: &str = "libslang-compiler.so";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub path: PathBuf,
    pub digest: Digest,
    /// The client's PATH, for the programs that it runs in turn.
    pub path_variable: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SearchPaths {
    client: ToolPaths,
    /// Where `toolchain install` puts Slang.
    pub installed: PathBuf,
}

pub struct Slang {
    pub library: PathBuf,
    pub version: String,
    /// What led to it.
    pub origin: &'static str,
}

impl SearchPaths {
    pub fn new(client: ToolPaths, cache_dir: &Path) -> Self {
        Self { client, installed: cache_dir.join("toolchains").join(format!("slang-{SLANG_VERSION}")) }
    }

    /// In order of preference. SHADERD_SLANG, if it is set, is the only place.
    pub fn slangs(&self) -> Vec<Slang> {
        let mut places = vec![("SHADERD_SLANG", PathBuf::from(&self.client.slang))];
        if self.client.slang.is_empty() {
            let beside_slangc = self
                .path_folders()
                .filter_map(|folder| Some(folder.join("slangc").canonicalize().ok()?.with_file_name("")));
            places =
                vec![("installed", self.installed.clone()), ("VULKAN_SDK", PathBuf::from(&self.client.vulkan_sdk))];
            places.extend(beside_slangc.flat_map(|bin| [("PATH", bin.join("..")), ("PATH", bin)]));
        }
        let found = places.into_iter().filter(|(_, folder)| folder.is_absolute()).filter_map(|(origin, folder)| {
            let library = [folder.join("lib"), folder].iter().find_map(|folder| library_in(folder))?;
            // The real file is `libslang-compiler.so.0.VERSION`.
            let version = library
                .file_name()?
                .to_str()?
                .strip_prefix(SLANG_LIBRARY)?
                .strip_prefix(".0.")
                .unwrap_or("unknown")
                .to_owned();
            Some(Slang { library, version, origin })
        });
        found.collect()
    }

    fn path_folders(&self) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(&self.client.path).filter(|folder| folder.is_absolute())
    }

    fn locate(&self, wanted: &Wanted, snapshot: &Snapshot) -> Result<Tool> {
        let identify = |path: PathBuf| {
            Some(Tool { digest: snapshot.identify(&path)?, path, path_variable: self.client.path.clone() })
        };
        match wanted {
            Wanted::File(name) => {
                let in_project = name.contains('/').then(|| snapshot.files.root.clone());
                let folders =
                    in_project.clone().into_iter().chain(self.path_folders().filter(|_| in_project.is_none()));
                folders.map(|folder| folder.join(name)).find_map(identify).ok_or_else(|| {
                    Error::environment(format!("cannot find `{name}`"))
                        .hint("put it on PATH, or give its path from the manifest's folder")
                })
            }
            Wanted::Slang { pin } => {
                let all = self.slangs();
                let pinned = |slang: &&Slang| {
                    pin.as_ref().is_none_or(|pin| format!("{}.", slang.version).starts_with(&format!("{pin}.")))
                };
                let problem = match (all.first(), pin) {
                    (Some(first), Some(pin)) => {
                        format!(
                            "the manifest pins Slang {pin}, but `{}` is version {}",
                            first.library.display(),
                            first.version
                        )
                    }
                    _ if self.client.slang.is_empty() => "this needs Slang, and none was found".to_owned(),
                    _ => format!(
                        "this needs Slang, and SHADERD_SLANG (`{}`) holds no {SLANG_LIBRARY}",
                        self.client.slang
                    ),
                };
                let hint = format!(
                    "`shaderd toolchain install slang` installs {SLANG_VERSION}; SHADERD_SLANG names the folder of another"
                );
                all.iter()
                    .filter(pinned)
                    .find_map(|slang| identify(slang.library.clone()))
                    .ok_or_else(|| Error::environment(problem).hint(hint))
            }
        }
    }
}

fn library_in(folder: &Path) -> Option<PathBuf> {
    let files = folder.read_dir().ok()?.flatten();
    files
        .filter(|file| file.file_name().to_string_lossy().starts_with(SLANG_LIBRARY))
        .filter_map(|file| file.path().canonicalize().ok())
        .max()
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Wanted {
    Slang {
        pin: Option<String>,
    },
    /// A name on PATH, or a path from the project's root.
    File(String),
}

/// Finds each tool once for a plan.
pub struct Locator<'a> {
    paths: &'a SearchPaths,
    snapshot: &'a Snapshot,
    found: RefCell<HashMap<Wanted, Tool>>,
}

/// The tools that a plan was made with.
pub struct Found(SearchPaths, HashMap<Wanted, Tool>);

impl<'a> Locator<'a> {
    pub fn new(paths: &'a SearchPaths, snapshot: &'a Snapshot) -> Self {
        Self { paths, snapshot, found: RefCell::default() }
    }

    pub fn find(&self, wanted: Wanted) -> Result<Tool> {
        let known = self.found.borrow().get(&wanted).cloned();
        let tool = known.map_or_else(|| self.paths.locate(&wanted, self.snapshot), Ok)?;
        self.found.borrow_mut().insert(wanted, tool.clone());
        Ok(tool)
    }

    pub fn finish(self) -> Found {
        Found(self.paths.clone(), self.found.into_inner())
    }
}

impl Found {
    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        self.1.iter().all(|(wanted, tool)| self.0.locate(wanted, snapshot).is_ok_and(|now| now == *tool))
    }
}
