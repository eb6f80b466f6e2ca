use serde_json::json;
use shaderd_tests::{Project, Run, compiled, tools};

use crate::{one_shader, storing, two_shaders};

#[test]
fn init_finds_shaders_and_their_include_folders() {
    let project = two_shaders();
    project.run("init").fails(2, &["already exists"]);
    project.remove("shaderd.toml");
    project.write("[top] é/c.comp.glsl", storing("3"));
    project.write("target/copy.comp", "not ours");
    project.run("init").fails(0, &["3 shaders"]);
    assert!(project.read("shaderd.toml").contains(r#"include = ["lib"]"#));
    project.build(compiled(3).changed(3));

    let empty = Project::new("");
    empty.run("init").success();
    assert_eq!(empty.build(compiled(0))["diagnostics"][0]["severity"], "warning");
}

#[test]
fn explain_gives_keys_dependencies_and_the_reason() {
    let project = two_shaders();
    project.build_with("--no-daemon", compiled(2).changed(2));
    let explain = |flags: &str| project.run(&format!("explain a --json {flags}")).success().json();
    let first = explain("");
    assert_eq!(first["reasons"], json!(["this checkout had not compiled it before"]));
    assert_eq!(first["dependencies"][1], json!({"path": "src/outer.glsl", "digest": ""}));

    project.edit("lib/value.glsl", "1", "7");
    project.build(compiled(1).changed(1));
    let second = explain("");
    assert_eq!(second["reasons"], json!(["`lib/value.glsl` changed"]));
    assert_eq!([&second["keys"][0]["step"], &second["keys"][1]["step"]], ["preprocessed", "intermediate"]);
    assert_ne!(second["keys"][0]["key"], first["keys"][0]["key"]);

    let debug = explain("--debug");
    assert_eq!(
        (&debug["keys"][0]["step"], &debug["reasons"]),
        (&json!("direct"), &json!(["its compiler or options changed"]))
    );
    assert!(project.run("explain a").success().text().contains("(not there)       src/outer.glsl"));
}

#[test]
fn explain_compares_each_configuration_with_its_own_last_compile() {
    let configurations = ["", "--debug --out debug", "--define EXTRA=1 --out extra"];
    let project = two_shaders();
    project.edit("lib/value.glsl", "1", "(1 + EXTRA)");
    project.write("shaderd.toml", project.read("shaderd.toml").replace("[project]", "[project]\ndefines.EXTRA = 0"));
    let build_all = || {
        for flags in configurations {
            project.run(&format!("build {flags}")).success();
        }
    };
    build_all();
    project.edit("lib/value.glsl", "1", "7");
    build_all();
    for flags in configurations {
        let explained = project.run(&format!("explain a --json {flags}")).success().json();
        assert_eq!(explained["reasons"], json!(["`lib/value.glsl` changed"]), "{flags}");
    }
}

#[test]
fn a_usage_list_builds_just_what_was_asked_for() {
    let project = one_shader("on_demand = true\naxes = { N = [1, 2, 3, 4] }", "N");
    project.get("a -D N=3");
    project.run("usage -o used.json --clear").fails(0, &["1 variant"]);
    project.get("a");
    project.run("daemon stop").success();
    assert_eq!(project.run("usage").success().json()["variants"].as_array().unwrap().len(), 1);
    project.run("usage -o used.json").fails(0, &["2 variants"]);

    let teammate = Project::copy_of(&project.root);
    teammate.build_with("--usage used.json", compiled(2).changed(2));
    assert_eq!(teammate.index().iter().map(|entry| &entry["permutation"]["N"]).collect::<Vec<_>>(), ["1", "3"]);
    teammate.edit("shaderd.toml", "3, ", "");
    teammate.run("build --usage used.json").fails(0, &["a N=3 (spirv) is skipped"]);
    teammate.edit("used.json", "\"version\": 1", "\"version\": 2");
    teammate.run("build --usage used.json").fails(2, &["newer shaderd"]);
}

#[test]
fn an_artifact_of_over_5_mib_travels() {
    // Debug info holds the source.
    let project = one_shader("debug = true\noptimize = 'none'", "1");
    project.write("a.comp", storing("1") + &format!("// {}\n", "x".repeat(99)).repeat(55_000));
    project.build(compiled(1).changed(1));
    project.run("get a -o a.spv").success();
    let code = std::fs::read(project.path("a.spv")).unwrap();
    assert!(code.len() > 5 << 20 && code == project.outputs()["spirv/a.spv"]);

    let mut subscription = crate::block_on(async {
        let client = shaderd_client::Client::connect(project.config()).await.unwrap();
        client.subscribe(vec![shaderd_client::VariantName::new("a"); 2]).next().await.unwrap()
    });
    assert!(subscription.changes.len() == 2 && subscription.changes.remove(1).shader.code == code);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs spirv-dis")]
fn assembly_is_what_spirv_dis_prints_and_text_stays_as_it_is() {
    let project = one_shader("[targets]\nspirv = {}\nmsl.format = 'msl'", "7");
    project.write("a.spv", project.get("a --target spirv"));
    let expected = Run::of(tools::command("spirv-dis").arg(project.path("a.spv"))).success().text();
    let assembly = String::from_utf8(project.get("a --target spirv --emit assembly")).unwrap();
    let instructions =
        |text: &str| Vec::from_iter(text.lines().filter(|line| !line.starts_with(';')).map(str::to_owned));
    assert_eq!(instructions(&assembly), instructions(&expected));
    assert_eq!(project.get("a --target msl --emit assembly"), project.get("a --target msl"));

    project.edit("a.comp", "7", "oops");
    project.run("get a --target spirv --emit assembly").fails(1, &["oops"]);
}
