//! The helpers for CMake and Cargo. There may be no compiler here for a game, so only the shaders are built.

use std::process::Command;
use std::time::Duration;

use shaderd_tests::{Project, Run, tools};

use crate::two_shaders;

/// Set for the copy of this program that plays a build script.
const AS_BUILD_SCRIPT: &str = "SHADERD_TEST_AS_BUILD_SCRIPT";

fn with_slashes(path: &std::path::Path) -> String {
    path.to_str().unwrap().replace('\\', "/")
}

#[test]
fn cmake_with_ninja_runs_shaderd_only_when_needed_and_does_not_wait_for_the_daemon() {
    let project = Project::example("cmake");
    project.write(
        "CMakeLists.txt",
        format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(game NONE)\ninclude(\"{}/cmake/Shaderd.cmake\")\n\
             shaderd_add_shaders(shaders MANIFEST shaders/shaderd.toml PACK BINDINGS shaders.h)\n",
            with_slashes(tools::repository())
        ),
    );
    let build = project.scratch("my build");
    let ninja = tools::packages().join(r"bin\ninja.exe");
    let mut configure = Command::new(tools::packages().join(r"cmake\data\bin\cmake.exe"));
    configure.arg("-GNinja").arg(format!("-DCMAKE_MAKE_PROGRAM={}", with_slashes(&ninja)));
    configure.arg(format!("-DSHADERD_EXECUTABLE={}", with_slashes(&tools::shaderd())));
    Run::of(configure.arg("-S").arg(&project.root).arg("-B").arg(&build)).success();
    let runs = || {
        let run = Run::of(project.as_engine(Command::new(&ninja).args(["-d", "explain", "-C"]).arg(&build))).success();
        // Shown if the test fails.
        println!("{}{}", run.stderr, run.text());
        // Build tools go by modification times, which must be a tick of the file system's clock apart.
        std::thread::sleep(Duration::from_millis(30));
        run.text().contains("Building shaders")
    };
    assert_eq!([runs(), runs()], [true, false]);
    project.edit("shaders/params.glsl", "binding = 2", "binding = 5");
    assert_eq!([runs(), runs()], [true, false]);
    let pack = shaderd_client::Pack::open(build.join("shaders/spirv.pack")).unwrap();
    let blur = shaderd_client::ShaderSource::get(&pack, &shaderd_client::VariantName::new("blur")).unwrap();
    assert!(blur.layout.bindings.iter().any(|binding| binding.binding == 5));
    assert!(build.join("shaders/shaders.h").is_file());
}

#[test]
fn the_cargo_helper_names_each_input_by_a_path_that_exists() {
    if let Some(project) = std::env::var_os(AS_BUILD_SCRIPT) {
        shaderd_build::Build::new(project).pack().bindings().run().unwrap();
        return;
    }
    let project = two_shaders();
    let out = project.scratch("cargo out");
    let mut script = Command::new(std::env::current_exe().unwrap());
    script.args(["the_cargo_helper_names", "--nocapture"]).env(AS_BUILD_SCRIPT, &project.root).env("OUT_DIR", &out);
    let printed = Run::of(project.as_engine(&mut script)).success().text();
    let inputs = Vec::from_iter(printed.lines().filter_map(|line| line.strip_prefix("cargo::rerun-if-changed=")));
    assert!(inputs.contains(&with_slashes(&project.path("lib/value.glsl")).as_str()), "{printed}");
    assert!(inputs.iter().all(|path| std::path::Path::new(path).exists()), "{printed}");
    assert!(out.join("shaders/spirv.pack").is_file() && out.join("shaders/bindings.rs").is_file());
}
