//! ggml with a team cache, a crowd of clients, and what remote execution adds.

use std::time::Duration;

use serde_json::Value;
use shaderd_tests::{Front, Project, Proxy, Server, memory, tools};

use crate::ggml::{Ggml, edit_helper};
use crate::measure::{figure, heading, median, megabytes, race, time, timed};
use crate::sides::Sides;

const CROWD: u64 = 500;
const SIDE_BY_SIDE: usize = 8;

/// A fresh checkout that started with an empty local cache, after its first build.
struct FirstBuild {
    checkout: Project,
    /// Until its uploads had ended.
    took: Duration,
    summary: Value,
}

impl FirstBuild {
    /// `remote` ends the name of the variable that is set to `url`, and `settings` go into the manifest.
    fn run(ggml: &Ggml, remote: &str, url: &str, settings: &str) -> Self {
        let checkout = ggml.fresh_checkout();
        checkout.write("shaderd.toml", checkout.read("shaderd.toml") + settings);
        let (took, run) =
            timed(ggml.sides.build_command(&checkout).arg("--no-daemon").env(format!("SHADERD_REMOTE_{remote}"), url));
        Self { checkout, took, summary: run.json() }
    }

    fn pull(ggml: &Ggml, url: &str) -> Self {
        let build = Self::run(ggml, "CACHE", url, "");
        let summary = &build.summary;
        assert!(summary["compiled"] == 0 && summary["remote_hits"] == summary["variants"], "{summary}");
        build
    }

    /// With no remote.
    fn show_cost_of_an_edit(&self, ggml: &Ggml, label: &str) {
        edit_helper(&self.checkout);
        let (took, run) = timed(ggml.sides.build_command(&self.checkout).arg("--no-daemon"));
        time(label, took);
        figure("  compiled", &run.json()["compiled"]);
    }
}

pub fn run(ggml: &Ggml) {
    let server = Server::ours(|command| command);
    let local = FirstBuild::run(ggml, "CACHE", "", "");
    let filling = FirstBuild::run(ggml, "CACHE", &server.url, "").took;
    let peer = ggml.ninja_cold();
    let distant = Proxy::new(&server, Duration::from_millis(30));
    heading("ggml from a full team cache", "ninja + glslc");
    race("on loopback", median(3, || FirstBuild::pull(ggml, &server.url).took), peer);
    race("with 30 ms added to each round trip", median(3, || FirstBuild::pull(ggml, &distant.url).took), peer);
    figure("filling it adds to a cold build", format!("{:.1}%", 100.0 * (filling.div_duration_f64(local.took) - 1.0)));

    let flaky = Front::failing_at_random(&server, 20);
    time("with one call in twenty failing, and nothing compiled", FirstBuild::pull(ggml, &flaky.url).took);
    figure("  calls that failed", flaky.failures());
    build_nothing(ggml, &local.checkout, [&server.url, &distant.url]);
    build_side_by_side(ggml, &local.checkout);

    // The farm has this machine's cores, so the difference is what remote execution itself costs.
    let farm = Server::buildbox(None);
    let remote =
        FirstBuild::run(ggml, "EXECUTOR", &farm.url, &format!("[remote]\nlocal = false\njobs = {}\n", ggml.sides.jobs));
    let compiles = remote.summary["remote_compiles"].as_u64().unwrap();
    assert_eq!(remote.summary["compiled"], compiles);
    println!("\nggml, cold, all on buildbox-casd on this machine");
    time("locally", local.took);
    time("remotely", remote.took);
    time(
        "core time added for each variant",
        remote.took.saturating_sub(local.took) * ggml.sides.jobs as u32 / compiles as u32,
    );

    println!("\na constant in one function of ggml, with no daemon");
    local.show_cost_of_an_edit(ggml, "after a local build");
    FirstBuild::pull(ggml, &server.url).show_cost_of_an_edit(ggml, "after a pull from the team cache");
    remote.show_cost_of_an_edit(ggml, "after a build on the farm");
}

/// A writer asks the team cache what it has, even when it compiles nothing.
fn build_nothing(ggml: &Ggml, checkout: &Project, [near, distant]: [&str; 2]) {
    println!("\nggml with nothing changed, for a writer of the team cache");
    for (way, flags) in [("a daemon", &[][..]), ("no daemon", &["--no-daemon"])] {
        for (place, url) in [("no team cache", ""), ("one on loopback", near), ("one 30 ms away", distant)] {
            let build = || timed(ggml.sides.build_command(checkout).args(flags).env("SHADERD_REMOTE_CACHE", url)).0;
            time(&format!("{way}, {place}"), median(21, build));
        }
        checkout.run("daemon stop");
    }
}

/// Other checkouts use the local cache that `first` has filled.
fn build_side_by_side(ggml: &Ggml, first: &Project) {
    let sides = ggml.sides;
    let build = |checkout: &Project| {
        timed(sides.build_command(checkout).arg("--no-daemon").env("SHADERD_CACHE_DIR", &first.cache))
    };
    let checkouts = Vec::from_iter((0..=SIDE_BY_SIDE).map(|_| ggml.fresh_checkout()));
    println!("\nfresh checkouts of ggml with one full local cache, and no daemon");
    time("one alone", build(&checkouts[0]).0);
    let builds: Vec<_> = std::thread::scope(|scope| {
        let threads = Vec::from_iter(checkouts[1..].iter().map(|checkout| scope.spawn(|| build(checkout))));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    time(&format!("{SIDE_BY_SIDE} at once"), builds.iter().map(|(took, _)| *took).max().unwrap());
    figure("  compiled", builds.iter().map(|(_, run)| run.json()["compiled"].as_u64().unwrap()).sum::<u64>());
}

/// Most of its variants come to the same tokens as another. The farm has this machine's cores.
pub fn fsr2_on_a_farm(sides: Sides) {
    let farm = Server::buildbox(None);
    let cold = |url: &str| {
        let project = Project::new("");
        tools::lay_out_fsr2(&project.root, "hlsl --axes=5");
        let remote = format!("[remote]\nlocal = false\njobs = {}\n", sides.jobs);
        project.write("shaderd.toml", project.read("shaderd.toml") + &remote);
        let (took, run) = timed(sides.build_command(&project).env("SHADERD_REMOTE_EXECUTOR", url));
        (took, run.json())
    };
    let ((local, _), (remote, summary)) = (cold(""), cold(&farm.url));
    assert_eq!(summary["compiled"], summary["remote_compiles"]);
    println!("\nFSR 2, HLSL, {} variants, cold, all on buildbox-casd on this machine", summary["variants"]);
    time("locally", local);
    time("remotely", remote);
    figure("remotely, as a multiple of locally", format!("{:.2}", remote.div_duration_f64(local)));
    figure("compiled on the farm", &summary["remote_compiles"]);
}

pub fn crowd() {
    let small = Server::ours(|command| command.args(["--cache-size", "16MiB"]));
    let [hits, misses] = small.crowd(CROWD, 4);
    println!("\n{CROWD} clients at once, with eviction running");
    figure("hits, all checked", hits);
    figure("misses", misses);
    figure("server, peak resident", megabytes(memory(small.process.child.id(), "VmHWM")));
}
