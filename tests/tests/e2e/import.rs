//! ShaderMake configs.

use serde_json::json;
use shaderd_tests::{Project, files_under};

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
        post/blit.hlsl --profile=ps -D SCALE=0.5 -O 0 --embedPDB\n\
        #endif\n\
        post/blit.hlsl -T ps -E red -o out -s _flat -O 0 --compilerOptionsDXIL \"-DDXIL_ONLY=1 -Od\"\n";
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
    assert!(!project.read("shaderd.toml").contains("DXIL_ONLY"));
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

/// The entries of a blob, by the format that ShaderMake's reader takes.
fn entries(blob: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut rest = blob.strip_prefix(b"NVSP").expect("it has the signature");
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let [key, code] =
            [(); 2].map(|()| u32::from_le_bytes(rest.split_off(..4).unwrap().try_into().unwrap()) as usize);
        let key = String::from_utf8(rest.split_off(..key).unwrap().to_vec()).unwrap();
        entries.push((key, rest.split_off(..code).unwrap().to_vec()));
    }
    entries
}

#[test]
fn a_command_line_is_carried_over_and_its_files_are_written() {
    let project = Project::new(HLSL);
    project.write(
        "src/shaders.cfg",
        "post/blit.hlsl -T ps -D SCALE={1,2} -D A2=true -D A\n\
         post/blit.hlsl -T ps -D SCALE=3 -D FLIP=1\n\
         post/blit.hlsl -T ps -D SCALE=4 -O 0\n\
         post/blit.hlsl -T ps -E red -s _flat -o out\n\
         #ifdef RAYS\n\"my rays.hlsl\" -T lib\n#endif\n#ifdef VALUED\nabsent.hlsl -T vs\n#endif\n",
    );
    let command = "ShaderMake.exe --config src/shaders.cfg --platform SPIRV --out bin --binaryBlob --outputExt .bin \
        -I ../lib -D RAYS -D VALUED=1 --tRegShift 7 --vulkanVersion 1.2 --project P --serial --verbose --relaxedInclude x";
    project.run(&format!("import -- {command}")).fails(0, &["`shaderd blobs --target spirv -o bin --extension=.bin`"]);
    project.run("blobs --target spirv -o bin --extension=.bin").fails(0, &["6 variants", "3 blobs"]);
    let files = files_under(&project.path("bin"));
    assert_eq!(Vec::from_iter(files.keys()), ["my rays.bin", "out/blit_red_flat.bin", "post/blit.bin"]);
    assert!(files["out/blit_red_flat.bin"] == project.get("out/blit_flat"));
    let expected = [
        ("A A2=true SCALE=1", "post/blit"),
        ("A A2=true SCALE=2", "post/blit -D SCALE=2"),
        ("FLIP=1 SCALE=3", "post/blit -D SCALE=3 -D FLIP=1 -D A=false -D A2=false"),
        ("SCALE=4", "post/blit-2"),
    ];
    assert!(entries(&files["post/blit.bin"]) == expected.map(|(key, variant)| (key.to_owned(), project.get(variant))));
    assert_eq!(project.layout("post/blit")["bindings"][0]["binding"], 8);
    assert_eq!(project.layout("out/blit_flat")["entry_point"], "red");
    project.run("get post/blit -D SCALE=3").fails(2, &["the manifest excludes"]);

    project.run("blobs -o headers --headers").success();
    let header = project.read("headers/out/blit_red_flat.spirv.h");
    let numbers = header.strip_prefix("const uint8_t g_blit_red_flat_spirv[] = {").unwrap().trim_end_matches("};\n");
    let bytes = Vec::from_iter(numbers.trim().split_terminator(',').map(|number| number.trim().parse::<u8>().unwrap()));
    assert!(bytes == files["out/blit_red_flat.bin"]);
}

#[test]
#[cfg(windows)]
fn each_platform_gives_what_dxc_makes_of_the_options_that_shadermake_passes() {
    let project = Project::new(
        "--- shaders.cfg\na.hlsl -T ps -E shade -D N=2 -O 1 --compilerOptionsDXIL \"-DMORE=3 -Gis\"\n\
         --- a.hlsl\n#ifndef MORE\n#define MORE 1\n#endif\ncbuffer C : register(b1, space2) { float2x3 m; half h; };\n\
         Texture2D far : register(t1, space9);\nfloat4 shade() : SV_Target { return m[0][1] * h * N * MORE * ALL + far[uint2(0, 0)]; }",
    );
    let common = "-c shaders.cfg -B --compiler dxc.exe -D ALL=5 --matrixRowMajor -m 6_6 --WX";
    let runs =
        format!("-- -p DXIL -o dxil --stripReflection {common} -- -p DXBC {common} -- -p SPIRV -o spirv {common}");
    project.run(&format!("import {runs}")).fails(0, &["DXBC is left out"]);
    let shifts = (0..8).flat_map(|space| {
        [("s", 100), ("t", 200), ("b", 300), ("u", 400)].map(|(class, by)| format!(" -fvk-{class}-shift {by} {space}"))
    });
    let for_spirv = "-spirv -fspv-target-env=vulkan1.3 -fspv-extension=SPV_EXT_descriptor_indexing -fspv-extension=KHR";
    for (target, options) in [
        ("dxil", "-Qstrip_reflect -DMORE=3 -Gis".to_owned()),
        ("spirv", for_spirv.to_owned() + &shifts.collect::<String>()),
    ] {
        project.run(&format!("blobs --target {target} -o {target}")).success();
        let options = format!("a.hlsl -T ps_6_6 -E shade -D N=2 -D ALL=5 -O1 -enable-16bit-types -WX -Zpr {options}");
        let mut dxc = shaderd_tests::tools::dxc_driver(&project.path("expected"));
        shaderd_tests::Run::of(dxc.args(options.split(' ')).current_dir(&project.root)).success();
        let files = files_under(&project.root);
        let blob = entries(&files[&format!("{target}/a_shade.{target}")]);
        assert!(blob == [("N=2".to_owned(), files["expected"].clone())], "{target}");
    }
}

#[test]
fn a_bad_command_line_or_blob_is_named() {
    let project = Project::new("--- a.cfg\n--- b.cfg");
    for (arguments, cause) in [
        ("a.cfg -- --bogus", "unexpected argument '--bogus'"),
        ("a.cfg -- -p METAL", "invalid value 'METAL'"),
        ("a.cfg -- -p DXBC", "does not run FXC"),
        ("a.cfg -- -p DXIL -m 7_0", "unknown shader model `7.0`"),
        ("a.cfg -- -c b.cfg", "two configs"),
        ("", "no config is named"),
    ] {
        project.run(&format!("import {arguments}")).fails(2, &[cause]);
        assert!(!project.path("shaderd.toml").exists());
    }
    crate::one_shader("blob = '../up'", "1").run("blobs -o bin").fails(2, &["can't have the path `../up`"]);
    let twins = "blob = 'x'\n[[shader]]\nsource = 'a.comp'\nblob = 'x'\ndefines.V = 2";
    crate::one_shader(&format!("defines.V = 1\n{twins}"), "V")
        .run("blobs -o bin")
        .fails(2, &["the same key in the blob `x`"]);
}

#[test]
fn a_line_without_a_macro_keeps_the_command_lines_value() {
    let project = Project::new(
        "--- s.cfg\na.hlsl -T cs\na.hlsl -T cs -D SIZE=2\n--- a.hlsl\n[numthreads(SIZE, 1, 1)] void main() {}",
    );
    project.run("import -- -c s.cfg -p SPIRV -o bin --binaryBlob -D SIZE=6").success();
    assert_eq!(["a", "a-2"].map(|shader| project.layout(shader)["workgroup_size"][0].clone()), [6, 2]);
    project.run("blobs a -o bin").fails(2, &["several shaders can share a blob"]);
    project.run("blobs -o bin").success();
    let blob = entries(&files_under(&project.path("bin"))["a.spirv"]);
    assert!(blob == [(String::new(), project.get("a")), ("SIZE=2".to_owned(), project.get("a-2"))]);
}
