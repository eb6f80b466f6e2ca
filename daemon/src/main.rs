//! The `shaderd` program: the command line, the service, the watcher and the drop-ins. ARCHITECTURE.md has the map.

mod cli;
mod drop_in;
mod service;
mod sys;
mod watch;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
