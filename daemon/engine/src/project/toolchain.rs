//! Finds the compilers that are not linked in: libraries, and outside programs. Only the client's environment counts.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use shaderd_cache::Digest;
use shaderd_compiler::{AnyCompiler, COMPILERS, Description, Library, VersionRange};
use shaderd_proto::ToolPaths;
use walkdir::{DirEntry, WalkDir};

use super::library_version;
use crate::data::DataFolder;
use crate::error::{Error, Result};
use crate::sys;
use crate::vfs::{Snapshot, from_native, real_path};

/// For a library whose name does not say. It is asked when it is loaded.
const UNKNOWN_VERSION: &str = "unknown";

/// A file to load or run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub path: PathBuf,
    pub digest: Digest,
    /// A library's version, as far as it is known.
    pub version: Option<String>,
    /// The files that a library may load, by their paths from its folder.
    pub companions: BTreeMap<String, Digest>,
    /// The client's PATH, for the programs that it runs in turn.
    pub path_variable: String,
}

impl Tool {
    /// The digests that stand for this tool in a cache key.
    pub(crate) fn identity(&self) -> Vec<String> {
        let companions = self.companions.iter().map(|(path, digest)| format!("{path}={digest}"));
        std::iter::once(self.digest.to_string()).chain(companions).collect()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ToolName {
    /// `pin` is its version, or the first parts of that.
    Library { compiler: &'static str, pin: Option<String> },
    /// A name on PATH, or a path from the project's root.
    File(String),
}

/// A compiler that is loaded at run time.
#[derive(Clone, Copy)]
pub struct CompilerLibrary {
    pub name: &'static str,
    pub title: &'static str,
    pub library: &'static Library,
}

impl CompilerLibrary {
    pub fn all() -> impl Iterator<Item = Self> {
        COMPILERS.iter().filter_map(|known| Self::of(known.description))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|known| known.name == name)
    }

    pub(crate) fn used_by(compiler: &AnyCompiler) -> Option<Self> {
        Self::of(compiler.description()?)
    }

    fn of(description: &'static Description) -> Option<Self> {
        Some(Self { name: description.name, title: description.title, library: description.library.as_ref()? })
    }

    /// Tells a user how to get one that works.
    pub fn advice(self) -> String {
        let Self { name, title, library: Library { variable, package, .. } } = self;
        match package {
            Some(package) => format!("`shaderd toolchain install {name}` installs {}", package.version),
            None => format!("install the Vulkan SDK, or set {variable} to the folder of a release of {title}"),
        }
    }
}

/// One copy of a compiler's library on this machine.
pub struct Installation {
    pub file: PathBuf,
    pub version: String,
    /// How it was found, such as `PATH`.
    pub origin: &'static str,
}

impl Installation {
    fn in_folder(folder: &Path, origin: &'static str, compiler: CompilerLibrary) -> Option<Self> {
        let library = compiler.library;
        if !folder.is_absolute() {
            return None;
        }
        let newest_in = |folder: &Path| {
            let entries = folder.read_dir().ok()?.flatten();
            let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(library.file_name));
            named.filter_map(|entry| real_path(&entry.path()).ok()).max()
        };
        let file = newest_in(&folder.join(sys::LIBRARY_FOLDER)).or_else(|| newest_in(folder))?;
        let name = file.file_name()?.to_str().filter(|name| name.starts_with(library.file_name))?;
        let version = match (library.version_of)(name) {
            None if library.ask_version.is_some() => library_version::ask(compiler.name, &file),
            named => named.map(str::to_owned),
        };
        Some(Self { file, version: version.unwrap_or_else(|| UNKNOWN_VERSION.to_owned()), origin })
    }

    fn has_version(&self, pin: &str) -> bool {
        format!("{}.", self.version).starts_with(&format!("{pin}."))
    }

    /// A pin is the user's word that a newer version works.
    pub fn is_usable(&self, library: &Library, is_pinned: bool) -> bool {
        let known = &library.known_versions;
        self.version == UNKNOWN_VERSION
            || known.contains(&self.version)
            || (is_pinned && !known.starts_after(&self.version))
    }

    /// The files that the library may load, by their paths from its folder.
    fn companions(&self, library: &Library) -> Vec<String> {
        let folder = self.file.with_file_name("");
        let version = Some(self.version.as_str()).filter(|version| *version != UNKNOWN_VERSION);
        let is_wanted = |entry: &DirEntry| {
            entry.depth() > 1 || (library.is_companion)(&entry.file_name().to_string_lossy(), version)
        };
        let entries =
            WalkDir::new(&folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_wanted).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.filter_map(|entry| Some(from_native(entry.path().strip_prefix(&folder).ok()?).to_string())).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SearchPaths {
    client: ToolPaths,
    toolchains: PathBuf,
}

impl SearchPaths {
    pub fn new(client: ToolPaths, data: &DataFolder) -> Self {
        Self { client, toolchains: data.toolchains() }
    }

    /// Where `toolchain install` puts it, if it can.
    pub fn install_folder(&self, compiler: CompilerLibrary) -> Option<PathBuf> {
        Some(self.toolchains.join(format!("{}-{}", compiler.name, compiler.library.package.as_ref()?.version)))
    }

    /// In order of preference. The compiler's own variable, if it is set, is the only place.
    pub fn installations(&self, compiler: CompilerLibrary) -> Vec<Installation> {
        let library = compiler.library;
        if let Some(folder) = self.variable(library.variable) {
            return Vec::from_iter(Installation::in_folder(Path::new(folder), library.variable, compiler));
        }
        let mut places = Vec::from_iter(self.install_folder(compiler).map(|folder| ("installed", folder)));
        if let Some(package) = library.python_package {
            places.extend(self.python_packages().into_iter().map(|folder| ("Python package", folder.join(package))));
        }
        places.push(("VULKAN_SDK", PathBuf::from(&self.client.vulkan_sdk)));
        if library.is_in_windows_sdk {
            places.extend(self.windows_sdk_folders().into_iter().map(|folder| ("Windows SDK", folder)));
        }
        let program = format!("{}{EXE_SUFFIX}", library.program);
        for program in self.path_folders().filter_map(|folder| real_path(&folder.join(&program)).ok()) {
            let bin = program.with_file_name("");
            places.extend([("PATH", bin.join("..")), ("PATH", bin)]);
        }
        places.into_iter().filter_map(|(origin, folder)| Installation::in_folder(&folder, origin, compiler)).collect()
    }

    /// The client's value of a variable that names a library's folder.
    fn variable(&self, name: &str) -> Option<&str> {
        let value = match name {
            "SHADERD_SLANG" => &self.client.slang,
            "SHADERD_DXC" => &self.client.dxc,
            _ => return None,
        };
        if value.is_empty() { None } else { Some(value) }
    }

    /// The folders of packages of the Python that has installed the client's shaderd. There is none if no wheel did.
    fn python_packages(&self) -> Vec<PathBuf> {
        let named = Some(PathBuf::from(&self.client.program)).filter(|program| program.is_absolute());
        let mut candidates =
            named.into_iter().chain(self.path_folders().map(|folder| folder.join(format!("shaderd{EXE_SUFFIX}"))));
        let Some(program) = candidates.find_map(|program| real_path(&program).ok()) else { return Vec::new() };
        let Some(prefix) = program.ancestors().nth(2) else { return Vec::new() };
        // Windows has `Lib`, or for one user's packages no folder between. Other systems have `lib/python3.N`.
        let versions = prefix.join("lib").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let parents = [prefix.join("Lib"), prefix.to_owned()].into_iter();
        let parents =
            parents
                .chain(versions.filter(|path| {
                    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
                }));
        let folders = parents.flat_map(|parent| ["site-packages", "dist-packages"].map(|name| parent.join(name)));
        // `pip install --target` puts the packages beside `bin`.
        folders.chain([prefix.to_owned()]).filter(|folder| folder.join("shaderd").is_dir()).collect()
    }

    /// The folder of programs of each of its versions, with the newest first.
    fn windows_sdk_folders(&self) -> Vec<PathBuf> {
        let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let Ok(versions) = Path::new(&self.client.windows_sdk).join("bin").read_dir() else { return Vec::new() };
        let mut folders: Vec<PathBuf> = versions.flatten().map(|version| version.path().join(processor)).collect();
        folders.sort_by(|a, b| b.cmp(a));
        folders
    }

    fn path_folders(&self) -> impl Iterator<Item = PathBuf> {
        std::env::split_paths(&self.client.path).filter(|folder| folder.is_absolute())
    }

    fn locate(&self, name: &ToolName, snapshot: &Snapshot) -> Result<Tool> {
        match name {
            ToolName::File(name) => self.locate_file(name, snapshot),
            ToolName::Library { compiler, pin } => {
                let compiler = CompilerLibrary::named(compiler).expect("the name is from the table of compilers");
                self.locate_library(compiler, pin.as_deref(), snapshot)
            }
        }
    }

    fn locate_file(&self, name: &str, snapshot: &Snapshot) -> Result<Tool> {
        let is_path = name.contains(std::path::is_separator);
        let folders = if is_path { vec![snapshot.root().folder().to_owned()] } else { self.path_folders().collect() };
        let in_folder = |folder: PathBuf| sys::PROGRAM_ENDINGS.map(|ending| folder.join(format!("{name}{ending}")));
        folders.into_iter().flat_map(in_folder).find_map(|path| self.identify(path, snapshot)).ok_or_else(|| {
            Error::environment(format!("cannot find `{name}`"))
                .hint("put it on PATH, or give its path from the manifest's folder")
        })
    }

    pub(crate) fn locate_library(
        &self,
        compiler: CompilerLibrary,
        pin: Option<&str>,
        snapshot: &Snapshot,
    ) -> Result<Tool> {
        let installations = self.installations(compiler);
        let library = compiler.library;
        let allowed = || installations.iter().filter(|found| pin.is_none_or(|pin| found.has_version(pin)));
        let mut usable = allowed().filter(|found| found.is_usable(library, pin.is_some()));
        if let Some(tool) = usable.find_map(|found| self.identify_library(found, library, snapshot)) {
            return Ok(tool);
        }
        if let Some(refused) = allowed().find(|found| !found.is_usable(library, pin.is_some())) {
            return Err(unknown_version(compiler, refused));
        }
        let CompilerLibrary { title, library: Library { variable, file_name, package, .. }, .. } = compiler;
        let problem = match (installations.first(), pin, self.variable(variable)) {
            (Some(first), Some(pin), _) => {
                format!("the manifest pins {title} {pin}, but `{}` is version {}", first.file.display(), first.version)
            }
            (_, _, Some(folder)) => format!("this needs {title}, and {variable} (`{folder}`) holds no {file_name}"),
            (_, _, None) => format!("this needs {title}, and none was found"),
        };
        let other_way =
            if package.is_some() { format!("; {variable} names the folder of another") } else { String::new() };
        Err(Error::environment(problem).hint(compiler.advice() + &other_way))
    }

    fn identify(&self, path: PathBuf, snapshot: &Snapshot) -> Option<Tool> {
        let path_variable = self.client.path.clone();
        Some(Tool {
            digest: snapshot.identify(&path)?,
            path,
            version: None,
            companions: BTreeMap::new(),
            path_variable,
        })
    }

    fn identify_library(&self, found: &Installation, library: &Library, snapshot: &Snapshot) -> Option<Tool> {
        let mut tool = self.identify(found.file.clone(), snapshot)?;
        tool.version = Some(found.version.clone());
        for path in found.companions(library) {
            let digest = snapshot.identify(&found.file.with_file_name(&path))?;
            tool.companions.insert(path, digest);
        }
        Some(tool)
    }
}

fn unknown_version(compiler: CompilerLibrary, found: &Installation) -> Error {
    let CompilerLibrary { name, title, library: Library { known_versions, .. } } = compiler;
    let Installation { file, version, .. } = found;
    let VersionRange { oldest, newest } = known_versions;
    let mut hint = compiler.advice();
    if !known_versions.starts_after(version) {
        hint += &format!("; to try this one at your own risk, set `{name} = \"{version}\"` under `[toolchain]`");
    }
    let problem = format!("`{}` is {title} {version}, and only {oldest} to {newest} are known to work", file.display());
    Error::environment(problem).hint(hint)
}

/// Finds each tool once for a plan.
pub(crate) struct ToolFinder<'a> {
    paths: &'a SearchPaths,
    snapshot: &'a Snapshot,
    found: RefCell<HashMap<ToolName, Tool>>,
}

impl<'a> ToolFinder<'a> {
    pub fn new(paths: &'a SearchPaths, snapshot: &'a Snapshot) -> Self {
        Self { paths, snapshot, found: RefCell::default() }
    }

    pub fn find(&self, name: ToolName) -> Result<Tool> {
        if let Some(known) = self.found.borrow().get(&name) {
            return Ok(known.clone());
        }
        let tool = self.paths.locate(&name, self.snapshot)?;
        self.found.borrow_mut().insert(name, tool.clone());
        Ok(tool)
    }

    pub fn finish(self) -> FoundTools {
        FoundTools { paths: self.paths.clone(), tools: self.found.into_inner() }
    }
}

/// The tools that a plan was made with.
pub(crate) struct FoundTools {
    paths: SearchPaths,
    tools: HashMap<ToolName, Tool>,
}

impl FoundTools {
    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        self.tools.iter().all(|(name, tool)| self.paths.locate(name, snapshot).is_ok_and(|now| now == *tool))
    }
}
