use serde_json::json;
use shaderd_tests::{Project, compiled};

use crate::{one_shader, two_shaders};

#[test]
fn an_error_in_an_include_is_shown_once_at_its_true_line() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        [[shader]]
        name = "a"
        source = "a.comp"
        defines = { X = 1, Y = 2 }
        axes = { N = [1, 2, 3], M = [1, 2] }
        --- a.comp
        #version 450
        #include "lib/f.glsl"
        void main() { f(N + M); }
        --- lib/f.glsl
        // one
        /* two
        three */
        #if X
        void f(int n) {

        n = Y + oops;
        }
        #endif
        "#,
    );
    let summary = project.build(compiled(6).failed(6));
    let expected = json!([{
        "severity": "error", "file": "lib/f.glsl", "line": 7, "column": 9, "message": "'oops' : undeclared identifier",
        "source_line": "n = Y + oops;", "variants": 6, "example": "a M=1 N=1 (spirv)",
        "notes": [{ "file": "a.comp", "line": 2, "message": "included from here" }],
    }]);
    assert_eq!(summary["diagnostics"][0], expected[0]);
    let shown = "error: 'oops' : undeclared identifier\n --> lib/f.glsl:7:9\n  |\n7 | n = Y + oops;\n  |         ^^^^\n  |\n  \
                 = note: a.comp:2: included from here\n  = note: in 6 variants, such as a M=1 N=1 (spirv)\n";
    assert_eq!(project.run("build").fails(1, &[shown]).stderr.matches("undeclared").count(), 1);
    project.run("build --debug").fails(1, &["lib/f.glsl:7", "in 6 variants"]);
}

#[test]
fn one_failure_does_not_stop_the_others() {
    let project = two_shaders();
    project.edit("src/a.comp", "VALUE", "oops");
    project.build(compiled(2).changed(1).failed(1));
    assert_eq!(project.index().iter().map(|entry| &entry["shader"]).collect::<Vec<_>>(), ["b"]);
}

#[test]
fn a_replayed_warning_follows_its_line() {
    let project = two_shaders();
    project.edit("lib/value.glsl", "#define", "#extension GL_NO_such : warn\n#define");
    assert_eq!(project.build(compiled(2).changed(2))["diagnostics"][0]["line"], 1);
    project.edit("lib/value.glsl", "#extension", "// One.\n// Two.\n#extension");
    let diagnostics = project.build(compiled(0))["diagnostics"].clone();
    assert_eq!((&diagnostics[0]["file"], &diagnostics[0]["line"]), (&json!("lib/value.glsl"), &json!(3)));
    assert_eq!(diagnostics, project.clean_build().1["diagnostics"]);

    project.edit("shaderd.toml", "source", "warnings_as_errors = true\nsource");
    assert_eq!(project.build(compiled(0).failed(1))["diagnostics"][0]["severity"], "error");
}

#[test]
fn faults_with_no_token_still_name_the_file() {
    let project = one_shader("", "1");
    for (source, line, message) in [
        ("#version 450\nvoid other() {}\n", 0, "Missing entry point"),
        ("#version 450\nvoid main() {\n", 2, "syntax error"),
        ("#version 450\n#if 1\nvoid main() {}\n", 3, "missing #endif"),
        ("#version 450\n#error needs a GPU\n", 2, "needs a GPU"),
        ("", 0, ""),
    ] {
        project.write("a.comp", source);
        for flags in ["", "--debug"] {
            let diagnostic = &project.build_with(flags, compiled(1).failed(1))["diagnostics"][0];
            assert_eq!(
                (&diagnostic["file"], &diagnostic["line"]),
                (&json!("a.comp"), &json!(line)),
                "{source} {flags}"
            );
            assert!(diagnostic["message"].as_str().unwrap().contains(message), "{diagnostic}");
        }
    }
}

#[test]
fn a_capability_outside_the_targets_list_is_an_error() {
    let project = one_shader("capabilities = ['Shader']\naxes = { T = ['float', 'double'] }", "int(sqrt(T(data)))");
    project.run("build").fails(1, &["needs Float64", "a T=double"]);
    assert_eq!(project.index().len(), 1);
}
