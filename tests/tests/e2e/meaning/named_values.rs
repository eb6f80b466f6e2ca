//! C's preprocessor takes a name that is no macro for 0, so `#if QUALITY == HIGH` can't tell an axis's names apart.

use shaderd_tests::{Project, compiled};

/// `head` and `condition` go into a compute shader of the language that has this extension.
fn project(extension: &str, head: &str, condition: &str) -> Project {
    let (start, end) = match extension {
        "comp" => ("#version 450\nlayout(binding = 0) buffer B { int v[1]; };", "void main() { v[0] = VALUE; }"),
        "wgsl" => (
            "@group(0) @binding(0) var<storage, read_write> v: i32;",
            "@compute @workgroup_size(1) fn main() { v = #VALUE; }",
        ),
        _ => ("RWStructuredBuffer<int> v;", "[numthreads(1, 1, 1)] void main() { v[0] = VALUE; }"),
    };
    Project::new(&format!(
        "--- shaderd.toml\nshader = [{{ name = 'a', source = 'a.{extension}', axes.QUALITY = ['LOW', 'HIGH'] }}]
        --- levels.h\n#define LOW 1\n#define HIGH 2
        --- a.{extension}\n{start}\n{head}\n{condition}\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n{end}"
    ))
}

#[test]
fn comparing_an_axis_with_a_name_is_an_error_that_names_the_way_out() {
    for extension in ["comp", "hlsl", "slang", "wgsl"] {
        let project = project(extension, "", "#if QUALITY == HIGH");
        project.run("build").fails(1, &["`QUALITY`", "#ifdef QUALITY_", &format!("a.{extension}:")]);
        project.edit(&format!("a.{extension}"), "#if QUALITY == HIGH", "#ifdef QUALITY_HIGH");
        assert!(project.get("a -D QUALITY=LOW") != project.get("a -D QUALITY=HIGH"), "{extension}");
    }
}

#[test]
fn the_comparison_is_found_in_every_form() {
    for (head, condition) in [
        ("", "#if LOW != QUALITY"),
        ("", "#if 0\n#elif (QUALITY) >= (HIGH)"),
        ("#define IS_HIGH (QUALITY == HIGH)", "#if IS_HIGH"),
        ("#define IS(level) (QUALITY == level)", "#if IS(HIGH)"),
        ("#define LOW 0", "#if QUALITY == HIGH"),
        ("#define LOW 0", "#if QUALITY == LOW"),
        ("#ifdef ABSENT\n#define HIGH 2\n#endif", "#if QUALITY == HIGH"),
    ] {
        project("comp", head, condition).run("build").fails(1, &["the axis `QUALITY`"]);
    }
}

#[test]
fn names_that_are_macros_or_are_pasted_may_be_compared() {
    let pasted =
        "#define LEVEL_LOW 1\n#define LEVEL_HIGH 2\n#define JOIN(a, b) a##b\n#define LEVEL(name) JOIN(LEVEL_, name)";
    for (extension, head, condition) in [
        ("comp", "#include \"levels.h\"", "#if QUALITY == HIGH"),
        ("hlsl", "#include \"levels.h\"", "#if QUALITY == HIGH"),
        ("comp", "#define LOW 0\n#define HIGH 1", "#if QUALITY == LOW"),
        ("hlsl", pasted, "#if LEVEL(QUALITY) == LEVEL_HIGH"),
        ("comp", "#if 0\n#if QUALITY == HIGH\n#endif\n#endif", "#if defined(QUALITY) && QUALITY_HIGH"),
    ] {
        let project = project(extension, head, condition);
        assert!(project.get("a -D QUALITY=LOW") != project.get("a -D QUALITY=HIGH"), "{condition}");
    }
}

#[test]
fn taking_the_macros_away_fails_a_variant_whose_code_stays_the_same() {
    let project = project("comp", "#include \"levels.h\"", "#if QUALITY == HIGH");
    project.build(compiled(2).changed(2));
    project.write("levels.h", "");
    assert_eq!(project.run("build --json").fails(1, &[]).json()["failed"], 2);
}

/// glslang's and Slang's preprocessors are C's, and DXC's is that of C++.
#[test]
fn comparing_a_switch_with_true_is_an_error_where_that_is_zero() {
    let with_switch = |extension| {
        let project = project(extension, "", "#if QUALITY == true");
        project.edit("shaderd.toml", "['LOW', 'HIGH']", "[false, true]");
        project
    };
    for extension in ["comp", "slang"] {
        let project = with_switch(extension);
        project.run("build").fails(1, &["write `#if QUALITY`"]);
        assert_eq!(project.run("build --json").json()["failed"], 2);
        project.edit(&format!("a.{extension}"), " == true", "");
        project.run("build").success();
    }
    if cfg!(any(windows, target_os = "linux")) {
        let project = with_switch("hlsl");
        project.edit("shaderd.toml", "name = 'a'", "name = 'a', compiler = 'dxc'");
        assert!(project.get("a -D QUALITY=false") != project.get("a -D QUALITY=true"));
    }
}
