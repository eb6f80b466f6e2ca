//! Runs shaderd and its peers side by side, and prints the ratios. docs/benchmarks.md has the method.

mod dxc;
mod edits;
mod faults;
mod ggml;
mod languages;
mod measure;
mod parity;
mod pipeline;
mod promise;
mod release;
mod reload;
mod scale;
mod series;
mod sides;
mod supplied;
mod team;
mod three_builds;
mod windows;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::ggml::Ggml;
use crate::sides::Sides;

/// Compares shaderd with ninja and a compiler.
#[derive(Parser)]
struct Arguments {
    /// The parts to run [default: all but `windows`, `dxc` and `optimizer`]
    parts: Vec<Part>,
    /// Take only every Nth ggml variant or generated shader, for a quick run
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    every: u32,
    /// The job count of both sides [default: one per core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// Draw the ratios of `edits` and of the HLSL of `fsr2` as an SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// For `promise`: the number of edits
    #[arg(long, value_name = "N", default_value_t = 20)]
    rounds: usize,
    /// For `promise`, `generated`, `optimizer` and `faults`
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// For `promise`: a project to edit a copy of, instead of ggml and FSR 2. Its sources must be under shaders/
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Compare with this other shaderd, such as the last release, and with no peer
    #[arg(long, value_name = "FILE", conflicts_with_all = ["chart", "project"])]
    beside: Option<PathBuf>,
    /// For --beside: how often each side runs
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// One side's run of --beside
    #[arg(long, hide = true)]
    alone: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// ggml: cold, nothing to do, outputs deleted, memory, and output beside glslc's
    Build,
    /// ggml by ninja and by its own generator, with our glslc
    Glslc,
    /// ggml by ninja, with our glslang and with the real one
    Glslang,
    /// The size of ggml's packs, and the time of a look-up
    Pack,
    /// From a save to the client, a cached get, and idling
    Reload,
    /// A material from memory, beside the same from its file, in a small and a large project
    Supplied,
    /// Two Slang projects beside ninja + slangc, and six targets beside one
    Languages,
    /// ggml from a team cache, and on a build farm
    Team,
    /// FSR 2 in HLSL with five axes, on a build farm and locally
    Farm,
    /// 500 clients of one team cache
    Crowd,
    /// What edits to ggml cost, and a bare libshaderc loop
    Edits,
    /// FSR 2 in HLSL with three axes and in GLSL with four: cold, a comment, and an edit to a helper
    Fsr2,
    /// The same with all six axes
    Fsr2Whole,
    /// The same as `fsr2`, with debug info
    Fsr2Debug,
    /// 15,000 and 150,000 variants
    Scale,
    /// Random edits to ggml and FSR 2, each compared with a clean build
    Promise,
    /// 200,000 generated shaders beside glslc, and edits to generated GLSL, HLSL and Slang beside a clean build
    Generated,
    /// 20,000 random programs, run as each list of the optimiser's passes leaves them, and unoptimised
    Optimizer,
    /// 200 kills at random moments, and 10,000 edits under `watch`
    Faults,
    /// shaderd.exe under Wine: ggml beside Linux and from its team cache, and from a save to a C client
    Windows,
    /// FSR 2 to DXIL with all its variants, beside one process of DXC for each, both under Wine
    Dxc,
}

fn main() {
    let Arguments { parts, every, jobs, chart, rounds, seed, project, beside, repeats, alone } = Arguments::parse();
    if alone {
        measure::leave_peers_out();
    } else if let Some(other) = beside {
        return release::compare(&other, &Vec::from_iter(std::env::args().skip(1)), repeats as usize);
    }
    let jobs = jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let wants = |part| parts.is_empty() || parts.contains(&part);
    let sides = Sides { jobs };
    let ggml = std::cell::LazyCell::new(|| Ggml::lay_out(every, sides));
    if wants(Part::Build) {
        ggml.builds();
        measure::peer(|| parity::compare(&ggml));
    }
    if wants(Part::Glslc) {
        pipeline::drop_in(&ggml);
    }
    if wants(Part::Glslang) {
        pipeline::glslang(&ggml);
    }
    if wants(Part::Pack) {
        pipeline::pack(&ggml);
    }
    if wants(Part::Reload) {
        reload::run(&ggml);
    }
    if wants(Part::Supplied) {
        supplied::run();
    }
    if wants(Part::Languages) {
        languages::run(sides);
    }
    if wants(Part::Team) {
        team::run(&ggml);
    }
    if wants(Part::Farm) {
        team::fsr2_on_a_farm(sides);
    }
    if wants(Part::Crowd) {
        team::crowd();
    }
    let mut charted = Vec::new();
    if wants(Part::Edits) {
        charted.push(edits::run(&ggml));
    }
    if wants(Part::Fsr2) {
        charted.push(three_builds::fsr2(sides, "hlsl", 3, false));
        three_builds::fsr2(sides, "glsl", 4, false);
    }
    if let Some(path) = chart {
        series::write_chart(&charted, &path);
    }
    if wants(Part::Fsr2Whole) {
        three_builds::fsr2(sides, "hlsl", 6, false);
        three_builds::fsr2(sides, "glsl", 6, false);
    }
    if wants(Part::Fsr2Debug) {
        three_builds::fsr2(sides, "hlsl", 3, true);
        three_builds::fsr2(sides, "glsl", 4, true);
    }
    if wants(Part::Scale) {
        scale::run(jobs, every);
    }
    if wants(Part::Faults) {
        faults::run(seed, every as usize);
    }
    if parts.contains(&Part::Windows) {
        windows::run(&ggml);
    }
    if parts.contains(&Part::Dxc) {
        dxc::run(sides);
    }
    if wants(Part::Promise) {
        promise::edit_real_shaders(project.as_deref(), every, seed, rounds);
    }
    if wants(Part::Generated) {
        promise::compare_generated(seed, every as usize);
    }
    if parts.contains(&Part::Optimizer) {
        promise::run_random_programs(seed, every.into(), jobs as u64);
    }
}
