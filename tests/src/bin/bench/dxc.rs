//! FSR 2 to DXIL, beside one process of DXC for each variant. Both sides run under Wine.

use std::process::Command;

use shaderd_tests::wine::{self, Checkout};
use shaderd_tests::{Project, Run, files_under, tools};

use crate::measure::{figure, median, peer, time, timed};
use crate::series::Series;
use crate::sides::Sides;
use crate::three_builds::FSR2_HELPER;

pub fn run(sides: Sides) {
    Run::of(&mut wine::script("build")).success();
    let checkout = Checkout(Project::new(""));
    let project = &checkout.0;
    let script = tools::repository().join("tests/workloads/fsr2_dxil.py");
    Run::of(tools::command("python").arg(script).arg(&project.root)).success();
    let start = median(11, || timed(&mut checkout.command("--version")).0);

    let mut series = Series::start("FSR 2 to DXIL, under Wine", "ninja + DXC");
    // Every variant includes the header, so ninja would do all of its work again for the comment.
    let theirs = peer(|| timed(&mut ninja(sides, project)).0);
    let mut race = |label| {
        let (ours, run) = timed(&mut checkout.command(&format!("build --json -j {}", sides.jobs)));
        let summary = run.json();
        let note = format!(" ({} compiled, {} changed)", summary["compiled"], summary["changed"]);
        series.race(label, &note, ours, theirs);
    };
    let path = FSR2_HELPER.path;
    race("cold");
    peer(|| compare_with_peer(project));
    project.write(path, format!("// A comment.\n{}", project.read(path)));
    race("a comment, beside the peer's cold time");

    time("Wine starts shaderd.exe in", start);
    let idle_driver = || {
        let started = std::time::Instant::now();
        Run::of(Command::new(wine::PROGRAM).arg(wine::folder().join("dxc.exe")).envs(wine::environment()));
        started.elapsed()
    };
    time("and the peer's driver, before that loads DXC, in", median(11, idle_driver));
}

fn ninja(sides: Sides, project: &Project) -> Command {
    let library = wine::folder().join("tools/slangpy/dxcompiler.dll");
    let driver = format!("{} {} Z:{}", wine::PROGRAM, wine::folder().join("dxc.exe").display(), library.display());
    let mut ninja = sides.ninja_command(project);
    ninja.envs(wine::environment()).env("DXC", driver);
    ninja
}

fn compare_with_peer(project: &Project) {
    let (ours, theirs) = (project.outputs(), files_under(&project.path("baseline")));
    let same = theirs.iter().filter(|(path, code)| ours.get(*path) == Some(code)).count();
    figure("  the same bytes as the peer's", format!("{same} of {}", theirs.len()));
}
