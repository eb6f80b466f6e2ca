//! HLSL means what DXC says it does. `tests/workarounds` runs such code.

use serde_json::json;
use shaderd_tests::{Project, compiled, tools};

use crate::rows;

fn project(keys: &str, source: &str) -> Project {
    Project::new(&format!("--- shaderd.toml\n[[shader]]\nsource = 'a.hlsl'\n{keys}\n--- a.hlsl\n{source}"))
}

#[test]
fn half_has_16_bits_only_on_request() {
    let source = r#"cbuffer C { half4 tint; float gain; };
        [shader("pixel")] float4 shade() : SV_Target { return tint * (half)gain; }"#;
    for compiler in ["slang", "glslang"] {
        for (is_enabled, expected) in
            [(false, json!([["float4", 0], ["float", 16]])), (true, json!([["half4", 0], ["float", 8]]))]
        {
            let project = project(&format!("compiler = '{compiler}'\nenable_16bit_types = {is_enabled}"), source);
            let members = &project.layout("a.hlsl")["bindings"][0]["block"]["members"];
            assert_eq!(rows(members, &["type", "offset"]), expected, "{compiler}");
        }
    }
}

#[test]
fn a_source_may_define_half_itself() {
    let source = "#define half float\n[shader(\"pixel\")] half4 shade() : SV_Target { return (half)1.5h; }";
    assert_eq!(project("", source).build(compiled(1).changed(1))["diagnostics"], json!([]));
}

#[test]
fn overloads_for_half_and_float_name_the_key() {
    let source = r#"float twice(float x) { return x * 2; }
        half twice(half x) { return x * 2; }
        [shader("pixel")] float4 shade(float x : X) : SV_Target { return twice(x); }"#;
    project("", source).run("build").fails(1, &["enable_16bit_types"]);
    project("enable_16bit_types = true", source).build(compiled(1).changed(1));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn an_uncalled_function_changes_no_scope_and_no_precision() {
    let source = "RWStructuredBuffer<float> b;
        static int i = 100;
        int first_hit() { for (int i = 0; i < 8; i++) if (b[i] == 7) break; return i; }
        #if MORE
        void other() { for (int k = 0; k < 2; k++) b[k] = 0; for (int k = 0; k < 2; k++) { precise float x = b[k] * 3; } }
        #endif
        [numthreads(1, 1, 1)] void main() { b[9] = first_hit() * b[0] + b[1]; }";
    let project = project("axes = { MORE = [0, 1] }", source);
    project.build(compiled(2).changed(2));
    let codes = project
        .index()
        .into_iter()
        .map(|variant| tools::disassemble(&project.out(variant["artifact"].as_str().unwrap())));
    let [without, with] = &Vec::from_iter(codes)[..] else { panic!("there are two variants") };
    assert_eq!(without, with);
}

#[test]
fn precise_is_refused_where_it_cannot_be_said_and_can_be_defined_away() {
    let files = r#"--- a.hlsl
        [shader("pixel")] float4 shade(float3 v : V) : SV_Target { precise float x = v.x * v.y + v.z; return x; }
        --- a.frag
        #version 450
        layout(location = 0) in vec3 v;
        layout(location = 0) out vec4 o;
        void main() { precise float x = v.x * v.y + v.z; o = vec4(x); }"#;
    let project = Project::new(&format!(
        "--- shaderd.toml\nshader = [{{ source = 'a.*' }}]\n[targets.web]\nformat = 'wgsl'\n{files}"
    ));
    project.build(compiled(2).failed(2));
    project.run("build").fails(1, &["unsupported", "`precise`", r#"defines = { precise = "" }"#]);
    project.edit("shaderd.toml", "'wgsl'", "'wgsl'\ndefines = { precise = \"\" }");
    project.build(compiled(2).changed(2));
}

/// By D3D's rules, a `float3x4` has a register for each of its 3 rows, or for each of its 4 columns.
#[test]
fn an_array_of_matrices_has_the_order_that_it_states() {
    let source = |head: &str, members: &str, body: &str| {
        format!(
            "{head}\ncbuffer C {{ {members} }};\n[shader(\"pixel\")] float4 shade() : SV_Target {{ {body} return a[1][0]; }}"
        )
    };
    let stride = |keys: &str, head: &str, members: &str| {
        let layout = project(keys, &source(head, members, "")).layout("a.hlsl");
        layout["bindings"][0]["block"]["members"].as_array().unwrap().last().unwrap()["array_stride"].clone()
    };
    for (head, members) in [
        ("", "row_major float3x4 a[2];"),
        ("", "row_major /* é */\r\nfloat3x4 a[2];"),
        ("", "row_major uniform matrix<float, 3, 4> a[2];"),
        ("", "row_major half3x4 b : packoffset(c0), a[2] : packoffset(c3);"),
        ("typedef float3x4 Bone;", "row_major Bone a[2];"),
        ("#define Bone row_major float3x4", "Bone b; Bone a[2];"),
        ("#define INNER(T, n) T n[2];\n#define OUTER(T, n) INNER(T, n)", "OUTER(row_major float3x4, a)"),
    ] {
        assert_eq!(stride("", head, members), 48, "{members}");
    }
    assert_eq!(stride("matrix_order = 'row'", "", "column_major float3x4 a[2];"), 64);

    let parted = source("#define ROWS row_major", "ROWS float3x4 a[2];", "");
    project("", &parted).run("build").fails(1, &["[unsupported]", "side by side"]);
    project("", &source("#define ROWS row_major", "float3x4 a[2];", "ROWS float3x4 local[2];"))
        .build(compiled(1).changed(1));
    for (head, members) in [
        ("typedef float3x4 Bones[2];", "row_major Bones a;"),
        ("typedef float3x4 Bones[2]; typedef Bones Skin;", "row_major Skin a;"),
        ("typealias Bones = float3x4[2];", "row_major Bones a;"),
        ("", "row_major Array<float3x4, 2> a;"),
    ] {
        project("", &source(head, members, "")).run("build").fails(1, &["[unsupported]", "a whole array"]);
    }
    assert_eq!(stride("", "typedef row_major float3x4 Bones[2];", "row_major Bones a;"), 48);
    assert_eq!(stride("", "typedef float3x4 Bones[2];", "row_major float3x4 b; Bones a;"), 64);
    let copied = source("", "row_major float3x4 a[2];", "float3x4 copy[2] = a;");
    project("", &copied).run("build").fails(1, &["[unsupported]", "copy each matrix"]);
    project("matrix_order = 'row'", &copied).build(compiled(1).changed(1));
}

/// DXC garbles a copy of the whole.
#[test]
fn an_array_of_wide_matrices_between_stages_is_copied_by_element() {
    let project = Project::new(
        "--- shaderd.toml\ntargets.d3d.format = 'hlsl'\n[[shader]]\nsource = 'a.frag'\n--- a.frag\n#version 450
        layout(location = 0) in mat2x4 a[2];
        layout(location = 0) out vec4 o;
        void main() { o = a[1][0]; }",
    );
    let code = String::from_utf8(project.get("a.frag")).unwrap();
    assert!(code.contains("a[1] = stage_input.a[1];") && !code.contains("stage_input.a;"), "{code}");
}
