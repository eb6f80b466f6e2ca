//! Offsets and locations that a source states hold on every target.

use serde_json::{Value, json};
use shaderd_tests::{Project, compiled};

use crate::rows;

fn project(formats: &str, keys: &str, files: &str) -> Project {
    let targets: String = formats.split(' ').map(|format| format!("targets.{format}.format = '{format}'\n")).collect();
    Project::new(&format!("--- shaderd.toml\n{targets}[[shader]]\nsource = 'a.*'\n{keys}\n{files}"))
}

fn offsets(project: &Project, arguments: &str) -> Value {
    rows(&project.layout(arguments)["bindings"][0]["block"]["members"], &["name", "offset"])
}

fn code(project: &Project, arguments: &str) -> String {
    String::from_utf8(project.get(arguments)).unwrap()
}

#[test]
fn a_block_of_glsl_has_the_offsets_of_its_rule_and_its_attributes() {
    const FORMATS: &str = "spirv glsl essl msl hlsl wgsl";
    let source = "--- a.frag
        #version 450
        layout(std140, binding = 0) uniform Blur { float weights[4]; vec4 tint; layout(offset = 96) float gain; mat2 turn; };
        layout(location = 0) out vec4 o;
        void main() { o = weights[1] * tint * gain * turn[1].y; }";
    let project = project(FORMATS, "", source);
    for format in FORMATS.split(' ') {
        let expected = json!([["weights", 0], ["tint", 64], ["gain", 96], ["turn", 112]]);
        assert_eq!(offsets(&project, &format!("a.frag --target {format}")), expected, "{format}");
    }
}

#[test]
fn packoffset_and_locations_of_hlsl_reach_metal_and_wgsl() {
    let source = r#"--- a.hlsl
        cbuffer C { float gain : packoffset(c0.y); float4 tint : packoffset(c2); };
        [shader("vertex")] float4 place([[vk::location(5)]] float4 p : POSITION) : SV_Position { return p * tint * gain; }"#;
    let project = project("spirv msl wgsl", "", source);
    for (format, place) in [("spirv", None), ("msl", Some("[[attribute(5)]]")), ("wgsl", Some("@location(5)"))] {
        let arguments = format!("a.hlsl --target {format}");
        assert_eq!(offsets(&project, &arguments), json!([["gain", 4], ["tint", 32]]), "{format}");
        assert_eq!(project.layout(&arguments)["inputs"][0]["location"], 5, "{format}");
        assert!(place.is_none_or(|place| code(&project, &arguments).contains(place)));
    }
}

#[test]
fn stated_offsets_that_cpp_cannot_have_are_refused() {
    let source = r#"--- a.hlsl
        cbuffer C { float gain : packoffset(c0.x); float4 tint : packoffset(c2); };
        RWStructuredBuffer<float4> result;
        [numthreads(1, 1, 1)] void main() { result[0] = tint * gain; }"#;
    project("cpp", "", source).run("build").fails(1, &["unsupported", "`C`", "offsets that the source states"]);
}

#[test]
fn buffer_layout_gives_metal_the_offsets_of_vulkan() {
    let source = r#"--- a.slang
        struct Light { float3 colour; float power; float steps[2]; }
        ConstantBuffer<Light> light;
        [shader("fragment")] float4 shade() : SV_Target { return float4(light.colour, light.steps[1]) * light.power; }"#;
    let project = project("msl", "buffer_layout = 'standard'", source);
    assert_eq!(offsets(&project, "a.slang"), json!([["colour", 0], ["power", 12], ["steps", 16]]));
    assert_eq!(project.build(compiled(0).changed(1))["diagnostics"], json!([]));
}

#[test]
fn a_stage_that_takes_the_detour_fits_one_that_does_not() {
    let source = r#"--- a.hlsl
        struct Link { float4 p : SV_Position; float2 uv : TEXCOORD3; float3 tint : COLOR; float fade : FADE; };
        [shader("vertex")] Link vs(float4x4 m : MODEL) { Link link = { m[0], m[1].xy, m[2].xyz, m[3].x }; return link; }
        [shader("fragment")] float4 fs(Link link) : SV_Target { return float4(link.tint, link.fade) * link.uv.x; }"#;
    let project = project("msl wgsl", "", source);
    for entry in ["vs", "fs"] {
        let metal = code(&project, &format!("a.hlsl --entry {entry} --target msl"));
        assert!(
            ["TEXCOORD_3", "COLOR", "FADE"].iter().all(|name| metal.contains(&format!("[[user({name})]]"))),
            "{metal}"
        );
    }
    for (entry, side) in [("vs", "outputs"), ("fs", "inputs")] {
        let layout = project.layout(&format!("a.hlsl --entry {entry} --target wgsl"));
        assert_eq!(rows(&layout[side], &["type", "location"]), json!([["float3", 0], ["float", 1], ["float2", 3]]));
    }
}

#[test]
fn a_location_in_an_imported_struct_wins_over_the_semantic() {
    let source = r#"--- a.slang
        import targets;
        [shader("fragment")] Targets main() { Targets targets = { float4(1), float4(2) }; return targets; }
        --- targets.slang
        struct Targets { [vk::location(0)] float4 colour : SV_Target0; [vk::location(1)] float4 motion : SV_Target3; };"#;
    let project = project("spirv msl wgsl", "", source);
    for format in ["spirv", "msl", "wgsl"] {
        let layout = project.layout(&format!("a.slang --target {format}"));
        assert_eq!(rows(&layout["outputs"], &["location"]), json!([[0], [1]]), "{format}");
    }
    assert!(code(&project, "a.slang --target msl").contains("[[color(1)]]"));
}

#[test]
fn a_block_of_varyings_reaches_wgsl_as_its_members() {
    let source = "--- a.frag
        #version 450
        layout(location = 2) in Link { vec2 uv; flat int kind; } link;
        layout(location = 0) out vec4 o;
        void main() { o = vec4(link.uv, link.kind, 1); }";
    let wgsl = code(&project("wgsl", "", source), "a.frag");
    assert!(wgsl.contains("@location(2) link_uv") && wgsl.contains("@location(3) @interpolate(flat"), "{wgsl}");
}

#[test]
fn sizes_that_constants_set_are_in_the_layout() {
    let source = r#"--- a.slang
        extern static const int kLayers;
        [vk::constant_id(0)] const uint width = 64;
        Texture2D layers[kLayers];
        RWTexture2D<float> result;
        [shader("compute")] [numthreads(width, 1, 1)] void run(uint3 id : SV_DispatchThreadID) {
            result[id.xy] = layers[1].Load(id).x;
        }"#;
    let project = project("spirv hlsl msl", "constants = { kLayers = [5] }", source);
    for format in ["spirv", "hlsl", "msl"] {
        let layout = project.layout(&format!("a.slang --target {format}"));
        let layers = layout["bindings"].as_array().unwrap().iter().find(|binding| binding["name"] == "layers").unwrap();
        assert_eq!((&layers["count"], &layout["workgroup_size"]), (&json!(5), &json!([64, 1, 1])), "{format}");
    }
}

#[test]
fn a_pointer_may_lead_to_an_unsized_array() {
    for (members, expected) in [("", json!([["all", 0]])), ("uint count;", json!([["count", 0], ["all", 4]]))] {
        let source = format!(
            r#"--- a.slang
            struct Weights {{ {members} float all[]; }}
            struct Draw {{ Weights* weights; }}
            [vk::push_constant] ConstantBuffer<Draw> draw;
            [shader("fragment")] float4 main() : SV_Target {{ return draw.weights.all[1]; }}"#
        );
        let layout = project("spirv", "", &source).layout("a.slang");
        assert_eq!(rows(&layout["buffer_references"][0]["members"], &["name", "offset"]), expected);
    }
}
