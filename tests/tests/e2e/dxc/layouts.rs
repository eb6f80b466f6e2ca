//! The layouts of DXIL, and what is made from them.

use serde_json::json;
use shaderd_tests::compiled;

use super::project;
use crate::rows;

const DXIL: &str = "format = 'dxil'\nversion = 6.6";

const MATERIAL: &str = r#"
    struct state { float3 p; float h; row_major float2x3 m; };
    cbuffer Frame : register(b1, space2) { float a[2]; float b; state s; };
    cbuffer Idle : register(b4) { float idle; };
    ConstantBuffer<state> many[3] : register(b6);
    StructuredBuffer<state> states : register(t2);
    RWByteAddressBuffer raw : register(u3);
    typedef Texture2DArray<uint4> Layers;
    Layers unused[4] : register(t9);
    Texture2D unplaced;
    Texture2D all[] : register(t0, space5);
    SamplerComparisonState shadow;
    struct In { float4 p : SV_Position; float2 uv : TEXCOORD; float fog : FOG; nointerpolation uint2 id : ID3; };
    [shader("pixel")] float4 main(In i, out float2 second : SV_Target2) : SV_Target {
        second = i.uv;
        raw.Store(0, 1);
        Texture2D heaped = ResourceDescriptorHeap[i.id.x];
        return b + many[i.id.x].h + states[0].h + all[i.id.y].SampleCmp(shadow, i.uv, 0) + heaped[i.id];
    }"#;

#[test]
fn resources_have_their_registers_and_unused_ones_are_listed() {
    let layout = project(DXIL, "", MATERIAL).layout("a");
    assert_eq!(
        rows(&layout["bindings"], &["name", "kind", "register", "space", "count", "used", "block/type"]),
        json!([
            ["shadow", "sampler", "s0", 0, 1, true, null],
            ["states", "storage_buffer", "t2", 0, 1, true, "state"],
            ["raw", "storage_buffer", "u3", 0, 1, true, null],
            ["Idle", "uniform_buffer", "b4", 0, 1, false, null],
            ["many", "uniform_buffer", "b6", 0, 3, true, "state"],
            ["unused", "sampled_image", "t9", 0, 4, false, null],
            ["Frame", "uniform_buffer", "b1", 2, 1, true, "Frame"],
            ["all", "sampled_image", "t0", 5, 0, true, null],
        ])
    );
    let bindings = &layout["bindings"];
    assert_eq!(bindings[0]["comparison"], true);
    assert_eq!((&bindings[1]["block"]["stride"], &bindings[1]["access"]), (&json!(40), &json!("read")));
    assert_eq!(rows(&json!([bindings[5]["image"]]), &["sampled_type", "arrayed"]), json!([["uint", true]]));
    assert_eq!(
        rows(&bindings[6]["block"]["members"], &["name", "type", "offset", "size"]),
        json!([["a", "float[2]", 0, 20], ["b", "float", 20, 4], ["s", "state", 32, 44]])
    );
    assert_eq!(bindings[6]["block"]["min_binding_size"], 80);
    assert_eq!(layout["extensions"], json!(["ResourceDescriptorHeap"]));
}

#[test]
fn spirv_with_the_packing_of_d3d_has_the_sizes_of_dxil() {
    let source = "cbuffer C { float2x3 m; float y; float r[2]; float z; };\n[shader(\"pixel\")] float main() : SV_Target { return z; }";
    let [dxil, spirv] = [DXIL, "buffer_layout = 'd3d'"].map(|target| {
        let block = &project(target, "", source).layout("a")["bindings"][0]["block"];
        (block["size"].clone(), rows(&block["members"], &["name", "type", "offset", "size", "row_major"]))
    });
    assert_eq!(spirv, dxil);
}

#[test]
fn varyings_are_at_their_registers() {
    let layout = project(DXIL, "", MATERIAL).layout("a");
    let fields = ["semantic", "type", "location", "component", "used"];
    assert_eq!(
        rows(&layout["inputs"], &fields),
        json!([
            ["TEXCOORD0", "float2", 1, null, true],
            ["FOG0", "float", 1, 2, false],
            ["ID3", "uint2", 2, null, true]
        ])
    );
    assert_eq!(rows(&layout["outputs"], &["semantic", "location"]), json!([["SV_TARGET0", 0], ["SV_TARGET2", 2]]));
    assert_eq!(layout["input_signature"], json!(["SV_POSITION0", "TEXCOORD0", "FOG0", "ID3"]));
}

#[test]
fn a_program_must_agree_on_its_registers() {
    let project = project(
        DXIL,
        "[[program]]\nname = 'p'\nshaders = ['a:vs', 'a:ps']",
        r#"struct Out { float4 p : SV_Position; float4 tint : COLOR; float2 uv : UV; };
        struct In { float4 p : SV_Position; float4 tint : COLOR; float2 uv : UV; };
        [shader("vertex")] Out vs() { return (Out)1; }
        [shader("pixel")] float4 ps(In i) : SV_Target { return i.uv.xyxy; }"#,
    );
    project.build(compiled(2).changed(2));
    project.edit("src/a.hlsl", "In { float4 p : SV_Position; float4 tint : COLOR;", "In { float4 p : SV_Position;");
    project.run("build").fails(1, &["reads float2 `UV0` from another register"]);
    project.edit("src/a.hlsl", "uv : UV", "uv : OTHER");
    project.run("build").fails(1, &["`UV0`, which the vertex stage does not write"]);
}

#[test]
fn bindings_packs_and_the_report_take_it() {
    let project = project(DXIL, "", MATERIAL);
    project.run("bindings --lang c -o a.h").success();
    assert!(project.read("a.h").contains("Frame"));
    project.run("report -o report.html").success();
    assert!(project.read("report.html").contains("Frame"));
    project.run("pack -o a.pack").success();
    let code = project.get("a");
    assert!(fs_err::read(project.path("a.pack")).unwrap().windows(code.len()).any(|window| window == code));
}
