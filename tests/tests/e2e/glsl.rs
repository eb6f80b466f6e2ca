use shaderd_tests::{Project, Run, compiled, tools};

use crate::one_shader;

const EVERY_STAGE: &str = r#"
    --- a.vert
    #version 450
    #pragma STDGL invariant(all)
    layout(location = 0) out vec4 v;
    void main() { v = gl_Position = vec4(gl_MaxDrawBuffers); }
    --- a.tesc
    #version 450
    layout(vertices = 3) out;
    void main() { gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position; }
    --- a.tese
    #version 450
    layout(triangles) in;
    void main() { gl_Position = vec4(gl_TessCoord, 1); }
    --- a.geom
    #version 450
    layout(points) in;
    layout(points, max_vertices = 1) out;
    void main() { EmitVertex(); }
    --- a.frag
    #version 310 es
    precision mediump float;
    #if defined(GL_ES) && __VERSION__ >= 300 && VULKAN
    #define TARGET color
    #endif
    layout(location = 0) out vec4 color;
    layout(binding = 0) uniform sampler2D t;
    void main() { TARGET = texture(t, \
    vec2(0.5)); }
    --- a.comp
    #version 450
    layout(binding = 0) uniform sampler2D t[];
    vec4 never_called() { return textureLod(t[7], vec2(0), 0); }
    #define JOIN(a, b) a ## b
    void main() { JOIN(texture, Lod)(t[1], vec2(0), 0); }
    --- a.task
    #version 460
    #extension GL_EXT_mesh_shader : require
    void main() { EmitMeshTasksEXT(1, 1, 1); }
    --- a.mesh
    #version 460
    #extension GL_EXT_mesh_shader : require
    layout(triangles, max_vertices = 3, max_primitives = 1) out;
    void main() { SetMeshOutputsEXT(3, 1); }
    --- ray.glsl
    #extension GL_EXT_ray_tracing : require
    void main() {}
"#;

fn every_stage(manifest: &str) -> Project {
    let project = Project::new(EVERY_STAGE);
    for extension in ["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"] {
        project.write(&format!("a.{extension}"), "#version 460\n#include \"ray.glsl\"\n");
    }
    project.write("shaderd.toml", format!("[[shader]]\nsource = 'a.*'\n{manifest}"));
    project
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools and glslc")]
fn unoptimised_code_of_every_stage_is_glslcs() {
    let project = every_stage("optimize = 'none'");
    project.build(compiled(14).changed(14));
    let mut stages = Vec::new();
    for entry in project.index() {
        let (source, theirs) = (entry["shader"].as_str().unwrap(), project.scratch("glslc.spv"));
        Run::of(
            tools::command("glslc")
                .args(["--target-env=vulkan1.2", source, "-o"])
                .arg(&theirs)
                .current_dir(&project.root),
        )
        .success();
        assert_eq!(
            tools::disassemble(&project.out(entry["artifact"].as_str().unwrap())),
            tools::disassemble(&theirs),
            "{source}"
        );
        assert_eq!(project.layout(source)["stage"], entry["stage"]);
        stages.push(entry["stage"].to_string());
    }
    stages.sort();
    stages.dedup();
    assert_eq!(stages.len(), 14);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn every_stage_is_valid_optimised_and_with_debug_info() {
    let project = every_stage(
        "[targets]\nfast = {}\nsmall.optimize = 'size'\ndebug.debug = true\nplain = { debug = true, optimize = 'none' }",
    );
    assert_eq!(project.build(compiled(56).changed(56))["diagnostics"], serde_json::json!([]));
    for entry in project.index() {
        tools::validate(&project.out(entry["artifact"].as_str().unwrap()), "vulkan1.2").success();
    }
    let debug = tools::disassemble(&project.out("debug/a.rgen.spv"));
    assert!(
        debug.contains("NonSemantic.Shader.DebugInfo.100")
            && debug.contains("\"ray.glsl\"")
            && debug.contains("void main() {}")
    );
    assert!(!tools::disassemble(&project.out("fast/a.vert.spv")).contains("OpName"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn each_vulkan_version_gets_its_spirv_version() {
    let targets: String = (0..=4).map(|minor| format!("[targets.v{minor}]\nenv = 'vulkan1.{minor}'\n")).collect();
    let project = one_shader(&(targets + "[targets.v5]\nenv = 'vulkan1.1'\nspirv = '1.4'"), "1");
    project.build(compiled(6).changed(6));
    let environments = ["1.0", "1.1", "1.2", "1.3", "1.4", "1.1spv1.4"];
    for (target, (environment, minor)) in environments.into_iter().zip([0, 3, 5, 6, 6, 4]).enumerate() {
        let path = project.out(&format!("v{target}/a.spv"));
        assert_eq!(std::fs::read(&path).unwrap()[4..8], [0, minor, 1, 0]);
        tools::validate(&path, &format!("vulkan{environment}")).success();
        assert_eq!(project.layout(&format!("a --target v{target}"))["bindings"][0]["kind"], "storage_buffer");
    }
}

#[test]
fn invalid_spirv_is_an_error() {
    let project = one_shader("axes = { O = [0] }", "wrong(data)");
    let intrinsic =
        "#extension GL_EXT_spirv_intrinsics : require\nspirv_instruction(id = 127) int wrong(int x);\nlayout";
    project.edit("a.comp", "layout", intrinsic);
    for level in ["none", "performance"] {
        project.run(&format!("build --optimize {level}")).fails(1, &["the SPIR-V is not valid", "FNegate"]);
    }
}

#[test]
fn an_extension_that_the_optimiser_does_not_know_still_builds_with_its_layout() {
    let project = one_shader("", "mystery(data)");
    let intrinsic = "#extension GL_EXT_spirv_intrinsics : require\n\
                     spirv_instruction(extensions = [\"SPV_TEST_future\"], id = 60000) int mystery(int x);\nlayout";
    project.edit("a.comp", "layout", intrinsic);
    let warning = &project.build(compiled(1).changed(1))["diagnostics"][0]["message"];
    assert_eq!(warning, "not optimised: the linked SPIRV-Tools does not know SPV_TEST_future");
    let layout = project.layout("a");
    assert_eq!((&layout["extensions"][0], &layout["bindings"][0]["used"]), (&"SPV_TEST_future".into(), &true.into()));
    assert_eq!(project.build_with("--optimize none", compiled(1))["diagnostics"], serde_json::json!([]));
}

/// glslc reads memory that nothing wrote for these, so the values are the specification's.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn a_constant_keeps_its_value_in_a_type_that_is_only_for_storage() {
    let cases = [
        ("float16_t", "0", "%float_0"),
        ("float16_t", "-3", "%float_n3"),
        ("float16_t", "true", "%float_1"),
        ("float16_t", "2.5", "%float_2_5"),
        ("f16vec2", "7u", "%float_7"),
        ("int16_t", "-2.75", "%int_n2"),
        ("uint16_t", "5.0", "%uint_5"),
        ("int8_t", "true", "%int_1"),
        ("u8vec4", "9.5", "%uint_9"),
    ];
    let project = Project::new("--- shaderd.toml\n[[shader]]\nname = 'a'\nsource = 'a.comp'\noptimize = 'none'");
    for (type_name, value, constant) in cases {
        let source = format!(
            "#version 450
            #extension GL_EXT_shader_16bit_storage : require
            #extension GL_EXT_shader_8bit_storage : require
            layout(binding = 0) buffer Data {{ {type_name} data; }};
            void main() {{ data = {type_name}({value}); }}"
        );
        project.write("a.comp", source);
        project.build(compiled(1).changed(1));
        let code = tools::disassemble(&project.out(project.index()[0]["artifact"].as_str().unwrap()));
        let is_used = |line: &str| line.ends_with(constant) && line.contains(" = Op");
        assert!(code.lines().any(is_used), "{type_name}({value}) is not {constant} in {code}");
    }
}
