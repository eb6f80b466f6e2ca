//! Runs shaderd and its peers side by side, and prints the ratios. docs/benchmarks.md has the method.

mod ggml;
mod languages;
mod measure;
mod parity;
mod reload;
mod team;

use clap::{Parser, ValueEnum};

use crate::ggml::Ggml;

/// Compares shaderd with ninja + glslc.
#[derive(Parser)]
struct Arguments {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Take only every Nth ggml variant, for a quick run
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    every: u32,
    /// The job count of both sides [default: one per core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// ggml: cold, nothing to do, outputs deleted, memory, and output beside glslc's
    Build,
    /// From a save to the client, a cached get, and idling
    Reload,
    /// Slang beside ninja + slangc, and six targets beside one
    Languages,
    /// ggml from a team cache, and on a build farm
    Team,
}

fn main() {
    let Arguments { parts, every, jobs } = Arguments::parse();
    let jobs = jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let wants = |part| parts.is_empty() || parts.contains(&part);
    let ggml = std::cell::LazyCell::new(|| Ggml::lay_out(every, jobs));
    if wants(Part::Build) {
        ggml.builds();
        parity::compare(&ggml);
    }
    if wants(Part::Reload) {
        reload::run(&ggml);
    }
    if wants(Part::Languages) {
        languages::run(jobs);
    }
    if wants(Part::Team) {
        team::run(&ggml);
    }
}
