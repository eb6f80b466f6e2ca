//! Each shortcut stands in for a compiler, so it is tested against that compiler. `scripts/bench generated` is the
//! long form.

use shaderd_tests::{
    Comparison, Language, Project, Run, Server, check_promise, compare_edits, compare_with_glslc, compare_with_verify,
    compiled, tools,
};

use crate::storing;

#[track_caller]
fn assert_no_difference(Comparison { compared, accepted, differences, .. }: &Comparison) {
    assert!(
        differences.is_empty(),
        "{} of {compared} differ, such as this, where {}",
        differences.len(),
        differences[0]
    );
    assert!((compared / 4..compared * 49 / 50).contains(accepted), "{accepted} of {compared} is no good mixture");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc")]
fn generated_sources_are_accepted_rejected_and_compiled_as_by_glslc() {
    assert_no_difference(&compare_with_glslc(1, 2000));
}

#[test]
fn edits_to_generated_sources_give_what_a_clean_build_gives() {
    let comparison = compare_edits(1, 125 * crate::rounds(12));
    assert_no_difference(&comparison);
    assert!(comparison.skipped > comparison.compared / 4, "the shortcuts were hardly tried: {}", comparison.skipped);
}

#[track_caller]
pub fn assert_shortcuts_hold(language: Language, target: &str) {
    let seed = std::env::var("PROPTEST_RNG_SEED").map_or(1, |seed| seed.parse().unwrap());
    let comparison = compare_with_verify(language, target, seed, 24 * crate::rounds(12));
    assert_no_difference(&comparison);
    // The shorter run on Windows varies more.
    let least = comparison.compared / if cfg!(windows) { 8 } else { 4 };
    assert!(comparison.skipped > least, "the shortcuts were hardly tried: {}", comparison.skipped);
}

#[test]
fn generated_hlsl_gives_what_a_compile_of_each_variant_gives() {
    assert_shortcuts_hold(Language::Hlsl, "optimize = 'none'");
}

#[test]
fn generated_slang_gives_what_a_compile_of_each_variant_gives() {
    assert_shortcuts_hold(Language::Slang, "format = 'hlsl'");
}

#[test]
fn generated_glsl_with_debug_info_gives_what_a_compile_of_each_variant_gives() {
    assert_shortcuts_hold(Language::Glsl, "debug = true\noptimize = 'none'");
}

/// Each list is one source's versions, which a scanner could take for the same.
const LOOKALIKES: [&[&str]; 15] = [
    &[
        "#define F(a) a\nvoid main() { o = vec4(F(3.)); }",
        "#define F(a) a\nvoid main() { o = vec4(F(\n#if 1\n3.\n#endif\n)); }",
    ],
    &["#define F(a) a\nfloat\nF\n;void main() {}", "#define F(a) a\nfloat\nF\n#if 0\n#endif\n;void main() {}"],
    &["void main() {}", "#if 0\n5\" long\n#endif\nvoid main() {}", "#if 0\n09\n#endif\nvoid main() {}"],
    &["void main() {}", "#define UNUSED 1ul\nvoid main() {}", "#define UNUSED(a) #b\nvoid main() {}"],
    &["#define N 1\n#if 0xE+N == 15\nvoid main() { o = vec4(1); }\n#else\nvoid main() { o = vec4(2); }\n#endif"],
    &["#define N 1\nvoid main() { o = vec4(0xFE+N); }", "#define N 2\nvoid main() { o = vec4(0xFE+N); }"],
    &[
        "int f() { return 1; }\nvoid main() { o = vec4(0xFE+f()); }",
        "int f() { return 2; }\nvoid main() { o = vec4(0xFE+f()); }",
    ],
    &[
        "#ifndef GUARD\n#define MASK 0xFFul\n#endif\n#extension GL_ARB_gpu_shader_int64 : require\nvoid main() { o = vec4(MASK); }",
        "#define MASK 0xFFul\n#extension GL_ARB_gpu_shader_int64 : require\nvoid main() { o = vec4(MASK); }",
    ],
    &["#ifndef GUARD\n#define ONE 1.0hf\n#define VEC(n) vec##n\n#endif\nvoid main() { o = VEC(4)(1); }"],
    &["#define A 1 + 2\n#define A 1 + 2\nvoid main() {}", "#define A 1 + 2\n#define A 1+2\nvoid main() {}"],
    &[
        "#define CAT(a, b) a##b\nconst int x12 = 1;\nvoid main() { o = vec4(CAT(x, 1\n2)); }",
        "#define CAT(a, b) a##b\nconst int x12 = 1;\nvoid main() { o = vec4(CAT(x, 1 2)); }",
    ],
    &[
        "#define CAT(a, b) a##b\nvoid main() { o = vec4(CAT(__LI, NE__)); }",
        "#define CAT(a, b) a##b\n\nvoid main() { o = vec4(CAT(__LI, NE__)); }",
    ],
    &[
        "precise float g; float h;\nvoid unused() { }\nvoid main() { h = o.x * o.y + o.z; o = vec4(h); }",
        "precise float g; float h;\nvoid unused() { g = h; }\nvoid main() { h = o.x * o.y + o.z; o = vec4(h); }",
    ],
    &["#pragma shader_stage(fragment)\nvoid main() {}"],
    &["void main() {}\n#undef A\n", "void main() {}\n#undef A"],
];

/// `@` is a constant in a function that `main` calls.
const HIDDEN_CALLS: [&str; 6] = [
    "#define GLOBAL float g = 1.;\nfloat f() { return @.; }\nGLOBAL void main() { o = vec4(f() * g); }\nvoid unused() {}",
    "#define MAIN void main()\nfloat f() { return @.; }\nMAIN { o = vec4(f()); }\nvoid unused() {}",
    "#extension GL_EXT_maximal_reconvergence : require\nfloat f() { return @.; }
    void main() [[maximally_reconverges]] { o = vec4(f()); }\nvoid unused() {}",
    "float f16vec2() { return @.; }\nvoid main() { o = vec4(f16vec2()); }",
    "#define AND_MORE } void g() {\nfloat f() { return @.; }\nvoid unused() { AND_MORE o = vec4(f()); }\nvoid main() { g(); }",
    "#define DECLARE(name) float name()\nfloat f() { return @.; }\nDECLARE(g) { return f(); }\nvoid main() { o = vec4(g()); }",
];

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc")]
fn sources_that_look_alike_each_get_what_glslc_gives() {
    let project = Project::new("");
    let called = HIDDEN_CALLS.iter().flat_map(|text| ["1", "2"].map(|value| text.replace('@', value)));
    for body in LOOKALIKES.concat().into_iter().map(str::to_owned).chain(called) {
        let end = if body.ends_with("#undef A") { "" } else { "\n" };
        project.write("s.frag", format!("#version 460\nlayout(location = 0) out vec4 o;\n{body}{end}"));
        let arguments = ["s.frag", "-o", "-"];
        let theirs = Run::of(tools::command("glslc").args(arguments).current_dir(&project.root));
        let ours = Run::of(project.command("glslc").args(arguments));
        assert_eq!(ours.code, theirs.code, "{body}\n{}{}", ours.stderr, theirs.stderr);
        assert!(ours.stdout.get(12..) == theirs.stdout.get(12..), "{body}");
    }
}

#[test]
fn a_warning_in_a_header_that_is_read_twice_follows_its_line_when_the_header_is_inlined() {
    let project = Project::new("--- shaderd.toml\n[[shader]]\nsource = 'a.comp'\n--- step.h\ndata += STEP;");
    let body = |first: &str, second: &str| {
        storing(&format!("0;\n#define STEP 1\n{first}\n#undef STEP\n#define STEP oops\n{second}\ndata = 0"))
    };
    project.write("a.comp", body("#include \"step.h\"", "#include \"step.h\""));
    assert_eq!(project.build(compiled(1).failed(1))["diagnostics"][0]["file"], "step.h");
    project.write("a.comp", body("data += STEP;", "data += STEP;"));
    assert_eq!(project.run("build --json").json()["diagnostics"], project.clean_build().1["diagnostics"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc")]
fn random_edits_in_every_language_give_what_a_clean_build_gives_here_and_for_a_teammate() {
    let server = Server::ours(|command| command);
    let project = Project::new(&format!(
        r#"--- shaderd.toml
        [targets]
        plain = {{}}
        debug = {{ debug = true, optimize = "none" }}
        outside.compiler = "glslc"
        [compilers.glslc]
        program = {:?}
        args = ["-D{{define}}", "-MD", "-MF", "{{depfile}}", "{{source}}", "-o", "{{output}}"]
        [[shader]]
        source = "shaders/a.comp"
        axes.N = [0, 1]
        [[shader]]
        source = "shaders/*.{{hlsl,slang,wesl}}"
        targets = ["plain", "debug"]
        axes.N = [0, 1]
        --- shaders/a.comp
        #version 450
        #include "lib.glsl"
        layout(binding = 0) buffer Data {{ float data; }};
        void main() {{
        #if N
        data = helper(data);
        #endif
        data += 2.0;
        }}
        --- shaders/lib.glsl
        float helper(float x) {{
        return x * 3.0;
        }}
        --- shaders/b.hlsl
        #include "lib.hlsli"
        RWStructuredBuffer<float> data;
        [numthreads(1, 1, 1)] void main() {{
        data[0] = N ? helper(data[1]) : 2;
        }}
        --- shaders/lib.hlsli
        float helper(float x) {{
        return x * 3;
        }}
        --- shaders/c.slang
        import part;
        RWStructuredBuffer<float> data;
        [shader("compute")] [numthreads(1, 1, 1)] void run() {{
        data[0] = scaled(data[N]) + 2;
        }}
        --- shaders/part.slang
        public float scaled(float x) {{
        return x * 3;
        }}
        --- shaders/d.wesl
        import package::util::scaled;
        @group(0) @binding(0) var<storage, read_write> data: f32;
        @compute @workgroup_size(1) fn run() {{
        data = scaled(data) + 2;
        }}
        --- shaders/util.wesl
        fn scaled(x: f32) -> f32 {{
        return x * 3;
        }}"#,
        tools::prefix().join("bin/glslc")
    ));
    let compiles = check_promise(&project, Some(&server.url), 1, crate::rounds(30));
    assert!(compiles.incremental < compiles.clean / 2, "{} {}", compiles.incremental, compiles.clean);
}
