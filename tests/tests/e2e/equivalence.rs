//! In HLSL, Slang, WGSL and with debug info, variants that come to the same tokens compile once.

use std::process::Command;

use serde_json::json;
use shaderd_tests::{Counts, Project, Run, Server, compiled, tools};

use crate::team::TeamCounts;
use crate::{rows, team};

/// Builds, checks the counts, and has every variant compiled again by itself to compare.
#[track_caller]
fn build_and_verify(project: &Project, expected: Counts) {
    project.build(expected);
    project.run("build --verify").success();
}

/// Of its six variants, two call `helper`. `UNREAD` changes no token.
fn hlsl() -> Project {
    Project::new(
        r#"--- shaderd.toml
        [[shader]]
        source = "a.hlsl"
        entry = "main"
        stage = "compute"
        axes = { USE = [0, 1, 2], UNREAD = [0, 1] }
        --- a.hlsl
        #include "lib.hlsli"
        RWStructuredBuffer<float> data;
        [numthreads(1, 1, 1)] void main() {
        data[0] = USE;
        #if USE == 1
        data[1] = helper(data[2]);
        #endif
        }
        --- lib.hlsli
        #define UNUSED 5
        float helper(float x) { return x * 2.0; }"#,
    )
}

#[test]
fn hlsl_is_compiled_once_for_each_stream_of_tokens_that_it_reaches() {
    let project = hlsl();
    build_and_verify(&project, compiled(3).changed(6));
    project.edit("lib.hlsli", "float helper(", "// Déjà.\r\nfloat\thelper /* ! */ (");
    build_and_verify(&project, compiled(0));
    project.edit("lib.hlsli", "UNUSED 5", "UNUSED 6");
    build_and_verify(&project, compiled(0));
    project.edit("lib.hlsli", "2.0", "3.0");
    build_and_verify(&project, compiled(1).changed(2));
}

#[test]
fn an_edit_to_hlsl_that_is_never_called_is_reported_as_a_clean_build_reports_it() {
    let project = hlsl();
    project.build(compiled(3).changed(6));
    for (statement, failed) in [("oops;", 6), ("int narrow = x;", 0), ("float unset; x += unset;", 0)] {
        project.edit("lib.hlsli", "return", &format!("{statement} return"));
        let summary = project.run("build --json").json();
        assert_eq!(summary["failed"], failed, "{statement}");
        assert_ne!(summary["diagnostics"], json!([]), "{statement}");
        assert_eq!(summary["diagnostics"], project.clean_build().1["diagnostics"], "{statement}");
        project.edit("lib.hlsli", &format!("{statement} "), "");
    }
}

#[test]
fn an_uncalled_write_decides_whether_slang_calls_a_global_uninitialised() {
    let globals = [
        ("static float first, g;", "g"),
        ("groupshared float g[2];", "g[0]"),
        ("namespace N { static float g; }", "N::g"),
        ("struct S { static float g; };", "S::g"),
    ];
    for (declaration, global) in globals {
        let write = format!("{global} = 1;");
        for [before, after] in [[write.as_str(), ""], ["", write.as_str()]] {
            let project = Project::new("--- shaderd.toml\n[[shader]]\nsource = 'a.hlsl'");
            let build = |statement: &str| {
                let main = format!("[numthreads(1, 1, 1)] void main() {{ data[0] = {global}; }}");
                let rest = format!("RWStructuredBuffer<float> data;\nvoid unused() {{ {statement} }}\n{main}");
                project.write("a.hlsl", format!("{declaration}\n{rest}"));
                project.run("build --json").success().json()["diagnostics"].to_string()
            };
            build(before);
            assert_eq!(build(after).contains("uninitialized global"), after.is_empty(), "{declaration} {after}");
        }
    }
}

#[test]
fn a_warning_moves_with_its_token_to_where_slangc_has_it() {
    let project = hlsl();
    project.edit("lib.hlsli", "return x", "int narrow = x; return narrow");
    project.build(compiled(3).changed(6));
    for spacing in ["\n\n", "\t", "/* é€ */", "\r\n  "] {
        project.edit("lib.hlsli", "int narrow", &format!("{spacing}int narrow"));
        let summary = project.build(compiled(0));
        let mut slangc = Command::new(tools::slang_folder().join("slangc"));
        slangc.args("a.hlsl -entry main -stage compute -target spirv -O0 -DUSE=0 -o theirs.spv".split(' '));
        let theirs = Run::of(slangc.current_dir(&project.root)).success().stderr;
        let warning = &summary["diagnostics"][0];
        let place = format!("lib.hlsli:{}:{}\n", warning["line"], warning["column"]);
        assert!(theirs.replace('\r', "").contains(&place), "{place} is not in {theirs}");
    }
}

#[test]
fn hlsl_that_reads_its_own_line_numbers_follows_them() {
    let project = hlsl();
    project.edit("lib.hlsli", "2.0", "__LINE__");
    build_and_verify(&project, compiled(3).changed(6));
    project.edit("lib.hlsli", "float helper", "// A comment.\nfloat helper");
    build_and_verify(&project, compiled(1).changed(2));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn hlsl_from_a_teammate_or_a_farm_is_edited_as_cheaply() {
    let team_cache = Server::ours(|command| command);
    let remote = [("CACHE", team_cache.url.as_str())];
    team::build(&hlsl(), &remote, TeamCounts { compiled: 3, pulled: 0, warnings: 0 });
    let pulled = hlsl();
    team::build(&pulled, &remote, TeamCounts { compiled: 0, pulled: 6, warnings: 0 });

    let build_farm = Server::buildbox(None);
    let farmed = hlsl();
    farmed.write("shaderd.toml", farmed.read("shaderd.toml") + "[remote]\nlocal = false\njobs = 1\n");
    let summary = Run::of(farmed.command("build --json --no-daemon").env("SHADERD_REMOTE_EXECUTOR", &build_farm.url));
    assert_ne!(summary.success().json()["remote_compiles"], 0);

    for project in [pulled, farmed] {
        project.edit("lib.hlsli", "float helper", "// A comment.\nfloat helper");
        project.build(compiled(0));
        project.edit("lib.hlsli", "2.0", "3.0");
        build_and_verify(&project, compiled(1).changed(2));
    }
}

/// One worker builds all six, so the later ones get the imports that it has kept.
fn slang_with_imports() -> Project {
    Project::new(
        r#"--- shaderd.toml
        [[shader]]
        source = "a.slang"
        entry = "main"
        stage = "compute"
        optimize = "none"
        axes = { N = [1, 2, 3], WIDE = [0, 1] }
        --- a.slang
        import shapes;
        RWStructuredBuffer<float> data;
        [numthreads(1, 1, 1)] void main() { Disc disc = { data[N] }; data[0] = twice(disc); }
        --- shapes.slang
        import numbers;
        interface IShape { float area(); }
        struct Disc : IShape { float radius; float area() { return PI * radius * radius; } }
        float twice<S : IShape>(S shape) { return 2 * shape.area(); }
        --- numbers.slang
        #if WIDE
        static const float PI = 3.14159;
        #else
        static const float PI = 3.1;
        #endif"#,
    )
}

#[test]
fn imports_are_keyed_by_their_tokens_and_a_kept_one_is_never_stale() {
    let project = slang_with_imports();
    let build = |expected| {
        project.build_with("-j 1", expected);
        project.run("build --verify").success();
    };
    build(compiled(6).changed(6));
    project.edit("numbers.slang", "#if", "// A comment.\n#if");
    build(compiled(0));
    project.edit("numbers.slang", "3.1;", "3.2;");
    build(compiled(3).changed(3));
    project.edit("shapes.slang", "2 *", "4 *");
    build(compiled(6).changed(6));
    project.edit("a.slang", "data[0]", "data[7]");
    build(compiled(6).changed(6));
}

#[test]
fn every_variant_hears_of_a_warning_in_an_import() {
    let project = slang_with_imports();
    project.edit("shapes.slang", "return 2 *", "int narrow = shape.area(); return narrow *");
    let summary = project.build_with("-j 1", compiled(6).changed(6));
    assert_eq!(rows(&summary["diagnostics"], &["file", "line", "variants"]), json!([["shapes.slang", 4, 6]]));
}

#[test]
fn wesl_is_keyed_by_its_linked_text() {
    let project = Project::new(
        "--- shaderd.toml
        [[shader]]
        source = 'a.wesl'
        entry = 'run'
        stage = 'compute'
        axes.UNREAD = [0, 1]
        --- a.wesl
        import package::util::scaled;
        @group(0) @binding(0) var<storage, read_write> data: f32;
        @compute @workgroup_size(1) fn run() { data = scaled(data); }
        --- util.wesl
        fn scaled(x: f32) -> f32 { return x * 3; }
        fn unused(x: f32) -> f32 { return x * 5; }",
    );
    build_and_verify(&project, compiled(1).changed(2));
    project.edit("util.wesl", "fn scaled", "/* A /* nested */ comment. */\nfn scaled");
    project.edit("util.wesl", "* 5", "* 6");
    project.edit("a.wesl", "import", "import package::util::unused;\nimport");
    build_and_verify(&project, compiled(0));
    project.edit("util.wesl", "* 3", "* 4");
    build_and_verify(&project, compiled(1).changed(2));
}

#[test]
fn a_comment_in_wgsl_costs_only_the_target_that_ships_its_text() {
    let project = Project::new(
        "--- shaderd.toml
        targets = { spirv = {}, web.format = 'wgsl' }
        [[shader]]
        source = 'a.wgsl'
        entry = 'run'
        stage = 'compute'
        --- a.wgsl
        @group(0) @binding(0) var<storage, read_write> data: f32;
        @compute @workgroup_size(1) fn run() { data = 2; }",
    );
    build_and_verify(&project, compiled(2).changed(2));
    project.edit("a.wgsl", "@compute", "// A comment.\n@compute");
    build_and_verify(&project, compiled(1).changed(1));
}

#[test]
fn with_debug_info_an_edit_costs_the_variants_whose_bytes_change() {
    let project = Project::new(
        r#"--- shaderd.toml
        [[shader]]
        source = "a.comp"
        debug = true
        axes = { FOG = [0, 1], UNREAD = [0, 1] }
        --- a.comp
        #version 450
        layout(binding = 0) buffer Data { float data; };
        #if FOG
        #include "fog.glsl"
        #endif
        void main() { data = 1; }
        --- fog.glsl
        float fog() { return 2; }"#,
    );
    build_and_verify(&project, compiled(2).changed(4));
    project.edit("fog.glsl", "float", "// Its text is in the artifact.\nfloat");
    build_and_verify(&project, compiled(1).changed(2));
}
