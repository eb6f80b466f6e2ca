//! The examples in other languages.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use shaderd_tests::{Lines, Project, Run, tools};

fn digest(project: &Project, variant: &str) -> String {
    blake3::hash(&project.get(variant)).to_hex().to_string()
}

/// Returns the folder of the programs.
fn build_cpp_examples(project: &Project) -> PathBuf {
    let (source, build) = (tools::repository().join("examples/cpp"), project.scratch("cmake"));
    // `cargo test` leaves the library in deps.
    let library = format!("-DCMAKE_LIBRARY_PATH={}", tools::build_folder().join("deps").display());
    let flags = ["-GNinja", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror", &library];
    Run::of(tools::command("cmake").args(flags).arg("-S").arg(source).arg("-B").arg(&build)).success();
    Run::of(tools::command("cmake").arg("--build").arg(&build)).success();
    build
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and its build tools")]
fn a_cpp_program_follows_a_material_that_it_generates() {
    let project = Project::example("lit");
    let mut command = Command::new(build_cpp_examples(&project).join("material"));
    let mut program = Lines::spawn_with_input(project.as_engine(&mut command).arg(&project.root), Stdio::piped());
    let mut input = program.child.stdin.take().unwrap();
    let first = program.next();
    assert!(first.starts_with("new code "));
    project.edit("shaders/lib/tonemap.glsl", "1.0 + color", "2.0 + color");
    assert_ne!(program.next(), first);
    writeln!(input, "oops").unwrap();
    assert_eq!(program.next(), "generated/material.frag:5: error: 'oops' : undeclared identifier");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and its build tools")]
fn a_cpp_program_built_by_cmake_gets_and_polls() {
    let project = Project::example("lit");
    let build = build_cpp_examples(&project);
    let reload = |arguments: [&str; 2]| {
        let mut command = Command::new(build.join("reload"));
        project.as_engine(&mut command).arg(&project.root).args(arguments);
        command
    };
    Run::of(&mut reload(["lit.frag", "FOG=maybe"])).fails(1, &["unknown FOG value `maybe`"]);

    let (program, variant) = (Lines::spawn(&mut reload(["lit.frag", "FOG=true"])), "lit.frag -D FOG=true");
    assert_eq!(
        program.next(),
        format!("got fragment, {} bytes, {}", project.get(variant).len(), digest(&project, variant))
    );
    assert_eq!(program.next(), format!("new code {}, new layout", digest(&project, variant)));
    project.edit("shaders/lit.frag", "0.03", "0.5");
    assert_eq!(program.next(), format!("new code {}", digest(&project, variant)));
    project.edit("shaders/lit.frag", "0.5", "oops");
    assert_eq!(program.next(), "shaders/lit.frag:9: error: 'oops' : undeclared identifier");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Python")]
fn a_python_client_generated_from_the_protos_subscribes() {
    let project = Project::example("lit");
    let (generated, variant) = (project.scratch("python"), "lit.frag -D ALBEDO_MAP=true");
    Run::of(Command::new(tools::repository().join("scripts/python-stubs")).arg(&generated)).success();
    let before = digest(&project, variant);

    let mut python = tools::command("python");
    // It must also work beside our own package, which has the same name.
    let packages =
        std::env::join_paths([generated, tools::install_python_client(project.scratch("packages"))]).unwrap();
    python.arg(tools::repository().join("examples/python/follow.py")).env("PYTHONPATH", packages);
    python
        .arg(project.status()["socket"].as_str().unwrap())
        .arg(project.path("shaderd.toml"))
        .args(["lit.frag", "ALBEDO_MAP=true"]);
    let program = Lines::spawn(&mut python);
    assert_eq!(program.next(), format!("1: {before} binds scene, material, albedo_map"));
    project.edit("shaders/lit.frag", "texture(albedo_map", "texture(normal_map");
    assert_eq!(program.next(), format!("2: {} binds scene, material, normal_map", digest(&project, variant)));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and its build tools")]
fn the_archive_for_engines_is_a_cmake_package() {
    let project = Project::example("cmake");
    let mut script = Command::new(tools::repository().join("scripts/archive"));
    script
        .arg("linux")
        .arg(tools::build_folder())
        .arg(tools::build_folder().join("deps"))
        .arg(project.scratch("archives"));
    let archive = Run::of(&mut script).success().text();
    Run::of(
        Command::new("tar")
            .args(["-xf", archive.trim(), "--strip-components=1", "--one-top-level=sdk"])
            .current_dir(&project.root),
    )
    .success();
    project.add(
        r#"--- CMakeLists.txt
        cmake_minimum_required(VERSION 3.20)
        project(game C)
        find_package(shaderd 0.2 REQUIRED)
        shaderd_add_shaders(shaders MANIFEST shaders/shaderd.toml PACK BINDINGS shaders.h)
        add_executable(game game.c)
        target_link_libraries(game PRIVATE shaders shaderd::pack)
        foreach(library client client_static)
        add_executable(${library} editor.c)
        target_link_libraries(${library} PRIVATE shaderd::${library})
        endforeach()
        --- editor.c
        #include <stdio.h>
        #include "shaderd.h"
        int main(void) {
        const char* setting = "TAPS=9";
        const shaderd_variant variant = {"blur", &setting, 1};
        return puts(shaderd_get(shaderd_open("shaders"), &variant)->digest) < 0;
        }"#,
    );
    let run = |command: &mut Command| Run::of(project.as_engine(command).current_dir(&project.root)).success().text();
    run(tools::command("cmake").args(["-GNinja", "-B", "build"]).env("CMAKE_PREFIX_PATH", project.path("sdk")));
    run(tools::command("cmake").args(["--build", "build"]));
    assert!(project.read("build/CMakeCache.txt").contains("sdk/bin/shaderd"));
    let expected = digest(&project, "-C shaders blur -D TAPS=9");
    for program in ["game", "client", "client_static"] {
        assert!(
            run(Command::new(project.path("build").join(program)).arg("build/shaders/spirv.pack"))
                .starts_with(&expected)
        );
    }
}
