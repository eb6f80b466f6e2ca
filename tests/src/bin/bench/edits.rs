//! What edits to ggml cost each side.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use shaderd_tests::{Run, tools};

use crate::ggml::Ggml;
use crate::measure::{heading, race, timed};

const TYPES: &str = "shaders/types.glsl";

/// Returns each row's label and ratio.
pub fn run(ggml: &Ggml) -> Vec<(&'static str, f64)> {
    let project = &ggml.project;
    let (cold, peer_cold) = (ggml.shaderd_cold(), ggml.ninja_cold());
    heading("edits to ggml", "ninja + glslc");
    let mut rows = Vec::new();
    let mut row = |label: &'static str, (ours, peer): (Duration, Duration), note: String| {
        race(&format!("{label}{note}"), ours, peer);
        rows.push((label, peer.div_duration_f64(ours)));
    };
    row("cold", (cold, peer_cold), String::new());
    let mut after = |label, edit: &dyn Fn()| {
        edit();
        let ((ours, summary), peer) = (ggml.shaderd(), ggml.ninja());
        row(label, (ours, peer), format!(" ({} compiled)", summary["compiled"]));
    };
    // Replaces the first `from` that follows `anchor`.
    let replace = |path: &str, anchor: &str, from: &str, to: &str| {
        let text = project.read(path);
        let (before, rest) = text.split_at(text.find(anchor).expect("the workload has this text"));
        assert!(rest.contains(from));
        project.write(path, [before, &rest.replacen(from, to, 1)].concat());
    };
    after("a comment in types.glsl", &|| project.write(TYPES, format!("// A comment.\n{}", project.read(TYPES))));
    after("a line in one #if branch", &|| {
        replace("shaders/mul_mm_funcs.glsl", "defined(DATA_A_IQ2_XS)", "0.25", "0.125")
    });
    after("a constant in one function", &|| replace(TYPES, "float e8m0_to_fp32(", "0x00400000", "0x00200000"));
    after("that edit undone", &|| replace(TYPES, "float e8m0_to_fp32(", "0x00200000", "0x00400000"));
    row("nothing changed", ggml.nothing_changed(), String::new());
    project.assert_outputs_are_clean();

    heading("ggml, cold", "warm libshaderc");
    race("beside a bare loop in as many processes", cold, bare_loop(ggml));
    rows
}

fn bare_loop(ggml: &Ggml) -> Duration {
    let (prefix, program) = (tools::prefix().display(), ggml.project.scratch("bare_loop"));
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
pub fn write_chart(rows: &[(&str, f64)], path: &Path) {
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='680' height='{}' font-family='sans-serif' font-size='14'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='12' y='24' font-weight='bold'>Times faster than ninja + glslc on ggml (log scale)</text>\n",
        50 + 28 * rows.len()
    );
    for (index, (label, ratio)) in rows.iter().enumerate() {
        let (y, width) = (56 + 28 * index, (100.0 * ratio.log10()).max(2.0));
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
