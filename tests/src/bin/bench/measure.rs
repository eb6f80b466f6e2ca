//! Clocks, process statistics and the lines of the report.

use std::process::Command;
use std::time::{Duration, Instant};

use shaderd_tests::Run;

pub fn timed(command: &mut Command) -> (Duration, Run) {
    let started = Instant::now();
    let run = Run::of(command);
    (started.elapsed(), run.success())
}

pub fn percentile(mut samples: Vec<Duration>, percent: usize) -> Duration {
    samples.sort();
    samples[(samples.len() * percent).div_ceil(100).max(1) - 1]
}

pub fn median(runs: usize, mut sample: impl FnMut() -> Duration) -> Duration {
    percentile((0..runs).map(|_| sample()).collect(), 50)
}

/// The time that the process's present threads have spent on a core.
pub fn cpu_time(pid: u32) -> Duration {
    let threads = fs_err::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let running = |thread: fs_err::DirEntry| {
        std::fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse().ok()
    };
    threads.filter_map(running).map(Duration::from_nanos).sum()
}

pub fn heading(title: &str, peer: &str) {
    println!("\n{title:<58}{:>10}{peer:>16}{:>14}", "shaderd", "times faster");
}

pub fn race(label: &str, ours: Duration, peer: Duration) {
    println!("  {label:<56}{ours:>10.2?}{peer:>16.2?}{:>14.1}", peer.div_duration_f64(ours));
}

pub fn figure(label: &str, value: impl std::fmt::Display) {
    println!("  {label:<56}{:>10}", value.to_string());
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}
