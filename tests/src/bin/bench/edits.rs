//! What edits to ggml cost each side.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use shaderd_tests::{Run, tools};

use crate::ggml::{Ggml, TYPES, edit_helper, replace_after};
use crate::measure::{heading, peer, race, timed};

/// One bar of the chart.
pub struct Bar {
    label: &'static str,
    times_faster: f64,
}

pub fn run(ggml: &Ggml) -> Vec<Bar> {
    let project = &ggml.project;
    heading("edits to ggml", "ninja + glslc");
    let mut bars = Vec::new();
    let mut row = |label: &'static str, note: &str, ours: Duration, theirs: Option<Duration>| {
        race(&format!("{label}{note}"), ours, theirs);
        if let Some(theirs) = theirs {
            bars.push(Bar { label, times_faster: theirs.div_duration_f64(ours) });
        }
    };
    row("cold", "", ggml.shaderd_cold(), ggml.ninja_cold());
    let mut build = |label| {
        let (ours, summary) = ggml.shaderd();
        row(label, &format!(" ({} compiled)", summary["compiled"]), ours, ggml.ninja());
    };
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
    row("nothing changed", "", ours, theirs);
    project.assert_outputs_are_clean();

    heading("ggml, cold", "warm libshaderc");
    race("beside a bare loop in as many processes", ggml.shaderd_cold(), peer(|| bare_loop(ggml)));
    bars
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
    timed(Command::new(program).args(["variants.tsv", &ggml.jobs.to_string()]).current_dir(&ggml.project.root)).0
}

/// Bars on a logarithmic scale.
pub fn write_chart(bars: &[Bar], path: &Path) {
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='680' height='{}' font-family='sans-serif' font-size='14'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='24' font-weight='bold'>Times faster than ninja + glslc on ggml (log scale)</text>\n",
        50 + 28 * bars.len()
    );
    for (index, Bar { label, times_faster: ratio }) in bars.iter().enumerate() {
        let y = 56 + 28 * index;
        let width = (100.0 * ratio.log10()).max(2.0);
        let shown = if *ratio < 10.0 { format!("{ratio:.1}") } else { format!("{ratio:.0}") };
        svg += &format!(
            "<text x='200' y='{y}' text-anchor='end'>{label}</text><rect x='210' y='{}' width='{width:.0}' height='20' fill='#2a6fb0'/>\
             <text x='{:.0}' y='{y}'>{shown}×</text>\n",
            y - 15,
            216.0 + width
        );
    }
    fs_err::write(path, svg + "</svg>\n").unwrap();
}
