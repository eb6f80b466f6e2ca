//! Words that one language allows as names, and another reserves.

use shaderd_tests::{Run, tools};

use super::{build_and_judge, code, project};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn no_reserved_word_reaches_the_code() {
    let project = project(
        "glsl es300 msl wgsl",
        "",
        "--- a.slang
        Texture2D image;
        SamplerState smooth;
        [shader(\"fragment\")] float4 fragment(float4 p : SV_Position, bool front : SV_IsFrontFace) : SV_Target {
        float4 flat = image.Sample(smooth, p.xy);
        return front ? flat : flat * 2;
        }
        [shader(\"vertex\")] float4 loop() : SV_Position { return 1; }",
    );
    build_and_judge(&project, 8);
    for (name, entry_point) in [("--entry fragment --target msl", "fragment_"), ("--entry loop --target wgsl", "loop_")]
    {
        assert_eq!(project.layout(&format!("a.slang {name}"))["entry_point"], entry_point);
        assert!(code(&project, &format!("a.slang {name}")).contains(&format!(" {entry_point}(")));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslang")]
fn a_name_does_not_hide_a_function_or_a_type_of_the_target() {
    let project = project(
        "hlsl msl",
        "optimize = 'none'",
        "--- a.frag
        #version 450
        layout(constant_id = 0) const bool linear = true;
        layout(binding = 0) uniform Params { float thread; float new; } params;
        layout(location = 0) in vec2 frac;
        layout(location = 0) out vec4 color;
        float lerp(float a, float b) { return mix(a, b, fract(frac.x)); }
        void main() { float float4 = linear ? params.thread : params.new; color = vec4(lerp(float4, frac.y)); }",
    );
    build_and_judge(&project, 2);
    let mut glslang = tools::command("glslang");
    Run::of(
        glslang.args(["-D", "-V", "-o", "/dev/null", "-S", "frag", "-e", "main"]).arg(project.out("hlsl/a.frag.hlsl")),
    )
    .success();
    let [hlsl, metal] = ["hlsl", "msl"].map(|target| code(&project, &format!("a.frag --target {target}")));
    assert!(!hlsl.contains("float lerp(") && !hlsl.contains("float2 frac;"), "{hlsl}");
    assert!(["float thread;", "float new;", "float float4 "].iter().all(|word| !metal.contains(word)), "{metal}");
}
