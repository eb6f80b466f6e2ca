//! Draws the material of `examples/lit`, and redraws it whenever one of its sources is saved.

mod headless;
mod material;
mod window;

use std::path::PathBuf;

use clap::Parser;
use shaderd_client::{Config, Reloader, VariantName};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Draws a material, and hot-reloads it.
#[derive(Parser)]
struct Arguments {
    /// The project's folder
    project: PathBuf,
    /// Open no window; write this PNG after each change
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
}

fn main() -> std::process::ExitCode {
    let Err(error) = run(Arguments::parse()) else { return std::process::ExitCode::SUCCESS };
    eprintln!("error: {error}");
    std::process::ExitCode::FAILURE
}

fn run(arguments: Arguments) -> Result<()> {
    let reloader = Reloader::open(Config::project(&arguments.project)?)?;
    reloader.subscribe(["lit.vert", "lit.frag"].map(|shader| VariantName::new(shader).for_target("vk")));
    match arguments.png {
        Some(path) => headless::run(&reloader, &path),
        None => window::run(reloader),
    }
}
