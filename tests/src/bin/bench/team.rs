//! ggml with a team cache, a crowd of clients, and what remote execution adds.

use std::time::Duration;

use shaderd_tests::{Proxy, Server, memory};

use crate::ggml::Ggml;
use crate::measure::{figure, heading, median, megabytes, race, timed};

const CROWD: u64 = 50;

pub fn run(ggml: &Ggml) {
    let server = Server::ours(|command| command);
    // Each build is of a fresh checkout with an empty local cache, and ends when its uploads have.
    let build = |variable: &str, url: &str, settings: &str| {
        let checkout = ggml.fresh_checkout();
        checkout.write("shaderd.toml", checkout.read("shaderd.toml") + settings);
        let (time, run) =
            timed(ggml.build_command(&checkout).arg("--no-daemon").env(format!("SHADERD_REMOTE_{variable}"), url));
        (time, run.json())
    };
    let (alone, filling) = (build("CACHE", "", "").0, build("CACHE", &server.url, "").0);
    let from = |url: &str| {
        let (time, summary) = build("CACHE", url, "");
        assert!(summary["compiled"] == 0 && summary["remote_hits"] == summary["variants"], "{summary}");
        time
    };
    let (peer, distant) = (ggml.ninja_cold(), Proxy::new(&server, Duration::from_millis(30)));
    heading("ggml from a full team cache", "ninja + glslc");
    race("on loopback", median(3, || from(&server.url)), peer);
    race("with 30 ms added to each round trip", median(3, || from(&distant.url)), peer);
    figure("filling it adds to a cold build", format!("{:.1}%", 100.0 * (filling.div_duration_f64(alone) - 1.0)));

    let small = Server::ours(|command| command.args(["--cache-size", "16MiB"]));
    let [hits, misses] = small.crowd(CROWD, 10);
    println!("\n{CROWD} clients at once, with eviction running");
    figure("hits, all checked", hits);
    figure("misses", misses);
    figure("server, peak resident", megabytes(memory(small.process.child.id(), "VmHWM")));

    // The farm has this machine's cores, so the difference is what remote execution itself costs.
    let farm = Server::buildbox(None);
    let (remote, summary) = build("EXECUTOR", &farm.url, &format!("[remote]\nlocal = false\njobs = {}\n", ggml.jobs));
    let compiles = summary["remote_compiles"].as_u64().unwrap();
    assert_eq!(summary["compiled"], compiles);
    println!("\nggml, cold, all on buildbox-casd on this machine");
    figure("locally", format!("{alone:.2?}"));
    figure("remotely", format!("{remote:.2?}"));
    figure(
        "core time added for each variant",
        format!("{:.2?}", remote.saturating_sub(alone) * ggml.jobs as u32 / compiles as u32),
    );
}
