use shaderd_tests::{Project, compiled};

use crate::{one_shader, storing, two_shaders};

#[test]
fn an_edit_two_includes_down_rebuilds_only_its_dependent() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    project.build(compiled(0));
    project.edit("lib/value.glsl", "1", "7");
    project.build(compiled(1).changed(1));
    project.assert_outputs_are_clean();
}

#[test]
fn a_header_that_appears_earlier_on_the_path_wins_until_it_is_deleted() {
    // Debug info takes key step 1 rather than step 2.
    for flags in ["", "--debug", "--debug --no-daemon"] {
        let project = two_shaders();
        project.build_with(flags, compiled(2).changed(2));
        let before = project.outputs();
        project.write("src/outer.glsl", "#define VALUE 9\n");
        project.build_with(flags, compiled(1).changed(1));
        project.remove("src/outer.glsl");
        project.build_with(flags, compiled(0).changed(1));
        assert_eq!(project.outputs(), before);
    }
}

#[test]
fn a_missing_include_that_is_never_reached_builds() {
    let project = one_shader("", "1");
    project.edit(
        "a.comp",
        "layout",
        "#if 0\n#include \"no\"\n#endif\n// #include \"no\"\n/*\n#include \"no\"\n*/\nlayout",
    );
    project.build(compiled(1).changed(1));
    project.build_with("--debug", compiled(1).changed(1));
}

#[test]
fn headers_that_include_each_other_need_guards() {
    let project = two_shaders();
    project.write("lib/value.glsl", "#ifndef VALUE\n#define VALUE 1\n#include \"outer.glsl\"\n#endif\n");
    project.build(compiled(2).changed(2));
    let pid = project.daemon_pid();

    project.write("lib/value.glsl", "#include \"outer.glsl\"\n#include \"outer.glsl\"\n");
    project.run("build").fails(1, &["includes nest more than 64 deep", "limits.include_depth"]);
    assert_eq!(project.daemon_pid(), pid);
}

#[test]
fn backslashes_work() {
    let project = two_shaders();
    project.edit("src/a.comp", "\"outer.glsl\"", r#""..\lib\outer.glsl""#);
    project.build(compiled(2).changed(2));
}

#[test]
fn a_missing_include_is_found_once_it_is_written() {
    let project = two_shaders();
    project.remove("lib/value.glsl");
    project.run("build").fails(1, &["lib/outer.glsl:1", "`lib/value.glsl` does not exist"]);
    project.write("lib/value.glsl", "#define VALUE 3");
    project.build(compiled(1).changed(1));
}

#[test]
fn angle_brackets_skip_the_includers_folder() {
    let project = two_shaders();
    project.write("src/outer.glsl", "#error the wrong one\n");
    project.edit("src/a.comp", "\"outer.glsl\"", "<outer.glsl>");
    project.build(compiled(2).changed(2));
    project.build_with("--debug", compiled(2).changed(2));
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn dot_dot_after_a_symbolic_link_goes_where_the_kernel_does() {
    let project =
        Project::new("--- shaderd.toml\n[[shader]]\nsource = 'link/a.comp'\n--- value.glsl\n#error the wrong one");
    project.write("../far/inner/a.comp", storing("VALUE").replace("layout", "#include \"../value.glsl\"\nlayout"));
    project.write("../far/value.glsl", "#define VALUE 1\n");
    shaderd_tests::symlink("../far/inner", project.path("link")).unwrap();
    project.build(compiled(1).changed(1));
}

#[test]
#[cfg_attr(windows, ignore = "needs a FIFO")]
fn a_fifo_as_an_include_is_refused() {
    let project = two_shaders();
    project.remove("lib/value.glsl");
    shaderd_tests::Run::of(std::process::Command::new("mkfifo").arg(project.path("lib/value.glsl"))).success();
    project.run("build").fails(1, &["`lib/value.glsl`: it is not a regular file"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let project = two_shaders();
    let header = || std::fs::File::options().write(true).open(project.path("lib/value.glsl")).unwrap();
    let future = std::time::SystemTime::now() + std::time::Duration::from_secs(86_400);
    header().set_modified(future).unwrap();
    project.build(compiled(2).changed(2));
    project.edit("lib/value.glsl", "1", "8");
    header().set_modified(future).unwrap();
    project.build(compiled(1).changed(1));
}
