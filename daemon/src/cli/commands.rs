//! The commands. The flags that several of them share are in `args`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue};
use clap::{Parser, Subcommand};

use super::admin::{Cache, RunDaemon};
use super::args::{Depfile, Format, Globals, Query, Selection, Variant};
use super::drop_in::Model;
use super::inspect::Emit;
use super::{assets, import};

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
        /// Give the code in another form
        #[arg(long, value_name = "FORM")]
        emit: Option<Emit>,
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

#[derive(Subcommand)]
pub enum Daemon {
    /// Run the daemon in the foreground. Other commands start it by themselves
    Run(RunDaemon),
    /// Show what the daemon is doing
    Status(Format),
    /// Stop the daemon
    Stop,
    /// Start the daemon in the background, and print its id
    #[cfg(windows)]
    #[command(hide = true)]
    Detach,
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
