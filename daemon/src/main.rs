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

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}

/// Locks data that stays usable even if a holder panicked, so that one bad request can't take the daemon with it.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
