//! What the manifest adds to GLSL, beside glslc with the same in its flags or in the text.

use serde_json::json;
use shaderd_tests::{Project, Run, compiled, tools};

use crate::rows;

/// All but the header, which names the generator.
fn by_glslc(project: &Project, arguments: &str) -> Vec<u8> {
    let mut glslc = tools::command("glslc");
    glslc.args(["--target-env=vulkan1.2", "-o", "-"]).args(arguments.split(' ')).current_dir(&project.root);
    Run::of(&mut glslc).success().stdout.split_off(12)
}

fn with_table(keys: &str, files: &str) -> Project {
    Project::new(&format!("--- shaderd.toml\n[[shader]]\nname = 'a'\noptimize = 'none'\n{keys}\n{files}"))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc")]
fn automatic_slots_a_default_version_and_defines_with_parameters_are_glslcs() {
    let project = with_table(
        "source = 'a.frag'\nauto_bind = true\nauto_locations = true\nglsl_version = 450\ndefines = { 'MIX(a, b)' = '(a + b) / 2' }",
        "--- a.frag\nuniform sampler2D first;\nuniform sampler2D second;\nin vec2 uv;\nout vec4 colour;
        void main() { colour = MIX(texture(first, uv), texture(second, uv)); }",
    );
    let flags = "-fauto-bind-uniforms -fauto-map-locations -std=450 -DMIX(a,b)=(a+b)/2 a.frag";
    assert!(project.get("a")[12..] == by_glslc(&project, flags));
    assert_eq!(rows(&project.layout("a")["bindings"], &["name", "binding"]), json!([["first", 0], ["second", 1]]));
    project.build(compiled(0).changed(1));
    project.edit("a.frag", "in vec2", "// A comment.\nin vec2");
    project.build(compiled(0));
    project.edit("shaderd.toml", "450", "460");
    project.build(compiled(1).changed(1));
    project.edit("a.frag", "uniform", "#version 450\nuniform");
    assert!(project.get("a")[12..] == by_glslc(&project, flags));
    project.edit("shaderd.toml", "460", "451");
    project.run("build").fails(2, &["451 is not a version of desktop GLSL"]);
}

#[test]
fn a_forced_header_is_read_first_and_followed_like_any_other() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        project = { force_include = ["my lib/all.glsl"], glsl_version = 450 }
        targets = { vk = { optimize = "none" }, debug = { debug = true }, gl = { format = "glsl", dialect = "opengl" } }
        shader = [{ source = "src/*.glsl", stage = "compute", force_include = ["own.glsl"] }]
        --- my lib/all.glsl
        #include "value.glsl"
        layout(binding = 0) buffer Data { int data; };
        --- my lib/value.glsl
        #define VALUE 1
        --- own.glsl
        int twice() { return 2 * VALUE; }
        --- src/a.glsl
        layout(local_size_x = 1) in;
        void main() { data = twice(); }
        --- src/header.glsl
        int nothing;
        "#,
    );
    project.build(compiled(3).changed(3));
    project.edit("own.glsl", "int", "// A comment.\nint");
    project.build(compiled(1).changed(1));
    project.edit("my lib/value.glsl", "1", "2");
    project.build(compiled(3).changed(3));
    project.assert_outputs_are_clean();
    project.edit("src/a.glsl", "twice()", "oops");
    project.run("build --message-format gcc").fails(1, &["src/a.glsl:2:"]);
    project.edit("own.glsl", "VALUE", "wrong");
    project.run("build --message-format gcc").fails(1, &["own.glsl:2:"]);
    project.remove("own.glsl");
    project.run("build").fails(1, &["`own.glsl`, which `force_include` names, does not exist"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa's GL")]
fn specialization_constants_as_axes_reach_the_code_and_leave_the_layout() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        targets = { gl.format = "glsl", vk = {} }
        [[shader]]
        name = "a"
        source = "a.comp"
        constants = { COUNT = [2, 4], NEGATE = [false, true], SCALE = [0.5, -3] }
        --- a.comp
        #version 450
        layout(constant_id = 0) const uint COUNT = 1;
        layout(constant_id = 1) const bool NEGATE = true;
        layout(constant_id = 2) const float SCALE = 9;
        layout(constant_id = 3) const int LEFT = 100;
        layout(local_size_x_id = 0) in;
        layout(binding = 1) buffer Result { float values[]; } result;
        shared float all[COUNT * 2];
        void main() { result.values[0] = (NEGATE ? -1 : 1) * SCALE * all.length() + LEFT; }
        "#,
    );
    project.build(compiled(16).changed(16));
    for (path, expected) in [("COUNT-2.NEGATE-false.SCALE-0.5", 102.0), ("COUNT-4.NEGATE-true.SCALE--3", 124.0)] {
        let entries = project.index().into_iter().map(|entry| entry["artifact"].as_str().unwrap().to_owned());
        let artifact = entries.filter(|artifact| artifact.starts_with("gl/")).find(|artifact| artifact.contains(path));
        let artifact = project.out(&artifact.unwrap());
        let bytes = Run::of(tools::gl_driver("dispatch").args([&artifact; 3])).success().stdout;
        assert_eq!(f32::from_le_bytes(bytes.as_chunks().0[0]), expected);
    }
    let layout = project.layout("a --target vk -D COUNT=4");
    assert_eq!(rows(&layout["specialization_constants"], &["name"]), json!([["LEFT"]]));
    assert_eq!((&layout["workgroup_size"], &layout["workgroup_size_constants"]), (&json!([4, 1, 1]), &json!([])));

    project.edit("shaderd.toml", "[2, 4]", "[0]");
    project.run("build").fails(1, &["with these `constants`, the SPIR-V is not valid"]);
    project.edit("shaderd.toml", "[0]", "[-2]");
    project.run("build").fails(1, &["the constant `COUNT` is of type uint, and can't take the value `-2`"]);
    project.edit("shaderd.toml", "COUNT", "AMOUNT");
    project.run("build").fails(1, &["`AMOUNT`, which is not a specialization constant"]);
}

#[test]
fn a_later_define_replaces_one_with_other_parameters_and_only_glsl_takes_them() {
    let project = crate::one_shader("defines = { 'F(x)' = 'x + 1' }\n[project]\ndefines = { F = 7 }", "F(1)");
    let expected = crate::one_shader("", "2").get("a");
    assert!(project.get("a") == expected && project.get("a --define F(y)=y*2") == expected);
    project.edit("shaderd.toml", "F(x)", "F(x");
    project.run("build").fails(2, &["`F(x` is not a macro name"]);
    project.add(
        "--- shaderd.toml\n[[shader]]\nsource = 'a.wgsl'\ndefines = { 'F(x)' = 'x' }\n--- a.wgsl\n@fragment fn f() {}",
    );
    project.run("build").fails(2, &["only GLSL takes a define with parameters"]);
}
