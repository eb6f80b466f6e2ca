//! `slots = "sdl3"` makes code that SDL takes. The expected numbers are those of `SDL_gpu.h` and of SDL's sources.

use std::process::Command;

use serde_json::{Value, json};
use shaderd_tests::{Project, Run, compiled, tools};

use crate::rows;

const COUNTS: [&str; 6] =
    ["samplers", "storage_textures", "storage_buffers", "writable_textures", "writable_buffers", "uniform_buffers"];

/// It has a target for each of SDL's back ends. `more` goes into the table of its shaders.
fn project(more: &str, files: &str) -> Project {
    Project::new(&format!(
        "--- shaderd.toml
        [targets]
        vk = {{ slots = 'sdl3' }}
        d3d = {{ slots = 'sdl3', format = 'hlsl' }}
        metal = {{ slots = 'sdl3', format = 'msl' }}
        [[shader]]
        source = '?.*'
        {more}
        {files}"
    ))
}

/// What `sdl_host.c` prints for these variants on lavapipe. It is told nothing but what their layouts say.
fn run_on_sdl(project: &Project, action: &str, variants: &[&str]) -> Value {
    let (host, prefix) = (project.scratch("sdl_host"), tools::prefix());
    if !host.exists() {
        let mut gcc = Command::new("gcc");
        gcc.args(["-Wall", "-Wextra", "-Werror", "-o"])
            .arg(&host)
            .arg(tools::repository().join("tests/src/sdl_host.c"));
        Run::of(gcc.current_dir(prefix).args(["-Iinclude", "-Llib", "-Wl,-rpath-link,lib", "-lSDL3"])).success();
    }
    let mut command = Command::new(host);
    tools::use_software_drivers(&mut command).arg(action);
    for (index, variant) in variants.iter().enumerate() {
        let (variant, file) = (format!("{variant} --target vk"), project.scratch(&format!("{index}.spv")));
        fs_err::write(&file, project.get(&variant)).unwrap();
        tools::validate(&file, "vulkan1.0").success();
        let layout = project.layout(&variant);
        assert_eq!(layout["extensions"], json!([]), "SDL enables none for shaders");
        command.arg(file).arg(layout["entry_point"].as_str().unwrap());
        command.args(COUNTS.map(|count| layout["slot_counts"][count].to_string()));
    }
    Run::of(&mut command).success().json()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SDL and lavapipe")]
fn sdl_draws_a_textured_triangle_from_every_language() {
    let hlsl = r#"
        cbuffer View : register(b0, space1) { float4 view; };
        StructuredBuffer<float4> shifts : register(t0, space0);
        cbuffer Look : register(b0, space3) { float4 look; };
        Texture2D base : register(t0, space2);
        Texture2D glow : register(t1, space2);
        Texture2D ids : register(t2, space2);
        SamplerState smooth : register(s0, space2);
        SamplerState sharp : register(s1, space2);
        struct Link { float4 at : SV_Position; nointerpolation float sum : TEXCOORD0; };
        [shader("vertex")] Link vs(uint id : SV_VertexID) {
            Link link = { float4(id == 1 ? 0.5 : -1, id == 2 ? -0.5 : 1, 0, 1), view.x + shifts[0].x };
            return link;
        }
        [shader("fragment")] float4 fs(Link link) : SV_Target0 {
            return float4(link.sum, 100 * base.Sample(smooth, 0.5).x + glow.Sample(sharp, 0.5).x, ids.Load(0).x, look.x);
        }"#;
    let project = project(
        "",
        &format!(
            "--- a.hlsl{hlsl}\n--- a.slang{hlsl}
            --- a.vert
            #version 450
            layout(binding = 0) uniform View {{ vec4 view; }};
            layout(binding = 1) readonly buffer Shifts {{ vec4 shifts[]; }};
            layout(location = 0) flat out float sum;
            void main() {{
                gl_Position = vec4(gl_VertexIndex == 1 ? 0.5 : -1, gl_VertexIndex == 2 ? -0.5 : 1, 0, 1);
                sum = view.x + shifts[0].x;
            }}
            --- a.frag
            #version 450
            #extension GL_EXT_samplerless_texture_functions : require
            layout(binding = 2) uniform Look {{ vec4 look; }};
            layout(binding = 3) uniform texture2D ids;
            layout(binding = 4) uniform sampler2D base;
            layout(binding = 5) uniform sampler2D glow;
            layout(location = 0) flat in float sum;
            layout(location = 0) out vec4 colour;
            void main() {{
                colour = vec4(sum, 100 * texture(base, vec2(0.5)).x + texture(glow, vec2(0.5)).x, texelFetch(ids, ivec2(0), 0).x, look.x);
            }}
            --- a.wgsl
            @group(1) @binding(0) var<uniform> view: vec4f;
            @group(0) @binding(0) var<storage> shifts: array<vec4f>;
            @group(3) @binding(0) var<uniform> look: vec4f;
            @group(2) @binding(0) var base: texture_2d<f32>;
            @group(2) @binding(1) var glow: texture_2d<f32>;
            @group(2) @binding(2) var ids: texture_2d<f32>;
            @group(2) @binding(3) var both: sampler;
            struct Link {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) sum: f32 }}
            @vertex fn vs(@builtin(vertex_index) id: u32) -> Link {{
                return Link(vec4f(select(-1, 0.5, id == 1), select(1, -0.5, id == 2), 0, 1), view.x + shifts[0].x);
            }}
            @fragment fn fs(link: Link) -> @location(0) vec4f {{
                let sampled = 100 * textureSample(base, both, vec2f(0.5)).x + textureSample(glow, both, vec2f(0.5)).x;
                return vec4f(link.sum, sampled, textureLoad(ids, vec2(0), 0).x, look.x);
            }}"
        ),
    );
    // The triangle covers only the top left pixel.
    let expected = json!([[140 + 130, 100 * 10 + 11, 20, 40], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]);
    assert_eq!(run_on_sdl(&project, "draw", &["a.vert", "a.frag"]), expected);
    assert_eq!(run_on_sdl(&project, "draw", &["a.hlsl --entry vs", "a.hlsl --entry fs"]), expected);
    assert_eq!(run_on_sdl(&project, "draw", &["a.slang --entry vs", "a.slang --entry fs"]), expected);
    assert_eq!(run_on_sdl(&project, "draw", &["a.wgsl --entry vs", "a.wgsl --entry fs"]), expected);
    project.run("build --target vk --target d3d").success();
    assert_eq!(tools::judge(&project.root), 16);
    project.run("build --target metal").success();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SDL and lavapipe")]
fn sdl_runs_a_compute_pass_from_every_language() {
    let project = project(
        "",
        r#"
        --- a.hlsl
        cbuffer Settings : register(b0) { float4 settings; };
        Texture2D photo : register(t0);
        SamplerState smooth : register(s0);
        StructuredBuffer<float4> table : register(t1);
        [[vk::image_format("rgba32f")]] RWTexture2D<float4> picture : register(u0);
        RWStructuredBuffer<float4> result : register(u1);
        [numthreads(1, 1, 1)] void main() {
            picture[uint2(0, 0)] = photo.SampleLevel(smooth, 0.5, 0);
            result[0] = float4(settings.x, table[0].x, 1, 2);
        }
        --- a.comp
        #version 450
        layout(binding = 0) uniform Settings { vec4 settings; };
        layout(binding = 1) buffer Result { vec4 result; };
        layout(binding = 2, rgba32f) writeonly uniform image2D picture;
        layout(binding = 3) readonly buffer Table { vec4 table; };
        layout(set = 3, binding = 9) uniform sampler2D photo;
        void main() { imageStore(picture, ivec2(0), textureLod(photo, vec2(0.5), 0)); result = vec4(settings.x, table.x, 1, 2); }
        --- a.wgsl
        @group(0) @binding(0) var<storage, read_write> result: vec4f;
        @group(0) @binding(1) var<storage> table: vec4f;
        @group(0) @binding(2) var picture: texture_storage_2d<rgba32float, write>;
        @group(0) @binding(3) var<uniform> settings: vec4f;
        @group(0) @binding(4) var photo: texture_2d<f32>;
        @group(0) @binding(5) var soft: sampler;
        @compute @workgroup_size(1) fn main() {
            textureStore(picture, vec2(0), textureSampleLevel(photo, soft, vec2f(0.5), 0));
            result = vec4f(settings.x, table.x, 1, 2);
        }"#,
    );
    for shader in ["a.hlsl", "a.comp", "a.wgsl"] {
        let printed = run_on_sdl(&project, "dispatch", &[shader]);
        assert_eq!([&printed[0], &printed[4]], [&json!([10, 10, 10, 10]), &json!([40, 30, 1, 2])], "{shader}");
    }
    project.run("build --target vk --target d3d").success();
    assert_eq!(tools::judge(&project.root), 6);
    project.run("build --target metal").success();
}

#[test]
fn a_file_that_keeps_sdls_rules_gives_each_stage_only_its_own_resources() {
    let project = project(
        "",
        r#"--- a.hlsl
        cbuffer View : register(b0, space1) { float4x4 toClip; };
        StructuredBuffer<float4> shifts : register(t0, space0);
        [shader("vertex")] float4 vs(float4 p : TEXCOORD0) : SV_Position { return mul(toClip, p + shifts[0]); }
        cbuffer Look : register(b0, space3) { float gain; };
        Texture2D base : register(t0, space2);
        SamplerState smooth : register(s0, space2);
        [shader("fragment")] float4 fs(float4 p : SV_Position) : SV_Target0 { return base.Sample(smooth, p.xy) * gain; }"#,
    );
    for target in ["vk", "d3d", "metal"] {
        let layout = |entry| project.layout(&format!("a.hlsl --entry {entry} --target {target}"));
        let places = |entry| rows(&layout(entry)["bindings"], &["name", "set", "binding", "slot"]);
        assert_eq!(places("vs"), json!([["shifts", 0, 0, 0], ["View", 1, 0, 0]]));
        assert_eq!(places("fs"), json!([["base", 2, 0, 0], ["smooth", 2, 0, 0], ["Look", 3, 0, 0]]));
        let counts = json!([layout("vs")["slot_counts"], layout("fs")["slot_counts"]]);
        assert_eq!(rows(&counts, &COUNTS), json!([[0, 0, 1, 0, 0, 1], [1, 0, 0, 0, 0, 1]]));
    }
}

#[test]
fn no_slot_moves_when_a_variant_stops_sampling_a_texture() {
    let project = project(
        "axes.DETAIL = [0, 1]",
        "--- a.frag
        #version 450
        layout(set = 2, binding = 0) uniform texture2D base;
        layout(set = 2, binding = 1) uniform texture2D detail;
        layout(set = 2, binding = 2) uniform texture2D glow;
        layout(set = 2, binding = 0) uniform sampler soft;
        layout(location = 0) out vec4 colour;
        void main() {
            colour = texture(sampler2D(base, soft), vec2(0)) + texture(sampler2D(glow, soft), vec2(0));
        #if DETAIL
            colour *= texture(sampler2D(detail, soft), vec2(0));
        #endif
        }",
    );
    for variant in ["vk -D DETAIL=0", "vk -D DETAIL=1", "d3d -D DETAIL=0", "metal -D DETAIL=0"] {
        let layout = project.layout(&format!("a.frag --target {variant}"));
        let expected = json!([["base", 0], ["soft", 0], ["detail", 1], ["glow", 2]]);
        assert_eq!(rows(&layout["bindings"], &["name", "slot"]), expected);
        assert_eq!(rows(&json!([layout["slot_counts"]]), &COUNTS), json!([[3, 0, 0, 0, 0, 0]]));
    }
}

#[test]
fn the_vertex_index_builds_for_every_back_end_and_needs_no_feature() {
    let project = project(
        "",
        r#"--- a.hlsl
        [shader("vertex")] float4 main(uint id : SV_VertexID, uint n : SV_InstanceID) : SV_Position { return float4(id & 1, id >> 1, n, 1); }
        --- a.vert
        #version 450
        void main() { gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); }"#,
    );
    project.build(compiled(6).changed(6));
    assert_eq!(project.layout("a.hlsl --target vk")["capabilities"], json!(["Shader"]));
}

#[test]
fn what_is_past_sdls_limits_is_refused() {
    let vertex = |declarations: &str, position: &str| {
        format!("--- a.vert\n#version 450\n{declarations}\nvoid main() {{ gl_Position = {position}; }}")
    };
    let bones =
        |count: u32| vertex(&format!("layout(binding = 0) uniform Skin {{ mat4 bones[{count}]; }};"), "bones[9][0]");
    let attributes =
        |count: u32| vertex(&format!("layout(location = 0) in vec4 many[{count}];"), "many[gl_VertexIndex]");
    let project = project("", "");
    for (most, too_many, phrase) in [
        (bones(64), bones(65), "`Skin` has 4160 bytes, and SDL binds only 4096"),
        (attributes(16), attributes(17), "more than the 16 vertex attributes"),
    ] {
        project.add(&most);
        project.run("build --target vk").success();
        project.add(&too_many);
        project.run("build --target vk").fails(1, &["error[unsupported]", phrase]);
    }
    project.add(&bones(65));
    project.run("build --target d3d --target metal").success();
}

#[test]
fn a_feature_that_sdl_does_not_enable_is_refused_unless_the_target_lists_it() {
    let project = project(
        "",
        "--- a.hlsl
        RWTexture2D<float4> image;
        [numthreads(8, 8, 1)] void main(uint3 id : SV_DispatchThreadID) { image[id.xy] = 1; }",
    );
    project.run("build --target vk").fails(1, &["error[unsupported]", "WithoutFormat", "vk::image_format"]);
    project.run("build --target d3d --target metal").success();
    let listed = "capabilities = ['Shader', 'StorageImageWriteWithoutFormat', 'StorageImageReadWithoutFormat']";
    project.edit("shaderd.toml", "vk = {", &format!("vk = {{ {listed},"));
    project.run("build").success();
}
