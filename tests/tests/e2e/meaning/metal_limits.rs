//! Metal can't be run here, so its code is held to the numbers in Apple's tables of Metal's features.

use serde_json::json;
use shaderd_tests::{Project, compiled, tools};

use crate::rows;

fn project(files: &str) -> Project {
    Project::new(&format!("--- shaderd.toml\ntargets.metal.format = 'msl'\nshader = [{{ source = '?.*' }}]\n{files}"))
}

fn code(project: &Project, shader: &str) -> String {
    String::from_utf8(project.get(shader)).unwrap()
}

/// `text` once for each number, which takes the place of `@`.
fn repeated(count: u32, text: &str) -> String {
    (0..count).map(|number| text.replace('@', &number.to_string())).collect()
}

fn glsl(extension: &str, declarations: &str, body: &str) -> String {
    format!("--- a.{extension}\n#version 450\n{declarations}\nvoid main() {{ {body} }}")
}

fn glsl_fragment(declarations: &str, colour: &str) -> String {
    glsl("frag", &format!("{declarations}\nlayout(location = 0) out vec4 o;"), &format!("o = {colour};"))
}

fn hlsl_fragment(declarations: &str, colour: &str) -> String {
    format!(
        "--- a.hlsl\n{declarations}\n[shader(\"pixel\")] float4 shade(uint i : I) : SV_Target {{ return {colour}; }}"
    )
}

#[test]
fn each_limit_can_be_reached_and_not_passed() {
    type Source = fn(u32) -> String;
    let cases: [(u32, &str, Source); 12] = [
        (16, "sampler 16", |n| {
            glsl_fragment(&format!("layout(binding = 0) uniform sampler2D s[{n}];"), "texture(s[1], vec2(0))")
        }),
        (16, "sampler 16", |n| hlsl_fragment(&format!("Texture2D t; SamplerState s[{n}];"), "t.Sample(s[i], 0.5)")),
        (128, "texture 128", |n| {
            glsl_fragment(
                &format!("layout(binding = 0, rgba8) readonly uniform image2D t[{n}];"),
                "imageLoad(t[1], ivec2(0))",
            )
        }),
        (128, "texture 128", |n| hlsl_fragment(&format!("Texture2D t[{n}];"), "t[i].Load(0)")),
        (31, "buffer 31", |n| glsl_fragment(&format!("layout(binding = 0) uniform B {{ vec4 v; }} b[{n}];"), "b[1].v")),
        (31, "buffer 31", |n| {
            hlsl_fragment(&repeated(n, "StructuredBuffer<float4> b@;"), &(repeated(n, "b@[0] + ") + "0"))
        }),
        (31, "31 vertex attributes", |n| {
            glsl("vert", &format!("layout(location = {}) in mat4 m;", n - 4), "gl_Position = m[3];")
        }),
        (31, "31 vertex attributes", |n| {
            let (inputs, sum) = (repeated(n, "float4 a@ : A@, "), repeated(n, "a@ + "));
            format!(
                "--- a.hlsl\n[shader(\"vertex\")] float4 place({inputs} uniform float4 u) : SV_Position {{ return {sum} u; }}"
            )
        }),
        (8, "8 colour attachments", |n| {
            glsl("frag", &format!("layout(location = 0) out vec4 o[{n}];"), "o[1] = vec4(1);")
        }),
        (8, "8 colour attachments", |n| {
            format!("--- a.slang\n[shader(\"pixel\")] float4 shade() : SV_Target{} {{ return 1; }}", n - 1)
        }),
        (512, "1026 threads", |n| glsl("comp", &format!("layout(local_size_x = {n}, local_size_y = 2) in;"), "")),
        (512, "1026 threads", |n| format!("--- a.hlsl\n[numthreads({n}, 2, 1)] void run() {{}}")),
    ];
    for (limit, phrase, source) in cases {
        let project = project(&source(limit));
        project.build(compiled(1).changed(1));
        project.add(&source(limit + 1));
        project.run("build").fails(1, &["error[unsupported]", phrase]);
    }
}

#[test]
fn argument_buffers_are_the_way_out() {
    for source in [
        glsl_fragment("layout(binding = 0) uniform sampler2D s[32];", "texture(s[31], vec2(0))"),
        hlsl_fragment("Texture2D t[200]; SamplerState s[32];", "t[i].Sample(s[i], 0.5)"),
    ] {
        let project = project(&source);
        project.run("build").fails(1, &["`argument_buffers = true`"]);
        project.edit(
            "shaderd.toml",
            "targets.metal.format = 'msl'",
            "targets.metal = { format = 'msl', argument_buffers = true }",
        );
        project.build(compiled(1).changed(1));
    }
}

#[test]
fn unused_resources_make_room_in_a_table_that_is_full() {
    let samplers = repeated(17, "layout(binding = @) uniform sampler2D t@;\n");
    let buffers = repeated(32, "layout(set = 1, binding = @) uniform B@ { vec4 v@; };\n");
    let project = project(&glsl_fragment(&(samplers + &buffers), "texture(t16, vec2(0)) + v31"));
    project.add(&hlsl_fragment(&repeated(17, "Texture2D t@; SamplerState s@;"), "t16.Sample(s16, 0.5)"));
    for (shader, indices) in [
        ("a.frag", &["[[texture(16)]]", "[[sampler(0)]]", "[[buffer(0)]]"][..]),
        ("a.hlsl", &["[[texture(16)]]", "[[sampler(0)]]"]),
    ] {
        let text = code(&project, shader);
        assert!(indices.iter().all(|index| text.contains(index)), "{text}");
    }
    let indices = rows(&project.layout("a.frag")["bindings"], &["name", "metal_index", "metal_sampler_index"]);
    assert_eq!([&indices[0], &indices[16]], [&json!(["t0", 0, null]), &json!(["t16", 16, 0])]);
    project.build(compiled(0).changed(2));
    if cfg!(target_os = "linux") {
        assert_eq!(tools::judge(&project.root), 2);
    }
}

#[test]
fn slangs_registers_are_moved_into_the_tables() {
    let project = project(
        "--- a.slang
        Texture2D idle : register(t150);
        Texture2D layers[3] : register(t190);
        Texture2D base : register(t200);
        SamplerState soft : register(s20);
        ConstantBuffer<float4> tint : register(b5);
        [shader(\"fragment\")] float4 shade() : SV_Target { return base.Sample(soft, 0.5) * layers[1].Load(0) * tint; }",
    );
    assert_eq!(
        rows(&project.layout("a.slang")["bindings"], &["name", "metal_index"]),
        json!([["tint", 5], ["soft", 0], ["idle", 0], ["layers", 1], ["base", 4]])
    );
    let text = code(&project, "a.slang");
    for index in ["[[buffer(5)]]", "[[sampler(0)]]", "[[texture(1)]]", "[[texture(4)]]"] {
        assert!(text.contains(index), "{index}: {text}");
    }
}

#[test]
fn a_program_whose_stages_pack_a_buffer_differently_fails_until_it_has_one_rule() {
    let project = Project::new(
        "--- shaderd.toml\ntargets.metal = { format = 'msl' }\n[[shader]]\nsource = 'a.hlsl'
        [[program]]\nname = 'p'\nshaders = ['a.hlsl']
        --- a.hlsl\ncbuffer Shared { float3 a; float b; };
        [shader(\"vertex\")] void vs(out float4 position : SV_Position) { position = b; }
        [shader(\"pixel\")] float4 ps() : SV_Target { return b; }",
    );
    project.run("build").fails(1, &["pack `Shared` differently", "`buffer_layout`"]);
    project.edit("shaderd.toml", "format = 'msl'", "format = 'msl', buffer_layout = 'd3d'");
    project.run("build").success();
}
