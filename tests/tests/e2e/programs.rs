use serde_json::json;
use shaderd_client::{Client, VariantName};
use shaderd_tests::Project;

use crate::{block_on, rows};

#[test]
fn a_program_has_one_merged_layout() {
    let project = Project::example("lit");
    let layout = project.layout("lit -D NORMAL_MAP=true -D WIND=true");
    let expected = json!([
        ["scene", ["vertex", "fragment"]],
        ["material", ["fragment"]],
        ["albedo_map", null],
        ["normal_map", ["fragment"]]
    ]);
    assert_eq!(rows(&layout["bindings"], &["name", "stages"]), expected);
    assert_eq!((&layout["stages"], &layout["outputs"][0]["name"]), (&json!(["vertex", "fragment"]), &json!("color")));
    project.run("layout lit -D WNID=true").fails(2, &["unknown axis `WNID`"]);
}

#[test]
fn mismatched_varyings_and_conflicting_bindings_fail_the_build() {
    let project = Project::example("lit");
    project.edit(
        "shaderd.toml",
        "[[shader]]\nname = \"lit.frag\"",
        "[[shader]]\nname = \"lit.frag\"\noptimize = \"none\"",
    );
    project.run("build").success();
    for (from, to, failed, message) in [
        (
            "location = 3) out",
            "location = 4) out",
            180,
            "the fragment stage reads float3 `tangent` at location 3, which the vertex stage does not write",
        ),
        (
            "out vec3 position;",
            "out vec3 position;\nlayout(set = 1, binding = 0) buffer B { float b; };\n#define PI b",
            360,
            "set 1, binding 0 is storage_buffer `B` in the vertex stage and uniform_buffer `material` in the fragment stage",
        ),
    ] {
        project.edit("shaders/lit.vert", from, to);
        let summary = project.run("build --json").fails(1, &[]).json();
        assert_eq!(
            rows(&summary["diagnostics"], &["message", "variants"]),
            json!([[format!("program `lit`: {message}"), failed]])
        );
        assert_eq!(summary["failed"], failed);
        project.edit("shaders/lit.vert", to, from);
    }
}

#[test]
fn a_subscriber_never_gets_stages_that_do_not_fit() {
    let project = Project::example("lit");
    block_on(async {
        let mut subscription =
            Client::connect(project.config()).await.unwrap().subscribe(["lit.vert", "lit.frag"].map(VariantName::new));
        subscription.next().await.unwrap();
        project.edit("shaders/lit.vert", "location = 1", "location = 7");
        let update = subscription.next().await.unwrap();
        assert!(update.changes.is_empty() && update.diagnostics[0].message.contains("does not write"));
        project.edit("shaders/lit.frag", "location = 1", "location = 7");
        assert_eq!(subscription.next().await.unwrap().changes.len(), 2);
    });
}

#[test]
fn a_program_that_is_asked_for_as_a_shader_has_its_shaders_named() {
    let project = Project::example("lit");
    for command in ["get lit", "build lit"] {
        project.run(command).fails(2, &["that is a program; name its shaders: `lit.vert`, `lit.frag`"]);
    }
}
