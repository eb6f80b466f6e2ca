//! Games for Windows, compiled by mingw against the client's headers.

use std::process::Command;

use shaderd_tests::wine::{self, Checkout, Linking};
use shaderd_tests::{Lines, Project, Run};

#[test]
fn a_cpp_program_gets_and_follows_a_shader_through_the_dll_and_the_static_library() {
    for linking in [Linking::Dll, Linking::Static] {
        let linux = Project::example("lit");
        let windows = Checkout::of(&linux);
        let digest = || blake3::hash(&linux.get("lit.frag -D FOG=true"));
        let mut game = windows.engine(&windows.compile("examples/cpp/reload.cpp", Some(linking)));
        let game = Lines::spawn(game.arg(wine::path(&windows.0.root)).args(["lit.frag", "FOG=true"]));
        assert!(game.next().ends_with(&digest().to_string()), "{linking:?}");
        assert_eq!(game.next(), format!("new code {}, new layout", digest()));
        for project in [&linux, &windows.0] {
            project.edit("shaders/lit.frag", "0.03", "0.5");
        }
        assert_eq!(game.next(), format!("new code {}", digest()));
    }
}

#[test]
fn the_c_header_opens_a_pack_by_a_path_in_utf8() {
    let linux = Project::example("lit");
    let windows = Checkout::of(&linux);
    linux.run("pack lit.vert -o a.pack").success();
    windows.0.write("señor 日本/a.pack", fs_err::read(linux.path("a.pack")).unwrap());
    let printed = Run::of(&mut windows.engine(&windows.compile("tests/wine/open_pack.c", None))).success().text();
    assert_eq!(printed.trim(), blake3::hash(&linux.get("lit.vert")).to_string());
}

#[test]
fn bindings_compile_after_windows_h() {
    let project = Project::new(
        "--- shaderd.toml
        shader = [{ name = 'a', source = 'a.comp', axes = { FAR = [0, 1], INTERFACE = [false, true] } }]
        --- a.comp
        #version 450
        layout(binding = 0) uniform Camera { float near, far, small, hyper, pascal, min, max, rad1, OPAQUE, IN, COLOR_BACKGROUND; };
        void main() {}
        --- main.c
        #include <windows.h>
        #include \"bindings.h\"
        static_assert(offsetof(a_Camera, far_) == 4 && offsetof(a_Camera, max) == 24, \"std140\");",
    );
    project.run("embed --lang c -o bindings.h").success();
    for driver in ["gcc", "g++"] {
        let mut compiler = Command::new(format!("x86_64-w64-mingw32-{driver}-posix"));
        Run::of(compiler.args(["-Wall", "-Wextra", "-Werror", "-fsyntax-only"]).arg(project.path("main.c"))).success();
    }
}
