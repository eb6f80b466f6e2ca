//! DXC 1.7, whose interfaces have two more slots than today's, and its SPIR-V before the judges that only Linux has.

use serde_json::json;
use shaderd_tests::{Project, compiled, tools};

use super::{project, storing};
use crate::rows;

const MATERIAL: &str = r#"
    struct Light { float3 direction; float power; };
    cbuffer Frame : register(b0) { float a; float3 b; float2x3 m; };
    cbuffer Idle : register(b1) { float idle; };
    StructuredBuffer<Light> lights : register(t0);
    Texture2D albedo : register(t1);
    SamplerState linearly : register(s0);
    [shader("pixel")] float4 shade(float2 uv : TEXCOORD, float3 normal : NORMAL1) : SV_Target {
        return albedo.Sample(linearly, uv) * lights[0].power * dot(mul(uv, m) + b * a, normal);
    }"#;

/// The judges tell a shader's language by its name.
fn material(target: &str) -> Project {
    let project = project(&format!("{target}\nregister_shifts = {{ t = 2, s = 6 }}"), "", MATERIAL);
    project.edit("shaderd.toml", "name = 'a'", "name = 'a.hlsl'");
    project
}

#[test]
fn spirv_has_the_rules_and_names_of_dxc() {
    let project = material("");
    project.build(compiled(1).changed(1));
    assert_eq!(tools::judge(&project.root), 1);
    let layout = project.layout("a.hlsl");
    assert_eq!(layout["entry_point"], "shade");
    assert_eq!(
        rows(&layout["bindings"], &["name", "binding", "used", "block/type", "block/stride"]),
        json!([
            ["Frame", 0, true, "Frame", null],
            ["Idle", 1, false, "Idle", null],
            ["lights", 2, true, "Light", 16],
            ["albedo", 3, true, null, null],
            ["linearly", 6, true, null, null],
        ])
    );
    assert_eq!(
        rows(&layout["bindings"][0]["block"]["members"], &["type", "offset", "row_major"]),
        json!([["float", 0, null], ["float3", 4, null], ["float3x2", 16, false]])
    );
    assert_eq!(rows(&layout["inputs"], &["semantic", "location"]), json!([["TEXCOORD0", 0], ["NORMAL1", 1]]));
}

#[test]
fn its_spirv_is_translated_to_the_other_formats() {
    for format in ["glsl", "essl", "msl", "hlsl", "wgsl"] {
        let project = material(&format!("format = '{format}'\nbuffer_layout = 'standard'\nmatrix_order = 'row'"));
        project.build(compiled(1).changed(1));
        assert_eq!(project.layout("a.hlsl")["bindings"][0]["block"]["members"][1]["offset"], 16, "{format}");
        // The judges of the others expect Slang's text from HLSL.
        if matches!(format, "glsl" | "essl") {
            assert_eq!(tools::judge(&project.root), 1, "{format}");
        }
    }
}

#[test]
fn dxil_is_refused_for_want_of_reflection() {
    storing("format = 'dxil'", "").run("build").fails(1, &["too old to give the layout of DXIL"]);
}
