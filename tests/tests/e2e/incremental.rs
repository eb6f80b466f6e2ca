//! An edit costs what it changed, and gives what a clean build gives.

use shaderd_tests::{Compiles, Project, Run, Server, check_promise, compiled, tools};

use crate::team::TeamCounts;
use crate::{one_shader, team};

/// `USE` picks the one variant of three that calls `helper`.
pub fn with_helper() -> Project {
    Project::new(
        r#"
        --- shaderd.toml
        [[shader]]
        source = "shaders/a.frag"
        axes = { USE = [0, 1, 2] }
        --- shaders/a.frag
        #version 450
        #extension GL_KHR_cooperative_matrix : enable
        #extension GL_KHR_memory_scope_semantics : enable
        layout(location = 0) out vec4 color;
        layout(binding = 0) uniform sampler2D maps[];
        #if USE == 2
        const bool bias = true;
        #else
        const float bias = 0.5;
        #endif
        #include "lib.glsl"
        void main() {
        color = vec4(USE) + texture(maps[1], vec2(0));
        #if USE == 1
        color.x = helper(color.y);
        #endif
        }
        --- shaders/lib.glsl
        float helper(float x) {
        float doubled = x * 2.0;
        return max(doubled, 1.0);
        }
        "#,
    )
}

#[test]
fn an_edit_to_a_function_is_compiled_only_for_its_callers() {
    let project = with_helper();
    project.build(compiled(3).changed(3));
    project.edit("shaders/lib.glsl", "2.0", "3.0");
    project.build(compiled(1).changed(1));
    project.assert_outputs_are_clean();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn an_edit_costs_no_more_after_a_pull_a_farm_or_another_checkouts_build() {
    let team_cache = Server::ours(|command| command);
    let build_farm = Server::buildbox(None);
    let first = with_helper();
    team::build(&first, &[("CACHE", &team_cache.url)], TeamCounts { compiled: 3, pulled: 0, warnings: 0 });

    let pulled = with_helper();
    team::build(&pulled, &[("CACHE", &team_cache.url)], TeamCounts { compiled: 0, pulled: 3, warnings: 0 });
    let farmed = with_helper();
    farmed.write("shaderd.toml", farmed.read("shaderd.toml") + "[remote]\nlocal = false\njobs = 1\n");
    assert_eq!(
        team::build(&farmed, &[("EXECUTOR", &build_farm.url)], TeamCounts { compiled: 3, pulled: 0, warnings: 0 })["remote_compiles"],
        3
    );
    let mut beside_first = with_helper();
    beside_first.cache = first.cache.clone();
    beside_first.build(compiled(0).changed(3));

    for project in [pulled, farmed, beside_first] {
        project.edit("shaders/lib.glsl", "2.0", "3.0");
        project.build(compiled(1).changed(1));
        project.assert_outputs_are_clean();
        let explained = project.run("explain shaders/a.frag -D USE=1 --json").success().json();
        assert!(project.cache == first.cache || explained["reasons"][0] == "`shaders/lib.glsl` changed", "{explained}");
    }
}

#[test]
fn a_lowered_macro_limit_holds_for_a_result_that_is_cached() {
    let project = one_shader("defines.SUM = '1 + 1 + 1 + 1'", "SUM + SUM");
    project.build(compiled(1).changed(1));
    project.write("shaderd.toml", project.read("shaderd.toml") + "[limits]\nmacro_tokens = 5\n");
    project.run("build").fails(1, &["macros expand to more than 5 tokens"]);
}

#[test]
fn an_error_in_an_uncalled_function_is_reported_just_where_a_clean_build_has_it() {
    let project = with_helper();
    project.build(compiled(3).changed(3));
    for (statement, failed) in [("oops;", 3), ("x += bias;", 1), ("helper(x);", 3)] {
        project.edit("shaders/lib.glsl", "return", &format!("{statement} return"));
        let summary = project.run("build --json").json();
        assert_eq!(
            (&summary["failed"], &summary["diagnostics"]),
            (&failed.into(), &project.clean_build().1["diagnostics"]),
            "{statement}"
        );
        project.edit("shaders/lib.glsl", &format!("{statement} "), "");
    }
}

#[test]
fn an_uncalled_function_that_leaves_a_trace_is_compiled() {
    let project = with_helper();
    project.edit("shaders/lib.glsl", "float helper", "#define INDIRECTLY maps[5]\nfloat helper");
    project.build_with("--optimize none", compiled(3).changed(3));
    let statements = [
        "texture(maps[7], vec2(0));",
        "texture(INDIRECTLY, vec2(0));",
        "gl_FragDepth = x;",
        "coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> m;",
    ];
    for statement in statements {
        project.edit("shaders/lib.glsl", "return", &format!("{statement} return"));
        project.build_with("--optimize none", compiled(3).changed(3));
        project.edit("shaders/lib.glsl", &format!("{statement} "), "");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc")]
fn graphics_code_that_is_never_called_is_skipped_and_the_code_is_still_glslcs() {
    let project = Project::new("--- shaderd.toml\n[[shader]]\nname = 'a'\nsource = 'a.frag'\noptimize = 'none'");
    let source = |statement: &str| {
        format!(
            "#version 460
            #define VEC(n) vec##n
            layout(location = 0) out vec4 color;
            layout(binding = 0) uniform sampler2D map;
            layout(binding = 3, r32ui) uniform uimage2D counts;
            layout(binding = 4) uniform samplerCubeArray probes;
            layout(binding = 5) uniform sampler2DMS samples;
            layout(binding = 6) buffer Data {{ uint total; }};
            void unused(vec2 uv) {{ {statement}; }}
            void main() {{ color = VEC(4)(1); }}\n"
        )
    };
    project.write("a.frag", source("uv = uv"));
    project.build(compiled(1).changed(1));
    let statements = [
        "color = texture(map, uv) + textureGrad(map, uv, uv, uv) + textureGatherOffset(map, uv, ivec2(uv))",
        "uv = dFdx(uv) + dFdyFine(uv) + fwidthCoarse(uv) + textureQueryLod(map, uv)",
        "uv = vec2(textureSize(map, 0) + imageSize(counts) + textureQueryLevels(map) + textureSamples(samples))",
        "color = textureLod(probes, color, 1.0) + texelFetch(samples, ivec2(uv), 2)",
        "imageStore(counts, ivec2(0), imageLoad(counts, ivec2(1)) + imageAtomicAdd(counts, ivec2(2), 1u))",
        "atomicMax(total, 1u); memoryBarrier()",
        "if (gl_FrontFacing) discard; uv = gl_FragCoord.xy + gl_PointCoord",
    ];
    for statement in statements {
        project.write("a.frag", source(statement));
        assert_eq!(project.run("build --json").success().json()["compiled"], 0, "{statement}");
        let mut glslc = tools::command("glslc");
        let theirs = Run::of(glslc.args(["--target-env=vulkan1.2", "a.frag", "-o", "-"]).current_dir(&project.root));
        assert!(project.get("a")[12..] == theirs.success().stdout[12..], "{statement}");
    }
}

#[test]
fn random_edits_give_what_a_clean_build_gives() {
    for seed in 0..crate::rounds(3) as u64 {
        let project = Project::example("lit");
        // A dozen variants, for speed. `scripts/bench promise` is the long mode.
        project.edit("shaderd.toml", "ALBEDO_MAP = [false, true]\nLIGHTS = [2, 1, 4]", "LIGHTS = [2]");
        project.edit("shaderd.toml", "FOG = [false, true]\nTONEMAP = [\"ACES\", \"REINHARD\", \"NONE\"]", "");
        let Compiles { incremental, clean } = check_promise(&project, None, seed, 30);
        assert!(incremental < clean, "{incremental} {clean}");
    }
}
