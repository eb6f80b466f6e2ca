//! The code is what DXC gives when it is called directly.

use serde_json::json;
use shaderd_tests::{Project, compiled};

use super::{directly, project, storing};

const EVERY_STAGE: &str = r#"
    template <typename T> T twice(T x) { return x + x; }
    cbuffer Frame : register(b0) { float4x4 view; float level; };
    RWTexture2D<float4> image : register(u1);
    struct V { float4 position : SV_Position; float2 uv : UV; };
    struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
    struct Work { uint count; };
    groupshared Work work;
    [shader("vertex")] V vs(float3 p : POSITION) { V v = { mul(view, float4(p, 1)), twice(p.xy) }; return v; }
    Factors factors() { Factors f = { level, level, level, level }; return f; }
    [shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
    [patchconstantfunc("factors")] V hs(InputPatch<V, 3> patch, uint i : SV_OutputControlPointID) { return patch[i]; }
    [shader("domain")] [domain("tri")] V ds(Factors f, float3 at : SV_DomainLocation, const OutputPatch<V, 3> patch) {
        V v = patch[0]; v.uv = at.xy; return v; }
    [shader("geometry")] [maxvertexcount(1)] void gs(point V v[1], inout PointStream<V> s) { s.Append(v[0]); }
    [shader("pixel")] float4 ps(V v) : SV_Target { return twice(v.uv).xyxy; }
    [shader("compute")] [numthreads(8, 4, 1)] void cs(uint2 id : SV_DispatchThreadID) { image[id] = level; }
    [shader("amplification")] [numthreads(1, 1, 1)] void as() { work.count = 1; DispatchMesh(1, 1, 1, work); }
    [shader("mesh")] [numthreads(3, 1, 1)] [outputtopology("triangle")]
    void ms(uint i : SV_GroupIndex, out vertices V v[3], out indices uint3 t[1]) {
        SetMeshOutputCounts(3, 1); v[i].position = level; v[i].uv = 0; t[0] = uint3(0, 1, 2); }"#;

const RAYS: &str = r#"
    RaytracingAccelerationStructure scene : register(t0);
    RWTexture2D<float4> image : register(u0);
    cbuffer Sky : register(b2, space1) { float4 sky; };
    struct Payload { float4 colour; };
    [shader("raygeneration")] void trace() {
        RayDesc ray = { float3(0, 0, 0), 0, float3(0, 0, 1), 9 };
        Payload payload = { 0, 0, 0, 0 };
        TraceRay(scene, 0, 255, 0, 0, 0, ray, payload);
        image[DispatchRaysIndex().xy] = payload.colour;
    }
    [shader("miss")] void trace_miss(inout Payload payload) { payload.colour = sky; }"#;

#[test]
fn every_stage_is_signed_dxil() {
    let project = project("format = 'dxil'\nversion = '6.6'", "", EVERY_STAGE);
    project.build(compiled(8).changed(8));
    for entry in ["vs", "hs", "ds", "gs", "ps", "cs", "as", "ms"] {
        let code = project.get(&format!("a --entry {entry}"));
        assert!(code == directly(&project, "a.dxil", &format!("-T {entry}_6_6 -E {entry}")), "{entry}");
        // The signature follows the container's four letters.
        assert_ne!(code[4..20], [0; 16], "{entry}");
    }
    assert_eq!(project.layout("a --entry cs")["workgroup_size"], json!([8, 4, 1]));
    assert_eq!(project.layout("a --entry ms")["workgroup_size"], json!([3, 1, 1]));
}

#[test]
fn each_key_is_the_option_that_dxc_has_for_it() {
    let spirv = "-spirv -T vs_6_5 -fspv-target-env=vulkan1.2";
    for (target, options) in [
        ("format = 'dxil'", "-T vs_6_0".to_owned()),
        ("format = 'dxil'\noptimize = 'none'\nmatrix_order = 'row'", "-T vs_6_0 -Od -Zpr".to_owned()),
        ("format = 'dxil'\nversion = 6.2\nargs = ['-enable-16bit-types']", "-T vs_6_2 -enable-16bit-types".to_owned()),
        ("", spirv.to_owned()),
        ("env = 'vulkan1.1'\nversion = '6_7'", "-spirv -T vs_6_7 -fspv-target-env=vulkan1.1".to_owned()),
        ("buffer_layout = 'd3d'\nregister_shifts.b = 7", format!("{spirv} -fvk-use-dx-layout -fvk-b-shift 7 all")),
        ("register_shifts.b = 7\nargs = ['-fvk-b-shift', '3', '0']", format!("{spirv} -fvk-b-shift 3 0")),
    ] {
        let project = project(target, "entry = 'vs'", EVERY_STAGE);
        assert!(project.get("a") == directly(&project, "a.out", &format!("{options} -E vs")), "{target}");
    }
}

#[test]
fn defines_and_includes_reach_it() {
    let project = storing("format = 'dxil'", "defines.SCALE = '(2 + 3)'");
    project.write("my lib/välue.hlsli", "\u{feff}#include \"../src/empty.h\"\r\n#define VALUE SCALE\r\n");
    project.write("src/empty.h", "");
    assert!(project.get("a") == directly(&project, "a.dxil", "-T cs_6_0 -D SCALE=5"));
}

#[test]
fn a_library_is_whole_and_each_entry_point_has_its_own_layout() {
    for (target, options) in [
        ("format = 'dxil'", "-T lib_6_3"),
        ("register_shifts.u = 1", "-T lib_6_5 -spirv -fspv-target-env=vulkan1.2 -fvk-u-shift 1 all"),
    ] {
        let project = project(target, "", RAYS);
        let library = directly(&project, "a.out", options);
        for (entry, expected) in [("trace", vec!["image", "scene"]), ("trace_miss", vec!["Sky"])] {
            assert!(project.get(&format!("a --entry {entry}")) == library, "{target} {entry}");
            let layout = project.layout(&format!("a --entry {entry}"));
            let bindings = layout["bindings"].as_array().unwrap();
            let mut used =
                Vec::from_iter(bindings.iter().filter(|b| b["used"] == true).map(|b| b["name"].as_str().unwrap()));
            used.sort_unstable();
            assert_eq!((used, bindings.len()), (expected, 3), "{target} {entry}");
        }
    }
}

#[test]
fn the_other_languages_give_what_dxc_makes_of_their_hlsl() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        targets = { spirv = {}, text = { format = "hlsl", version = 6.3 }, d3d = { format = "dxil", version = 6.3 } }
        [[shader]]
        name = "{file}"
        source = "b.*"
        --- b.frag
        #version 450
        layout(set = 1, binding = 2) uniform sampler2D albedo;
        layout(binding = 3) uniform sampler2D idle;
        layout(push_constant) uniform Push { vec4 tint; };
        layout(location = 4) in vec2 uv;
        layout(location = 0) out vec4 colour;
        void main() { colour = texture(albedo, uv) * tint; }
        --- b.slang
        struct Material { Texture2D albedo; SamplerState linearly; float4 tint; }
        ParameterBlock<Material> material;
        [shader("fragment")] float4 shade(float2 uv : UV) : SV_Target {
            return material.albedo.Sample(material.linearly, uv) * material.tint;
        }
        --- b.wgsl
        @group(0) @binding(1) var<uniform> tint: vec4f;
        @fragment fn shade(@location(1) uv: vec2f) -> @location(0) vec4f { return uv.xyxy * tint; }
        "#,
    );
    project.build(compiled(9).changed(9));
    for name in ["b.frag", "b.slang", "b.wgsl"] {
        let [text, d3d] = ["text", "d3d"].map(|target| project.layout(&format!("{name} --target {target}")));
        project.write("src/a.hlsl", project.get(&format!("{name} --target text")));
        let options = format!("-T ps_6_3 -enable-16bit-types -E {}", text["entry_point"].as_str().unwrap());
        assert!(project.get(&format!("{name} --target d3d")) == directly(&project, "a.dxil", &options), "{name}");
        assert_eq!((&d3d["bindings"], &d3d["push_constants"]), (&text["bindings"], &text["push_constants"]), "{name}");
        assert_eq!(d3d["inputs"][0]["name"], "uv", "{name}");
    }
}

#[test]
fn hlsl_needs_no_compiler_named_for_dxil() {
    let project = storing("format = 'dxil'", "");
    project.edit("shaderd.toml", "compiler = 'dxc'", "");
    assert!(project.get("a") == directly(&project, "a.dxil", "-T cs_6_0"));
}

#[test]
fn what_spirv_cross_writes_for_glsl_is_hlsl_or_is_refused() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        targets = { plain = { format = "dxil", optimize = "none" }, fast = { format = "dxil" } }
        shader = [{ source = "wide.comp" }, { source = "bytes.comp", version = "6.2" }]
        --- wide.comp
        #version 450
        #extension GL_EXT_control_flow_attributes : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0) buffer Data { uint count; uvec2 u[4]; int i[4]; };
        shared uint flags[4];
        void main() {
            umulExtended(u[0], u[1], u[2], u[3]);
            imulExtended(i[0], i[1], i[2], i[3]);
            u[0].x = uaddCarry(u[0].x, u[1].x, u[2].x) + usubBorrow(u[0].y, u[1].y, u[2].y);
            [[unroll]] for (uint n = 0; n < count; n++) { atomicStore(flags[n & 3], n, gl_ScopeWorkgroup, 0, 0); }
            count = atomicAdd(flags[1], 1);
        }
        --- bytes.comp
        #version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer Data { uint8_t bytes[]; };
        void main() { bytes[0] += bytes[1]; }
        "#,
    );
    project.run("build wide.comp").success();
    project.run("build bytes.comp").fails(1, &["error[unsupported]", "an 8-bit integer"]);
}

#[test]
fn a_geometry_shader_reads_its_input_positions() {
    let project = Project::new(
        "--- shaderd.toml\ntargets.t.format = 'dxil'\nshader = [{ source = 'a.geom' }]\n--- a.geom\n#version 450
        layout(lines) in;
        layout(points, max_vertices = 1) out;
        void main() { gl_Position = gl_in[0].gl_Position + gl_in[1].gl_Position; EmitVertex(); }",
    );
    assert!(project.get("a.geom").starts_with(b"DXBC"));
}

#[test]
fn what_a_library_reads_in_a_function_that_is_not_inlined_is_used() {
    let source =
        "struct Payload { float value; };\nBuffer<float> far : register(t0);\nBuffer<float> idle : register(t1);
        [noinline] float fetch() { return far[0]; }
        [shader(\"miss\")] void miss(inout Payload payload) { payload.value = fetch(); }";
    let layout = super::project("format = 'dxil'", "", source).layout("a");
    assert_eq!(
        crate::rows(&layout["bindings"], &["name", "used"]),
        serde_json::json!([["far", true], ["idle", false]])
    );
}

#[test]
fn the_assembly_of_dxil_is_its_disassembly() {
    let assembly = String::from_utf8(storing("format = 'dxil'", "").get("a --emit assembly")).unwrap();
    assert!(assembly.contains("define void @main()") && assembly.contains("@dx.op."), "{assembly}");
}
