//! The names and the structs of `shaderd bindings`. The expected offsets are those of std140.

use std::process::Command;

use shaderd_tests::{Project, Run};

use crate::bindings::{run_c, run_rust};

fn project(declarations: &str) -> Project {
    Project::new(&format!(
        "--- shaderd.toml\nshader = [{{ name = 'a', source = 'a.comp' }}]\n--- a.comp\n#version 450\n{declarations}\nvoid main() {{}}"
    ))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and rustc")]
fn a_member_keeps_its_name_whatever_comes_before_it() {
    let project = project(
        "layout(binding = 0) uniform Camera { float _exposure; float exposure; float exposure_2; float type; float type_; };",
    );
    let fields = ["exposure", "exposure_2", "type_", "exposure_3", "type_2"];
    let rust = fields.map(|field| format!(r#"print!("{{}} ", std::mem::offset_of!(a::Camera, {field}));"#)).concat();
    let c = fields.map(|field| format!(r#"printf("%zu ", offsetof(a_Camera, {field}));"#)).concat();
    assert_eq!([run_rust(&project, &rust), run_c(&project, &c)], ["4 8 16 0 12 "; 2]);
    project.run("bindings --lang c").fails(0, &["`_exposure` is named `exposure_3`"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and rustc")]
fn a_name_that_fits_two_things_alike_is_given_to_neither() {
    let project = project(
        "layout(binding = 1) uniform sampler2D base_map;
        layout(binding = 2) uniform sampler2D baseMap;
        layout(binding = 3) uniform light { vec4 near; } one;
        layout(binding = 4) uniform Light { mat4 far; } other;",
    );
    let rust = r#"print!("{} {} {}", a::BASE_MAP_BINDING_1, a::BASE_MAP_BINDING_2, size_of::<a::LightOther>());"#;
    let c = r#"printf("%u %u %zu", A_BASE_MAP_BINDING_1, A_BASE_MAP_BINDING_2, sizeof(a_LightOther));"#;
    assert_eq!([run_rust(&project, rust), run_c(&project, c)], ["2 1 64"; 2]);
    assert!(!project.read("host/bindings.rs").contains("BASE_MAP_BINDING:"));
    assert!(["BASE_MAP_BINDING ", "a_Light;"].iter().all(|name| !project.read("host/bindings.h").contains(name)));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and rustc")]
fn shaders_axes_and_values_keep_their_names() {
    let project = project("");
    project.write(
        "shaderd.toml",
        "shader = [
            { name = 'a.b', source = 'a.comp' },
            { name = 'a_b', source = 'a.comp', axes = { FOG = ['VERY_HIGH', 'VeryHigh'], fog = [0, 1] } },
        ]",
    );
    let rust = r#"print!("{} {:?}", a_b::SHADER, a_b::Key { fog_2: a_b::Fog::VeryHigh, ..Default::default() }.permutation());"#;
    assert_eq!(run_rust(&project, rust), r#"a_b [("FOG", "VeryHigh"), ("fog", "0")]"#);
    assert_eq!(run_c(&project, r#"printf("%s", A_B_SHADER);"#), "a_b");
}

#[test]
fn one_struct_serves_the_targets_that_agree_and_a_warning_names_those_that_do_not() {
    let dxc = if cfg!(any(windows, target_os = "linux")) { "dxc.compiler = 'dxc'" } else { "" };
    let project = Project::new(&format!(
        "--- shaderd.toml
        shader = [{{ name = 'a', source = 'a.hlsl' }}]
        [targets]
        vk = {{}}
        glslang.compiler = 'glslang'
        gl.format = 'glsl'
        d3d.format = 'hlsl'
        {dxc}
        --- a.hlsl
        struct Camera {{ float4x4 view; float4x4 last; float2 size; bool on; }};
        ConstantBuffer<Camera> camera;
        RWByteAddressBuffer result;
        [numthreads(1, 1, 1)] void main() {{ result.Store(0, camera.on ? asuint(camera.view[0].y + camera.last[0].y) : 0); }}"
    ));
    let one = project.run("bindings --lang c").success();
    assert!(!one.stderr.contains("layout of"), "{}", one.stderr);
    assert_eq!(
        Vec::from_iter(one.text().lines().filter(|line| line.contains("sizeof(a_Cam"))),
        [r#"static_assert(sizeof(a_Camera) == 144, "size");"#]
    );

    // Every offset stays, but the same bytes are now the transposed matrix.
    project.edit("shaderd.toml", "vk = {}", "vk.matrix_order = 'row'");
    let several = project.run("bindings --lang c").fails(0, &["the layout of `Camera` depends on the target"]);
    assert!(several.text().contains("a_CameraVk;") && !several.text().contains("a_Camera;"));
}

/// `tests/systems` does this with the real header.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and rustc")]
fn the_header_compiles_beside_the_macros_of_windows() {
    let project =
        project("layout(binding = 0) uniform Camera { float near, far, small, rad1, OPAQUE, COLOR_BACKGROUND, MVP; };");
    project.run("bindings --lang c -o bindings.h").success();
    project.write(
        "main.c",
        "#define near\n#define far\n#define small char\n#define rad1 0x0420\n#define OPAQUE 2\n#define COLOR_BACKGROUND 1
        #include \"bindings.h\"
        static_assert(offsetof(a_Camera, far_) == 4 && offsetof(a_Camera, OPAQUE_) == 16, \"renamed\");
        static_assert(offsetof(a_Camera, MVP) == 24 && COLOR_BACKGROUND == 1, \"kept\");",
    );
    for language in ["-xc", "-xc++"] {
        let flags = [language, "-Wall", "-Werror", "-fsyntax-only", "main.c"];
        Run::of(Command::new("gcc").args(flags).current_dir(&project.root)).success();
    }
    assert_eq!(run_rust(&project, r#"print!("{}", std::mem::offset_of!(a::Camera, far));"#), "4");
}
