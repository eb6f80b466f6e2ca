//! shaderd's ggml output beside glslc's.

use std::process::Command;

use shaderd_tests::{Run, tools};

use crate::ggml::Ggml;
use crate::measure::figure;

/// The header's generator word names the program; all after it is code.
const CODE_START: usize = 12;

pub fn compare(ggml: &Ggml) {
    let project = &ggml.project;
    let manifest = project.read("shaderd.toml");
    let is_optimised = |name: &str| {
        let table = manifest.split("[[shader]]").find(|table| table.contains(&format!("name = \"{name}\"\n")));
        !table.expect("each output has a table").contains("optimize = \"none\"")
    };
    let mut unoptimised = 0;
    let mut different = Vec::new();
    let mut invalid = Vec::new();
    let mut invalid_for_glslc = 0;
    let mut our_optimised_bytes = 0;
    let mut their_optimised_bytes = 0;
    let mut shares = Vec::new();
    let index = project.index();
    for entry in &index {
        let text = |key: &str| entry[key].as_str().expect("the index has this key");
        let our_path = project.out(text("artifact"));
        let their_path = project.path(&format!("baseline/{}.spv", text("shader")));
        let ours = fs_err::read(&our_path).unwrap();
        let theirs = fs_err::read(&their_path).unwrap();
        if is_optimised(text("shader")) {
            our_optimised_bytes += ours.len();
            their_optimised_bytes += theirs.len();
            shares.push((ours.len() as f64 / theirs.len() as f64, text("shader")));
        } else {
            unoptimised += 1;
            if ours[CODE_START..] != theirs[CODE_START..] {
                different.push(text("shader"));
            }
        }
        let environment = text("target").replace("vk1", "vulkan1.");
        let is_valid = |path| tools::validate(path, &environment).code == Some(0);
        if is_valid(&our_path) {
            continue;
        }
        if is_valid(&their_path) {
            invalid.push(text("shader"));
        } else {
            invalid_for_glslc += 1;
        }
    }
    let validator = Run::of(Command::new(tools::prefix().join("bin/spirv-val")).arg("--version")).text();
    println!("\noutput, checked by {}", validator.lines().next().unwrap_or_default());
    figure("valid", format!("{} of {}", index.len() - invalid.len() - invalid_for_glslc, index.len()));
    figure("not valid, like glslc's", invalid_for_glslc);
    figure("unoptimised and identical to glslc's", format!("{} of {unoptimised}", unoptimised - different.len()));
    figure(
        "optimised size, as a share of glslc -O's",
        format!("{:.1}%", 100.0 * our_optimised_bytes as f64 / their_optimised_bytes as f64),
    );
    shares.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    for (share, name) in shares.iter().take(3) {
        figure(&format!("among the largest: {name}"), format!("{:.1}%", 100.0 * share));
    }
    assert!(invalid.is_empty() && different.is_empty(), "invalid: {invalid:?}; different: {different:?}");
}
