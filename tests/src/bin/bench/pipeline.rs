//! ggml through the drop-ins, and in a pack.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use shaderd_client::{Pack, VariantName};
use shaderd_tests::{Project, Run, files_under, tools};

use crate::ggml::Ggml;
use crate::measure::{figure, heading, median, percentile, race, time, timed};

pub fn drop_in(ggml: &Ggml) {
    let peer = ggml.ninja_cold();
    let project = ggml.fresh_checkout();
    let link = race_by_link(ggml, &project, "glslc", peer);
    // A copy of a project keeps no permissions.
    project.remove("generator");
    fs_err::copy(ggml.project.path("generator"), project.path("generator")).unwrap();
    for source in
        files_under(&project.path("shaders")).keys().filter(|path| path.ends_with(".comp") && !path.contains('/'))
    {
        assert_eq!(
            Run::of(project.as_engine(&mut tools::ggml_generator(&project.root, &link, source))).success().stderr,
            ""
        );
    }
    figure(
        "variants that ggml's own generator built with it",
        files_under(&project.path("generated")).keys().filter(|path| path.ends_with(".spv")).count(),
    );
}

pub fn glslang(ggml: &Ggml) {
    let project = ggml.fresh_checkout();
    project.rename("glslang.ninja", "build.ninja");
    let peer = ggml.sides.ninja(&project);
    let theirs = files_under(&project.path("baseline"));
    if peer.is_some() {
        project.remove("baseline");
    }
    race_by_link(ggml, &project, "glslang", peer);
    let ours = files_under(&project.path("baseline"));
    let same = theirs.iter().filter(|(path, code)| ours.get(*path) == Some(code)).count();
    figure("the same bytes as the real one's", format!("{same} of {}", theirs.len()));
}

/// Has ninja run a link to shaderd in the place of `program`, and returns the link.
fn race_by_link(ggml: &Ggml, project: &Project, program: &str, peer: Option<Duration>) -> PathBuf {
    let link = tools::link_as(program, &project.scratch("bin"));
    project.edit("build.ninja", &format!("command = {program}"), &format!("command = {}", link.display()));
    let ninja = || timed(project.as_engine(&mut ggml.sides.ninja_command(project))).0;
    heading(&format!("ggml, ninja with our {program}"), "the real one");
    race("cold, daemon start included", ninja(), peer);
    let again = || {
        project.remove("baseline");
        ninja()
    };
    race("outputs deleted (the real one's time is its cold one)", median(3, again), peer);
    link
}

pub fn pack(ggml: &Ggml) {
    ggml.shaderd_cold();
    let project = &ggml.project;
    let size = |bytes: usize| format!("{:.1} MB", bytes as f64 / 1e6);
    let outputs = project.outputs();
    let index = project.index();
    let loose = |key: &str| index.iter().map(|entry| outputs[entry[key].as_str().unwrap()].len()).sum::<usize>();
    println!("\nggml's packs");
    figure("loose code", size(loose("artifact")));
    figure("loose layouts", size(loose("layout")));
    for flags in ["", "--zstd", "--zstd=19"] {
        let folder = project.scratch("packs");
        let (writing, _) = timed(project.command(&format!("pack {flags} -o")).arg(&folder));
        let bytes: usize = files_under(&folder).values().map(Vec::len).sum();
        let fetch = |entry: &serde_json::Value| {
            let name: VariantName = serde_json::from_value(entry.clone()).unwrap();
            let started = Instant::now();
            let shader = Pack::open(folder.join(format!("{}.pack", name.target))).unwrap().get(&name).unwrap();
            let time = started.elapsed();
            assert_eq!(shader.code, outputs[entry["artifact"].as_str().unwrap()]);
            time
        };
        let fetches: Vec<Duration> = index.iter().map(fetch).collect();
        figure(&format!("pack {flags}"), size(bytes));
        time("  written in", writing);
        figure(
            "  as a share of the loose code alone",
            format!("{:.1}%", 100.0 * bytes as f64 / loose("artifact") as f64),
        );
        time("  open it and fetch one variant, median", percentile(fetches.clone(), 50));
        time("  the same, 99th percentile", percentile(fetches, 99));
    }
}
