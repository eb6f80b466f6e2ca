//! The command line: a client of the daemon. Data goes to stdout, and all else to stderr.

mod admin;
mod args;
mod assets;
mod backend;
mod build;
mod glslc;
mod import;
mod init;
mod inspect;
mod layout_table;
mod render;
mod serve;
mod toolchain;
mod usage;
mod watch;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::ExitCode;

use atomic_write_file::AtomicWriteFile;
use clap::CommandFactory;
use shaderd_engine::Error;
use shaderd_engine::project::manifest::mib;
use shaderd_proto::Diagnostic;

use self::args::{Arguments, Cache, Command, Daemon, Globals, Toolchain};

const SHADER_FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
/// What a shell reports for a command that SIGINT ended.
const INTERRUPTED: u8 = 130;

/// Enough for a usage list of a million variants.
const MAX_TEXT_MIB: u32 = 512;

type Result<T, E = Failure> = std::result::Result<T, E>;

enum Failure {
    /// Its diagnostics have been shown.
    Shader,
    Interrupted,
    /// Whoever reads stdout has had enough, as `head` does.
    OutputClosed,
    Disconnected(String),
    Fault(Box<Diagnostic>),
}

pub fn run() -> ExitCode {
    let Arguments { command, globals } = Arguments::of(std::env::args_os().collect());
    let result = match command {
        Command::Worker => shaderd_engine::serve_worker().map_err(Failure::from),
        Command::Batch => shaderd_engine::serve_batch().map_err(Failure::from),
        Command::Cache(Cache::Serve(serve)) => serve::run(&globals, &serve),
        Command::Init => init::run(&globals),
        Command::Import { config, source_dir } => import::run(&globals, &config, source_dir.as_deref()),
        Command::Schema => print(shaderd_engine::project::manifest::json_schema()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "shaderd", &mut script);
            print(script)
        }
        Command::Toolchain(Toolchain::List) => toolchain::list(),
        Command::Toolchain(Toolchain::Install { name }) => toolchain::install(&name),
        command => in_runtime(command, &globals),
    };
    let Err(failure) = result else { return ExitCode::SUCCESS };
    render::diagnostics(&globals, failure.diagnostic().as_slice());
    ExitCode::from(match failure {
        Failure::Shader => SHADER_FAILED,
        Failure::Interrupted => INTERRUPTED,
        Failure::OutputClosed => 0,
        Failure::Disconnected(_) | Failure::Fault(_) => BAD_INPUT,
    })
}

/// One thread is enough for the sockets, even in the daemon: all real work is done on other threads.
fn in_runtime(command: Command, globals: &Globals) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        match command {
            Command::Build { selection, depfile, format } => build::build(globals, &selection, &depfile, format).await,
            Command::Watch { selection, format, poll } => watch::run(globals, &selection, format, poll).await,
            Command::Pack(arguments) => assets::pack(globals, &arguments).await,
            Command::Bindings(arguments) => assets::bindings(globals, &arguments).await,
            Command::Report(arguments) => assets::report(globals, &arguments).await,
            Command::Glslc { arguments } => glslc::run(globals, arguments).await,
            Command::Get { variant, output } => inspect::get(globals, &variant, output.as_deref()).await,
            Command::Layout(query) => inspect::layout(globals, &query).await,
            Command::Explain(query) => inspect::explain(globals, &query).await,
            Command::Usage { output, clear } => usage::run(globals, output.as_deref(), clear).await,
            Command::Daemon(Daemon::Run(run)) => admin::run_daemon(&run).await,
            Command::Daemon(Daemon::Status(format)) => admin::status(format).await,
            Command::Daemon(Daemon::Stop) => admin::stop().await,
            Command::Cache(action) => admin::cache(globals, &action).await,
            _ => unreachable!("the other commands need no runtime"),
        }
    });
    runtime.shutdown_background();
    result
}

fn print(data: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(data.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Failure::OutputClosed),
        result => Ok(result?),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string(value).map_err(io::Error::from)? + "\n")
}

/// Even a temporary file would change its folder's time, which a depfile may name.
fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.is_file() && fs_err::read(path)? == bytes {
        return Ok(());
    }
    save_with(path, |file| Ok(file.write_all(bytes)?))
}

/// Replaces a file atomically, and leaves it untouched if it would be the same, so that nothing is rebuilt for it.
fn save_with(path: &Path, fill: impl FnOnce(&mut AtomicWriteFile) -> Result<(), Error>) -> Result<()> {
    let save = || {
        let mut file = shaderd_cache::creating_parent(path, || AtomicWriteFile::options().read(true).open(path))?;
        fill(&mut file)?;
        file.rewind()?;
        let digest = |file: &File| Ok::<_, io::Error>(blake3::Hasher::new().update_reader(file)?.finalize());
        let is_same = path.is_file() && digest(&File::open(path)?)? == digest(file.as_file())?;
        Ok::<_, Error>(if is_same { file.discard() } else { file.commit() }?)
    };
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Error::invalid(format!("cannot write `{}`: it is not a regular file", path.display())).into());
    }
    Ok(save().map_err(|error| error.context(format!("cannot write `{}`", path.display())))?)
}

/// It may be a pipe, as for a token that is kept off the disk.
fn read_text(path: &Path) -> Result<String> {
    let (mut bytes, refuse) =
        (Vec::new(), |reason: &str| Error::invalid(format!("cannot read `{}`: {reason}", path.display())));
    if fs_err::File::open(path)?.take(mib(MAX_TEXT_MIB) + 1).read_to_end(&mut bytes)? as u64 > mib(MAX_TEXT_MIB) {
        return Err(refuse(&format!("it is larger than {MAX_TEXT_MIB} MiB")).into());
    }
    Ok(shaderd_compiler::Source::decode(&bytes).map_err(refuse)?.text().to_string())
}

impl Failure {
    fn ended_early() -> Self {
        Self::Disconnected("it ended the call".to_owned())
    }

    fn diagnostic(&self) -> Option<Diagnostic> {
        match self {
            Self::Fault(diagnostic) => Some((**diagnostic).clone()),
            Self::Disconnected(reason) => {
                let error = Error::environment(format!("lost the daemon: {reason}"));
                Some(*error.hint("run the command again; run/daemon.log in the cache folder may say more").diagnostic)
            }
            Self::Shader | Self::Interrupted | Self::OutputClosed => None,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fault(error.diagnostic)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<shaderd_client::Error> for Failure {
    fn from(error: shaderd_client::Error) -> Self {
        match error {
            shaderd_client::Error::Connection(reason) => Self::Disconnected(reason),
            other => Self::Fault(Box::new(other.into())),
        }
    }
}

impl From<tonic::Status> for Failure {
    fn from(status: tonic::Status) -> Self {
        shaderd_client::Error::from(status).into()
    }
}
