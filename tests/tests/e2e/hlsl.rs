use serde_json::json;
use shaderd_tests::{Project, compiled};

use crate::rows;

fn hlsl(targets: &str) -> Project {
    Project::new(&format!(
        r#"--- shaderd.toml
        [targets]
        {targets}
        [[shader]]
        name = "a"
        source = "a.frag.hlsl"
        --- resources.hlsli
        cbuffer Constants : register(b0) {{ float2x3 transform; }};
        Texture2D albedo : register(t0);
        SamplerState filteringfilter : register(s0);
        RWStructuredBuffer<float> totals : register(u1, space2);
        --- a.frag.hlsl
        #include "resources.hlsli"
        float4 main(float3 uv : UV) : SV_Target {{ totals[0] = 1; return albedo.Sample(filteringfilter, mul(transform, uv)); }}"#
    ))
}

#[test]
fn both_compilers_shift_registers_alike() {
    let shifts = "register_shifts = { t = 0, s = 128, b = 256, u = 384 }";
    let project = hlsl(&format!("slang = {{ {shifts} }}\nglslang = {{ {shifts}, compiler = 'glslang' }}"));
    assert_eq!(project.build(compiled(2).changed(2))["diagnostics"], json!([]));
    for target in ["slang", "glslang"] {
        let expected = json!([
            ["albedo", 0, 0, true],
            ["filteringfilter", 0, 128, true],
            ["Constants", 0, 256, true],
            ["totals", 2, 385, true]
        ]);
        assert_eq!(
            rows(&project.layout(&format!("a --target {target}"))["bindings"], &["name", "set", "binding", "used"]),
            expected,
            "{target}"
        );
    }
    project.edit("resources.hlsli", "Texture2D", "Texture9D");
    for target in ["slang", "glslang"] {
        project.run(&format!("build --target {target}")).fails(1, &["resources.hlsli:2"]);
    }
}

#[test]
fn slangs_warning_of_unshifted_registers_names_the_key() {
    hlsl("slang = {}").run("build").fails(1, &["`register_shifts = { t = 0, s = 128, b = 256, u = 384 }`"]);
}

#[test]
fn pack_matrix_is_honoured_or_names_the_option() {
    let project = hlsl("slang = {}\nrow.matrix_order = 'row'\nglslang.compiler = 'glslang'");
    project.edit("resources.hlsli", "register(b0)", "register(b1)");
    let matrix = |target: &str| {
        let layout = project.layout(&format!("a --target {target}"));
        let block = layout["bindings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|binding| binding["name"] == "Constants")
            .unwrap()["block"]
            .clone();
        rows(&block["members"], &["rows", "columns", "row_major"])
    };
    assert_eq!([matrix("slang"), matrix("glslang")], [json!([[2, 3, false]]), json!([[2, 3, false]])]);
    project.edit("resources.hlsli", "cbuffer", "#pragma pack_matrix(row_major)\ncbuffer");
    assert_eq!([matrix("row"), matrix("glslang")], [json!([[2, 3, true]]), json!([[2, 3, true]])]);
    project.run("build --target slang").fails(1, &["resources.hlsli:1", "matrix_order = \"row\""]);
}

#[test]
fn an_entry_point_that_does_not_exist_is_an_error_for_both() {
    let project = hlsl("slang = {}\nglslang.compiler = 'glslang'");
    project.edit("shaderd.toml", "source", "entry = 'mian'\nsource");
    project.build(compiled(2).failed(2));
}

#[test]
fn registers_that_would_collide_in_metal_are_ignored_in_hlsl_and_refused_in_slang() {
    let source = "uniform float loose;
        cbuffer C : register(b0) { float k; }
        StructuredBuffer<float> source : register(t0, space1);
        RWStructuredBuffer<float> result : register(u0);
        Texture2D picture : register(t3);
        SamplerState filtering : register(s1);
        [numthreads(1, 1, 1)] void run() { result[0] = source[0] * k * loose * picture.SampleLevel(filtering, float2(0), 0).x; }";
    let project = Project::new("--- shaderd.toml\ntargets.metal.format = 'msl'\n[[shader]]\nsource = 'a.*'");
    let check = |shader: &str| {
        let code = String::from_utf8(project.get(shader)).unwrap();
        for binding in project.layout(shader)["bindings"].as_array().unwrap() {
            let name = binding["name"].as_str().unwrap();
            let parameter = code
                .lines()
                .find(|line| line.contains("[[kernel]]"))
                .unwrap()
                .split(", ")
                .find(|text| text.contains(&format!(" {name}_")));
            assert!(
                parameter.unwrap().contains(&format!("({})]]", binding["metal_index"]))
                    && binding["metal_sampler_index"].is_null(),
                "{binding}\n{code}"
            );
        }
    };
    project.write("a.hlsl", source);
    assert_eq!(project.build(compiled(1).changed(1))["diagnostics"], json!([]));
    check("a.hlsl");
    project.edit("a.hlsl", "* k", "* oops");
    assert_eq!(rows(&project.build(compiled(1).failed(1))["diagnostics"], &["file", "line"]), json!([["a.hlsl", 7]]));
    project.write("a.slang", source);
    project.run("get a.slang").fails(1, &["are both at Metal's index 0"]);
    project.write("a.slang", source.replace("b0", "b4").replace("t0, space1", "t5").replace("u0", "u6"));
    check("a.slang");
}

#[test]
fn loose_uniforms_that_make_way_for_an_explicit_binding_move_no_other_slot() {
    let project = Project::new(
        "--- shaderd.toml
        targets = { vk = {}, d3d.format = 'hlsl', metal.format = 'msl' }
        [[shader]]
        source = 'a.slang'
        --- a.slang
        uniform float loose;
        [[vk::binding(0)]] cbuffer C : register(b0) { float c; }
        cbuffer D { float d; }
        RWStructuredBuffer<float> result;
        [numthreads(1, 1, 1)] void run() { result[0] = loose * c * d; }",
    );
    for (target, field, slots) in [
        ("vk", "binding", json!([0, 1, 2, 3])),
        ("d3d", "register", json!(["b0", "b1", "b2", "u0"])),
        ("metal", "metal_index", json!([0, 1, 2, 3])),
    ] {
        let bindings = project.layout(&format!("a.slang --target {target}"))["bindings"].clone();
        let named = |name| {
            bindings
                .as_array()
                .unwrap()
                .iter()
                .find(|binding| binding["name"] == name && binding["used"] == true)
                .unwrap()[field]
                .clone()
        };
        assert_eq!(json!(["C", "globalParams", "D", "result"].map(named)), slots, "{target}");
    }
}
