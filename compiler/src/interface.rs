//! What shaderd needs of a compiler, whether it is built in, loaded as a library or run as a program.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{
    Dialect, Excerpt, Fingerprint, Format, FrontOptions, GlslOptions, HlslOptions, Intermediate, Language, Message,
    Optimize, Outcome, ProjectPath, Request, Sources, Survey,
};

/// A compiler with its own options settled. Those options are serialised into every key of its results.
pub trait Compiler {
    /// Compiles a source as it is written, and reads each file from `sources` as it comes to it.
    ///
    /// What the compiler's own reflection knows goes into the intermediate's form.
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate>;

    /// Finds one variant's entry points. The options' stage and entry point mean nothing here.
    fn survey(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey;

    /// Whether a setting can make a difference to what it writes.
    fn supports(&self, feature: Feature) -> bool;

    /// The user's own arguments for the compiler, which may define macros.
    fn arguments(&self) -> &[String] {
        &[]
    }

    /// The language by whose rules two sources are the same to it. With `None`, any edit costs a compile.
    fn fingerprint_rules(&self, _options: &FrontOptions) -> Option<Language> {
        None
    }

    /// What one variant comes to, or `None` if that can't be told. It must read every file that a compile would.
    fn fingerprint(&self, _: &FrontOptions, _: &Request, _sources: &mut dyn Sources) -> Option<Fingerprint> {
        None
    }

    /// Says whether an excerpt of a fingerprint is valid.
    fn check(&self, _options: &FrontOptions, _excerpt: &Excerpt) -> Outcome<()> {
        Outcome::failure("this compiler checks no excerpts")
    }

    /// For a compiler that the caller must run as a process, instead of calling [`Compiler::compile`].
    fn program(&self) -> Option<&dyn Program> {
        None
    }
}

/// Settings that only some compilers take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    Args,
    /// Automatic bindings and locations.
    AutoMap,
    BufferLayout,
    Constants,
    Debug,
    Dialect,
    /// Forced includes, and a default `#version`.
    GlslPrelude,
    Library,
    MatrixOrder,
    RegisterShifts,
    SixteenBitTypes,
    Types,
    /// The version of the target's format.
    FormatVersion,
    /// The version of SPIR-V to write.
    SpirvVersion,
    /// All that the back end does to SPIR-V, which a compiler that writes the final text goes round.
    BackEnd,
}

/// A compiler that a manifest can choose by name.
pub(crate) trait Configure: Compiler + Sized {
    const DESCRIPTION: Description;

    fn configure(settings: &Settings) -> Result<Self, Refusal>;
}

/// What is known of a compiler before it has options.
pub struct Description {
    /// What a manifest's `compiler` calls it.
    pub name: &'static str,
    /// What messages call it.
    pub title: &'static str,
    pub languages: &'static [Language],
    /// The languages that it compiles unless the manifest says otherwise.
    pub default_for: &'static [Language],
    /// The formats that it writes itself. It reaches the others if they can be made from SPIR-V.
    pub own_formats: &'static [Format],
    /// Whether it needs a shader model for SPIR-V too, and tells its preprocessor the model and the format.
    pub has_profiles: bool,
    /// `None` if it is linked into shaderd, and so named by [`toolchain`](crate::toolchain).
    pub library: Option<Library>,
}

/// How a compiler's shared library is found and loaded. Its digest and those of its companions are in every key of its results.
pub struct Library {
    /// The environment variable that names its folder.
    pub variable: &'static str,
    /// How the file's name starts.
    pub file_name: &'static str,
    /// A program that is installed with it, and may be on PATH.
    pub program: &'static str,
    /// Reads the version from the file's whole name.
    pub version_of: fn(&str) -> Option<&str>,
    /// Loads the file to ask for its version. It is `None` where names hold that.
    pub ask_version: Option<AskVersion>,
    pub known_versions: VersionRange,
    /// Whether a file or folder of this name beside it is one that it may load. It is told the version, if that is known.
    pub is_companion: fn(&str, Option<&str>) -> bool,
    pub is_in_windows_sdk: bool,
    /// `None` if shaderd does not install it.
    pub package: Option<Package>,
    /// The package with this library that an extra of shaderd's wheel installs.
    pub python_package: Option<&'static str>,
    /// Loads it for this thread, given its companions' paths from its folder. A process can only ever load one version.
    pub load: fn(&Path, &[String]) -> Result<(), String>,
}

type AskVersion = fn(&Path) -> Result<String, String>;

/// Versions are numbers between points. The newest stands for all that start with it.
pub struct VersionRange {
    pub oldest: &'static str,
    pub newest: &'static str,
}

impl VersionRange {
    pub fn contains(&self, version: &str) -> bool {
        let newest = numbers(self.newest);
        !self.starts_after(version) && numbers(version).iter().take(newest.len()).le(&newest)
    }

    pub fn starts_after(&self, version: &str) -> bool {
        numbers(version) < numbers(self.oldest)
    }
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

/// Where `shaderd toolchain install` takes a library from.
pub struct Package {
    /// As pip takes it.
    pub requirement: &'static str,
    /// The version of the library inside.
    pub version: &'static str,
    /// The package's folder that holds the library.
    pub folder: &'static str,
}

/// What the manifest says about one shader and one target, for a compiler to take its options from.
pub struct Settings<'a> {
    pub language: Language,
    pub format: Format,
    /// As in [`BackOptions::version`](crate::BackOptions::version).
    pub version: Option<u32>,
    pub optimize: Optimize,
    pub dialect: Dialect,
    pub glsl: GlslOptions,
    pub hlsl: HlslOptions,
    /// The entry points for ray tracing are to share one module.
    pub is_library: bool,
    /// As in [`BackOptions::draws_start_at_zero`](crate::BackOptions::draws_start_at_zero).
    pub draws_start_at_zero: bool,
    pub args: &'a [String],
}

/// Why settings can't be met, and the way out.
pub struct Refusal {
    pub problem: String,
    pub hint: &'static str,
}

/// A compiler that runs as a process in the project's root, and reads the files itself.
pub trait Program {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Each argument is passed as it is, through no shell.
    fn arguments(&self, options: &FrontOptions, request: &Request, files: &ProgramFiles) -> Vec<String>;

    fn environment(&self) -> &BTreeMap<String, String>;

    /// Reads what it printed. `root` is the absolute path of the folder that it ran in.
    fn messages(&self, log: &str, root: &ProjectPath, succeeded: bool) -> Vec<Message>;

    /// Where its own arguments and environment may tell it to look for headers.
    fn search_folders(&self) -> Vec<FolderHint<'_>>;
}

pub struct FolderHint<'a> {
    pub folder: &'a str,
    /// An uncertain hint only counts where there is a folder of that name.
    pub is_certain: bool,
}

/// Where a [`Program`] is to write.
pub struct ProgramFiles<'a> {
    pub output: &'a Path,
    pub depfile: &'a Path,
}
