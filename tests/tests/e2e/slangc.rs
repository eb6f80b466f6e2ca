//! What slangc builds, we build, with the same code and the same diagnostics.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use shaderd_tests::{Project, Run, Server, compiled, tools};

use crate::rows;

/// One shader, `a`, from the fixture's first file. It is not optimised, so its code is Slang's own.
fn project(settings: &str, fixture: &str) -> Project {
    let source = fixture.strip_prefix("--- ").unwrap().lines().next().unwrap();
    let shader = format!("[[shader]]\nname = 'a'\nsource = '{source}'\noptimize = 'none'\n{settings}");
    Project::new(&format!("--- shaderd.toml\n{shader}\n{fixture}"))
}

#[track_caller]
fn assert_same_as_slangc(project: &Project, arguments: &str) {
    let mut slangc = Command::new(tools::slang_folder().join("slangc"));
    slangc.args("-target spirv -O0 -capability spirv_1_5".split(' ')).args(arguments.split(' '));
    Run::of(slangc.args(["-o", "theirs.spv"]).current_dir(&project.root)).success();
    project.write("ours.spv", project.get("a"));
    assert_eq!(tools::disassemble(&project.path("ours.spv")), tools::disassemble(&project.path("theirs.spv")));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs symbolic links and SPIRV-Tools")]
fn two_files_of_one_name_and_text_are_two_and_two_paths_to_one_file_are_one() {
    let project = project(
        "",
        r#"--- a.slang
        #include "fog/all.h"
        #include "water/all.h"
        #include "link/all.h"
        #include "fog/../water/all.h"
        RWStructuredBuffer<float> b;
        [numthreads(1, 1, 1)] void main() { b[0] = fog + water; }
        --- fog/all.h
        #pragma once
        #include "config.h"
        --- water/all.h
        #pragma once
        #include "config.h"
        --- fog/config.h
        static const float fog = 1;
        --- water/config.h
        static const float water = 2;"#,
    );
    shaderd_tests::symlink("fog", project.path("link")).unwrap();
    assert_same_as_slangc(&project, "a.slang -entry main -stage compute");

    project.remove("link");
    project.write("link/all.h", project.read("fog/all.h"));
    project.write("link/config.h", project.read("fog/config.h"));
    project.run("build").fails(1, &["fog"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn the_glsl_module_can_be_imported() {
    let source = "--- a.slang\nimport glsl;
        [shader(\"fragment\")] vec4 main(vec2 uv : TEXCOORD) : SV_Target { return vec4(fract(uv), mix(0.0, 1.0, uv.x), 1); }";
    assert_same_as_slangc(&project("", source), "a.slang -entry main");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn only_the_entry_point_that_is_asked_for_is_checked() {
    let siblings = r#"--- a.slang
        struct V { float4 p : SV_Position; float s : SV_PointSize; };
        [shader("vertex")] V vs() { V v; v.p = 0; v.s = 1; return v; }
        [shader("fragment")] float4 ps(V v) { return v.s; }"#;
    assert_same_as_slangc(&project("entry = 'vs'", siblings), "a.slang -entry vs");
    let marked_helper = "--- a.hlsl\nRWStructuredBuffer<float> o;
        [numthreads(1, 1, 1)] bool helper(float r) { return r > 1; }
        [numthreads(1, 1, 1)] void main() { if (helper(o[1])) o[0] = 1; }";
    // slangc's own code for this is not valid.
    let project = project("entry = 'main'", marked_helper);
    project.build_with("--optimize performance", compiled(1).changed(1));
    tools::validate(&project.out("spirv/a.spv"), "vulkan1.2").success();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn hlsl_is_read_as_slangc_reads_it_but_a_loop_keeps_its_variable() {
    let project = project(
        "language = 'hlsl'",
        "--- a.frag\nfloat4 main(float2 uv : UV) : SV_Target {
        for (int i = 0; i < 3; i++) uv.x += __HLSL__;
        return float4(uv, i, 1); }",
    );
    project.run("build").fails(1, &["undefined identifier 'i'"]);
    project.edit("a.frag", "return float4(uv, i,", "for (int i = 0; i < 2; i++) uv.y += i;\nreturn float4(uv, 0,");
    assert_same_as_slangc(&project, "-lang slang a.frag -D__HLSL__=1 -entry main -stage fragment");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn an_option_works_as_in_slangc_or_is_refused_by_name() {
    let project = project(
        "stage = 'fragment'\nargs = ['-fvk-t-shift', '1000', '0', '-I', 'more', '-DEXTRA=3', '-matrix-layout-row-major']",
        "--- a.hlsl\n#include \"extra.h\"\nTexture2D t : register(t0); cbuffer C : register(b1) { float2x4 m; }
        float4 main() : SV_Target { return t.Load(EXTRA + MORE) * m[1]; }
        --- more/extra.h\n#define MORE 1",
    );
    let arguments = "a.hlsl -entry main -stage fragment -fvk-t-shift 1000 0 -I more -DEXTRA=3 -matrix-layout-row-major";
    assert_same_as_slangc(&project, arguments);
    assert_eq!(project.layout("a")["bindings"][1]["binding"], 1000);
    project.edit("more/extra.h", "1", "2");
    assert_same_as_slangc(&project, arguments);

    for option in ["-no-such", "-o", "-dump-ir", "-r", "-target", "-dxc-path"] {
        project.edit("shaderd.toml", "args = [", &format!("args = ['{option}', "));
        project.run("build").fails(2, &[option]);
        project.edit("shaderd.toml", &format!("'{option}', "), "");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn a_layout_option_wins_over_the_manifests_key() {
    let project = project(
        "buffer_layout = 'scalar'\nargs = ['-fvk-use-dx-layout']",
        "--- a.slang\ncbuffer C { float a[2]; float4 b; }\nRWStructuredBuffer<float> o;
        [numthreads(1, 1, 1)] void main() { o[0] = a[1] + b.x; }",
    );
    assert_same_as_slangc(&project, "a.slang -entry main -stage compute -fvk-use-dx-layout");
}

#[test]
fn an_optimiser_that_slang_lacks_is_refused_for_every_variant_and_not_only_a_workers_first() {
    let project = project("axes.N = [1, 2, 3]\nargs = ['-O2']", "--- a.slang\n[numthreads(N, 1, 1)] void main() {}");
    let summary = project.build_with("-j 1", compiled(3).failed(3));
    assert!(summary["diagnostics"][0]["message"].as_str().unwrap().contains("`-O2`"), "{summary}");
    with_slang(&project, &tools::older_slang_folder(), "build").success();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn debug_info_has_each_files_path_from_the_root() {
    let project = project(
        "debug = true",
        "--- src/a.hlsl\n#include \"../inc/h.hlsli\"\nRWStructuredBuffer<float> o;
        [numthreads(1, 1, 1)] void main() { o[0] = f(o[1]); }\n--- inc/h.hlsli\nfloat f(float x) { return x * 2; }",
    );
    project.build(compiled(1).changed(1));
    let code = tools::disassemble(&project.out("spirv/a.spv"));
    assert!(code.contains("OpString \"inc/h.hlsli\"") && code.contains("OpString \"src/a.hlsl\""), "{code}");
    project.assert_outputs_are_clean();
}

#[test]
fn a_diagnostic_keeps_its_code_its_line_and_its_notes() {
    let project = project(
        "",
        "--- a.slang\nfloat f(int a, int b) { return 1; }\nfloat f(float2 a) { return 1; }
        [numthreads(1, 1, 1)] void main() { float x = f(1, 2, 3); }",
    );
    let diagnostics = project.build(compiled(1).failed(1))["diagnostics"].clone();
    assert_eq!(rows(&diagnostics, &["severity", "code", "line"]), json!([["error", "E39999", 3]]));
    let expected = json!([
        ["a.slang", 1, "candidate: func f(int, int) -> float"],
        ["a.slang", 2, "candidate: func f(float2) -> float"]
    ]);
    assert_eq!(rows(&diagnostics[0]["notes"], &["file", "line", "message"]), expected);
    project.run("build").fails(1, &["error[E39999]", "note: a.slang:2: candidate"]);
    project.run("build --message-format gcc").fails(1, &["[E39999]", "a.slang:2:7: note: candidate"]);

    project.write(
        "a.slang",
        "struct V { float4 p : SV_Position; };\n[shader(\"geometry\")] [maxvertexcount(1)]
        void main(point float4 i[1] : SV_Position, inout PointStream<V> s) { V v; v.p = i[0]; s.Append(v); }\n",
    );
    assert_eq!(
        rows(&project.build(compiled(1).failed(1))["diagnostics"], &["severity", "line"]),
        json!([["error", 3]])
    );
}

#[test]
fn no_message_is_dropped_for_what_its_text_holds() {
    let slang =
        project("", "--- a.slang\n#warning pack_matrix: compilation ceased\n[numthreads(1, 1, 1)] void main() {}");
    assert_eq!(
        rows(&slang.build(compiled(1).changed(1))["diagnostics"], &["severity", "line"]),
        json!([["warning", 1]])
    );
    let glsl = project("", "--- a.comp\n#version 450\n#error \"'' : compilation terminated. No code generated.\"");
    assert_eq!(glsl.build(compiled(1).failed(1))["diagnostics"][0]["line"], 2);
}

#[test]
fn only_a_pack_matrix_pragma_that_the_compiler_comes_to_counts() {
    let project = project(
        "axes.ROWS = [0, 1]",
        "--- a.hlsl\n// /__\\\n\n#if ROWS\n#pragma pack_matrix( \\\nrow_major)\n#endif
        cbuffer C { float4x4 m; }; RWStructuredBuffer<float4> o;
        [numthreads(1, 1, 1)] void main() { o[0] = mul(m, o[1]); }",
    );
    let diagnostics = project.build(compiled(2).changed(1).failed(1))["diagnostics"].clone();
    assert_eq!(rows(&diagnostics, &["line", "example"]), json!([[4, "a ROWS=1 (spirv)"]]));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn a_constant_has_the_type_that_its_variant_declares_and_a_warm_worker_warns_as_a_fresh_one() {
    let project = project(
        "axes.REAL = [0, 1]\nconstants.K = ['1.5']\ntypes.T = ['int', 'uint']",
        r#"--- a.slang
        import constants;
        RWStructuredBuffer<float> b;
        [numthreads(1, 1, 1)] void first<T>() { b[0] = K; }
        [numthreads(1, 1, 1)] void second<T>() { b[1] = K; }
        --- constants.slang
        #if REAL
        #define NUMBER float
        #else
        #define NUMBER int
        #endif
        extern public static const NUMBER K;"#,
    );
    let diagnostics = project.build_with("-j 1", compiled(8).changed(8))["diagnostics"].clone();
    assert_eq!(rows(&diagnostics, &["severity", "variants"]), json!([["warning", 4]]));
    for (real, value) in [(0, "1"), (1, "1.5")] {
        let code = tools::disassemble(&project.out(&format!("spirv/a.first.REAL-{real}.K-1.5.T-int.spv")));
        assert!(code.contains(&format!("OpConstant %float {value}\n")), "{code}");
    }
    assert_eq!(project.build_with("--verify", compiled(0))["mismatched"], 0);
}

fn with_slang(project: &Project, folder: &Path, arguments: &str) -> Run {
    Run::of(project.command(arguments).env("SHADERD_SLANG", folder))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Slang's files for Linux")]
fn a_version_that_is_not_known_to_work_is_refused_unless_a_newer_one_is_pinned() {
    let project = project("", "--- a.slang\n[numthreads(1, 1, 1)] void main() {}");
    for version in ["2025.23.2", "2031.1"] {
        let folder = project.scratch(version);
        fs_err::create_dir(&folder).unwrap();
        fs_err::copy(
            tools::slang_folder().join(tools::SLANG_FILES[0]),
            folder.join(format!("libslang-compiler.so.0.{version}")),
        )
        .unwrap();
        fs_err::copy(tools::slang_folder().join(tools::SLANG_FILES[1]), folder.join(tools::SLANG_FILES[1])).unwrap();
        with_slang(&project, &folder, "build").fails(2, &[&format!("Slang {version}"), "toolchain install slang"]);
    }
    project.edit("shaderd.toml", "[[shader]]", "toolchain.slang = '2031'\n[[shader]]");
    with_slang(&project, &project.scratch("2031.1"), "build").success();
}

/// That package's Slang loads a second library for all SPIR-V, and has the standard modules.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn an_older_slang_and_its_standard_modules_work_here_and_on_a_farm() {
    let project = project(
        "args = ['-experimental-feature']\n[remote]\nlocal = false",
        "--- a.slang\nimport slang.neural;\nRWStructuredBuffer<float> o;\n[numthreads(1, 1, 1)] void main() { o[0] = 1; }",
    );
    let slang = tools::older_slang_folder();
    let farm = Server::buildbox(None);
    let mut on_farm = project.command("build --json --no-daemon");
    let summary =
        Run::of(on_farm.env("SHADERD_SLANG", &slang).env("SHADERD_REMOTE_EXECUTOR", &farm.url)).success().json();
    assert_eq!(summary["remote_compiles"], 1, "{summary}");
    assert_eq!(with_slang(&project, &slang, "build --verify --json").success().json()["mismatched"], 0);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "picks the libraries by their names on Linux")]
fn an_older_slang_builds_without_its_second_library_too() {
    let project = project("axes.N = [1, 2]", "--- a.slang\n[numthreads(N, 1, 1)] void main() {}");
    let folder = project.scratch("slang");
    fs_err::create_dir(&folder).unwrap();
    for entry in fs_err::read_dir(tools::older_slang_folder()).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with("libslang-compiler") || name.starts_with("libslang-glsl-module") {
            fs_err::copy(entry.path(), folder.join(name)).unwrap();
        }
    }
    assert_eq!(with_slang(&project, &folder, "build --verify --json").success().json()["mismatched"], 0);
}
