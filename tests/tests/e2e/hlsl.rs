use serde_json::json;
use shaderd_tests::Project;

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
        SamplerState linear_filter : register(s0);
        RWStructuredBuffer<float> totals : register(u1, space2);
        --- a.frag.hlsl
        #include "resources.hlsli"
        float4 main(float3 uv : UV) : SV_Target {{ totals[0] = 1; return albedo.Sample(linear_filter, mul(transform, uv)); }}"#
    ))
}

#[test]
fn both_compilers_shift_registers_alike() {
    let shifts = "register_shifts = { t = 0, s = 128, b = 256, u = 384 }";
    let project = hlsl(&format!("slang = {{ {shifts} }}\nglslang = {{ {shifts}, compiler = 'glslang' }}"));
    assert_eq!(project.build([2, 2, 0])["diagnostics"], json!([]));
    for target in ["slang", "glslang"] {
        let expected = json!([
            ["albedo", 0, 0, true],
            ["linear_filter", 0, 128, true],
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
fn pack_matrix_is_honoured_or_names_the_option() {
    let project = hlsl("slang = {}\nrow.matrix_order = 'row'\nglslang.compiler = 'glslang'");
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
    project.build([2, 0, 2]);
}
