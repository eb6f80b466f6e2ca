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
    let (mut unoptimised, mut different, mut invalid, mut invalid_for_glslc) = (0, Vec::new(), Vec::new(), 0);
    let mut optimised_bytes = [0, 0];
    let index = project.index();
    for entry in &index {
        let text = |key: &str| entry[key].as_str().expect("the index has this key");
        let paths = [project.out(text("artifact")), project.path(&format!("baseline/{}.spv", text("shader")))];
        let [ours, theirs] = paths.each_ref().map(|path| fs_err::read(path).unwrap());
        if is_optimised(text("shader")) {
            optimised_bytes = [optimised_bytes[0] + ours.len(), optimised_bytes[1] + theirs.len()];
        } else {
            unoptimised += 1;
            different.extend((ours[CODE_START..] != theirs[CODE_START..]).then(|| text("shader")));
        }
        let environment = text("target").replace("vk1", "vulkan1.");
        match paths.each_ref().map(|path| move |environment: &str| tools::validate(path, environment).code == Some(0)) {
            [is_valid, _] if is_valid(&environment) => {}
            [_, glslc_is_valid] if glslc_is_valid(&environment) => invalid.push(text("shader")),
            _ => invalid_for_glslc += 1,
        }
    }
    let validator = Run::of(Command::new(tools::prefix().join("bin/spirv-val")).arg("--version")).text();
    println!("\noutput, checked by {}", validator.lines().next().unwrap_or_default());
    figure("valid", format!("{} of {}", index.len() - invalid.len() - invalid_for_glslc, index.len()));
    figure("not valid, like glslc's", invalid_for_glslc);
    figure("unoptimised and identical to glslc's", format!("{} of {unoptimised}", unoptimised - different.len()));
    figure(
        "optimised size, as a share of glslc -O's",
        format!("{:.1}%", 100.0 * optimised_bytes[0] as f64 / optimised_bytes[1] as f64),
    );
    assert!(invalid.is_empty() && different.is_empty(), "invalid: {invalid:?}; different: {different:?}");
}
