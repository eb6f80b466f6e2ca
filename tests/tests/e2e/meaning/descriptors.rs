//! By Vulkan's rules, a binding has one type of descriptor, and only a texture and a sampler can share one.

use std::collections::HashSet;

use serde_json::json;
use shaderd_tests::{Project, compiled, tools};

use crate::rows;

const REGISTERS: &str = r#"
    --- a.hlsl
    cbuffer C : register(b0) { float4 tint; };
    Texture2D t : register(t0);
    SamplerState s : register(s0);
    [shader("pixel")] float4 shade(float2 uv : UV) : SV_Target { return tint * t.Sample(s, uv); }"#;

fn project(settings: &str, files: &str) -> Project {
    Project::new(&format!("--- shaderd.toml\n[[shader]]\nname = 'a'\nsource = 'a.*'\n{settings}\n{files}"))
}

#[test]
fn registers_that_come_to_one_binding_are_an_error_until_they_are_shifted() {
    let with_dxc = cfg!(any(windows, target_os = "linux"));
    for compiler in ["slang", "glslang"].into_iter().chain(with_dxc.then_some("dxc")) {
        let project = project(&format!("compiler = '{compiler}'"), REGISTERS);
        project.run("build").fails(1, &["`C`", "both at set 0, binding 0", "`register_shifts`"]);
        project.edit("shaderd.toml", "compiler", "register_shifts = { b = 8 }\ncompiler");
        let places = rows(&project.layout("a")["bindings"], &["kind", "binding"]);
        assert_eq!(places[2], json!(["uniform_buffer", 8]), "{compiler}");
        assert_eq!([&places[0][1], &places[1][1]], [0, 0], "a texture and a sampler may share one");
    }
}

#[test]
fn targets_that_give_out_slots_anew_take_such_registers() {
    let project = project(
        "[targets]\ngl.format = 'glsl'\nd3d.format = 'hlsl'\nmetal.format = 'msl'\nsdl.slots = 'sdl3'",
        REGISTERS,
    );
    project.build(compiled(4).changed(4));
    if cfg!(target_os = "linux") {
        assert_eq!(tools::judge(&project.root), 4);
    }
}

#[test]
fn in_glsl_only_views_of_one_kind_share_a_binding() {
    let project = project(
        "",
        "--- a.comp
        #version 450
        layout(binding = 0) buffer Floats { float floats[]; };
        layout(binding = 0) buffer Words { uint words[4]; };
        void main() { floats[0] = words[1]; }",
    );
    project.build(compiled(1).changed(1));
    project.edit("a.comp", "buffer Words", "uniform Words");
    project.run("build").fails(1, &["`Floats`", "`Words`", "no descriptor can be both"]);
}

#[test]
fn automatic_bindings_differ_for_unused_resources_too() {
    let glsl = "--- a.frag
        #version 450
        uniform Fog { vec4 fog; };
        uniform sampler2D base;
        layout(binding = 1) uniform sampler2D placed;
        uniform sampler2D idle;
        layout(location = 0) out vec4 colour;
        void main() { colour = texture(base, vec2(0.5)); }";
    let hlsl = "--- a.hlsl
        cbuffer Fog { float4 fog; };
        Texture2D base;
        Texture2D placed : register(t1);
        Texture2D idle;
        [shader(\"pixel\")] float4 main() : SV_Target { return base.Load(0); }";
    for (settings, source) in [("auto_bind = true", glsl), ("compiler = 'glslang'", hlsl)] {
        let places = rows(&project(settings, source).layout("a")["bindings"], &["name", "binding"]);
        let places = places.as_array().unwrap();
        // glslc's `-fauto-bind-uniforms` gives these two.
        assert_eq!(places[..2], [json!(["base", 0]), json!(["placed", 1])]);
        assert_eq!(HashSet::<_>::from_iter(places.iter().map(|place| &place[1])).len(), 4, "{places:?}");
    }
}

#[test]
fn a_buffer_that_is_read_and_one_that_is_written_do_not_become_one() {
    let files = "--- a.hlsl
        StructuredBuffer<float> from : register(t0);
        RWStructuredBuffer<float> to : register(u0);
        [numthreads(1, 1, 1)] void main() { to[0] = from[0]; }";
    for compiler in ["slang", "glslang"] {
        let project = project(&format!("compiler = '{compiler}'"), files);
        project.run("build").fails(1, &["`from`", "`to`", "they would be one buffer"]);
        project.edit("shaderd.toml", "compiler", "register_shifts = { u = 8 }\ncompiler");
        project.run("build").success();
    }
}

#[test]
fn the_stages_of_a_program_may_use_a_texture_and_a_sampler_at_one_binding() {
    let project = project(
        "[[program]]\nname = 'p'\nshaders = ['a']",
        r#"--- a.hlsl
        Texture2D t : register(t0);
        SamplerState s : register(s0);
        [shader("vertex")] float4 vs() : SV_Position { return t.Load(0); }
        [shader("pixel")] float4 fs() : SV_Target { return t.Sample(s, 0.5); }"#,
    );
    project.build(compiled(2).changed(2));
    assert_eq!(
        rows(&project.layout("p")["bindings"], &["name", "binding", "stages"]),
        json!([["s", 0, ["fragment"]], ["t", 0, ["vertex", "fragment"]]])
    );
}

#[test]
fn automatic_bindings_do_not_make_one_resource_of_two_stages_textures() {
    for format in ["spirv", "glsl", "hlsl"] {
        let project = Project::new(&format!(
            "--- shaderd.toml
            targets.t = {{ format = '{format}', auto_bind = true }}
            shader = [{{ source = 'a.*' }}]
            program = [{{ name = 'p', shaders = ['a.vert', 'a.frag'] }}]
            --- a.vert
            #version 450
            uniform sampler2D height;
            void main() {{ gl_Position = textureLod(height, vec2(0), 0); }}
            --- a.frag
            #version 450
            uniform sampler2D albedo;
            layout(location = 0) out vec4 colour;
            void main() {{ colour = texture(albedo, vec2(0)); }}"
        ));
        project
            .run("build")
            .fails(1, &["`height` in the vertex stage", "`albedo` in the fragment stage", "`auto_bind`"]);
        project.edit("a.frag", "uniform", "layout(binding = 1) uniform");
        project.run("build").success();
    }
}
