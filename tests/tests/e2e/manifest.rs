use serde_json::{Value, json};
use shaderd_tests::{Project, compiled};

use crate::{one_shader, storing, two_shaders};

fn artifacts(project: &Project) -> Vec<String> {
    project.index().iter().map(|entry| entry["artifact"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn axes_make_variants_and_exclusions_remove_them() {
    let project = one_shader(
        "axes = { Q = ['LOW', 'HIGH'], S = [false, true] }\nexclude = [{ Q = 'LOW', S = true }]",
        "0;\n#if Q_HIGH\ndata += 10;\n#endif\n#ifdef S\ndata += S;\n#endif\n",
    );
    project.build(compiled(3).changed(3));
    assert_eq!(
        artifacts(&project),
        ["spirv/a.Q-HIGH.S-false.spv", "spirv/a.Q-HIGH.S-true.spv", "spirv/a.Q-LOW.S-false.spv"]
    );
    let entry = &project.index()[1];
    assert_eq!(entry["permutation"], json!({"Q": "HIGH", "S": "true"}));
    assert_eq!(entry["digest"], blake3::hash(&project.get("a -D Q=HIGH -D S=true")).to_hex().as_str());
    assert_eq!(project.get("a"), project.outputs()["spirv/a.Q-LOW.S-false.spv"]);

    project.run("get a -D S=true").fails(2, &["excludes Q=LOW with S=true"]);
    project.run("get a -D Q=HIHG").fails(2, &["unknown Q value `HIHG`", "`HIGH`"]);
    project.run("get a -D R=1").fails(2, &["unknown axis `R`", "`Q`, `S`"]);
    project.run("get b").fails(2, &["unknown shader `b`"]);
}

#[test]
fn later_defines_win_and_overrides_come_before_the_axis() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        project.defines = { A = 1, B = 1, C = 1, D = 1, GONE = 1 }
        targets.vk.defines = { B = 2, C = 2, D = 2 }
        [[shader]]
        name = "a"
        source = "a.comp"
        defines = { C = 3, D = 3, GONE = false }
        axes = { D = [4] }
        "#,
    );
    project.write("a.comp", storing("A * 1000 + B * 100 + C * 10 + D") + "#ifdef GONE\n#error\n#endif\n");
    assert_eq!(project.get("a"), one_shader("", "1234").get("a"));
    assert_eq!(project.get("a --define C=9 --define D=9"), one_shader("", "1294").get("a"));
    for misspelt in ["-D C=9", "-DC=9"] {
        project.run(&format!("build {misspelt}")).fails(2, &["use '--define NAME[=VALUE]'"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn configurations_with_different_out_live_side_by_side() {
    let project = two_shaders();
    project.write("other/outer.glsl", "#define VALUE 5\n");
    project.build(compiled(2).changed(2));
    // From a subfolder, paths on the command line start there.
    shaderd_tests::Run::of(
        project.command("build --out ../debug -I ../other --optimize none").current_dir(project.path("src")),
    )
    .success();
    assert!(shaderd_tests::tools::disassemble(&project.path("debug/spirv/a.spv")).contains("%int_5"));
    project.build(compiled(0));
    project.build_with("--out debug -I other --optimize none", compiled(0));
}

#[test]
fn targets_share_a_parse_and_can_be_built_alone() {
    let project =
        one_shader("[targets.fast]\n[targets.plain]\noptimize = 'none'\n[targets.old]\nenv = 'vulkan1.0'", "1");
    project.build_with("--target plain", compiled(1).changed(1));
    project.build(compiled(2).changed(2));
    assert_eq!(artifacts(&project), ["fast/a.spv", "old/a.spv", "plain/a.spv"]);
    project.run("get a").fails(2, &["more than one target", "fast, plain, old"]);
    project.run("build --target fats").fails(2, &["unknown target `fats`", "`fast`"]);
}

#[test]
fn globs_skip_headers_ignored_files_and_explicit_paths() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        [[shader]]
        source = "s/**"
        ignore = ["**/wip_*"]
        output = "{dir}/{stem}.{stage}.spv"
        [[shader]]
        name = "own"
        source = "./s/explicit.comp"
        --- s/header.glsl
        not a shader
        --- s/wip_a.comp
        broken
        --- s/deep/pragma.glsl
        #version 450
        #pragma shader_stage(vertex)
        void main() {}
        "#,
    );
    for file in ["s/a.comp", "s/explicit.comp", "s/.hidden.comp", "s/a.comp~"] {
        project.write(file, storing("1"));
    }
    project.build(compiled(2).changed(3));
    assert_eq!(artifacts(&project), ["s/a.compute.spv", "s/deep/pragma.vertex.spv", "spirv/own.spv"]);
    project.write("s/later.comp", storing("2"));
    project.build(compiled(1).changed(1));
}

#[test]
fn paths_stay_short_distinct_and_inside_out() {
    let long = "1 + ".repeat(200);
    let project = one_shader(&format!("axes = {{ V = ['{long}1', '{long}2', '4/2', '4*2'] }}"), "V");
    project.edit("shaderd.toml", "name = 'a'", "name = '../../escape'");
    project.build(compiled(4).changed(4));
    for path in artifacts(&project) {
        assert!(path.starts_with("spirv/__/__/escape.V-") && path.len() < 130, "{path}");
    }
}

#[test]
fn bad_manifests_name_the_line_the_cause_and_the_remedy() {
    let project = one_shader("", "1");
    for (settings, phrases) in [
        ("optimise = 'size'", &["shaderd.toml:4:1", "unknown key `optimise`", "did you mean `optimize`?"][..]),
        ("optimize = 'fast'", &["shaderd.toml:4", "`performance`, `size`, `none`"]),
        ("env = 'vulkan1.9'", &["shaderd.toml:4", "unknown value `vulkan1.9`"]),
        ("stage = 'fragmnt'", &["unknown stage `fragmnt`", "`fragment`"]),
        ("targets = ['vk']", &["unknown target `vk`", "`spirv`"]),
        ("axes = { A = [] }", &["`A` has no values"]),
        ("axes = { A = [1, 1] }", &["`1` twice"]),
        ("axes = { A = [1] }\nexclude = [{ B = 1 }]", &["shaderd.toml:5", "unknown axis `B`"]),
        ("axes = { A = [1] }\nexclude = [{ A = 2 }]", &["unknown A value `2`"]),
        ("shared_axes = ['A']", &["unknown shared axis `A`"]),
        (
            "axes = { A = [1, 2] }\noutput = 'x.spv'",
            &["a A=1 (spirv) and a A=2 (spirv) would both be written to `x.spv`"],
        ),
        ("output = '../x.spv'", &["must stay under the output folder"]),
        ("output = 'index.json'", &["can't be written to `index.json`"]),
        ("output = '{file}'\n[project]\nout = '.'", &["over the source `a.comp`"]),
        ("output = '{stme}'", &["did you mean `stem`?"]),
        ("[[shader]]\nname = 'a'\nsource = 'a.comp'", &["already taken", "line 1"]),
        ("[[shader]]\nsource = 'b.comp'", &["shaderd.toml:5", "`b.comp` does not exist"]),
        #[cfg(target_os = "linux")]
        ("[[shader]]\nsource = 'A.comp'", &["the file is `a.comp`"]),
        ("[[shader]]\nsource = 'shaderd.toml'", &["cannot tell the stage", "stage = "]),
        ("[[shader]]\nname = 'b'", &["missing key `source`"]),
        ("[[program]]\nname = 'p'\nshaders = ['b']", &["unknown shader `b`"]),
        ("defines = { A = ", &["shaderd.toml:4"]),
        ("defines = ['A']", &["expected a table, but found a list", "`{ NAME = 1 }`"]),
        ("axes = { A = 2 }", &["expected a list, but found integer `2`", "`[1]`"]),
        ("[program]\nname = 'p'", &["`program` is a list of tables", "write `[[program]]`"]),
        ("[[targets]]", &["write `[targets]`"]),
        ("[[targets.vk]]\nformat = 'msl'", &["`targets.vk` is a single table", "write `[targets.vk]`"]),
        ("[[project]]\nout = 'o'", &["write `[project]`"]),
        ("[[shaders]]", &["did you mean `shader`?"]),
        ("exclude = { A = 1 }", &["expected a list, but found a table", "`[{ A = 1 }]`"]),
        ("optimize = true", &["expected a string"]),
        ("glsl_version = '450'", &["expected a whole number, but found string"]),
        ("[[shader]]\nsource = \"lib\\sky.comp\"", &["shaderd.toml:5", "single quotes"]),
        ("[[shader]]\nsource = \"lib\\util.comp\"", &["shaderd.toml:5", "single quotes"]),
        ("[[shader]]\nsource = \"lib\\tone.comp\"", &["`lib\\tone.comp` does not exist", "single quotes"]),
    ] {
        project.write("shaderd.toml", format!("[[shader]]\nname = 'a'\nsource = 'a.comp'\n{settings}"));
        project.run("build").fails(2, phrases);
    }
    let summary: Value = project.run("build --json").fails(2, &[]).json();
    assert_eq!(summary["diagnostics"][0]["file"], "shaderd.toml");
    project.remove("shaderd.toml");
    project.run("build").fails(2, &["no shaderd.toml", "shaderd init"]);
}

#[test]
fn a_target_that_is_named_as_another_format_is_warned_of_unless_it_gives_its_own() {
    let project = one_shader("[targets.msl]", "1");
    project.run("build").fails(0, &["warning: the target `msl` is built as SPIR-V", "`format = \"msl\"`"]);
    project.edit("shaderd.toml", "[targets.msl]", "[targets.spirv]\n[targets.vk]\n[targets.msl]\nformat = 'spirv'");
    assert_eq!(project.run("build --json").success().json()["diagnostics"], json!([]));
}

#[test]
fn a_backslash_that_toml_takes_for_an_escape_in_a_folder_is_warned_of() {
    let project = one_shader("include = [\"lib\\new\"]", "1");
    project
        .run("build")
        .fails(0, &["warning: the manifest's folder `lib\\new` has a control character", "single quotes"]);
}

#[test]
fn too_many_variants_are_refused_but_can_be_built_on_demand() {
    let axes: String = (0..100).map(|axis| format!("axes.A{axis} = [0, 1]\n")).collect();
    let project = one_shader(&axes, "A7 + 2 * A99");
    project.run("build").fails(2, &["the limit is 1000000", "on_demand", "limits.variants"]);

    project.edit("shaderd.toml", "source", "on_demand = true\nsource");
    assert_eq!(project.build(compiled(0))["variants"], 0);
    assert_eq!(project.get("a -D A7=1 -D A99=1"), one_shader("", "3").get("a"));
}

#[test]
fn size_limits_are_named_and_can_be_raised() {
    let project = one_shader("[limits]\nsource_mib = 1", "1");
    project.write("a.comp", storing("1") + &" ".repeat(1 << 20));
    project.run("build").fails(1, &["larger than 1 MiB", "limits.source_mib"]);
    project.edit("shaderd.toml", "source_mib = 1", "source_mib = 2\nartifact_mib = 0");
    project.run("build").fails(1, &["limits.artifact_mib"]);
    project.edit("shaderd.toml", "artifact_mib = 0", "");
    project.build(compiled(0).changed(1));
}

#[test]
fn only_lists_the_permutations_that_exist() {
    let axes = "axes = { A = [0, 1, 2], B = [0, 1] }";
    let project = crate::one_shader(
        &format!("{axes}\nonly = [{{ A = 0 }}, {{ A = [1, 2], B = 1 }}]\nexclude = [{{ A = 2 }}]"),
        "A",
    );
    project.run("build").success();
    let built = crate::rows(&project.index().into(), &["permutation/A", "permutation/B"]);
    assert_eq!(built, serde_json::json!([["0", "0"], ["0", "1"], ["1", "1"]]));
    for (only, cause) in
        [("[]", "an empty `only`"), ("[{ C = 1 }]", "unknown axis `C`"), ("[{ A = 3 }]", "unknown A value")]
    {
        crate::one_shader(&format!("{axes}\nonly = {only}"), "A").run("build").fails(2, &[cause]);
    }
}
