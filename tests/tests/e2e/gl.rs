//! GL programs, linked by llvmpipe.

use serde_json::json;
use shaderd_tests::{Project, Run, compiled, tools};

use crate::rows;

const VERSIONS: &str =
    "gl330 = { format = 'glsl', version = 330 }\ngl410 = { format = 'glsl', version = '410' }\ngl450.format = 'glsl'
    es300 = { format = 'essl', version = '300 es' }\nes320 = { format = 'essl', version = 320 }";
const TARGETS: [&str; 5] = ["gl330", "gl410", "gl450", "es300", "es320"];

/// The reported names, each of which the driver has found.
#[track_caller]
fn link(project: &Project, target: &str, stages: &[&str]) -> Vec<String> {
    let artifacts = stages.iter().map(|stage| project.out(&format!("{target}/{stage}.glsl")));
    Run::of(tools::gl_driver("link").args(artifacts)).success().text().lines().map(str::to_owned).collect()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa's GL")]
fn programs_of_every_language_link_and_have_each_reported_name() {
    let project = crate::targets::programs(VERSIONS);
    project.run("build").success();
    for target in TARGETS {
        assert_eq!(link(&project, target, &["glsl.vert.BOTH-1", "glsl.frag.BOTH-1"]).len(), 7);
        for shader in ["slang", "glslang", "wgsl"] {
            let names = link(&project, target, &[&format!("{shader}.vs.BOTH-1"), &format!("{shader}.fs.BOTH-1")]);
            // HLSL's `SV_VertexID` needs the draw's base.
            let bases = names.iter().filter(|name| name.starts_with("SPIRV_Cross_Base")).count();
            assert_eq!(names.len() - bases, 9, "{names:?}");
        }
        let code = String::from_utf8(project.get(&format!("slang --entry fs --target {target}"))).unwrap();
        assert_eq!(code.contains("binding ="), matches!(target, "gl450" | "es320"), "{code}");
    }
    let expected = json!([
        ["texture_1_1_sampler_1_4", "detail", "shared_sampler", 9],
        ["texture_1_2_sampler_1_4", "albedo", "shared_sampler", 10]
    ]);
    assert_eq!(
        rows(
            &project.layout("wgsl --entry fs --target gl410")["combined_samplers"],
            &["name", "texture", "sampler", "unit"]
        ),
        expected
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa's GL")]
fn push_constants_blocks_of_varyings_and_a_texture_with_two_samplers() {
    let project = Project::new(&format!(
        "--- shaderd.toml\n[targets]\n{VERSIONS}\n[[shader]]\nsource = 'a.*'
        --- a.vert
        #version 450
        layout(push_constant) uniform Push {{ float scale; }} push;
        layout(location = 0) out Out {{ vec2 uv; int id; }} result;
        void main() {{ result.uv = vec2(push.scale); result.id = 1; gl_Position = vec4(1); }}
        --- a.frag
        #version 450
        layout(push_constant) uniform Push {{ layout(offset = 16) vec4 tint; }} push;
        layout(binding = 0) uniform texture2D image;
        layout(binding = 1) uniform sampler smoothly;
        layout(binding = 2) uniform sampler sharply;
        layout(location = 0) in In {{ vec2 coordinates; flat int number; }};
        layout(location = 0) out vec4 color;
        void main() {{ color = push.tint * number + texture(sampler2D(image, sharply), coordinates) + texture(sampler2D(image, smoothly), coordinates); }}"
    ));
    project.run("build").success();
    for target in TARGETS {
        let names = link(&project, target, &["a.vert", "a.frag"]);
        assert!(
            names.contains(&"push_vertex.scale".to_owned()) && names.contains(&"push_fragment.tint".to_owned()),
            "{names:?}"
        );
    }
    assert_eq!(
        rows(&project.layout("a.frag --target es300")["combined_samplers"], &["sampler", "unit"]),
        json!([["smoothly", 0], ["sharply", 1]])
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslang")]
fn resources_in_structs_and_derivative_groups_from_slang() {
    let project = Project::new(
        r#"--- shaderd.toml
        targets.gl.format = "glsl"
        [[shader]]
        source = "a.slang"
        --- a.slang
        struct Material { float4 tint; Texture2D image; SamplerState filter; };
        ParameterBlock<Material> material;
        RWStructuredBuffer<float4> output;
        [shader("compute")] [numthreads(2, 2, 1)] [DerivativeGroupQuad]
        void quads(uint3 id : SV_DispatchThreadID) { output[0] = material.image.Sample(material.filter, id.xy) * material.tint; }
        [shader("compute")] [numthreads(4, 1, 1)] [DerivativeGroupLinear]
        void lines(uint3 id : SV_DispatchThreadID) { output[0] = ddx(float4(id.xyxy)); }"#,
    );
    project.build(compiled(2).changed(2));
    for (entry, shape) in [("quads", "quads"), ("lines", "linear")] {
        let artifact = project.out(&format!("gl/a.slang.{entry}.glsl"));
        assert!(std::fs::read_to_string(&artifact).unwrap().contains(&format!("derivative_group_{shape}NV")));
        Run::of(tools::command("glslang").args(["-S", "comp"]).arg(artifact)).success();
    }
    assert_eq!(
        rows(&project.layout("a.slang --entry quads")["combined_samplers"], &["texture", "sampler"]),
        json!([["material.image", "material.filter"]])
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa's GL")]
fn plain_opengl_sources_keep_their_names_and_list_their_loose_uniforms() {
    let project = Project::new(&format!(
        r#"--- shaderd.toml
        [targets]
        {VERSIONS}
        [[shader]]
        source = "a.*"
        dialect = "opengl"
        axes = {{ LIGHTS = [2] }}
        output = "{{target}}/{{name}}.glsl"
        [[program]]
        name = "a"
        shaders = ["a.vert", "a.frag"]
        --- light.glsl
        struct Light {{ vec3 color; float power; }};
        uniform Light lights[LIGHTS];
        --- a.vert
        #version 330 core
        uniform Camera {{ float zoom; mat4 view; }};
        in vec3 point;
        out vec2 uv;
        void main() {{ uv = point.xy; gl_Position = view * vec4(point, zoom); }}
        --- a.frag
        #version 300 es
        precision highp float;
        #include "light.glsl"
        uniform sampler2D albedo;
        uniform float never_read;
        in vec2 uv;
        out vec4 color;
        void main() {{
        color = texture(albedo, uv);
        for (int i = 0; i < LIGHTS; i++) {{ color.rgb += lights[i].color * lights[i].power; }}
        }}"#
    ));
    project.run("build").success();
    for target in TARGETS {
        let expected = "Camera point albedo lights[0].color lights[0].power lights[1].color lights[1].power color";
        assert_eq!(link(&project, target, &["a.vert", "a.frag"]).join(" "), expected);
    }
    let layout = project.layout("a --target gl330");
    assert_eq!(layout["uniforms"][4], json!({"name": "never_read", "type": "float", "used": false}));
    assert_eq!(
        rows(&layout["bindings"][0]["block"]["members"], &["name", "offset"]),
        json!([["zoom", 0], ["view", 16]])
    );
    let code = String::from_utf8(project.get("a.frag --target es300")).unwrap();
    assert!(
        code.starts_with("#version 300 es\n#define LIGHTS 2\n")
            && code.contains("\n    color = texture(albedo, uv);\n"),
        "{code}"
    );

    project.edit("a.frag", "in vec2 uv", "in vec3 uv");
    project.run("build").fails(1, &["a.frag:9", "'texture' : no matching"]);
    project.edit("a.frag", "albedo, uv", "albedo, uv.xy");
    project.run("build").fails(1, &["reads float3 `uv`, where the vertex stage writes float2"]);
}
