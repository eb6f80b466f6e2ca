//! What renderers need of a target: clip space, SDL's slots, argument buffers and multiview.

use serde_json::{Value, json};
use shaderd_tests::{Project, Run, tools};

use crate::rows;

/// Each puts its vertex at (1, 2, 3, 8).
const VERTEX_STAGES: &str = r#"
    --- a.vert
    #version 450
    void main() { gl_Position = vec4(1, 2, 3, 8); if (gl_VertexIndex == 0) return; gl_Position.x = 5; }
    --- a.hlsl
    [shader("vertex")] float4 place() : SV_Position { return float4(1, 2, 3, 8); }
    --- a.wgsl
    @vertex fn place() -> @builtin(position) vec4f { return vec4f(1, 2, 3, 8); }"#;

fn code(project: &Project, arguments: &str) -> String {
    String::from_utf8(project.get(arguments)).unwrap()
}

/// What a GL driver's stages hand to the rasteriser for one point.
fn positions(project: &Project, target: &str, shaders: &[&str]) -> Value {
    let index = project.index();
    let artifact = |shader: &&str| {
        let entry = index.iter().find(|entry| entry["shader"] == *shader && entry["target"] == target).unwrap();
        project.out(entry["artifact"].as_str().unwrap())
    };
    Run::of(tools::gl_driver("positions").args(shaders.iter().map(artifact))).success().json()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa's GL")]
fn positions_of_every_language_are_converted_for_every_format() {
    let others =
        ["spirv", "msl", "hlsl", "wgsl"].map(|format| format!("{format} = {{ format = '{format}', flip_y = true }}"));
    let project = Project::new(&format!(
        "--- shaderd.toml
        shader = [{{ source = 'a.*' }}]
        [targets]
        flipped = {{ format = 'glsl', flip_y = true, optimize = 'none' }}
        to_gl = {{ format = 'glsl', depth_range = 'minus_one_to_one' }}
        from_gl = {{ format = 'glsl', flip_y = true, depth_range = 'from_minus_one_to_one' }}
        {}{VERTEX_STAGES}",
        others.join("\n")
    ));
    project.run("build").success();
    assert_eq!(tools::judge(&project.root), 21);
    for shader in ["a.vert", "a.hlsl", "a.wgsl"] {
        assert_eq!(positions(&project, "flipped", &[shader]), json!([[1.0, -2.0, 3.0, 8.0]]), "{shader}");
        assert_eq!(positions(&project, "to_gl", &[shader]), json!([[1.0, 2.0, -2.0, 8.0]]), "{shader}");
        assert_eq!(positions(&project, "from_gl", &[shader]), json!([[1.0, -2.0, 5.5, 8.0]]), "{shader}");
        for target in ["msl", "hlsl", "wgsl"] {
            let text = code(&project, &format!("{shader} --target {target}"));
            assert!(text.contains("-(") || text.contains("= -"), "{text}");
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa's GL")]
fn only_the_last_stage_of_a_program_may_convert() {
    let project = Project::new(&format!(
        "--- shaderd.toml
        targets.gl = {{ format = 'glsl', flip_y = true }}
        shader = [{{ source = 'a.vert' }}, {{ source = 'a.geom' }}]
        program = [{{ name = 'p', shaders = ['a.vert', 'a.geom'] }}]
        --- a.geom
        #version 450
        layout(points) in;
        layout(points, max_vertices = 2) out;
        void main() {{ gl_Position = gl_in[0].gl_Position; EmitVertex(); gl_Position.x = 4; EmitVertex(); }}
        {VERTEX_STAGES}"
    ));
    project.run("build").fails(2, &["`a.vert` would convert its positions before `a.geom` reads them"]);
    project.edit("shaderd.toml", "source = 'a.vert'", "source = 'a.vert', flip_y = false");
    project.run("build").success();
    assert_eq!(positions(&project, "gl", &["a.vert", "a.geom"]), json!([[1.0, -2.0, 3.0, 8.0], [4.0, -2.0, 3.0, 8.0]]));
}

#[test]
fn a_source_that_is_its_own_artifact_is_not_left_unconverted_in_silence() {
    let project = Project::new(
        "--- shaderd.toml\ntargets.gl = { format = 'glsl', dialect = 'opengl', flip_y = true }\nshader = [{ source = 'a.vert' }]
        --- a.vert\n#version 330\nvoid main() { gl_Position = vec4(1); }",
    );
    project.run("build").fails(1, &["error[unsupported]", "this compiler writes none"]);
}

fn for_sdl() -> Project {
    Project::new(
        r#"
        --- shaderd.toml
        shader = [{ source = "a.*" }]
        [targets]
        vk = { slots = "sdl3" }
        d3d = { slots = "sdl3", format = "hlsl", version = "5.1" }
        metal = { slots = "sdl3", format = "msl" }
        --- a.comp
        #version 450
        layout(binding = 0) uniform Settings { float scale; } settings;
        layout(binding = 1) buffer Result { vec4 value; } result;
        layout(binding = 2, rgba8) writeonly uniform image2D picture;
        layout(binding = 3) readonly buffer Table { vec4 entry; } table;
        layout(set = 3, binding = 9) uniform sampler2D photo;
        void main() {
            result.value = table.entry * settings.scale + textureLod(photo, vec2(0), 0);
            imageStore(picture, ivec2(0), vec4(1));
        }
        --- a.hlsl
        cbuffer Frame : register(b0) { float4 tint; };
        StructuredBuffer<float4> lights : register(t1);
        Texture2D albedo : register(t0);
        Texture2D ids : register(t3);
        SamplerState smooth : register(s0);
        [shader("vertex")] float4 vs() : SV_Position { return tint; }
        [shader("pixel")] float4 ps(float4 at : SV_Position) : SV_Target {
            return albedo.Sample(smooth, at.xy) * tint * lights[0] * ids.Load(int3(0, 0, 0));
        }
        "#,
    )
}

/// The expected slots are those in SDL's documents of `SDL_CreateGPUShader` and `SDL_CreateGPUComputePipeline`.
#[test]
fn resources_are_where_sdl_binds_them() {
    let project = for_sdl();
    let slots = |arguments: &str, fields: &[&str]| rows(&project.layout(arguments)["bindings"], fields);
    assert_eq!(
        slots("a.comp --target vk", &["name", "set", "binding", "slot"]),
        json!([
            ["photo", 0, 0, 0],
            ["table", 0, 1, 0],
            ["picture", 1, 0, 0],
            ["result", 1, 1, 0],
            ["settings", 2, 0, 0]
        ])
    );
    assert_eq!(
        slots("a.comp --target d3d", &["register", "space"]),
        json!([["t0", 0], ["t1", 0], ["u0", 1], ["u1", 1], ["b0", 2]])
    );
    assert_eq!(slots("a.comp --target metal", &["metal_index"]), json!([[0], [1], [1], [2], [0]]));
    assert_eq!(
        slots("a.hlsl --entry ps --target d3d", &["name", "register", "space", "slot"]),
        json!([
            ["albedo", "t0", 2, 0],
            ["smooth", "s0", 2, 0],
            ["ids", "t1", 2, 0],
            ["lights", "t2", 2, 0],
            ["Frame", "b0", 3, 0]
        ])
    );
    assert_eq!(slots("a.hlsl --entry vs --target vk", &["set"]), json!([[1]]));
    assert_eq!(
        project.layout("a.hlsl --entry ps --target metal")["slot_counts"],
        json!({ "samplers": 1, "storage_textures": 1, "storage_buffers": 1, "writable_textures": 0, "writable_buffers": 0, "uniform_buffers": 1 })
    );
    for shader in ["a.comp", "a.hlsl --entry ps"] {
        assert_eq!(project.get(&format!("{shader} --target vk"))[4..8], [0, 0, 1, 0], "SDL asks only for Vulkan 1.0");
    }
    assert_eq!(project.run("build --json --target vk --target d3d").success().json()["diagnostics"], json!([]));
    if cfg!(target_os = "linux") {
        assert_eq!(tools::judge(&project.root), 6);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn registers_of_one_number_stay_apart() {
    let project = for_sdl();
    project.remove("a.comp");
    project.write(
        "a.hlsl",
        "StructuredBuffer<float> from : register(t0);\nRWStructuredBuffer<float> to : register(u0);
        [numthreads(1, 1, 1)] void main() { to[0] = from[0]; }",
    );
    project.run("build --target vk --target d3d").success();
    assert_eq!(tools::judge(&project.root), 2);
    assert_eq!(
        rows(&project.layout("a.hlsl --target vk")["bindings"], &["name", "set"]),
        json!([["from", 0], ["to", 1]])
    );
}

#[test]
fn every_sampled_texture_has_a_sampler_slot_and_a_loaded_one_has_none() {
    let project = for_sdl();
    project.write(
        "a.hlsl",
        "Texture2D ids : register(t0);\nTexture2D albedo : register(t1);\nTexture2D normals : register(t2);
        Texture2D heights : register(t3);\nSamplerState smooth : register(s0);\nSamplerState sharp : register(s1);
        float4 tap(Texture2D from, SamplerState by) { return from.Sample(by, 0.5); }
        [shader(\"pixel\")] float4 ps() : SV_Target {
            return ids.Load(0) + tap(albedo, sharp) + tap(normals, sharp) + tap(heights, smooth);
        }",
    );
    let layout = project.layout("a.hlsl --target vk");
    assert_eq!(
        rows(&layout["bindings"], &["name", "binding"]),
        json!([["albedo", 0], ["sharp", 0], ["normals", 1], ["heights", 2], ["smooth", 2], ["ids", 3]])
    );
    assert_eq!(rows(&json!([layout["slot_counts"]]), &["samplers", "storage_textures"]), json!([[3, 1]]));
    assert!(code(&project, "a.hlsl --target metal").contains("smooth [[sampler(2)]]"));
}

#[test]
fn converting_positions_moves_no_member_of_an_hlsl_buffer() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        targets = { plain.format = "hlsl", flipped = { format = "hlsl", flip_y = true } }
        shader = [{ source = "a.hlsl" }]
        --- a.hlsl
        cbuffer Frame { float scale; float3 shift; float last; };
        [shader("vertex")] float4 vs() : SV_Position { return float4(shift * scale, last); }
        "#,
    );
    for target in ["plain", "flipped"] {
        let layout = project.layout(&format!("a.hlsl --target {target}"));
        assert_eq!(rows(&layout["bindings"][0]["block"]["members"], &["offset"]), json!([[0], [4], [16]]));
    }
}

#[test]
fn what_sdl_cannot_bind_is_refused() {
    let project = for_sdl();
    let original = project.read("a.comp");
    for (from, to, phrase) in [
        ("binding = 0) uniform", "push_constant) uniform", "push constants, which SDL does not have"),
        (
            "void main() {",
            "layout(binding = 7) uniform sampler2D many[2];\nvoid main() { result.value.x = textureSize(many[1], 0).x; barrier();",
            "`many` is an array",
        ),
        ("vec4(1))", "vec4(gl_NumWorkGroups, 1))", "`SPIRV_Cross_NumWorkgroups`, which SDL does not fill"),
    ] {
        project.write("a.comp", original.replace(from, to));
        project.run("build a.comp").fails(1, &["error[unsupported]", phrase]);
    }
    project.edit("shaderd.toml", "format = \"msl\"", "format = \"wgsl\"");
    project.run("build").fails(2, &["SDL takes no wgsl"]);
}

#[test]
fn each_set_is_an_argument_buffer_with_every_member_in_its_place() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        targets.metal = { format = "msl", version = "3.0", argument_buffers = true }
        shader = [{ source = "a.frag" }]
        --- a.frag
        #version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(set = 0, binding = 0) uniform Frame { vec4 tint; } frame;
        layout(set = 0, binding = 1) uniform texture2D idle;
        layout(set = 0, binding = 2) uniform sampler2D maps[2];
        layout(set = 0, binding = 5) readonly buffer Lights { vec4 all[]; } lights;
        layout(set = 2, binding = 0) uniform sampler plain;
        layout(set = 2, binding = 1) uniform texture2D heap[];
        layout(push_constant) uniform Push { int index; } push;
        layout(location = 0) out vec4 colour;
        void main() {
            colour = frame.tint * texture(maps[1], vec2(0)) * lights.all.length() * texture(sampler2D(heap[push.index], plain), vec2(0));
        }
        "#,
    );
    let layout = project.layout("a.frag");
    let [first, third] = ["spvDescriptorSet0", "spvDescriptorSet2"];
    assert_eq!(
        rows(&layout["bindings"], &["name", "parent", "metal_index", "metal_sampler_index", "offset"]),
        json!([
            ["frame", first, 0, null, 0],
            ["idle", first, 1, null, 8],
            ["maps", first, 2, 4, 16],
            ["lights", first, 6, null, 48],
            ["plain", third, 0, null, 0],
            ["heap", third, 1, null, 8],
            ["spvDescriptorSet0.spvBufferSizeConstants", first, 7, null, 56],
            [first, null, 0, null, null],
            [third, null, 2, null, null],
            ["spvBufferSizeConstants", null, 4, null, null]
        ])
    );
    assert_eq!(layout["push_constants"][0]["metal_index"], 3);
    let text = code(&project, "a.frag");
    for written in ["idle [[id(1)]]", "lights [[id(6)]]", "spvDescriptorSet2 [[buffer(2)]]", "push [[buffer(3)]]"] {
        assert!(text.contains(written), "{written}: {text}");
    }
}

#[test]
fn a_resource_that_the_compiler_leaves_out_keeps_its_place_in_an_argument_buffer() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        targets.metal = { format = "msl", argument_buffers = true }
        shader = [{ source = "a.wgsl" }]
        --- a.wgsl
        @group(0) @binding(0) var<uniform> place: vec4f;
        @group(0) @binding(1) var<uniform> tint: vec4f;
        @vertex fn vs() -> @builtin(position) vec4f { return place; }
        @fragment fn fs() -> @location(0) vec4f { return tint; }
        "#,
    );
    for entry in ["vs", "fs"] {
        let layout = project.layout(&format!("a.wgsl --entry {entry}"));
        assert_eq!(rows(&layout["bindings"], &["offset"]), json!([[0], [8], [null]]));
    }
    let text = code(&project, "a.wgsl --entry fs");
    assert!(text.contains("constant void* spvUnused0 [[id(0)]];") && text.contains("tint [[id(1)]]"), "{text}");
}

#[test]
fn views_reach_gl_and_metal_in_both_stages() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        shader = [{ source = "*.{vert,frag}" }]
        [targets]
        es = { format = "essl", version = 300, views = 2 }
        metal = { format = "msl", views = 2 }
        --- eye.vert
        #version 450
        #extension GL_EXT_multiview : require
        layout(binding = 0) uniform Eyes { mat4 eye[2]; };
        void main() { int view = gl_ViewIndex; gl_Position = eye[view][0]; }
        --- blind.vert
        #version 450
        void main() { gl_Position = vec4(1); }
        --- eye.frag
        #version 450
        #extension GL_EXT_multiview : require
        layout(location = 0) out ivec4 colour;
        void main() { colour = ivec4(gl_ViewIndex + 1); }
        "#,
    );
    project.run("build").success();
    for vertex in ["eye.vert", "blind.vert"] {
        assert!(code(&project, &format!("{vertex} --target es")).contains("layout(num_views = 2) in;"));
        assert!(code(&project, &format!("{vertex} --target metal")).contains("[[render_target_array_index]]"));
    }
    if cfg!(target_os = "linux") {
        let stages = ["es/eye.vert.glsl", "es/eye.frag.glsl"].map(|path| project.out(path));
        Run::of(tools::gl_driver("link").args(stages)).success();
    }
    project.edit("shaderd.toml", "300, views = 2", "300");
    project.run("build").fails(1, &["set the target's `views`"]);
}
