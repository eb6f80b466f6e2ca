//! A Slang project beside ninja + slangc, and the cost of more targets.

use shaderd_tests::{Project, tools};

use crate::measure::{figure, heading, peer, race, time, timed};

pub fn run(jobs: usize) {
    slang(jobs);
    let cold = |targets: &str| {
        let project = Project::example("lit");
        project.write("shaderd.toml", project.read("shaderd.toml") + targets);
        timed(&mut project.command(&format!("build -j {jobs}"))).0
    };
    let five_more: String = ["glsl", "essl", "msl", "hlsl", "wgsl"]
        .map(|format| format!("[targets.{format}]\nformat = '{format}'\n"))
        .concat();
    let one = cold("");
    let six = cold(&five_more);
    println!("\nexamples/lit, cold");
    time("one target", one);
    time("six targets", six);
    figure("six, as a multiple of one", format!("{:.1}", six.div_duration_f64(one)));
}

/// Neither side optimises: this slangc has no optimiser.
fn slang(jobs: usize) {
    let project = Project::example("slang");
    let (ours, run) = timed(&mut project.command(&format!("build --json --optimize none -j {jobs}")));
    assert_eq!(run.json()["compiled"], run.json()["variants"]);

    // slangc takes link-time constants from another module, which an .hlsl file is, and types by `-specialize`.
    let mut ninja = format!(
        "rule slangc\n  command = {:?} $in $flags -I shaders -target spirv -O0 -o $out\n",
        tools::slang_folder().join("slangc")
    );
    let index = project.index();
    for (number, entry) in index.iter().enumerate() {
        let mut flags = format!("-entry {}", entry["entry"].as_str().unwrap());
        for (axis, value) in entry["permutation"].as_object().unwrap() {
            let value = value.as_str().unwrap();
            match axis.as_str() {
                "kSamples" => project
                    .write(&format!("constants{number}.hlsl"), format!("export static const int {axis} = {value};")),
                "L" => flags += &format!(" -specialize {value}"),
                _ => flags += &format!(" -D{axis}={value}"),
            }
        }
        ninja += &format!(
            "build baseline/{number}.spv: slangc constants{number}.hlsl shaders/surface.slang\n  flags = {flags}\n"
        );
    }
    project.write("build.ninja", ninja);
    let theirs =
        peer(|| timed(tools::command("ninja").args(["--quiet", "-j", &jobs.to_string(), "-C"]).arg(&project.root)).0);
    heading("examples/slang", "ninja + slangc");
    race(&format!("{} variants, cold, daemon start included", index.len()), ours, theirs);
}
