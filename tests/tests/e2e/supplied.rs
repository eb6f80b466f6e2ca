//! Sources from a client's memory. Each must give what the same text gives from the disk.

use shaderd_client::{Client, Config, Error, Reloader, Supplied, VariantName};
use shaderd_tests::{Lines, Project, compiled, tools, wait_until};

use crate::{block_on, one_shader, storing, two_shaders};

const MATERIAL: &str = "#version 450\n#include \"outer.glsl\"\nlayout(binding = 0) buffer Data { int data; };
    void main() { data = VALUE + EXTRA; }";

fn storing_code(value: &str) -> Vec<u8> {
    one_shader("", value).get("a")
}

#[test]
fn a_new_shader_or_a_changed_header_is_seen_by_no_other_request() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let reloader = Reloader::open(project.config()).unwrap();
    let material = Supplied::default().file("nowhere/made.glsl", MATERIAL).define("EXTRA", 10).for_stage("compute");
    let made = reloader.get_with(&VariantName::new("nowhere/made.glsl"), &material).unwrap();
    assert!(made.code == storing_code("11") && made.layout.bindings[0].name == "Data");
    let upward = material.clone().file("nowhere/made.glsl", MATERIAL.replace("outer", "../lib/value"));
    assert!(reloader.get_with(&VariantName::new("nowhere/made.glsl"), &upward).unwrap().code == made.code);

    let header = Supplied::default().file("src/../lib/value.glsl", "\u{feff}#define VALUE 7\r\n");
    assert!(reloader.get_with(&VariantName::new("a"), &header).unwrap().code == storing_code("7"));
    assert!(reloader.get(&VariantName::new("a")).unwrap().code == storing_code("1"));
    assert!(matches!(reloader.get(&VariantName::new("nowhere/made.glsl")), Err(Error::Refused(_))));
    project.build(compiled(0));
    assert!(!project.run("usage").success().text().contains("made"));
    assert_eq!(
        project.run("explain a --json").success().json()["reasons"][0],
        "this checkout had not compiled it before"
    );

    // The cache is the same, so saving that text takes no compile.
    project.edit("lib/value.glsl", "1", "7");
    project.build(compiled(0).changed(1));
}

#[test]
fn a_path_takes_the_settings_of_the_table_that_would_have_its_file() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        [[shader]]
        name = "{stem}"
        source = "graphs/*.hlsl"
        axes = { SIZE = [2, 4] }
        defines = { DEPTH = 3 }
        "#,
    );
    let mut config = project.config();
    config.project.tools.get_or_insert_default().slang = tools::slang_folder().display().to_string();
    let reloader = Reloader::open(config).unwrap();
    let text = "RWStructuredBuffer<float> data;\n[numthreads(SIZE, DEPTH, 1)] void run() { data[0] = 1; }";
    let name = VariantName::new("graphs/new.hlsl").with("SIZE", 4);
    let made = reloader.get_with(&name, &Supplied::default().file("graphs/new.hlsl", text)).unwrap();
    assert_eq!(made.layout.workgroup_size, [4, 3, 1]);
    project.write("graphs/new.hlsl", text);
    assert!(project.get("new -D SIZE=4") == made.code);

    let broken = Supplied::default().file("graphs/new.hlsl", text.replace("= 1", "= oops"));
    let Err(Error::Compile(errors)) = reloader.get_with(&name, &broken) else { panic!("it has compiled") };
    assert_eq!((errors[0].file.as_str(), errors[0].line), ("graphs/new.hlsl", 2));
    assert!(errors[0].source_line().contains("oops"));
}

#[test]
fn a_subscription_follows_both_the_disk_and_the_text() {
    let project = two_shaders();
    block_on(async {
        let mut subscription = Client::connect(project.config()).await.unwrap().subscribe([VariantName::new("b")]);
        let material = |extra| Supplied::default().file("made.comp", MATERIAL).define("EXTRA", extra);
        let id = subscription.add(VariantName::new("made.comp"));
        subscription.supply(id, material("10"));
        assert_eq!(subscription.next().await.unwrap().changes.len(), 2);

        project.edit("lib/value.glsl", "1", "2");
        let changes = subscription.next().await.unwrap().changes;
        assert!(changes.len() == 1 && changes[0].id == id && changes[0].shader.code == storing_code("12"));
        subscription.supply(id, material("oops"));
        let update = subscription.next().await.unwrap();
        assert_eq!((&update.failed[..], update.diagnostics[0].file.as_str()), (&[id][..], "made.comp"));
        subscription.supply(id, material("20"));
        let changes = subscription.next().await.unwrap().changes;
        assert!(changes.len() == 1 && !changes[0].layout_changed && changes[0].shader.code == storing_code("22"));
    });
}

#[test]
fn what_cannot_be_supplied_is_refused() {
    let project = two_shaders();
    let _daemon = Lines::spawn(&mut project.command("daemon run --listen 127.0.0.1:0"));
    wait_until("it listens", || (project.run("daemon status").code == Some(0)).then_some(()));
    let reloader = Reloader::open(project.config()).unwrap();
    let name = VariantName::new("a");
    for (supplied, phrase) in [
        (Supplied::default().file("./shaderd.toml", ""), "the manifest is always read from the disk"),
        (Supplied::default().file("", ""), "its path is empty"),
        (Supplied::default().file("a.h", b"a\0b"), "NUL bytes"),
        (Supplied::default().define("A", "1\nvoid injected() {}"), "does not end on its line"),
        (Supplied::default().for_stage("pixels"), "unknown stage"),
    ] {
        let error = reloader.get_with(&name, &supplied).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
    }
    let supplied = Supplied::default().file("src/a.comp", storing("5"));
    block_on(async {
        let guest =
            Client::connect(Config::remote(project.status()["listen"].as_str().unwrap(), "", None)).await.unwrap();
        assert!(guest.get_with(&name, &supplied).await.unwrap_err().to_string().contains("over TCP"));
        let mut subscription = guest.subscribe([name.clone()]);
        subscription.supply(0, supplied.clone());
        assert!(subscription.next().await.unwrap_err().to_string().contains("over TCP"));
    });
    let outside =
        "compiler = 'own'\n[compilers.own]\nprogram = 'lib/value.glsl'\nargs = ['{source}', '{output}', '{depfile}']";
    project.write("shaderd.toml", format!("{}\n{outside}", project.read("shaderd.toml")));
    assert!(
        reloader.get_with(&name, &supplied).unwrap_err().to_string().contains("an outside compiler reads the disk")
    );
}
