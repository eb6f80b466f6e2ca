//! Every language to every target.

use serde_json::{Value, json};
use shaderd_tests::{Project, Run, compiled, tools};

use crate::{one_shader, rows};

/// One program in each language. Its fragment stage samples two textures, unless `BOTH` is off.
pub const PROGRAMS: &str = r#"
    --- glsl.vert
    #version 450
    layout(set = 0, binding = 0) uniform Camera { mat4 view; } camera;
    layout(location = 0) in vec3 point;
    layout(location = 0) out vec2 out_uv;
    layout(location = 1) out int out_id;
    void main() { out_uv = point.xy; out_id = gl_VertexIndex; gl_Position = camera.view * vec4(point, 1); }
    --- glsl.frag
    #version 450
    layout(set = 1, binding = 0) uniform Tint { vec4 first; } tint;
    layout(set = 1, binding = 1) uniform sampler2D detail;
    layout(set = 1, binding = 2) uniform sampler2D albedo;
    layout(set = 1, binding = 3) uniform Gain { vec4 second; } gain;
    layout(location = 0) in vec2 uv;
    layout(location = 1) flat in int id;
    layout(location = 0) out vec4 color;
    void main() {
    color = texture(albedo, uv) * gain.second * float(id);
    #if BOTH
    color += texture(detail, uv) * tint.first;
    #endif
    }
    --- common.h
    struct Camera { float4x4 view; };
    struct Color { float4 smooth; };
    ConstantBuffer<Camera> camera : register(b0);
    ConstantBuffer<Color> tint : register(b1);
    ConstantBuffer<Color> gain : register(b2);
    Texture2D detail : register(t3);
    Texture2D albedo : register(t4);
    SamplerState shared_sampler : register(s5);
    struct Between { float4 position : SV_Position; float2 uv : UV; nointerpolation int id : ID; };
    [shader("vertex")] Between vs(float3 attribute : POSITION, uint id : SV_VertexID, uint copy : SV_InstanceID) {
    Between result = { mul(camera.view, float4(attribute, 1)), attribute.xy, int(id + copy) };
    return result;
    }
    [shader("pixel")] float4 fs(Between input) : SV_Target {
    float4 color = albedo.Sample(shared_sampler, input.uv) * gain.smooth * float(input.id);
    #if BOTH
    color += detail.Sample(shared_sampler, input.uv) * tint.smooth;
    #endif
    return color;
    }
    --- wgsl.wesl
    @group(0) @binding(0) var<uniform> view: mat4x4f;
    @group(1) @binding(0) var<uniform> tint: vec4f;
    @group(1) @binding(1) var detail: texture_2d<f32>;
    @group(1) @binding(2) var albedo: texture_2d<f32>;
    @group(1) @binding(3) var<uniform> gain: vec4f;
    @group(1) @binding(4) var shared_sampler: sampler;
    struct Between { @builtin(position) position: vec4f, @location(0) uv: vec2f, @location(1) @interpolate(flat) id: u32 }
    @vertex fn vs(@location(0) point: vec3f, @builtin(vertex_index) id: u32) -> Between {
    return Between(view * vec4f(point, 1), point.xy, id);
    }
    @fragment fn fs(input: Between) -> @location(0) vec4f {
    var color = textureSample(albedo, shared_sampler, input.uv) * gain * f32(input.id);
    @if(BOTH) { color += textureSample(detail, shared_sampler, input.uv) * tint; }
    return color;
    }
"#;

/// The shaders are `glsl.vert` and `glsl.frag`, and `slang`, `hlsl`, `glslang` and `wgsl` with the entries `vs` and `fs`.
pub fn programs(targets: &str) -> Project {
    let project = Project::new(PROGRAMS);
    let mut manifest = format!("axes.BOTH = [1, 0]\n[targets]\n{targets}\n");
    for (name, source, settings) in [
        ("{file}", "glsl.*", ""),
        ("slang", "common.h", "language = 'slang'"),
        ("hlsl", "common.h", "language = 'hlsl'"),
        ("glslang", "common.h", "language = 'hlsl'\ncompiler = 'glslang'"),
        ("wgsl", "wgsl.wesl", ""),
    ] {
        let shaders = if name == "{file}" { "['glsl.vert', 'glsl.frag']".to_owned() } else { format!("['{name}']") };
        manifest += &format!("[[shader]]\nname = '{name}'\nsource = '{source}'\nshared_axes = ['BOTH']\n{settings}\n");
        manifest += &format!("[[program]]\nname = '{name} program'\nshaders = {shaders}\n");
    }
    project.write("shaderd.toml", manifest);
    project
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools and glslang")]
fn every_language_reaches_every_target_and_no_slot_moves() {
    let project = programs(
        "vk = {}\ngl.format = 'glsl'\nes.format = 'essl'\nmetal.format = 'msl'\nd3d.format = 'hlsl'\nweb.format = 'wgsl'",
    );
    assert_eq!(project.run("build --json").success().json()["variants"], 5 * 2 * 2 * 6);
    for entry in project.index() {
        let text = |key: &str| entry[key].as_str().unwrap();
        let (artifact, stage) =
            (project.out(text("artifact")), if text("stage") == "vertex" { "vert" } else { "frag" });
        let read_layout =
            |path: &str| serde_json::from_slice::<Value>(&std::fs::read(project.out(path)).unwrap()).unwrap();
        let (layout, code) =
            (read_layout(text("layout")), String::from_utf8_lossy(&std::fs::read(&artifact).unwrap()).into_owned());
        let entry_point = layout["entry_point"].as_str().unwrap();
        let mut glslang = tools::command("glslang");
        match text("target") {
            "vk" => _ = tools::validate(&artifact, "vulkan1.2").success(),
            "gl" | "es" => _ = Run::of(glslang.args(["-S", stage]).arg(&artifact)).success(),
            "d3d" => {
                _ = Run::of(
                    glslang.args(["-D", "-V", "-o", "/dev/null", "-S", stage, "-e", entry_point]).arg(&artifact),
                )
                .success()
            }
            _ => assert!(code.contains(&format!(" {entry_point}(")), "{entry}"),
        }
        for binding in layout["bindings"].as_array().unwrap().iter().filter(|binding| binding["used"] == true) {
            let table = if binding["kind"] == "sampler" {
                "sampler"
            } else if binding["image"].is_null() {
                "buffer"
            } else {
                "texture"
            };
            let expected = match text("target") {
                "metal" => format!("[[{table}({})]]", binding["metal_index"]),
                "d3d" => format!("register({}", binding["register"].as_str().unwrap()),
                "web" => format!("@binding({})", binding["binding"]),
                _ => String::new(),
            };
            assert!(code.contains(&expected), "{expected} for {binding} is not in {code}");
        }
        if stage == "frag" && entry["permutation"]["BOTH"] == "0" {
            let both = read_layout(&text("layout").replace("BOTH-0", "BOTH-1"));
            let slots = |layout: &Value| {
                rows(&layout["bindings"], &["name", "set", "binding", "register", "space", "metal_index", "unit"])
            };
            assert_eq!(slots(&layout), slots(&both), "{entry}");
            let is_used = |layout: &Value| {
                layout["bindings"].as_array().unwrap().iter().find(|binding| binding["name"] == "tint").unwrap()["used"]
                    .clone()
            };
            assert_eq!([is_used(&both), is_used(&layout)], [true, false], "{entry}");
        }
    }
}

#[test]
fn a_combined_sampler_reaches_wgsl_as_two_bindings() {
    let project = programs("web.format = 'wgsl'");
    let expected = json!([
        ["detail", "sampled_image", 1],
        ["albedo", "sampled_image", 2],
        ["detail_sampler", "sampler", 501],
        ["albedo_sampler", "sampler", 502]
    ]);
    let mut found = rows(&project.layout("glsl.frag")["bindings"], &["name", "kind", "binding"]);
    found.as_array_mut().unwrap().retain(|row| row[1] != "uniform_buffer");
    assert_eq!(found, expected);
}

#[test]
fn a_specialised_workgroup_size_reaches_wgsl_at_its_default() {
    let project = Project::example("lit");
    project.edit("shaderd.toml", "\"spirv\"", "'wgsl'");
    let layout = project.layout("particles");
    assert_eq!(
        (&layout["workgroup_size_constants"], &layout["specialization_constants"][0]["used"]),
        (&json!([]), &json!(false))
    );
    assert!(String::from_utf8(project.get("particles")).unwrap().contains("@workgroup_size(64, 1, 1)"));
}

#[test]
fn what_cannot_work_is_an_error_that_names_it() {
    for (target, code, phrase) in [
        ("format = 'cuda'", 2, "only Slang emits cuda"),
        ("format = 'binary'", 2, "for outside compilers"),
        ("format = 'glsl'\nversion = 120", 2, "unknown glsl version `120`"),
        ("version = 450", 2, "spirv has no `version`"),
        ("dialect = 'opengl'", 2, "can't become spirv"),
        ("compiler = 'fxc'", 2, "unknown compiler `fxc`"),
        ("format = 'essl'\nversion = 300", 1, "can't be written as essl"),
    ] {
        one_shader(&format!("[targets.t]\n{target}"), "1").run("build --no-daemon").fails(code, &[phrase]);
    }
    one_shader("stage = 'geometry'\n[targets.t]\nformat = 'wgsl'", "1")
        .run("build")
        .fails(2, &["wgsl has no geometry stage"]);
    one_shader("[targets.t]\nformat = 'msl'", "int(sqrt(double(data)))")
        .run("build")
        .fails(1, &["can't be written as msl", "double"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn capabilities_follow_the_code_that_remains() {
    let project = Project::new(
        "--- shaderd.toml
        [[shader]]
        source = 'a.frag'
        axes = { ON = [1, 0] }
        --- a.frag
        #version 450
        #extension GL_KHR_shader_subgroup_quad : require
        #extension GL_EXT_demote_to_helper_invocation : require
        layout(binding = 0) uniform sampler2D t;
        layout(location = 0) in vec4 v;
        layout(location = 0) out vec4 color;
        void main() {
        int on = ON;
        color = v;
        if (on == 1) { color = dFdxFine(v) + interpolateAtCentroid(v) + textureQueryLevels(t) + subgroupQuadSwapVertical(v) + float(sqrt(double(v.x))); demote; }
        }",
    );
    project.build(compiled(2).changed(2));
    let on = project.layout("a.frag")["capabilities"].to_string();
    assert!(
        ["DerivativeControl", "InterpolationFunction", "ImageQuery", "Quad", "Float64", "Demote"]
            .iter()
            .all(|name| on.contains(name)),
        "{on}"
    );
    let off = project.layout("a.frag -D ON=0");
    assert_eq!((&off["capabilities"], &off["extensions"]), (&json!(["Shader"]), &json!([])));
    assert_eq!(tools::disassemble(&project.out("spirv/a.frag.ON-0.spv")).matches("OpCapability").count(), 1);
}

#[test]
fn metal_and_d3d_have_slots_for_push_constants_and_arrays() {
    let project = Project::new(
        "--- shaderd.toml
        targets = { metal.format = 'msl', d3d = { format = 'hlsl', version = '5.1' } }
        [[shader]]
        source = 'a.comp'
        --- a.comp
        #version 450
        layout(binding = 0) uniform sampler2D many[4];
        layout(binding = 1) uniform sampler2D one;
        layout(set = 2, binding = 0) buffer Data { vec4 data[]; };
        layout(push_constant) uniform Push { int index; };
        void main() { data[data.length() - 1] = textureLod(many[index], vec2(0), 0) + textureLod(one, vec2(0), 0); }",
    );
    let (metal, d3d) = (project.layout("a.comp --target metal"), project.layout("a.comp --target d3d"));
    let expected = json!([["many", 0, 0], ["one", 4, 4], ["Data", 0, null], ["spvBufferSizeConstants", 2, null]]);
    assert_eq!(rows(&metal["bindings"], &["name", "metal_index", "metal_sampler_index"]), expected);
    assert_eq!((&metal["push_constants"][0]["metal_index"], &metal["entry_point"]), (&json!(1), &json!("main0")));
    assert_eq!(
        rows(&d3d["bindings"], &["register", "sampler_register", "space"]),
        json!([["t0", "s0", 0], ["t4", "s4", 0], ["u0", null, 2]])
    );
    let code = String::from_utf8(project.get("a.comp --target d3d")).unwrap();
    assert!(
        d3d["push_constants"][0]["register"] == "b0"
            && code.contains("register(b0, space0)")
            && code.contains("one : register(t4, space0)"),
        "{code}"
    );
}
