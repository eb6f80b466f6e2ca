//! Clocks, process statistics and the lines of the report.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use shaderd_tests::Run;

static IS_ALONE: AtomicBool = AtomicBool::new(false);

/// From now on no peer is run, and each figure is printed after a tab, for `release` to read.
pub fn leave_peers_out() {
    IS_ALONE.store(true, Relaxed);
}

/// `None` if peers are left out.
pub fn peer<T>(run: impl FnOnce() -> T) -> Option<T> {
    if IS_ALONE.load(Relaxed) { None } else { Some(run()) }
}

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

/// Coarser, but it also counts the threads and the children that have ended.
pub fn cpu_time_with_children(pid: u32) -> Duration {
    // Linux counts these four fields in hundredths of a second, whatever its own clock.
    const FIRST_TIME_AFTER_NAME: usize = 11;
    let stat = fs_err::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let (_, fields) = stat.rsplit_once(") ").expect("the name is in brackets");
    let times = fields.split(' ').skip(FIRST_TIME_AFTER_NAME).take(4);
    times.map(|ticks| Duration::from_millis(10 * ticks.parse::<u64>().expect("it is a number"))).sum()
}

pub fn heading(title: &str, peer: &str) {
    if IS_ALONE.load(Relaxed) {
        println!("\n{title}");
    } else {
        println!("\n{title:<58}{:>10}{peer:>16}{:>14}", "shaderd", "times faster");
    }
}

pub fn race(label: &str, ours: Duration, peer: Option<Duration>) {
    match peer {
        Some(peer) => println!("  {label:<56}{ours:>10.2?}{peer:>16.2?}{:>14.1}", peer.div_duration_f64(ours)),
        None => time(label, ours),
    }
}

pub fn time(label: &str, time: Duration) {
    figure(label, format!("{time:.2?}"));
}

pub fn figure(label: &str, value: impl std::fmt::Display) {
    if IS_ALONE.load(Relaxed) {
        println!("  {label}\t{value}");
    } else {
        println!("  {label:<56}{:>10}", value.to_string());
    }
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}
