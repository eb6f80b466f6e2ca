//! Nothing is left over from an earlier state of the sources: no result of a shortcut, no entry, no pack and no blob.

use shaderd_tests::{Lines, Project, compiled, files_under, symlink};

use crate::{storing, two_shaders, with_variants};

/// The outputs, and whether each variant fails.
#[track_caller]
fn assert_as_clean(project: &Project, failed: u64) {
    let (summary, (_, clean)) = (project.run("build --json -j1").json(), project.clean_build());
    assert_eq!((&summary["failed"], &summary["diagnostics"]), (&failed.into(), &clean["diagnostics"]));
    if failed == 0 {
        project.assert_outputs_are_clean();
    }
}

#[test]
fn a_module_that_imports_one_by_a_name_that_only_slang_knows_is_not_kept() {
    let project = Project::new(
        r#"--- shaderd.toml
        shader = [{ name = "lit", source = "lit.slang", axes.LIGHTS = [1, 2, 4, 8] }]
        --- lit.slang
        import core.config;
        import render.lights;
        [shader("fragment")] float4 main() : SV_Target { return shade(); }
        --- render/lights.slang
        import core.config;
        cbuffer Lights { float4 lights[kLights]; float4 ambient; }
        float4 shade() { return ambient + lights[0]; }
        --- core/config.slang
        static const int kLights = LIGHTS;"#,
    );
    project.build_with("-j1", compiled(4).changed(4));
    for lights in [1, 2, 4, 8] {
        assert_eq!(
            project.layout(&format!("lit -D LIGHTS={lights}"))["bindings"][0]["block"]["members"][1]["offset"],
            16 * lights
        );
    }
}

#[test]
fn a_warning_in_a_file_that_is_both_a_shader_and_an_import_reaches_the_importer() {
    let project = Project::new(
        r#"--- shaderd.toml
        shader = [{ source = "common.slang" }, { source = "step.slang", warnings_as_errors = true }]
        --- step.slang
        import common;
        [shader("compute")] [numthreads(1, 1, 1)] void main() { cells[0] += start(); }
        --- common.slang
        RWStructuredBuffer<float> cells;
        float start() { return 1; }
        [shader("compute")] [numthreads(1, 1, 1)] void clear() { cells[0] = 0; }"#,
    );
    project.run("build -j1").success();
    project.write("common.slang", project.read("common.slang") + "#if USE_FOG\n#endif\n");
    project.run("build -j1 common.slang").success();
    assert_as_clean(&project, 1);
}

#[test]
fn a_comment_can_move_code_out_of_reach_of_an_imports_pragma() {
    let project = Project::new(
        r#"--- shaderd.toml
        shader = [{ source = "main.slang", warnings_as_errors = true }]
        --- main.slang
        // Adds up two numbers for the first cell.
        import vendor;
        int mine() { int value = 2.5; return value; }
        RWStructuredBuffer<int> cells;
        [shader("compute")] [numthreads(1, 1, 1)] void main() { cells[0] = whole() + mine(); }
        --- vendor.slang
        #pragma warning(push)
        #pragma warning(disable : 30081)
        int whole() { int value = 1.5; return value; }
        #pragma warning(pop)"#,
    );
    assert_as_clean(&project, 0);
    project.edit("main.slang", "import", &format!("// {}\nimport", "and so on ".repeat(9)));
    assert_as_clean(&project, 1);
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs DXC")]
fn a_word_of_a_pragma_may_be_a_macro_for_dxc() {
    let project = Project::new(
        "--- shaderd.toml
        targets.vk.compiler = 'dxc'
        shader = [{ source = 'read.hlsl' }]
        --- read.hlsl
        #pragma pack_matrix(row_major)
        cbuffer Frame : register(b0) { float3x4 view; };
        RWStructuredBuffer<float> cells : register(u1);
        [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { cells[0] = view[id.x][1]; }",
    );
    if cfg!(windows) {
        project.edit("shaderd.toml", "compiler = 'dxc'", "format = 'dxil'");
    }
    project.build(compiled(1).changed(1));
    project.edit("read.hlsl", "#pragma", "#define row_major column_major\n#pragma");
    project.build(compiled(1).changed(1));
    project.assert_outputs_are_clean();
}

#[test]
fn a_reserved_macro_passes_in_a_forced_header_and_not_in_an_included_one() {
    let project = crate::one_shader("force_include = ['prelude.glsl']", "1");
    project.write("prelude.glsl", "#define GL_FRAGMENT_SHADER 1\n");
    project.build(compiled(1).changed(1));
    project.edit("shaderd.toml", "force_include", "#");
    project.edit("a.comp", "layout", "#include \"prelude.glsl\"\nlayout");
    assert_as_clean(&project, 1);
}

#[test]
fn an_uncalled_function_that_names_a_coherent_reference_changes_the_memory_model() {
    let project = crate::one_shader("", "1");
    let declarations = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node { float value; };
        coherent Node node;
        float unused(float x) { return x; }\nlayout";
    project.edit("a.comp", "layout", declarations);
    project.build(compiled(1).changed(1));
    project.edit("a.comp", "return x;", "if (x > 0) { float node = x; return node; } return node.value;");
    assert_as_clean(&project, 0);
}

#[test]
fn a_shader_that_a_glob_has_built_fails_once_it_is_broken() {
    let project = Project::new(
        r#"--- shaderd.toml
        shader = [{ source = "*.hlsl" }]
        --- a.hlsl
        [shader("pixel")] float4 shade() : SV_Target { return 0.5; }
        --- b.hlsl
        [shader("pixel")] float4 shade() : SV_Target { return 1; }"#,
    );
    project.build(compiled(2).changed(2));
    project.edit("a.hlsl", "[shader", "/* tuned\n[shader");
    for command in ["build", "build --no-daemon", "pack"] {
        project.run(command).fails(1, &["a.hlsl", "was built before"]);
    }
    assert!(project.index()[0]["stale"] == true && !project.out("spirv.pack").exists());
    project.run("build b.hlsl").success();
    project.remove("build/shaders/spirv/a.hlsl.shade.spv");
    assert_as_clean(&project, 0);
    project.edit("shaderd.toml", " }", ", ignore = 'a.hlsl' }");
    assert_as_clean(&project, 0);
}

#[test]
fn a_partial_build_lists_no_file_that_is_gone() {
    let project = two_shaders();
    for (gone, flag) in [("build", ""), ("build/shaders/spirv/a.spv", ""), ("build/shaders/spirv/a.spv", "--no-daemon")]
    {
        project.run("build").success();
        project.remove(gone);
        project.run(&format!("build b {flag}")).success();
        assert_eq!(crate::rows(&project.index().into(), &["shader"]), serde_json::json!([["b"]]));
        assert_eq!(project.outputs().len(), 3);
    }
}

#[test]
fn packs_and_blobs_go_with_their_targets_and_shaders() {
    let project = two_shaders();
    project.write("src/deep/c.comp", storing("3"));
    project.write(
        "shaderd.toml",
        project.read("shaderd.toml").replace("name =", "#") + "[targets]\nold = {}\nkept = {}\n",
    );
    let other = crate::one_shader("", "1");
    let mut theirs = other.command("pack -o");
    shaderd_tests::Run::of(theirs.arg(project.path("packs")).env("SHADERD_DATA_DIR", &project.data)).success();
    let names = |folder: &str| Vec::from_iter(files_under(&project.path(folder)).into_keys());
    project.run("pack -o packs").success();
    project.run("blobs -o blobs --target kept").success();
    project.run("blobs -o blobs --target kept --headers").success();
    project.run("pack -o packs --target kept").success();
    assert_eq!(names("packs"), ["kept.pack", "old.pack", "spirv.pack"]);

    project.edit("shaderd.toml", "old = {}", "");
    project.remove("src/deep");
    project.remove("src/b.comp");
    project.write("blobs/src/b.comp.spirv", "mine now");
    project.run("pack -o packs").success();
    project.run("blobs -o blobs").success();
    project.run("blobs -o blobs --headers").success();
    assert_eq!(names("packs"), ["kept.pack", "spirv.pack"]);
    assert_eq!(names("blobs"), ["src/a.comp.spirv", "src/a.comp.spirv.h", "src/b.comp.spirv"]);
    assert!(!project.path("blobs/src/deep").exists());
}

#[test]
fn the_blob_of_a_shader_that_is_built_on_demand_stays_until_that_is_gone() {
    let project = two_shaders();
    let manifest = project.read("shaderd.toml");
    project.write("rare.comp", storing("9"));
    project.write("shaderd.toml", format!("{manifest}[[shader]]\nsource = 'rare.comp'\non_demand = true\n"));
    project.get("rare.comp");
    for command in ["usage -o used.json", "blobs -o blobs --usage used.json", "blobs -o blobs"] {
        project.run(command).success();
    }
    assert!(project.path("blobs/rare.comp.spirv").exists());
    project.write("shaderd.toml", manifest);
    project.run("blobs -o blobs").fails(0, &["removed", "rare.comp.spirv"]);
}

#[test]
#[cfg_attr(windows, ignore = "Wine makes no links")]
fn an_option_that_names_a_link_updates_the_file_behind_it() {
    let project = with_variants(2);
    for (command, name) in [("pack -o", "a.pack"), ("report -o", "a.html"), ("build --depfile", "a.d")] {
        symlink(format!("game/{name}"), project.path(name)).unwrap();
        for _ in 0..2 {
            project.run(&format!("{command} {name}")).success();
            assert!(project.path(name).is_symlink() && project.path(name).metadata().unwrap().len() > 3);
            project.write(&format!("game/{name}"), "old");
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine makes no links")]
fn supplied_text_hides_its_file_by_every_path() {
    use shaderd_client::{Reloader, Supplied, VariantName};
    let project = two_shaders();
    project.rename("lib", "real");
    symlink("real", project.path("lib")).unwrap();
    let reloader = Reloader::open(project.config()).unwrap();
    let seven = crate::one_shader("", "7").get("a");
    for path in ["real/value.glsl", "lib/value.glsl", "../project/real/value.glsl"] {
        let header = Supplied::default().file(path, "#define VALUE 7\n");
        assert!(reloader.get_with(&VariantName::new("a"), &header).unwrap().code == seven, "{path}");
    }
}

#[test]
fn packs_of_two_configurations_take_turns_at_one_folder() {
    let project = with_variants(60);
    project.edit("a.comp", "= N", "= N + K");
    let pack = |k: u32, name: &str| project.command(&format!("pack --define K={k} -o {name}{k}.pack"));
    for k in [1, 2] {
        shaderd_tests::Run::of(&mut pack(k, "right")).success();
    }
    for _ in 0..crate::rounds(12) {
        let both = [1, 2].map(|k| Lines::spawn(pack(k, "raced").stderr(std::process::Stdio::null())));
        for (k, mut running) in (1..).zip(both) {
            assert!(running.child.wait().unwrap().success());
            let [raced, right] =
                ["raced", "right"].map(|name| fs_err::read(project.path(&format!("{name}{k}.pack"))).unwrap());
            assert!(raced == right);
        }
    }
}
