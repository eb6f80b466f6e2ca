//! Shaders that a target can't take, and settings that a shader has no use for.

use serde_json::json;
use shaderd_tests::compiled;

use super::project;
use crate::{rows, storing};

const GEOMETRY: &str = "--- b.geom
    #version 450
    layout(points) in;
    layout(points, max_vertices = 1) out;
    void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); }";

#[test]
fn a_shader_that_a_target_cannot_take_is_named_and_stops_nothing_else() {
    let project = project("spirv msl cuda", "", &format!("--- a.comp\n{}{GEOMETRY}", storing("1")));
    let summary = project.build(compiled(3).changed(3));
    let expected = json!([
        ["warning", "`a.comp` is not built: target `cuda`: only Slang emits cuda, and this source is for glslang"],
        ["warning", "`b.geom` is not built: target `msl`: msl has no geometry stage"],
        ["warning", "`b.geom` is not built: target `cuda`: cuda has no geometry stage"],
    ]);
    assert_eq!(rows(&summary["diagnostics"], &["severity", "message"]), expected);
    project.run("get b.geom --target msl").fails(2, &["msl has no geometry stage"]);
    project.get("b.geom");

    project.edit(
        "shaderd.toml",
        "'?.*'",
        "'a.comp'\ntargets = ['spirv']\n[[shader]]\nsource = 'b.geom'\ntargets = ['msl']",
    );
    project.run("build").fails(1, &["error: `b.geom` is not built"]);
    assert_eq!(rows(&project.index().into(), &["shader"]), json!([["a.comp"]]));
}

#[test]
fn a_setting_with_no_effect_is_named() {
    let project = project("spirv msl", "", &format!("--- a.comp\n{}", storing("1")));
    for (setting, key) in [
        ("args = ['-g']", "args"),
        ("matrix_order = 'row'", "matrix_order"),
        ("buffer_layout = 'scalar'", "buffer_layout"),
        ("register_shifts = { t = 1 }", "register_shifts"),
        ("units_per_set = 4", "units_per_set"),
        ("debug = true\ntargets = ['msl']", "debug"),
    ] {
        project.edit("shaderd.toml", "'?.*'", &format!("'?.*'\n{setting}"));
        project.run("build").fails(0, &[&format!("warning: `{key}` has no effect on this shader")]);
        project.edit("shaderd.toml", &format!("\n{setting}"), "");
    }
    project.edit("shaderd.toml", "[[shader]]", "spirv.matrix_order = 'row'\n[[shader]]");
    project.run("build").fails(0, &["`matrix_order` has no effect on any shader of the target `spirv`"]);
    project.write("b.hlsl", "[numthreads(1, 1, 1)] void main() {}");
    assert_eq!(project.run("build --json --target spirv").success().json()["diagnostics"], json!([]));
}
