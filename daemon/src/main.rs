//! The `shaderd` program: the command line, the daemon and its workers. ARCHITECTURE.md has the map.

mod assets;
mod cancel;
mod cli;
mod engine;
mod error;
mod files;
mod glslc;
mod import;
mod manifest;
mod outputs;
mod plan;
mod service;
mod sys;
mod toolchain;
mod watch;
mod worker;

use shaderd_cache::lock;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
