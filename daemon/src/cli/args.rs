//! The commands and their flags.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::error::{ContextKind, ContextValue};
use clap::{Args, Parser, Subcommand, ValueEnum};
use shaderd_client::MANIFEST_NAME;
use shaderd_client::daemon::default_data_dir;
use shaderd_engine::Error;
use shaderd_engine::vfs::{from_native, real_path};
use shaderd_proto::{BuildRequest, Project, ToolPaths, VariantName};

use super::drop_in::Model;
use super::failure::Result;
use super::files::read_text;
use super::{assets, import, usage};

const INTRODUCTION: &str = "\
shaderd compiles shaders, and after an edit compiles only what the edit really changed.

A project is a folder with a manifest, shaderd.toml, which names its shaders and their axes. An axis is
a macro with a list of values. A variant is one shader with one value for each axis, built for one target.";

const FIRST_STEPS: &str = "\
To start, run `shaderd init` and then `shaderd build` in the folder that holds your shaders.

The exit code is 0 for success, 1 if a shader does not compile, and 2 for a fault in the command, the
manifest or the set-up.";

#[derive(Parser)]
#[command(name = "shaderd", version, about = INTRODUCTION, long_about = None, after_help = FIRST_STEPS)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub globals: Globals,
}

#[derive(Parser)]
#[command(next_help_heading = "Project options")]
pub struct Globals {
    /// Use the project in or above DIR [default: the current folder]
    #[arg(short = 'C', global = true, value_name = "DIR", conflicts_with = "manifest")]
    pub directory: Option<PathBuf>,
    /// Use this manifest
    #[arg(long, global = true, value_name = "FILE")]
    pub manifest: Option<PathBuf>,
    /// Write outputs to DIR instead of the manifest's `out`
    #[arg(long, global = true, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Search DIR for includes, before the manifest's folders
    #[arg(short = 'I', long = "include", global = true, value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Define a macro for every shader
    #[arg(long = "define", global = true, value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Turn source-level debug info on or off for every shader
    #[arg(long, global = true, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    debug: Option<bool>,
    /// Set the optimisation level of every shader
    #[arg(long, global = true, value_name = "LEVEL", value_parser = ["performance", "size", "none"])]
    optimize: Option<String>,
    /// Choose how errors and warnings are shown
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    /// Do the work in this process, and leave nothing running
    #[arg(long, global = true)]
    pub no_daemon: bool,
    /// Keep the cache below this size, such as 500MiB [default: 10GiB]
    #[arg(long, global = true, value_name = "SIZE", env = "SHADERD_CACHE_SIZE")]
    cache_size: Option<ByteSize>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a first manifest for the shaders in this folder
    Init,
    /// Compile what has changed, and bring the output folder up to date
    Build {
        #[command(flatten)]
        selection: Selection,
        /// Then compile every variant again without the cache, and fail if any result differs
        #[arg(long)]
        verify: bool,
        #[command(flatten)]
        depfile: Depfile,
        #[command(flatten)]
        format: Format,
    },
    /// Build, then build again whenever a file is saved
    Watch {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        format: Format,
        /// Look for changes by polling, for a file system that gives no events
        #[arg(long)]
        poll: bool,
    },
    /// Print the code of one variant, and compile it first if necessary
    Get {
        #[command(flatten)]
        variant: Variant,
        /// Write the code to FILE instead of printing it
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print the bindings, inputs and outputs of one variant, or of a program
    Layout(Query),
    /// Show why a variant was last compiled, and what it depends on
    Explain(Query),
    /// List the variants that engines and `get` have asked for
    Usage {
        /// Add the variants to the list in FILE, which `build --usage` reads, instead of printing them
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Afterwards, forget which variants were asked for
        #[arg(long)]
        clear: bool,
    },
    /// Build, then put each target's variants in one file to ship
    Pack(assets::Pack),
    /// Build, then write the shaders' structs, binding numbers and axes as Rust or C
    Bindings(assets::Bindings),
    /// Build, then write the bindings together with the compiled code, as Rust or C
    Embed(assets::Embed),
    /// Build, then write a web page that shows what each shader and header costs
    Report(assets::Report),
    /// Build, then write one target's variants in the files that ShaderMake would write
    Blobs(assets::Blobs),
    /// Write a manifest from a ShaderMake config and command line
    Import(import::Arguments),
    /// Compile as glslc does, with its arguments and no manifest
    Glslc {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Compile as glslangValidator does, with its arguments and no manifest
    Glslang {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Check the compilers, the watcher, the cache and each remote, and say how to mend what fails
    Doctor(Format),
    /// Print the manifest's JSON Schema
    Schema,
    /// Print a script that makes a shell complete these commands
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
    /// Run, inspect or stop the daemon, which does the work in the background
    #[command(subcommand)]
    Daemon(Daemon),
    /// Measure, shrink, verify or serve the cache
    #[command(subcommand)]
    Cache(Cache),
    /// List or install compilers
    #[command(subcommand)]
    Toolchain(Toolchain),
    #[command(name = shaderd_engine::WORKER_COMMAND, hide = true)]
    Worker,
    #[command(name = shaderd_engine::BATCH_COMMAND, hide = true)]
    Batch,
    #[command(name = shaderd_engine::project::VERSION_COMMAND, hide = true)]
    LibraryVersion { compiler: String, file: PathBuf },
}

#[derive(Args)]
pub struct Selection {
    /// Build only these shaders [default: all]
    #[arg(value_name = "SHADER")]
    pub shaders: Vec<String>,
    /// Build only this target; repeat the option for several
    #[arg(long = "target", value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Build only the variants in this list, which `shaderd usage` writes
    #[arg(long, value_name = "FILE")]
    pub usage: Option<PathBuf>,
    /// Run at most N compiles at once [default: one per core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    pub jobs: Option<u32>,
}

#[derive(Args)]
pub struct Depfile {
    /// Write a rule to FILE that tells Ninja or Make when to run this command again
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Make that rule for this file, such as a stamp file, instead of the command's own outputs
    #[arg(long, value_name = "FILE", requires = "depfile")]
    pub depfile_target: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// Show each with its line of source
    Human,
    /// Show each as `file:line:column: error: message`, for IDEs and CI
    Gcc,
}

#[derive(Args)]
pub struct Variant {
    /// The shader's name in the manifest
    shader: String,
    /// The target, which is needed if the shader has several
    #[arg(long)]
    target: Option<String>,
    /// The entry point, which is needed if the shader has several
    #[arg(long)]
    entry: Option<String>,
    /// Set an axis; one that is not set has its first value
    #[arg(short = 'D', value_name = "AXIS=VALUE", value_parser = axis_setting)]
    permutation: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Query {
    #[command(flatten)]
    pub variant: Variant,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Daemon {
    /// Run the daemon in the foreground. Other commands start it by themselves
    Run(Run),
    /// Show what the daemon is doing
    Status(Format),
    /// Stop the daemon
    Stop,
    /// Start the daemon in the background, and print its id
    #[cfg(windows)]
    #[command(hide = true)]
    Detach,
}

#[derive(Args)]
pub struct Run {
    /// Exit after this long with nothing to do, or never if it is 0 [default: 1800, or 0 with --listen]
    #[arg(long, value_name = "SECONDS", env = "SHADERD_IDLE_TIMEOUT")]
    pub idle_timeout: Option<u64>,
    /// Also serve engines over TCP, at an address such as 127.0.0.1:7878
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<SocketAddr>,
    /// Read the token that TCP clients must send from FILE [default: the value of SHADERD_TOKEN]
    #[arg(long, value_name = "FILE", requires = "listen")]
    pub token_file: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Cache {
    /// Show the cache's size
    Stats(Format),
    /// Remove what was used least recently, until the cache fits --cache-size
    Gc(Format),
    /// Check every cached file, and remove the damaged ones
    Verify(Format),
    /// Run a server through which a team shares its results
    Serve(super::serve::Serve),
}

#[derive(Subcommand)]
pub enum Toolchain {
    /// Show the built-in compilers, and each Slang and DXC that is found
    List,
    /// Install a compiler into the data folder, with pip
    Install {
        /// The compiler to install
        #[arg(value_parser = super::toolchain::installable_names())]
        name: String,
    },
    /// On Linux, copy this program with its libraries and Slang into a folder, for other systems to run on a build farm
    Worker {
        /// The folder, which the manifest then names as `worker` under `[remote]`
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl Arguments {
    /// Keeps a drop-in's arguments from clap, which would take `-I` for its own. A build starts one thousands of times,
    /// so this also spares it the setting up of every other command.
    pub fn from_words(mut words: Vec<OsString>) -> Self {
        // On Windows, a copy named glslc.exe can't start itself under another name.
        let starts_daemon = cfg!(windows) && words.get(1..).is_some_and(|rest| rest == ["daemon", "detach"]);
        let by_name =
            words.first().and_then(|program| Model::of_program(Path::new(program))).filter(|_| !starts_daemon);
        let by_command = || {
            let index = (1..words.len()).find(|index| words[*index] != "--no-daemon")?;
            Some((Model::of_command(words[index].to_str()?)?, index))
        };
        let Some((model, index)) = by_name.map(|model| (model, 0)).or_else(by_command) else {
            return Self::try_parse_from(words).unwrap_or_else(|error| with_define_tip(error).exit());
        };
        let globals = Globals::parse_from(&words[..index.max(1)]);
        let arguments = words.split_off(index + 1);
        let command = match model {
            Model::Glslc => Command::Glslc { arguments },
            Model::Glslang => Command::Glslang { arguments },
        };
        Self { command, globals }
    }
}

impl Globals {
    /// The manifest's path, and the project's root.
    pub fn locate(&self) -> Result<(String, PathBuf)> {
        let start = self.manifest.as_ref().or(self.directory.as_ref()).map_or(Path::new("."), PathBuf::as_path);
        let manifest = shaderd_client::find_manifest(start)?;
        let root = real_path(&Path::new(&manifest).with_file_name("."))?;
        Ok((manifest, root))
    }

    /// Where to write a manifest, and the root that it would have. There must be none yet.
    pub fn new_manifest(&self) -> Result<(PathBuf, PathBuf)> {
        let path =
            self.manifest.clone().unwrap_or_else(|| self.directory.clone().unwrap_or_default().join(MANIFEST_NAME));
        if path.exists() {
            return Err(Error::invalid(format!("`{}` already exists", path.display()))
                .hint("edit it, or remove it first")
                .into());
        }
        let root = real_path(&path.with_file_name("."))?;
        Ok((path, root))
    }

    pub fn project(&self) -> Result<Project> {
        let (manifest, root) = self.locate()?;
        // Paths on the command line start at the current folder. Keys must not hold where that is.
        let from_root = |path: &PathBuf| -> Result<String> {
            let here = real_path(Path::new("."))?;
            let path = match pathdiff::diff_paths(&here, &root) {
                Some(to_here) if !path.has_root() => to_here.join(path),
                // On Windows, `\a` takes its drive from here.
                _ => here.join(path),
            };
            let path = from_native(&path).to_string();
            Ok(if path.is_empty() { ".".to_owned() } else { path })
        };
        Ok(Project {
            out: self.out.as_ref().map(from_root).transpose()?,
            include: self.include.iter().map(from_root).collect::<Result<_>>()?,
            defines: self.defines.clone(),
            debug: self.debug,
            optimize: self.optimize.clone(),
            cache_size: self.cache_size(),
            poll: false,
            tools: Some(tool_paths()?),
            remote: Some(shaderd_client::remote_overrides()?),
            data_dir: Some(default_data_dir()?.to_string_lossy().into_owned()),
            manifest,
        })
    }

    pub fn cache_size(&self) -> Option<u64> {
        self.cache_size.map(|size| size.as_u64())
    }
}

impl Selection {
    pub fn request(&self, project: Project) -> Result<BuildRequest> {
        Ok(BuildRequest {
            project: Some(project),
            shaders: self.shaders.clone(),
            targets: self.targets.clone(),
            jobs: self.jobs.unwrap_or(0),
            usage: self.usage.as_deref().map(usage::read).transpose()?,
            umask: shaderd_engine::umask(),
            ..BuildRequest::default()
        })
    }
}

impl Variant {
    pub fn name(&self) -> VariantName {
        VariantName {
            shader: self.shader.clone(),
            entry: self.entry.clone().unwrap_or_default(),
            target: self.target.clone().unwrap_or_default(),
            permutation: self.permutation.iter().cloned().collect(),
        }
    }
}

pub fn tool_paths() -> Result<ToolPaths> {
    let program = std::env::current_exe()?.to_string_lossy().into_owned();
    Ok(ToolPaths { program, ..shaderd_client::tool_paths() })
}

/// From a file or a variable; never from a flag, since anyone can read a command line.
pub fn token(file: Option<&Path>, variable: &str) -> Result<Option<String>> {
    let token = file.map(read_text).transpose()?.or(std::env::var(variable).ok());
    match token.as_deref().map(str::trim) {
        Some(token) if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(Error::invalid("a token must be one word of printable ASCII").into())
        }
        token => Ok(token.map(str::to_owned)),
    }
}

fn axis_setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(axis, value)| (axis.to_owned(), value.to_owned())).ok_or("expected AXIS=VALUE")
}

/// In every compiler `-D` defines a macro. Here it picks one variant, in the commands that take one.
fn with_define_tip(mut error: clap::Error) -> clap::Error {
    if matches!(error.get(ContextKind::InvalidArg), Some(ContextValue::String(argument)) if argument == "-D") {
        let tips = [
            "to define a macro that is not an axis, use '--define NAME[=VALUE]'",
            "to pick one variant, put '-D AXIS=VALUE' after 'get', 'layout' or 'explain'",
        ];
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips.map(Into::into).into()));
    }
    error
}
