//! What shaderd needs of a compiler, whether it is built in, loaded as a library or run as a program.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{
    Dialect, EntryPoint, Format, FrontOptions, HlslOptions, Intermediate, Language, Message, Outcome, ProjectPath,
    Request, Source, Sources, Unit, UnitText,
};

/// A compiler with its own options settled. Those options are serialised into every key of its results.
pub trait Compiler {
    /// Compiles a source as it is written, and reads each file from `sources` as it comes to it.
    ///
    /// What the compiler's own reflection knows goes into the intermediate's form.
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate>;

    /// The text that one variant reads, or `None` if that can't be told. It runs in the daemon, so it must be bounded.
    fn preprocess(&self, _options: &FrontOptions, _request: &Request, _sources: &mut dyn Sources) -> Option<Unit> {
        None
    }

    /// Compiles what [`Compiler::preprocess`] gave. Pass each message through [`Unit::locate`].
    fn compile_unit(&self, _options: &FrontOptions, _unit: &UnitText) -> Outcome<Intermediate> {
        Outcome::failure("this compiler takes no preprocessed text")
    }

    /// Whether the body of a function that is never called can leave the result as it is.
    fn ignores_dead_code(&self) -> bool {
        false
    }

    /// For a compiler that the caller must run as a process, instead of calling [`Compiler::compile`].
    fn program(&self) -> Option<&dyn Program> {
        None
    }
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
    /// Whether it takes a shader's `constants` and `types`.
    pub has_link_time_axes: bool,
    pub entry_points: fn(Language, &Source) -> Vec<EntryPoint>,
    /// `None` if it is linked into shaderd, and so named by [`toolchain`](crate::toolchain).
    pub library: Option<Library>,
}

/// How a compiler's shared library is found and loaded. The file's digest is in every key of its results.
pub struct Library {
    /// The environment variable that names its folder.
    pub variable: &'static str,
    /// How the file's name starts.
    pub file_name: &'static str,
    /// A program that is installed with it, and may be on PATH.
    pub companion: &'static str,
    /// Reads the version from the file's whole name.
    pub version_of: fn(&str) -> Option<&str>,
    pub package: Package,
    /// Loads it for this thread. A process can only ever load one version.
    pub load: fn(&Path) -> Result<(), String>,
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
    pub dialect: Dialect,
    pub hlsl: HlslOptions,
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
}

/// Where a [`Program`] is to write.
pub struct ProgramFiles<'a> {
    pub output: &'a Path,
    pub depfile: &'a Path,
}
