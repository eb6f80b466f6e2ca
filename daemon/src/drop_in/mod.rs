//! The drop-ins. Each reads the command line of its model, compiles through the engine, and words the result as that would.

pub mod glslang;
pub mod glslc;

use std::cell::LazyCell;
use std::path::Path;

use shaderd_compiler::{
    AnyCompiler, BackOptions, DropInOutput, Format, FrontEnd, FrontOptions, Glslang, Goal, Optimize, Request, Topic,
    Version,
};
use shaderd_engine::project::Family;
use shaderd_engine::requests::{Call, standalone};
use shaderd_engine::vfs::{ProjectPath, Protected, Root, from_native};
use shaderd_engine::{Cancel, Engine, Remark, Result};
use shaderd_proto::{GlslcFile, GlslcRequest};

/// In a reply, the path of standard output.
pub const STDIO: &str = "-";

/// What a drop-in's command line asks for.
pub enum Command<Invocation> {
    /// Print this text, which is the help or the version.
    Print(String),
    Compile(Box<Invocation>),
}

/// The lines of `--version` that say which shaderd stands in for the program `name`.
fn own_version(name: &str) -> String {
    format!("shaderd {} as {name}\n{}\n", env!("CARGO_PKG_VERSION"), shaderd_compiler::toolchain())
}

/// One compile, as a command line asks for it.
struct CompileSpec<'a> {
    source: &'a str,
    include: &'a [String],
    request: Request,
    compiler: Glslang,
    options: FrontOptions,
    optimize: Optimize,
    output: DropInOutput,
    /// It tells apart the compiles of one source, for what is remembered of each.
    output_path: Option<&'a str>,
}

impl CompileSpec<'_> {
    fn into_family(self, root: &Root) -> Family {
        let back = BackOptions {
            format: Format::Spirv,
            vulkan: self.options.vulkan,
            optimize: self.optimize,
            debug: self.options.debug,
            drop_in: Some(self.output),
            ..BackOptions::for_survey()
        };
        let compiler = AnyCompiler::Glslang(self.compiler);
        let front = FrontEnd { compiler, identity: Vec::new(), options: self.options, goal: Goal::Code };
        let request = Request {
            source: from_native(Path::new(self.source)),
            include: self.include.iter().map(|folder| from_native(Path::new(folder))).collect(),
            ..self.request
        };
        Family::standalone(request, front, back, root.parse(self.output_path.unwrap_or_default()).to_string())
    }
}

/// `stdin_name` is the path that standard input goes by, if it is read.
fn open<'a>(
    engine: &'a Engine,
    request: &GlslcRequest,
    stdin_name: Option<&str>,
    cancel: &'a Cancel,
) -> Result<Call<'a>> {
    let setting = standalone::Surroundings {
        folder: Path::new(&request.directory),
        supplied: stdin_name.map(|name| (ProjectPath::verbatim(name), request.stdin.clone())),
        remote: request.remote.clone(),
        cache_size: request.cache_size,
    };
    Ok(Call { engine, session: standalone::open(engine, setting)?, cancel })
}

/// Refuses to write over a source, which glslc and glslang would do.
fn check_destinations(root: &Root, files: &[GlslcFile], sources: &[ProjectPath]) -> Result<()> {
    let protected = LazyCell::new(|| Protected::new(sources.iter().map(|source| root.native(source))));
    let destinations = files.iter().filter(|file| file.path != STDIO).map(|file| root.folder().join(&file.path));
    destinations.filter(|path| path.is_file()).try_for_each(|path| protected.check(&path))
}

/// The remarks to print. Those that only shaderd makes go to the log, since a build could take them for a failure.
fn shown(remarks: &[Remark]) -> impl Iterator<Item = &Remark> {
    remarks.iter().filter(|Remark { diagnostic, topic }| {
        let is_our_own = matches!(topic, Topic::NotOptimized | Topic::LetterCase);
        if is_our_own {
            tracing::warn!("{diagnostic}");
        }
        !is_our_own
    })
}

/// The words of SPIR-V as numbers of C, with a comma after all but the last.
fn hex_lines(code: &[u8], words_per_line: usize, indent: &str) -> String {
    let numbers = Vec::from_iter(code.as_chunks().0.iter().map(|word| format!("{:#010x}", u32::from_le_bytes(*word))));
    Vec::from_iter(numbers.chunks(words_per_line).map(|line| indent.to_owned() + &line.join(","))).join(",\n")
}

/// Reads `1.3` after a prefix such as `vulkan`.
fn version_after(prefix: &str, text: &str) -> Option<Version> {
    text.strip_prefix(prefix)?.to_owned().try_into().ok()
}

fn vulkan_version(text: &str) -> Option<Version> {
    const NEWEST: Version = Version { minor: 4 };
    version_after("vulkan", text).filter(|version| *version <= NEWEST)
}

/// With the system's words for the error, and not its number.
pub fn cannot_open(kind: &str, path: &str, error: &std::io::Error) -> String {
    format!("cannot open {kind} file: '{path}': {}", error.to_string().split(" (os").next().unwrap_or_default())
}
