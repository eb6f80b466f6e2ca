//! Generated bindings, compiled and run by rustc, gcc and g++.

use std::process::Command;

use shaderd_tests::{Project, Run};

/// Compiles the bindings with a `main` of these statements, and returns what they print.
pub fn run_rust(project: &Project, statements: &str) -> String {
    run_rust_with("bindings", project, statements)
}

/// `command` is the one that writes them.
pub fn run_rust_with(command: &str, project: &Project, statements: &str) -> String {
    project.run(&format!("{command} --lang rust -o host/bindings.rs")).success();
    project.write(
        "host/main.rs",
        format!("#![forbid(unsafe_code)]\ninclude!(\"bindings.rs\");\nfn main() {{ {statements} }}"),
    );
    Run::of(Command::new("rustc").args(["--edition=2024", "-Dwarnings", "main.rs"]).current_dir(project.path("host")))
        .success();
    Run::of(&mut Command::new(project.path("host/main"))).success().text()
}

/// The same for C, and as C++.
pub fn run_c(project: &Project, statements: &str) -> String {
    run_c_with("bindings", project, statements)
}

pub fn run_c_with(command: &str, project: &Project, statements: &str) -> String {
    project.run(&format!("{command} --lang c -o host/bindings.h")).success();
    project.write(
        "host/main.c",
        format!("#include <stdio.h>\n#include \"bindings.h\"\nint main(void) {{ {statements} }}"),
    );
    for (compiler, standard) in [("g++", "-std=gnu++20"), ("gcc", "-std=c11")] {
        let flags = [standard, "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main"];
        Run::of(Command::new(compiler).args(flags).current_dir(project.path("host"))).success();
    }
    Run::of(&mut Command::new(project.path("host/main"))).success().text()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and rustc")]
fn structs_have_the_shaders_offsets_and_keys_name_variants() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        [[shader]]
        name = "{stem}"
        source = "*.comp"
        axes = { QUALITY = ["LOW", "HIGH"], BIAS = [1, -1, 1.5] }
        --- scene.glsl
        struct Light { vec3 direction; float power; vec3 colour; };
        layout(set = 1, binding = 3) uniform Scene { float time; mat3 view; float weights[3]; Light lights[2]; layout(row_major) mat2x4 wide; Light sun; } scene;
        --- a.comp
        #version 450
        #extension GL_EXT_scalar_block_layout : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #include "scene.glsl"
        struct Particle { vec3 position; float life; vec3 velocity; };
        layout(binding = 0) buffer Particles { uint count; Particle particles[]; };
        layout(binding = 1, scalar) buffer Mixed { double big; float16_t small; uint8_t tiny; bool type; } mixed;
        layout(push_constant) uniform Push { layout(offset = 8) ivec2 step; } push;
        layout(constant_id = 7) const int kSamples = 4;
        void main() { particles[count].life = scene.time + float(mixed.big) + push.step.x + kSamples; }
        --- b.comp
        #version 450
        #include "scene.glsl"
        void main() {}
        "#,
    );
    let expected = "272 16 64 112 176 240 32 16 32 12 16 8 1 3 7 QUALITY=HIGH BIAS=-1\n";
    let rust = r#"
        use std::mem::offset_of;
        let scene: b::Scene = a::Scene { lights: [a::Light::default(); 2], sun: a::Light::ZERO, view: [[0.0; 4]; 3], wide: [[0.0; 4]; 4], ..Default::default() };
        print!("{} {} {} {} ", size_of_val(&scene), offset_of!(a::Scene, view), offset_of!(a::Scene, weights), offset_of!(a::Scene, lights));
        print!("{} {} {} ", offset_of!(a::Scene, wide), offset_of!(a::Scene, sun), size_of::<a::Particle>());
        print!("{} {} {} {} ", a::PARTICLES_PARTICLES_OFFSET, a::PARTICLES_PARTICLES_STRIDE, offset_of!(a::Mixed, type_), size_of::<a::Mixed>());
        print!("{} {} {} {}", offset_of!(a::Push, step), a::SCENE_SET, a::SCENE_BINDING, a::K_SAMPLES_CONSTANT_ID);
        for (axis, value) in (a::Key { quality: a::Quality::High, bias: a::Bias::Minus1 }).permutation() { print!(" {axis}={value}") }
        println!();"#;
    let c = r#"
        static a_Scene scene; b_Scene* same = &scene; a_Key key = {A_QUALITY_HIGH, A_BIAS_MINUS_1}; const char* settings[A_AXIS_COUNT];
        scene.sun = scene.lights[1]; a_permutation(key, settings);
        printf("%zu %zu %zu %zu ", sizeof *same, offsetof(a_Scene, view), offsetof(a_Scene, weights), offsetof(a_Scene, lights));
        printf("%zu %zu %zu ", offsetof(a_Scene, wide), offsetof(a_Scene, sun), sizeof(a_Particle));
        printf("%u %u %zu %zu ", A_PARTICLES_PARTICLES_OFFSET, A_PARTICLES_PARTICLES_STRIDE, offsetof(a_Mixed, type_), sizeof(a_Mixed));
        printf("%zu %u %u %u %s %s\n", offsetof(a_Push, step), A_SCENE_SET, A_SCENE_BINDING, A_K_SAMPLES_CONSTANT_ID, settings[0], settings[1]);"#;
    assert_eq!([run_rust(&project, rust), run_c(&project, c)], [expected; 2]);
    assert!(!project.run("bindings --lang c").success().stderr.contains("warning"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and rustc")]
fn variants_and_targets_that_disagree_are_kept_apart() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        [targets.vk]
        [targets.d3d]
        format = "hlsl"
        [targets.metal]
        format = "msl"
        [[shader]]
        name = "s"
        source = "s.slang"
        axes = { N = [1, 2], UNREAD = [0, 1] }
        --- s.slang
        struct S { float3 a[2]; float b; float2 c; float3 e; float f; float2x3 m; float g; bool h; float4 v; };
        struct Row { float4 cells[N]; };
        ConstantBuffer<S> s;
        RWStructuredBuffer<Row> rows;
        [shader("compute")] [numthreads(1, 1, 1)] void run() { rows[0].cells[0] = s.v; }
        "#,
    );
    project
        .run("bindings --lang rust")
        .fails(0, &["the layout of `S` depends on the target", "the layout of `Row` depends on `N`, so"]);
    let rust = r#"use std::mem::offset_of;
        print!("{} {} {} {} {}", offset_of!(s::SVk, b), offset_of!(s::SD3d, b), offset_of!(s::SMetal, f), size_of::<s::RowN1>(), size_of::<s::RowN2>());"#;
    let c = r#"printf("%zu %zu %zu %zu %zu", offsetof(s_SVk, b), offsetof(s_SD3d, b), offsetof(s_SMetal, f), sizeof(s_RowN1), sizeof(s_RowN2));"#;
    assert_eq!([run_rust(&project, rust), run_c(&project, c)], ["32 28 64 16 32"; 2]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler")]
fn the_examples_bindings_compile_and_are_left_untouched_if_the_same() {
    let project = Project::example("lit");
    assert_eq!(run_c(&project, r#"printf("%s", LIT_FRAG_SHADER);"#), "lit.frag");
    let modified = || fs_err::metadata(project.path("host/bindings.h")).unwrap().modified().unwrap();
    let before = modified();
    project.edit("shaders/lit.frag", "0.03", "0.5");
    project.run("bindings --lang c -o host/bindings.h").success();
    assert_eq!(modified(), before);
    assert!(
        project
            .run("bindings --lang rust --derive bytemuck::Pod --derive Debug")
            .success()
            .text()
            .contains("PartialEq, bytemuck::Pod)]")
    );
}
