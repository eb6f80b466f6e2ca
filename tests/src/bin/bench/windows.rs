//! `shaderd.exe` under Wine, beside the program for Linux.

use std::time::Duration;

use shaderd_tests::wine::{self, Checkout, Linking};
use shaderd_tests::{Project, Run, Server};

use crate::ggml::Ggml;
use crate::measure::{figure, heading, median, percentile, race, time, timed};

const SAVES: usize = 200;

pub fn run(ggml: &Ggml) {
    Run::of(&mut wine::script("build")).success();
    let server = Server::ours(|command| command);
    let linux = ggml.fresh_checkout();
    let build = format!("build --json -j {}", ggml.sides.jobs);
    let (cold_on_linux, _) = timed(linux.command(&build).env("SHADERD_REMOTE_CACHE", &server.url));
    let nothing_on_linux = median(11, || timed(&mut linux.command(&build)).0);
    // Its uploads end with it.
    linux.run("daemon stop").success();

    let alone = Checkout::of(&linux);
    let start = median(11, || timed(&mut alone.command("--version")).0);
    let (cold, _) = timed(&mut alone.command(&build));
    heading("ggml under Wine, from a checkout with CRLF", "on Linux");
    race("cold", cold, Some(cold_on_linux));
    figure(
        "  files that differ from Linux's",
        format!("{} of {}", alone.differences_from(&linux).len(), linux.outputs().len()),
    );
    race("nothing to do", median(11, || timed(&mut alone.command(&build)).0), Some(nothing_on_linux));
    time("  of which starting a program under Wine", start);

    let teammate = Checkout::of(&linux);
    let (pulled, run) = timed(teammate.command(&build).env("SHADERD_REMOTE_CACHE", &server.url));
    time("from the team cache that Linux filled", pulled);
    figure("  compiled", &run.json()["compiled"]);
    figure("  files that differ from Linux's", teammate.differences_from(&linux).len());

    let lit = Checkout::of(&Project::example("lit"));
    let game = lit.compile("tests/wine/time_saves.c", Some(Linking::Dll));
    let printed = Run::of(lit.engine(&game).arg(SAVES.to_string())).success().text();
    let samples = Vec::from_iter(printed.lines().map(|line| Duration::from_micros(line.parse().unwrap())));
    time("examples/lit, save to bytes in a C client, median", percentile(samples.clone(), 50));
    time("the same, 99th percentile", percentile(samples, 99));
}
