//! A program's check, beside each target's linker.

use serde_json::json;
use shaderd_tests::{Project, Run, tools};

use super::{binding, build_and_judge, project};
use crate::rows;

const PROGRAM: &str = "[[program]]\nname = 'p'\nshaders = ['a.vert', 'a.frag']";

fn link(project: &Project, target: &str) -> Run {
    Run::of(
        tools::gl_driver("link").args(["vert", "frag"].map(|stage| project.out(&format!("{target}/a.{stage}.glsl")))),
    )
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn stages_may_read_one_unbounded_array_to_different_lengths() {
    let project = project(
        "spirv hlsl",
        PROGRAM,
        "--- a.vert
        #version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform sampler2D pool[];
        void main() { gl_Position = textureLod(pool[2], vec2(0), 0); }
        --- a.frag
        #version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform sampler2D pool[];
        layout(push_constant) uniform Push { uint pick; };
        layout(location = 0) out vec4 color;
        void main() { color = texture(pool[pick], vec2(0)); }",
    );
    build_and_judge(&project, 4);
    for target in ["spirv", "hlsl"] {
        let merged = project.layout(&format!("p --target {target}"));
        assert_eq!(rows(&merged["bindings"], &["count", "stages"]), json!([[0, ["vertex", "fragment"]]]));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn arrays_and_further_pairs_keep_clear_of_the_other_stage() {
    let project = project(
        "glsl essl hlsl",
        PROGRAM,
        "--- a.vert
        #version 450
        layout(binding = 1) uniform sampler2D height;
        layout(binding = 6) uniform sampler2D winds[2];
        void main() { gl_Position = textureLod(height, vec2(0), 0) + textureLod(winds[1], vec2(0), 0); }
        --- a.frag
        #version 450
        layout(binding = 0) uniform sampler2D cascades[4];
        layout(binding = 2) uniform texture2D albedo;
        layout(binding = 3) uniform sampler sharply;
        layout(binding = 4) uniform sampler smoothly;
        layout(binding = 6) uniform sampler2D winds[2];
        layout(location = 0) out vec4 color;
        void main() {
        color = texture(cascades[1], vec2(0)) + texture(winds[0], vec2(0));
        color += texture(sampler2D(albedo, sharply), vec2(0)) + texture(sampler2D(albedo, smoothly), vec2(0));
        }",
    );
    build_and_judge(&project, 6);
    link(&project, "glsl").success();
    link(&project, "essl").success();
    let merged = project.layout("p --target glsl");
    let mut units = Vec::new();
    for binding in
        merged["bindings"].as_array().unwrap().iter().filter(|binding| binding["kind"] == "combined_image_sampler")
    {
        let first = binding["unit"].as_u64().unwrap();
        units.extend(first..first + binding["count"].as_u64().unwrap());
    }
    units.extend(merged["combined_samplers"].as_array().unwrap().iter().map(|pair| pair["unit"].as_u64().unwrap()));
    units.sort_unstable();
    assert_eq!(units, [1, 2, 62, 63, 73, 74, 75, 76, 77, 78, 79]);
    let d3d = project.layout("p --target hlsl");
    assert_eq!(["height", "cascades"].map(|name| binding(&d3d, name)["space"].clone()), [0, 1_000_000]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn gl_programs_fail_the_check_exactly_when_they_fail_to_link() {
    let project = project(
        "es300",
        PROGRAM,
        "--- a.vert
        #version 310 es
        struct Sun { vec3 direction; float power; };
        layout(binding = 0, std140) uniform Frame { mat4 view; Sun sun; } frame;
        layout(binding = 1) uniform mediump sampler2D grain;
        layout(location = 0) out vec2 shade;
        void main() { shade = vec2(frame.sun.power); gl_Position = frame.view * textureLod(grain, vec2(0), 0.0); }
        --- a.frag
        #version 310 es
        precision mediump float;
        struct Sun { vec3 direction; float power; };
        layout(binding = 0, std140) uniform Frame { mat4 view; Sun sun; } frame;
        layout(binding = 1) uniform mediump sampler2D grain;
        layout(location = 0) in vec2 shade;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(frame.sun.direction, shade.x) + texture(grain, vec2(0)); }",
    );
    project.run("build").success();
    link(&project, "es300").success();
    for (from, to, phrase) in [
        ("mediump sampler2D", "highp sampler2D", "`grain` is mediump in the vertex stage and highp"),
        ("in vec2 shade", "flat in vec2 shade", "another interpolation"),
        ("in vec2 shade", "in vec3 shade", "writes float2"),
        ("Sun sun; }", "Sun sun; float more; }", "declare it differently"),
    ] {
        project.edit("a.frag", from, to);
        project.run("build").fails(1, &["program `p`", phrase]);
        link(&project, "es300").fails(1, &[]);
        project.write("a.frag", project.read("a.frag").replacen(to, from, 1));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn d3d_keeps_unread_inputs_and_checks_the_order_of_the_rest() {
    let project = project(
        "hlsl",
        PROGRAM,
        "--- a.vert
        #version 450
        layout(location = 0) in vec4 point;
        layout(location = 0) out vec4 tint;
        layout(location = 1) out vec2 uv;
        void main() { tint = point; uv = point.xy; gl_Position = point; }
        --- a.frag
        #version 450
        layout(location = 0) in vec4 tint;
        layout(location = 1) in vec2 uv;
        layout(location = 0) out vec4 color;
        void main() { color = uv.xyxy; }",
    );
    build_and_judge(&project, 2);
    assert_eq!(project.layout("a.vert")["output_signature"], json!(["TEXCOORD0", "TEXCOORD1", "SV_Position0"]));
    assert_eq!(project.layout("a.frag")["input_signature"], json!(["TEXCOORD0", "TEXCOORD1"]));
    project.edit("a.frag", "layout(location = 0) in vec4 tint;", "");
    project.run("build").fails(1, &["D3D puts TEXCOORD1 in another register"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn semantics_are_matched_as_each_target_matches_them() {
    let project = project(
        "spirv msl hlsl",
        "[[program]]\nname = 'p'\nshaders = ['a.hlsl']",
        "--- a.hlsl
        struct Written { float4 position : SV_Position; float4 tint : COLOR0; float4 uv : TEXCOORD0; };
        [shader(\"vertex\")] void vs(float4 point : POSITION, out Written written) { written = (Written)point.x; }
        [shader(\"pixel\")] float4 ps(float4 uv : TEXCOORD0) : SV_Target { return uv; }",
    );
    project.run("build --target spirv").fails(1, &["writes float4 `written.tint`, and not TEXCOORD0"]);
    project.run("build --target hlsl").fails(1, &["D3D puts TEXCOORD0 in another register"]);
    project.run("build --target msl").success();
    project.edit(
        "a.hlsl",
        "float4 uv : TEXCOORD0) : SV_Target { return uv",
        "Written read) : SV_Target { return read.uv",
    );
    build_and_judge(&project, 6);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn push_constants_keep_clear_of_the_other_stage() {
    let project = project(
        "hlsl glsl",
        PROGRAM,
        "--- a.vert
        #version 450
        layout(binding = 0) uniform Camera { mat4 view; };
        layout(push_constant) uniform Push { vec4 point; } push;
        layout(location = 0) out Between { vec2 uv; } between;
        void main() { between.uv = push.point.xy; gl_Position = view * push.point; }
        --- a.frag
        #version 450
        layout(binding = 1) uniform Material { vec4 tint; };
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;
        void main() { color = tint * uv.x; }",
    );
    let merged = project.layout("p --target hlsl");
    assert_eq!(rows(&merged["bindings"], &["register", "space"]), json!([["b0", 0], ["b1", 0]]));
    assert_eq!(rows(&merged["push_constants"], &["register", "space"]), json!([["b0", 999_999]]));
    project.run("build").success();
    link(&project, "glsl").success();
}
