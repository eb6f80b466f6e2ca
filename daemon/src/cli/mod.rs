//! The command line: a client of the daemon. Data goes to stdout, and all else to stderr.

mod admin;
mod args;
mod assets;
mod backend;
mod build;
mod commands;
mod destination;
mod doctor;
mod drop_in;
mod failure;
mod files;
mod import;
mod init;
mod inspect;
mod layout_table;
mod render;
mod serve;
mod toolchain;
mod usage;
mod usage_list;
mod watch;

use std::process::ExitCode;

use clap::CommandFactory;
use shaderd_engine::project::print_library_version;

use self::admin::Cache;
use self::args::Globals;
use self::commands::{Arguments, Command, Daemon, Toolchain};
use self::drop_in::Model;
use self::failure::{Failure, Result};
use self::files::print;
use crate::service::MAX_THREADS;

pub fn run() -> ExitCode {
    let Arguments { command, globals } = Arguments::from_words(std::env::args_os().collect());
    let result = match command {
        Command::Worker => shaderd_engine::serve_worker().map_err(Failure::from),
        Command::Batch => shaderd_engine::serve_batch().map_err(Failure::from),
        Command::LibraryVersion { compiler, file } => print_library_version(&compiler, &file).map_err(Failure::from),
        #[cfg(windows)]
        Command::Daemon(Daemon::Detach) => admin::detach(),
        Command::Cache(Cache::Serve(serve)) => serve::run(&globals, &serve),
        Command::Init => init::run(&globals),
        Command::Import(arguments) => import::run(&globals, &arguments),
        Command::Schema => print(shaderd_engine::project::manifest::json_schema()),
        Command::Completions { shell } => print_completions(shell),
        Command::Toolchain(Toolchain::List) => toolchain::list(),
        Command::Toolchain(Toolchain::Install { name }) => toolchain::install(&name),
        Command::Toolchain(Toolchain::Worker { folder }) => toolchain::write_worker(&folder),
        Command::Doctor(format) => doctor::run(&globals, format),
        command => in_runtime(command, &globals),
    };
    let Err(failure) = result else { return ExitCode::SUCCESS };
    render::diagnostics(&globals, failure.diagnostic().as_slice());
    failure.exit_code()
}

/// One thread is enough for the sockets, even in the daemon: all real work is done on other threads.
fn in_runtime(command: Command, globals: &Globals) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().max_blocking_threads(MAX_THREADS).enable_all().build()?;
    let result = runtime.block_on(async {
        match command {
            Command::Build { selection, verify, depfile, format } => {
                build::build(globals, &selection, verify, &depfile, format).await
            }
            Command::Watch { selection, format, poll } => watch::run(globals, &selection, format, poll).await,
            Command::Pack(arguments) => assets::pack(globals, &arguments).await,
            Command::Blobs(arguments) => assets::blobs(globals, &arguments).await,
            Command::Bindings(arguments) => assets::bindings(globals, &arguments).await,
            Command::Embed(arguments) => assets::embed(globals, &arguments).await,
            Command::Report(arguments) => assets::report(globals, &arguments).await,
            Command::Glslc { arguments } => drop_in::run(Model::Glslc, globals, arguments).await,
            Command::Glslang { arguments } => drop_in::run(Model::Glslang, globals, arguments).await,
            Command::Get { variant, emit, output } => inspect::get(globals, &variant, emit, output.as_deref()).await,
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

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "shaderd", &mut script);
    print(script)
}
