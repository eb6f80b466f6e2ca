//! What edits to ggml cost each side.

use std::process::Command;
use std::time::Duration;

use shaderd_tests::{Run, tools};

use crate::ggml::{Ggml, TYPES, edit_helper, replace_after};
use crate::measure::{heading, peer, race, timed};
use crate::series::Series;

pub fn run(ggml: &Ggml) -> Series {
    let project = &ggml.project;
    let mut series = Series::start("ggml, GLSL", "ninja + glslc");
    series.race("cold", "", ggml.shaderd_cold(), ggml.ninja_cold());
    let mut build = |label| series.build(label, ggml.sides, project);
    project.write(TYPES, format!("// A comment.\n{}", project.read(TYPES)));
    build("a comment in types.glsl");
    replace_after(project, "shaders/mul_mm_funcs.glsl", "defined(DATA_A_IQ2_XS)", "0.25", "0.125");
    build("a line in one #if branch");
    let before = project.read(TYPES);
    edit_helper(project);
    build("a constant in one function");
    project.write(TYPES, before);
    build("that edit undone");
    let (ours, theirs) = ggml.nothing_changed();
    series.race("nothing changed", "", ours, theirs);
    project.assert_outputs_are_clean();

    heading("ggml, cold", "warm libshaderc");
    race("beside a bare loop in as many processes", ggml.shaderd_cold(), peer(|| bare_loop(ggml)));
    series
}

fn bare_loop(ggml: &Ggml) -> Duration {
    let prefix = tools::prefix().display();
    let program = ggml.project.scratch("bare_loop");
    let flags = [
        format!("-I{prefix}/include"),
        format!("-L{prefix}/lib"),
        format!("-Wl,-rpath,{prefix}/lib"),
        "-lshaderc".to_owned(),
    ];
    Run::of(
        Command::new("g++")
            .arg("-O2")
            .arg(tools::repository().join("tests/workloads/bare_loop.cpp"))
            .args(flags)
            .arg("-o")
            .arg(&program),
    )
    .success();
    timed(Command::new(program).args(["variants.tsv", &ggml.sides.jobs.to_string()]).current_dir(&ggml.project.root)).0
}
