//! ShaderMake configs.

use serde_json::json;
use shaderd_tests::Project;

use crate::rows;

const HLSL: &str = "
    --- src/post/blit.hlsl
    #include \"common.hlsli\"
    Texture2D source : register(t1);
    float4 main(float4 at : SV_Position) : SV_Target { return source[at.xy] * SCALE; }
    float4 red() : SV_Target { return float4(1, 0, 0, 1); }
    float4 blue() : SV_Target { return float4(0, 0, 1, 1); }
    --- src/my rays.hlsl
    #pragma pack_matrix(row_major)
    [shader(\"raygeneration\")] void generate() {}
    --- lib/common.hlsli
    #ifndef __spirv__
    #error not for SPIR-V
    #endif
    #ifndef SCALE
    #define SCALE 1
    #endif
";

#[test]
fn a_config_becomes_a_manifest_that_builds_its_permutations() {
    let project = Project::new(HLSL);
    let config = "\u{feff}// Post-processing\n\
        post\\blit.hlsl -T ps -D SCALE={1,2} -DFLIP={0,1} -D FAST\n\
        post/blit.hlsl -T ps -E {red,blue} -O 0 -o out -s _flat\n\
        #ifdef RAYS\n\
          #if 1\n\
          \"my rays.hlsl\" -T lib -m 6_5\n\
          #else\n\
          absent.hlsl -T vs\n\
          #endif\n\
        #endif\n\
        #ifdef OTHER\n\
        absent.hlsl -T vs\n\
        #else\n\
        post/blit.hlsl --profile=ps -D SCALE=0.5 --embedPDB\n\
        #endif\n";
    project.write("src/shaders.cfg", config.replace('\n', "\r\n"));
    let lost = [
        "`RAYS` was taken as defined",
        "`--define OTHER` imports",
        "`-m 6_5` is left out",
        "`--embedPDB` is left out",
        "`post/blit-2`",
        "src/shaders.cfg:14",
    ];
    project.run("import src/shaders.cfg -I lib --define RAYS").fails(0, &lost);
    assert_eq!(project.read("shaderd.toml").matches("matrix_order = \"row\"").count(), 1);
    project.run("build").success();
    let permutation = |scale, flip| json!(["post/blit", "main", "fragment", {"FLIP": flip, "SCALE": scale}]);
    assert_eq!(
        rows(&project.index().into(), &["shader", "entry", "stage", "permutation"]),
        json!([
            ["my rays", "generate", "ray_generation", {}],
            ["out/blit_flat", "blue", "fragment", {}],
            ["out/blit_flat", "red", "fragment", {}],
            ["post/blit-2", "main", "fragment", {}],
            permutation("1", "0"),
            permutation("1", "1"),
            permutation("2", "0"),
            permutation("2", "1"),
        ])
    );
    assert_eq!(project.layout("post/blit")["bindings"][0]["binding"], 201);
    assert_ne!(project.get("post/blit"), project.get("post/blit -D SCALE=2"));
    project.run("import src/shaders.cfg").fails(2, &["already exists"]);
}

#[test]
fn a_bad_config_names_its_line_and_writes_nothing() {
    let (project, bomb) = (Project::new(""), format!("a{}.hlsl -T ps", "{0,1}".repeat(40)));
    for (line, cause) in [
        ("a.hlsl", "has no profile"),
        ("a.hlsl -T frag", "unknown profile `frag`"),
        ("a.hlsl -T ps -E", "`-E` needs a value"),
        ("a.hlsl -T ps -D A={0,1", "never closed"),
        ("a.hlsl -T ps -D 1A", "not a macro name"),
        ("#else", "has no `#if`"),
        ("#if 1", "has no `#endif`"),
        ("#ifndef A", "only `#ifdef NAME`"),
        (&bomb, "more than 100000 lines"),
    ] {
        project.write("shaders.cfg", format!("\n{line}\n"));
        project.run("import shaders.cfg").fails(2, &[cause, "shaders.cfg:2"]);
        assert!(!project.path("shaderd.toml").exists());
    }
}
