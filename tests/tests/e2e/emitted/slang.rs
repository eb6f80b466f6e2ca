//! Where Slang's reflection differs from its code.

use serde_json::json;
use shaderd_tests::tools;

use super::{binding, build_and_judge, code, project};
use crate::rows;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn explicit_offsets_are_in_the_code_and_in_the_layout() {
    let project = project(
        "spirv msl wgsl hlsl",
        "",
        "--- a.slang
        struct Push { [[vk::offset(64)]] float4 tint; float gain; };
        [[vk::push_constant]] ConstantBuffer<Push> push;
        [shader(\"fragment\")] float4 main() : SV_Target { return push.tint * push.gain; }
        --- b.hlsl
        cbuffer Packed : register(b0) { float4 second : packoffset(c2); float first : packoffset(c0.y); };
        [shader(\"pixel\")] float4 main() : SV_Target { return second * first; }",
    );
    // The eighth has more push constants than Dawn's device.
    build_and_judge(&project, 7);
    let pushed = &project.layout("a.slang --target spirv")["push_constants"][0];
    assert_eq!((rows(&pushed["members"], &["offset"]), &pushed["size"]), (json!([[64], [80]]), &json!(84)));
    for target in ["spirv", "hlsl", "msl", "wgsl"] {
        let block = &binding(&project.layout(&format!("b.hlsl --target {target}")), "Packed")["block"];
        assert_eq!(rows(&block["members"], &["offset"]), json!([[32], [4]]), "{target}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn heaps_are_listed_and_handles_take_their_room() {
    let project = project(
        "spirv msl",
        "",
        "--- a.slang
        struct Material { DescriptorHandle<Texture2D> albedo; DescriptorHandle<SamplerState> filter; float gain; };
        ConstantBuffer<Material> material;
        [shader(\"fragment\")] float4 main(float2 uv : UV) : SV_Target {
        return material.albedo.Sample(material.filter, uv) * material.gain;
        }",
    );
    build_and_judge(&project, 2);
    let expected = json!([["uniform_buffer", 0, 0, 1], ["sampler", 1, 0, 0], ["sampled_image", 1, 2, 0]]);
    assert_eq!(
        rows(&project.layout("a.slang --target spirv")["bindings"], &["kind", "set", "binding", "count"]),
        expected
    );
    let block = &binding(&project.layout("a.slang --target msl"), "material")["block"];
    assert_eq!(rows(&block["members"], &["name", "offset"]), json!([["albedo", 0], ["filter", 8], ["gain", 16]]));

    project.edit("shaderd.toml", "[[shader]]", "d3d.format = 'hlsl'\n[[shader]]");
    project.run("get a.slang --target d3d").fails(1, &["ResourceDescriptorHeap", "6.6"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn a_render_target_is_the_one_that_its_semantic_names_unless_it_has_a_location() {
    let project = project(
        "spirv msl wgsl hlsl glsl",
        "",
        "--- a.hlsl
        struct Targets { float4 albedo : SV_Target0; float4 glow : SV_Target2; };
        [shader(\"pixel\")] Targets main() { Targets targets = { 1, 1, 1, 1, 2, 2, 2, 2 }; return targets; }
        --- b.hlsl
        struct Targets { [[vk::location(0)]] float4 albedo : SV_Target0; [[vk::location(1)]] float4 glow : SV_Target2; };
        [shader(\"pixel\")] Targets main() { Targets targets = { 1, 1, 1, 1, 2, 2, 2, 2 }; return targets; }",
    );
    build_and_judge(&project, 10);
    let locations = |name: &str| rows(&project.layout(name)["outputs"], &["location"]);
    for target in ["spirv", "msl", "wgsl", "hlsl", "glsl"] {
        assert_eq!(locations(&format!("a.hlsl --target {target}")), json!([[0], [2]]), "{target}");
    }
    assert_eq!(locations("b.hlsl --target spirv"), json!([[0], [1]]));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn varyings_and_pointers_have_their_own_names_and_types() {
    let project = project(
        "spirv",
        "",
        "--- a.slang
        struct Blend {
        [[vk::location(0), vk::index(0)]] float4 color : SV_Target0;
        [[vk::location(0), vk::index(1)]] float4 weight : SV_Target1;
        };
        [shader(\"fragment\")] Blend main() { return { float4(1), float4(0.5) }; }
        --- b.slang
        struct Vertex { centroid float3 normal : NORMAL; float4x4 model : MODEL; };
        [shader(\"vertex\")] float4 main(Vertex vertex) : SV_Position { return mul(vertex.model, vertex.normal.xyzz); }
        --- c.slang
        struct Box<T> { T value; float after; };
        struct Push { float3* points; uint2* pairs; Box<float>* narrow; Box<float4>* wide; };
        [[vk::push_constant]] ConstantBuffer<Push> push;
        [numthreads(1, 1, 1)] void main() { push.points[2].y = push.pairs[1].x + push.narrow.after + push.wide.after; }",
    );
    build_and_judge(&project, 3);
    assert_eq!(
        rows(&project.layout("a.slang")["outputs"], &["name", "index"]),
        json!([["color", null], ["weight", 1]])
    );
    assert_eq!(project.layout("b.slang")["inputs"][1]["type"], "float4x4");
    assert!(!tools::disassemble(&project.out("spirv/b.slang.spv")).contains("Centroid"));
    let expected = json!([["float3", 12, null], ["uint2", 8, null], ["Box", 8, 4], ["Box_2", 20, 16]]);
    assert_eq!(
        rows(&project.layout("c.slang")["buffer_references"], &["name", "stride", "members/1/offset"]),
        expected
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn its_wgsl_has_the_locations_and_bindings_of_its_layout() {
    let project = project(
        "wgsl",
        "",
        "--- a.slang
        struct Vertex { float3 point : POSITION; float3 normal : NORMAL; float2 uv0 : TEXCOORD0; float2 uv1 : TEXCOORD1; };
        struct Between { float4 position : SV_Position; float3 normal : NORMAL; float2 uv1 : TEXCOORD1; int layer : LAYER; };
        [[vk::binding(0)]] Sampler2D albedo;
        [[vk::binding(1)]] Sampler2D detail;
        [shader(\"vertex\")] Between vs(Vertex v) { return { v.point.xyzz, v.normal, v.uv0 + v.uv1, 1 }; }
        [shader(\"fragment\")] float4 fs(Between b) : SV_Target {
        if (b.layer > 0) { return albedo.Sample(b.uv1); }
        return detail.Sample(b.normal.xy);
        }
        --- b.slang
        struct Vertex { [[vk::location(3)]] float3 point : POSITION; [[vk::location(7)]] float2 uv : TEXCOORD0; };
        [shader(\"vertex\")] float4 main(Vertex v) : SV_Position { return float4(v.point, v.uv.x); }",
    );
    build_and_judge(&project, 3);
    let text = code(&project, "a.slang --entry vs");
    for input in project.layout("a.slang --entry vs")["inputs"].as_array().unwrap() {
        let name = input["name"].as_str().unwrap().trim_start_matches("v.");
        assert!(text.contains(&format!("@location({}) {name}_", input["location"])), "{input} in {text}");
    }
    assert_eq!(rows(&project.layout("a.slang --entry fs")["bindings"], &["binding"]), json!([[0], [1], [500], [501]]));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn wgsl_that_no_browser_would_take_from_slang_is_translated() {
    let project = project(
        "wgsl",
        "",
        "--- a.slang
        struct Flags { bool on; };
        RWStructuredBuffer<Flags> flags;
        [numthreads(1, 1, 1)] void main() { flags[0].on = !flags[1].on; }
        --- b.slang
        Texture2D<float> shadow;
        SamplerComparisonState comparing;
        [shader(\"fragment\")] float4 main(float3 p : P) : SV_Target { return shadow.SampleCmpLevelZero(comparing, p.xy, p.z); }
        --- c.hlsl
        cbuffer Switches { bool on; };
        [shader(\"pixel\")] float4 main() : SV_Target { return on ? 1 : 0; }",
    );
    build_and_judge(&project, 3);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn handles_and_nested_structs_are_where_each_language_puts_them() {
    let project = project(
        "spirv msl hlsl cuda cpp",
        "",
        "--- a.slang
        struct Inner { float2 pair; float3 points[2]; float2x3 matrix; uint last; };
        struct Material { float gain; RWStructuredBuffer<float> result; Inner inner[2]; ConstantBuffer<Inner> other; };
        ParameterBlock<Material> material;
        StructuredBuffer<Inner> items;
        uniform float3 loose;
        [numthreads(4, 2, 1)] void main() {
        material.result[0] = material.gain + material.inner[1].points[1].x + material.other.last + items[1].matrix[1][2] + loose.y;
        }",
    );
    build_and_judge(&project, 5);
}

#[test]
fn images_that_its_preludes_cannot_handle_are_refused() {
    let project = project(
        "cuda cpp",
        "",
        "--- a.slang
        Texture2D<float4> source;
        RWTexture2D<float3> result;
        [numthreads(1, 1, 1)] void main(uint2 id : SV_DispatchThreadID) { result[id] = source[id].rgb; }
        --- b.slang
        RWTexture2D<uint> counts;
        [numthreads(1, 1, 1)] void main() { uint before; InterlockedAdd(counts[uint2(1, 1)], 1, before); }",
    );
    project.run("get a.slang --target cuda").fails(1, &["three components"]);
    project.run("get a.slang --target cpp").fails(1, &["`source` with `[]`"]);
    project.run("get b.slang --target cuda").fails(1, &["no atomics on the image `counts`"]);
}

#[test]
fn an_array_of_textures_is_at_its_index_in_metal() {
    let project = project(
        "msl cuda",
        "",
        "--- a.slang
        Texture2D unused;
        Texture2D cascades[4];
        SamplerState samplers[2];
        RWStructuredBuffer<float4> result;
        [numthreads(1, 1, 1)] void main() { result[0] = cascades[2].SampleLevel(samplers[1], 0, 0); }
        --- b.slang
        Texture2D pool[];
        RWStructuredBuffer<float4> result;
        [numthreads(1, 1, 1)] void main() { result[0] = pool[2].Load(0); }",
    );
    let text = code(&project, "a.slang --target msl");
    assert!(text.contains("cascades_1 [[texture(1)]]") && text.contains("samplers_1 [[sampler(0)]]"), "{text}");
    project.run("get b.slang --target msl").fails(1, &["`pool` is an array of buffers or an unbounded one"]);
    // CUDA's unbounded array goes last, after the buffer's pointer and length.
    let layout = project.layout("b.slang --target cuda");
    assert_eq!(["result", "pool"].map(|name| binding(&layout, name)["offset"].clone()), [0, 16]);
}

#[test]
fn a_generic_entry_point_with_no_arguments_gets_slangs_own_error_on_every_target() {
    let project = project(
        "spirv msl wgsl",
        "",
        "--- a.slang
        interface IValue { static int get(); }
        RWStructuredBuffer<int> result;
        [shader(\"compute\")] [numthreads(1, 1, 1)] void run<T : IValue>() { result[0] = T.get(); }",
    );
    for target in ["spirv", "msl", "wgsl"] {
        project.run(&format!("get a.slang --target {target}")).fails(1, &["must be specialized"]);
    }
}
