//! Names that differ only in letter case, which are one name on Windows and macOS.

use serde_json::json;
use shaderd_tests::{Project, compiled};

use crate::{one_shader, rows, two_shaders};

#[test]
fn two_outputs_that_differ_only_in_case_are_an_error_on_every_system() {
    let project = one_shader("axes = { Q = ['low', 'LOW'] }", "1");
    project.run("build").fails(2, &["`spirv/a.Q-low.spv` and `spirv/a.Q-LOW.spv`", "one file on Windows and macOS"]);
    one_shader("output = 'Index.JSON'", "1").run("build").fails(2, &["can't be written to `Index.JSON`"]);
}

#[test]
fn an_output_whose_name_changes_its_case_is_kept_under_the_new_name() {
    let project = one_shader("output = 'post/blur.spv'", "1");
    project.build(compiled(1).changed(1));
    project.edit("shaderd.toml", "post/blur", "Post/Blur");
    project.run("build").success();
    assert!(project.out("Post/Blur.spv").is_file() && project.out("Post/Blur.spv.json").is_file());
    // Wine ignores a rename that changes only the case.
    if !cfg!(windows) {
        project.assert_outputs_are_clean();
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a file system on which case counts")]
fn an_include_in_the_wrong_case_is_an_error_that_names_the_real_file() {
    let project = two_shaders();
    project.edit("src/a.comp", "\"outer.glsl\"", r#""..\Lib\Outer.glsl""#);
    project.run("build").fails(1, &["cannot find the include", "src/a.comp:2", "the file is `lib/outer.glsl`"]);
}

#[test]
#[cfg_attr(target_os = "linux", ignore = "needs a file system that ignores case")]
fn an_include_in_the_wrong_case_is_a_warning_for_as_long_as_it_is_so() {
    let project = two_shaders();
    let warnings = |counts| rows(&project.build(counts)["diagnostics"], &["severity", "file", "line", "message"]);
    let warning = |line| {
        let message = "`lib/value.glsl` is spelt `lib/Value.glsl` on disk, so Linux will not find it";
        json!([["warning", "lib/outer.glsl", line, message]])
    };
    // Wine ignores a rename that changes only the case.
    let respell = |path| {
        project.rename(path, "moved");
        project.rename("moved", path);
    };
    assert_eq!(warnings(compiled(2).changed(2)), json!([]));
    respell("lib/Value.glsl");
    assert_eq!(warnings(compiled(0)), warning(1));
    project.edit("lib/outer.glsl", "#include", "// A comment.\n#include");
    assert_eq!(warnings(compiled(0)), warning(2));

    let watch = project.spawn("watch --json");
    watch.next();
    project.write("lib/VALUE.GLSL", "#define VALUE 3\n");
    assert_eq!(watch.next_json()["updated"][0]["shader"], "a");
    respell("lib/value.glsl");
    while watch.next_json()["diagnostics"] != json!([]) {}
}

#[test]
#[cfg_attr(target_os = "linux", ignore = "needs a file system that ignores case")]
fn two_spellings_of_a_header_are_one_file_to_pragma_once_and_an_import_is_warned_of_too() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        [[shader]]
        source = ["a.hlsl", "b.slang"]
        --- a.hlsl
        #include "once.hlsli"
        #include "ONCE.hlsli"
        [numthreads(1, 1, 1)] void main() { data[0] = 1; }
        --- once.hlsli
        #pragma once
        RWStructuredBuffer<int> data;
        --- b.slang
        import Fog;
        [shader("compute")] [numthreads(1, 1, 1)] void main() { fog[0] = 1; }
        --- fog.slang
        public RWStructuredBuffer<int> fog;
        "#,
    );
    let summary = project.build(compiled(2).changed(2));
    assert_eq!(rows(&summary["diagnostics"], &["file", "line"]), json!([["a.hlsl", 2], ["b.slang", 1]]));
}
