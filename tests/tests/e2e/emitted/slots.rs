//! Aliases, arrays, and what a translator adds by itself.

use serde_json::json;

use super::{binding, build_and_judge, code, project};
use crate::rows;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn views_of_one_buffer_have_the_slots_that_the_code_uses() {
    let project = project(
        "msl hlsl glsl",
        "axes.BOTH = [0, 1]",
        "--- a.comp
        #version 450
        layout(binding = 0) readonly buffer Scalars { float at[]; } scalars;
        layout(binding = 0) readonly buffer Vectors { vec4 at[]; } vectors;
        layout(binding = 1) buffer Result { float result; };
        void main() {
        result = vectors.at[3].w;
        #if BOTH
        result += scalars.at[1];
        #endif
        }",
    );
    build_and_judge(&project, 6);
    let slots = |target: &str, field| rows(&project.layout(&format!("a.comp --target {target}"))["bindings"], &[field]);
    assert_eq!(slots("msl", "metal_index"), json!([[0], [0], [1]]));
    assert_eq!(slots("glsl", "unit"), json!([[0], [0], [1]]));
    assert_eq!(slots("hlsl", "register"), json!([["t0"], ["t1"], ["u1"]]));
    assert!(code(&project, "a.comp --target hlsl").contains("vectors : register(t1"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn unbounded_arrays_run_into_nothing() {
    let project = project(
        "spirv msl hlsl",
        "",
        "--- a.frag
        #version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform texture2D flats[];
        layout(binding = 0) uniform textureCube cubes[];
        layout(binding = 1) uniform texture2D after;
        layout(binding = 2) uniform sampler smoothly;
        layout(location = 0) flat in int pick;
        layout(location = 0) out vec4 color;
        void main() {
        color = texture(sampler2D(flats[pick], smoothly), vec2(0)) + texture(samplerCube(cubes[pick], smoothly), vec3(1))
        + texture(sampler2D(after, smoothly), vec2(0));
        }",
    );
    build_and_judge(&project, 3);
    let d3d = project.layout("a.frag --target hlsl");
    let expected = json!([["t0", 1_000_000], ["t0", 1_000_001], ["t1", 0], ["s2", 0]]);
    assert_eq!(rows(&d3d["bindings"], &["register", "space"]), expected);
    assert!(code(&project, "a.frag --target hlsl").contains("flats[] : register(t0, space1000001)"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn metal_lists_the_buffers_for_image_atomics_and_views() {
    let project = project(
        "msl",
        "",
        "--- a.comp
        #version 450
        layout(binding = 0, r32ui) uniform uimage2D counts;
        layout(binding = 1) buffer Data { uint amount; };
        void main() { imageAtomicAdd(counts, ivec2(1), amount); }
        --- b.vert
        #version 450
        #extension GL_EXT_multiview : require
        layout(binding = 0) uniform Eyes { mat4 eye[2]; };
        layout(location = 0) in vec4 point;
        void main() { gl_Position = eye[gl_ViewIndex] * point; }",
    );
    build_and_judge(&project, 2);
    for (shader, name) in [("a.comp", "counts_atomic"), ("b.vert", "spvViewMask")] {
        let index = &binding(&project.layout(shader), name)["metal_index"];
        assert!(*index != 0 && code(&project, shader).contains(&format!("{name} [[buffer({index})]]")), "{name}");
    }
    assert!(!code(&project, "b.vert").contains("gl_ViewIndex = 0"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn d3d_lists_the_buffers_for_the_workgroup_count_and_the_base_vertex() {
    let project = project(
        "hlsl",
        "",
        "--- a.comp
        #version 450
        layout(binding = 0) uniform Scale { uint scale; };
        layout(binding = 1) buffer Data { uint total; };
        void main() { total = gl_NumWorkGroups.y * scale; }
        --- b.vert
        #version 460
        void main() { gl_Position = vec4(gl_BaseVertex); }",
    );
    build_and_judge(&project, 2);
    assert_eq!(binding(&project.layout("a.comp"), "SPIRV_Cross_NumWorkgroups")["register"], "b2");
    assert_eq!(binding(&project.layout("b.vert"), "SPIRV_Cross_VertexInfo")["register"], "b1");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn sixteen_bit_members_need_a_shader_model_that_has_them() {
    let project = project(
        "hlsl",
        "",
        "--- a.comp
        #version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) uniform Narrow { f16vec2 pair; float after; };
        layout(binding = 1) buffer Data { float data; };
        void main() { data = float(pair.y) + after; }
        --- b.slang
        cbuffer Narrow { half2 pair; float after; }
        RWStructuredBuffer<float> data;
        [numthreads(1, 1, 1)] void run() { data[0] = pair.y + after; }",
    );
    for shader in ["a.comp", "b.slang"] {
        project.run(&format!("get {shader}")).fails(1, &["16-bit member `half2 pair`", "6.2"]);
    }
    project.edit("shaderd.toml", "[[shader]]", "hlsl.version = '6.2'\n[[shader]]");
    build_and_judge(&project, 2);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn a_comparison_sampler_is_marked_in_every_language() {
    let project = project(
        "spirv plain msl wgsl",
        "",
        "--- a.wgsl
        @group(0) @binding(0) var depths: texture_depth_2d;
        @group(0) @binding(1) var colors: texture_2d<f32>;
        @group(0) @binding(2) var comparing: sampler_comparison;
        @group(0) @binding(3) var usual: sampler;
        @fragment fn main(@location(0) p: vec3f) -> @location(0) vec4f {
        return textureSampleCompare(depths, comparing, p.xy, p.z) * textureSample(colors, usual, p.xy);
        }
        --- b.frag
        #version 450
        layout(binding = 0) uniform texture2D depths;
        layout(binding = 1) uniform texture2D colors;
        layout(binding = 2) uniform samplerShadow comparing;
        layout(binding = 3) uniform sampler usual;
        layout(location = 0) in vec3 p;
        layout(location = 0) out vec4 color;
        float lit(samplerShadow given) { return texture(sampler2DShadow(depths, given), p); }
        void main() { color = lit(comparing) * texture(sampler2D(colors, usual), p.xy); }
        --- c.slang
        DepthTexture2D depths;
        Texture2D colors;
        SamplerComparisonState comparing;
        SamplerState usual;
        [shader(\"fragment\")] float4 main(float3 p : P) : SV_Target {
        return depths.SampleCmp(comparing, p.xy, p.z) * colors.Sample(usual, p.xy);
        }",
    );
    build_and_judge(&project, 12);
    for entry in project.index() {
        let layout = project.layout(&format!(
            "{} --target {}",
            entry["shader"].as_str().unwrap(),
            entry["target"].as_str().unwrap()
        ));
        let marks = ["comparing", "usual"].map(|name| binding(&layout, name)["comparison"].clone());
        assert_eq!(marks, [json!(true), json!(null)], "{entry}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn a_host_struct_has_the_size_that_its_binding_must_have_on_every_target() {
    let project = project(
        "spirv glsl wgsl",
        "",
        "--- a.comp
        #version 450
        layout(binding = 0) uniform Params { vec4 tint; float gain; } params;
        layout(binding = 1) buffer Data { uint count; vec4 at[]; } data;
        void main() { data.at[data.count] = params.tint * params.gain; }",
    );
    build_and_judge(&project, 3);
    let sizes = |target: &str| {
        rows(
            &project.layout(&format!("a.comp --target {target}"))["bindings"],
            &["block/size", "block/min_binding_size"],
        )
    };
    assert_eq!(sizes("spirv"), json!([[20, 20], [16, 32]]));
    assert_eq!(sizes("wgsl"), json!([[20, 32], [16, 32]]));
    let header = project.run("bindings --lang c").success().text();
    assert!(header.contains("Params) == 32") && !header.contains("Params) == 20"), "{header}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn constants_that_share_an_id_share_a_default_in_text() {
    let project = project(
        "glsl hlsl",
        "",
        "--- a.comp
        #version 450
        layout(local_size_x_id = 0) in;
        layout(constant_id = 0) const uint BLOCK = 32;
        layout(binding = 0) buffer Data { uint data[]; };
        void main() { data[gl_LocalInvocationID.x] = BLOCK; }",
    );
    build_and_judge(&project, 2);
    for target in ["glsl", "hlsl"] {
        assert_eq!(project.layout(&format!("a.comp --target {target}"))["workgroup_size"], json!([32, 1, 1]));
        assert!(!code(&project, &format!("a.comp --target {target}")).contains("CONSTANT_ID_0 1u"));
    }
}
