//! Entry points and stages are what the compiler's preprocessor finds, for each variant.

use serde_json::{Value, json};
use shaderd_tests::{Project, compiled};

use crate::rows;

const BUFFER: &str = "RWStructuredBuffer<float> o;";

fn built(project: &Project, fields: &[&str]) -> Value {
    project.run("build").success();
    rows(&project.index().into(), fields)
}

#[test]
fn conditions_macros_includes_and_letter_case_count_for_both_compilers_of_hlsl() {
    for compiler in ["slang", "glslang"] {
        let project = Project::new(&format!(
            r#"--- shaderd.toml
            targets.vk.compiler = "{compiler}"
            [[shader]]
            source = "a.hlsl"
            axes.VIEW = [0, 1]
            [[shader]]
            source = "*.hlsl"
            --- a.hlsl
            {BUFFER}
            [numthreads(1, 1, 1)] void main() {{ o[0] = 1; }}
            #if VIEW
            [numthreads(1, 1, 1)] void show() {{ o[0] = 2; }}
            #endif
            --- b.hlsl
            {BUFFER}
            [NumThreads(1, 1, 1)] void main() {{ o[0] = 1; }}
            --- c.hlsl
            #define ROOT_SIGNATURE(x)
            #define KERNEL(name) [numthreads(1, 1, 1)] ROOT_SIGNATURE(foo) void name##_cs()
            {BUFFER}
            KERNEL(blur) {{ o[0] = 1; }}
            --- d.hlsl
            {BUFFER}
            #include "kernel.h"
            --- kernel.h
            [numthreads(1, 1, 1)] void included() {{ o[0] = 1; }}
            --- header.hlsl
            // [numthreads(1, 1, 1)] void no() {{}}
            float helper() {{ return 1; }}"#
        ));
        let expected = json!([
            ["a.hlsl", "main", "0"],
            ["a.hlsl", "main", "1"],
            ["a.hlsl", "show", "1"],
            ["b.hlsl", "main", null],
            ["c.hlsl", "blur_cs", null],
            ["d.hlsl", "included", null]
        ]);
        assert_eq!(built(&project, &["shader", "entry", "permutation/VIEW"]), expected);
        // glslang warns that it does not know `NumThreads`.
        let summary = project.build(compiled(0));
        let warned_of = Vec::from_iter(summary["diagnostics"].as_array().unwrap().iter().map(|each| &each["file"]));
        assert_eq!(json!(warned_of), if compiler == "glslang" { json!(["b.hlsl"]) } else { json!([]) });

        project.edit("kernel.h", "included", "renamed");
        project.get("d.hlsl --entry renamed");
        project.run("daemon stop").success();
        project.get("a.hlsl --entry show -D VIEW=1");
        project.run("get a.hlsl --entry show").fails(2, &["removes the entry point `show`"]);
        project.run("get a.hlsl -D VIEW=1").fails(2, &["more than one entry"]);
        project.get("a.hlsl");
        project.run("build").success();
        project.assert_outputs_are_clean();
    }
}

#[test]
fn an_on_demand_shader_has_the_entry_points_of_the_permutation_that_is_asked_for() {
    let axes: String = (0..40).map(|axis| format!("axes.A{axis} = [0, 1]\n")).collect();
    let project = Project::new(&format!(
        "--- shaderd.toml\n[[shader]]\nname = '{{entry}}'\nsource = 'a.slang'\non_demand = true\n{axes}--- a.slang
        [numthreads(1, 1, 1)] void always() {{}}
        #if A3 && A39
        [numthreads(2, 1, 1)] void rarely() {{}}
        #endif"
    ));
    project.build(compiled(0));
    assert_eq!(project.layout("rarely -D A3=1 -D A39=1")["workgroup_size"], json!([2, 1, 1]));
    project.run("get rarely -D A3=1").fails(2, &["rarely"]);
}

#[test]
fn a_stages_extension_beats_numthreads_and_the_manifest_beats_the_extension() {
    let project = Project::new(
        r#"--- shaderd.toml
        targets.vk.env = "vulkan1.3"
        [[shader]]
        source = "*.hlsl"
        [[shader]]
        source = "b.frag"
        language = "hlsl"
        [[shader]]
        source = "c.frag"
        language = "hlsl"
        stage = "vertex"
        --- a.mesh.hlsl
        struct V { float4 p : SV_Position; };
        [outputtopology("triangle")] [numthreads(1, 1, 1)] void main(out vertices V v[3], out indices uint3 t[1]) {
        SetMeshOutputCounts(3, 1); for (int i = 0; i < 3; i++) v[i].p = i; t[0] = uint3(0, 1, 2); }
        --- a.task.hlsl
        struct P { uint x; }; groupshared P p;
        [numthreads(1, 1, 1)] void main() { p.x = 1; DispatchMesh(1, 1, 1, p); }
        --- b.frag
        float4 main(float2 uv : TEXCOORD0) : SV_Target { return float4(uv, 0, 1); }
        --- c.frag
        float4 main(float2 uv : TEXCOORD0) : SV_Position { return float4(uv, 0, 1); }"#,
    );
    let expected =
        json!([["a.mesh.hlsl", "mesh"], ["a.task.hlsl", "task"], ["b.frag", "fragment"], ["c.frag", "vertex"]]);
    assert_eq!(built(&project, &["shader", "stage"]), expected);
}

#[test]
fn a_glob_takes_an_extension_in_capitals_like_any_other() {
    let project = Project::new(
        "--- shaderd.toml\n[[shader]]\nsource = 's/*'
        --- s/a.HLSL\n[numthreads(1, 1, 1)] void main() {}
        --- s/b.Frag\n#version 450\nvoid main() {}",
    );
    assert_eq!(built(&project, &["shader", "stage"]), json!([["s/a.HLSL", "compute"], ["s/b.Frag", "fragment"]]));
    project.run("glslc -c s/b.Frag").fails(1, &[]);
}

#[test]
fn a_pragma_gives_each_variant_of_glsl_its_stage_also_from_a_header() {
    let project = Project::new(
        r#"--- shaderd.toml
        [[shader]]
        source = "*.glsl"
        axes.VERTEX = [0, 1]
        --- a.glsl
        #version 450
        #include "stage.h"
        void main() {}
        --- stage.h
        #if VERTEX
        #pragma shader_stage(vertex)
        #else
        #pragma shader_stage(fragment)
        #endif
        --- header.glsl
        #if 0
        #pragma shader_stage(compute)
        #endif
        --- of_compute.glsl
        #pragma shader_stage(compute)"#,
    );
    assert_eq!(built(&project, &["permutation/VERTEX", "stage"]), json!([["0", "fragment"], ["1", "vertex"]]));
    project.edit("stage.h", "(fragment)", "(compute)");
    assert_eq!(project.layout("a.glsl")["stage"], "compute");
    project.edit("a.glsl", "void", "#pragma shader_stage(vertex)\nvoid");
    project.run("build").fails(2, &["conflicting stages"]);
    project.write("a.glsl", "#version 450\n#pragma shader_stage(vert)\nvoid main() {}\n");
    project.run("build").fails(2, &["invalid stage"]);
    project.write("a.glsl", "#version 450\nvoid main() {}\n#pragma shader_stage(vertex)\n");
    project.run("build").fails(2, &["must appear before"]);
}

#[test]
fn a_comment_that_ends_in_a_backslash_hides_nothing_that_the_compiler_sees() {
    let project = Project::new(
        r#"--- shaderd.toml
        [[shader]]
        source = "*.{slang,wgsl}"
        --- a.slang
        // /__\

        [shader("compute")] [numthreads(1, 1, 1)] void cs() {}
        --- b.wgsl
        // /__\
        @compute @workgroup_size(1) fn cs() {}"#,
    );
    assert_eq!(built(&project, &["shader", "entry"]), json!([["a.slang", "cs"], ["b.wgsl", "cs"]]));
}

#[test]
fn a_file_that_a_glob_can_no_longer_understand_fails_and_keeps_its_outputs() {
    let project = Project::new(
        r#"--- shaderd.toml
        [[shader]]
        name = "{stem}_{entry}"
        source = "*.{slang,wgsl}"
        --- a.slang
        #include "kernel.h"
        --- kernel.h
        [numthreads(1, 1, 1)] void cs() {}
        --- b.wgsl
        @compute @workgroup_size(1) fn cs() {}
        --- gone.wgsl
        @compute @workgroup_size(1) fn cs() {}"#,
    );
    project.build(compiled(3).changed(3));
    project.remove("kernel.h");
    project.remove("gone.wgsl");
    project.edit("b.wgsl", "fn", "fun");
    let errors = project.build(compiled(0).failed(2))["diagnostics"].clone();
    assert_eq!(rows(&errors, &["severity", "file"]), json!([["error", "a.slang"], ["error", "b.wgsl"]]));
    assert!(errors[0]["message"].as_str().unwrap().contains("kernel.h"), "{errors}");
    assert_eq!(rows(&project.clean_build().1["diagnostics"], &["severity"]), json!([["warning"], ["warning"]]));
    assert_eq!(rows(&project.index().into(), &["shader", "stale"]), json!([["a_cs", true], ["b_cs", true]]));

    project.edit("b.wgsl", "fun", "fn");
    project.write("kernel.h", "float helper() { return 1; }\n");
    assert_eq!(project.build(compiled(0))["diagnostics"], json!([]));
    project.assert_outputs_are_clean();
}

#[test]
fn a_bracket_or_comment_that_is_left_open_never_removes_outputs_in_silence() {
    let hlsl = "[numthreads(1, 1, 1)] void cs() {}";
    let wgsl = "@compute @workgroup_size(1) fn cs() {}";
    let wesl = format!("@if(!A) {wgsl}");
    let slips = ["void f() {", "void f(", "float a[", "/*"];
    for (name, settings, text, slips) in [
        ("a.slang", "", hlsl, &slips[..]),
        ("a.hlsl", "", hlsl, &slips),
        ("a.hlsl", "compiler = 'glslang'", hlsl, &slips),
        ("a.wgsl", "", wgsl, &["/*"]),
        ("a.wesl", "", &wesl, &["/*"]),
    ] {
        let project =
            Project::new(&format!("--- shaderd.toml\n[[shader]]\nsource = 'a.*'\n{settings}\n--- {name}\n{text}"));
        project.build(compiled(1).changed(1));
        for slip in slips {
            project.write(name, format!("{slip}\n{text}\n"));
            let summary = project.run("build --json").json();
            assert_eq!(summary["diagnostics"][0]["file"], name, "{slip} {summary}");
            assert_eq!(rows(&project.index().into(), &["stale"]), json!([[true]]), "{name} {slip}");
        }
    }
}

#[test]
fn a_variant_whose_branch_leaves_a_bracket_open_fails() {
    let project = Project::new(
        "--- shaderd.toml\n[[shader]]\nsource = 'a.slang'\naxes.A = [0, 1]\n--- a.slang
        void helper() {
        #if A
        }
        #endif
        [numthreads(1, 1, 1)] void cs() {}",
    );
    project.build(compiled(2).changed(1).failed(1));
}

#[test]
fn slang_finds_those_in_namespaces_and_in_other_files_of_the_module() {
    let project = Project::new(
        r#"--- shaderd.toml
        [[shader]]
        source = "*.slang"
        --- a.slang
        module a;
        __include more;
        namespace passes { [numthreads(1, 1, 1)] void blur() {} }
        --- more.slang
        implementing a;
        [shader("vertex")] float4 vs() : SV_Position { return 1; }"#,
    );
    assert_eq!(built(&project, &["entry", "stage"]), json!([["passes.blur", "compute"], ["vs", "vertex"]]));
}
