//! What a project meets when it is first brought over.

use serde_json::json;
use shaderd_tests::{Project, compiled};

use crate::{rows, two_shaders};

const HLSL: &str = "float4 main(float2 uv : TEXCOORD0) : SV_Target { return float4(uv, 0, 1); }";

#[test]
fn init_knows_hlsl_under_the_extension_of_a_stage() {
    let alone = Project::new(&format!("--- shaders/a.frag\n{HLSL}"));
    alone.run("init").success();
    alone.write("shaders/later.frag", HLSL);
    assert_eq!(alone.run("build --json").success().json()["variants"], 2);

    let mixed =
        Project::new(&format!("--- a.frag\n{HLSL}\n--- b.frag\n#version 450\n// a : SV_Target\nvoid main() {{}}"));
    mixed.run("init").success();
    mixed.build(compiled(2).changed(2));
    mixed.write("later.frag", HLSL);
    mixed.run("build").fails(1, &["this looks like HLSL; if it is, set `language = \"hlsl\"`"]);
}

#[test]
fn an_error_in_a_header_shows_the_includes_that_led_to_it() {
    let project = two_shaders();
    project.add(
        "--- shaderd.toml\nproject.include = ['lib']\nshader = [{ source = 'src/a.*' }]
        --- src/a.hlsl\n\n\n#include \"../lib/outer.glsl\"\n[numthreads(1, 1, 1)] void main() {}",
    );
    project.write("lib/value.glsl", "#define VALUE 1\nint broken() { return oops; }");
    for (shader, line) in [("src/a.comp", 2), ("src/a.hlsl", 3)] {
        let error = &project.run(&format!("build --json {shader}")).json()["diagnostics"][0];
        assert_eq!((&error["file"], &error["line"]), (&json!("lib/value.glsl"), &json!(2)));
        assert_eq!(rows(&error["notes"], &["file", "line"]), json!([["lib/outer.glsl", 1], [shader, line]]));
    }
}

#[test]
fn an_empty_manifest_is_a_warning_and_removes_nothing() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let (manifest, outputs) = (project.read("shaderd.toml"), project.outputs());
    project.write("shaderd.toml", "");
    assert!(project.run("build").success().stderr.contains("it has no `[[shader]]` table"));
    assert!(project.outputs().keys().eq(outputs.keys()) && project.index().iter().all(|entry| entry["stale"] == true));
    project.write("shaderd.toml", manifest);
    project.build(compiled(0));
    assert!(project.outputs() == outputs);
}

#[test]
fn shadermake_takes_a_define_with_a_value_for_another_name() {
    let project = Project::new(&format!(
        "--- a.hlsl\n{HLSL}\n--- shaders.cfg\n#ifdef X\na.hlsl -T ps -E when_defined\n#else\na.hlsl -T ps -E otherwise\n#endif"
    ));
    project.run("import shaders.cfg --define X=0").success();
    assert!(project.read("shaderd.toml").contains("otherwise"));
}
