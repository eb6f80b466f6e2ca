//! Directives and defines do in WGSL what the plain text would do.

use serde_json::json;
use shaderd_tests::{Project, compiled};

use crate::rows;

#[test]
fn a_directive_changes_nothing_about_wesls_imports() {
    let project = Project::new(
        "--- shaderd.toml
        project.include = ['src']
        targets.gl.format = 'glsl'
        packages.engine = 'vendor'
        shader = [{ name = 'a', source = 'src/game/a.wesl' }]
        --- src/util.wesl
        import super::game::sibling;
        fn start() -> f32 {
        #ifdef ABSENT
            return 0.0;
        #endif
            return sibling::two() * engine::maths::three();
        }
        --- src/game/sibling.wesl
        fn two() -> f32 { return 2.0; }
        --- src/declared.wgsl
        #define_import_path oil::numbers
        fn six() -> f32 { return 6.0; }
        --- vendor/maths.wesl
        fn three() -> f32 { return 3.0; }",
    );
    let code = |head: &str, value: &str| {
        let source = format!(
            "{head}\n@group(0) @binding(0) var<storage, read_write> cell: f32;\n@compute @workgroup_size(1) fn main() {{ cell = {value}; }}"
        );
        project.write("src/game/a.wesl", source);
        String::from_utf8(project.get("a")).unwrap()
    };
    for (imports, value) in [
        ("import package::util;", "util::start()"),
        ("import package::{\n    util as tools,\n    game::sibling::two,\n};", "tools::start() * two() / 2.0"),
        ("import engine::maths;\nimport super::sibling;", "maths::three() * sibling::two()"),
        ("", "engine::maths::three() * 2.0"),
        ("#import oil::numbers\nimport super::sibling;", "numbers::six() * sibling::two() / 2.0"),
    ] {
        let text = code(&format!("#ifndef ABSENT\n{imports}\n#endif"), value);
        assert!(text.contains(" = 6.0;"), "{imports}: {text}");
    }
}

#[test]
fn a_define_is_the_default_of_its_override() {
    let project = Project::new(
        "--- shaderd.toml
        targets = { web.format = 'wgsl', gl.format = 'glsl' }
        shader = [{ source = 'a.wesl', axes.GAIN = [2, 3], defines = { WIDTH = 8, SHIFT = -4, FOG = false } }]
        --- a.wesl
        import package::util::SHIFT;
        override GAIN = 1.0;
        @id(3) override WIDTH: u32;
        override HEIGHT = WIDTH / 2;
        override FOG = true;
        @group(0) @binding(0) var<storage, read_write> cell: f32;
        @compute @workgroup_size(WIDTH, HEIGHT) fn main() { cell = select(GAIN / 2, f32(SHIFT), FOG); }
        --- util.wesl
        @id(4) override SHIFT = 1;",
    );
    assert_eq!(project.build(compiled(4).changed(4))["diagnostics"], json!([]));
    let layout = project.layout("a.wesl --target web -D GAIN=3");
    let mut defaults = rows(&layout["specialization_constants"], &["type", "default"]);
    defaults.as_array_mut().unwrap().sort_by_key(ToString::to_string);
    assert_eq!(defaults, json!([["bool", "false"], ["float", "3.0"], ["int", "-4"], ["uint", "4"], ["uint", "8"]]));
    assert_eq!(layout["workgroup_size"], json!([8, 4, 1]));

    // With no defines, the text that was written computes what the source does with them.
    let written = Project::new("--- shaderd.toml\ntargets.gl.format = 'glsl'\nshader = [{ source = 'a.wgsl' }]");
    written.write("a.wgsl", project.get("a.wesl --target web -D GAIN=3"));
    for code in [written.get("a.wgsl"), project.get("a.wesl --target gl -D GAIN=3")] {
        assert!(String::from_utf8(code).unwrap().contains(" = 1.5;"));
    }

    project.edit("shaderd.toml", "WIDTH = 8", "WIDTH = -8");
    project.run("build --target web").fails(1, &["the override `WIDTH` can't take the value `-8`"]);
}

#[test]
fn a_define_reaches_its_override_in_a_source_that_is_passed_on_unchecked() {
    let project = Project::new(
        "--- shaderd.toml
        targets.web.format = 'wgsl'
        shader = [{ source = 'a.wgsl', defines.GAIN = 2 }]
        --- a.wgsl
        override GAIN: f32 = 1.0;
        @fragment fn main() -> @location(0) vec4f { var colour: vec4f; colour.xy = vec2f(GAIN); return colour; }",
    );
    project.run("build").fails(0, &["passed on unchecked"]);
    assert!(project.get("a.wgsl").starts_with(b"override GAIN: f32 = 2.0;"));
}
