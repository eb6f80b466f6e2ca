use serde_json::json;
use shaderd_tests::{Project, compiled};

use crate::rows;

fn packages() -> Project {
    Project::new(
        r#"
        --- shaderd.toml
        targets = { web.format = "wgsl" }
        packages = { engine = "vendor/engine" }
        project.include = ["src"]
        [[shader]]
        name = "a"
        source = "src/**/*.wesl"
        defines = { GROUP = 2 }
        axes = { DEBUG = [false, true] }
        --- src/passes/a.wesl
        import package::util::twice;
        import engine::view::view;
        @group(constants::GROUP) @binding(0) var<storage, read_write> data: f32;
        @compute @workgroup_size(8) fn run() { data = twice(view.zoom); }
        @if(DEBUG) @compute @workgroup_size(1) fn dump() { data = 0; }
        --- src/util.wesl
        // Doubles.
        fn twice(x: f32) -> f32 {
        let two = 2.0;
        return two * x;
        }
        --- vendor/engine/view.wesl
        import package::types::View;
        @group(0) @binding(0) var<uniform> view: View;
        --- vendor/engine/types.wgsl
        struct View { origin: vec3f, zoom: f32 }
        "#,
    )
}

#[test]
fn imports_features_and_constants() {
    let project = packages();
    assert_eq!(project.run("build --json").success().json()["variants"], 3);
    assert_eq!(
        rows(&project.index().into(), &["entry", "permutation/DEBUG"]),
        json!([["dump", "true"], ["run", "false"], ["run", "true"]])
    );
    project.run("get a --entry dump").fails(2, &["`@if` removes the entry point `dump`"]);
    let layout = project.layout("a --entry run");
    assert_eq!(
        rows(&layout["bindings"], &["name", "set", "block/type", "block/size"]),
        json!([["view", 0, "View", 16], ["data", 2, "float", 4]])
    );
    assert_eq!(layout["workgroup_size"], json!([8, 1, 1]));

    project.edit("vendor/engine/types.wgsl", "origin: vec3f, ", "");
    project.run("build").success();
    project.assert_outputs_are_clean();
}

#[test]
fn every_link_puts_the_modules_in_one_order() {
    let project = Project::new("--- shaderd.toml\ntargets.web.format = 'wgsl'\n[[shader]]\nsource = 'a.wesl'");
    let mut source = "@compute @workgroup_size(1) fn run() {}\n".to_owned();
    for index in 0..6 {
        project.write(&format!("m{index}.wesl"), format!("struct S {{ x: f32 }}\nconst_assert {index} < 9;\n"));
        source += &format!("@group(0) @binding({index}) var<uniform> u{index}: package::m{index}::S;\n");
    }
    project.write("a.wesl", source);
    project.build(compiled(1).changed(1));
    project.assert_outputs_are_clean();
}

#[test]
fn errors_are_at_their_true_file_and_line() {
    let project = packages();
    for (to, phrases) in [
        ("return two * ;", ["src/util.wesl:4", "unexpected"]),
        ("return two * oops;", ["src/util.wesl:4", "oops"]),
        ("return two * x.oops;", ["src/util.wesl:4", "oops"]),
    ] {
        project.edit("src/util.wesl", "return two * x;", to);
        project.run("build").fails(1, &phrases);
        project.edit("src/util.wesl", to, "return two * x;");
    }
    project.edit("shaderd.toml", "engine =", "motor =");
    project.run("build").fails(1, &["`[packages]` in the manifest has no `engine`"]);
}

#[test]
fn plain_wgsl_with_overrides() {
    let project = Project::new(
        "--- shaderd.toml
        targets = { web.format = 'wgsl', vk.defines = { width = 4 } }
        [[shader]]
        source = 'a.wgsl'
        --- a.wgsl
        @id(7) override width: u32 = 16;
        @compute @workgroup_size(width) fn main() {}",
    );
    assert_eq!(project.get("a.wgsl --target web"), project.read("a.wgsl").as_bytes());
    let (web, vk) = (project.layout("a.wgsl --target web"), project.layout("a.wgsl --target vk"));
    assert_eq!(rows(&web["specialization_constants"], &["name", "id", "default"]), json!([["width", 7, "16"]]));
    assert_eq!([&web["workgroup_size"], &vk["workgroup_size"]], [&json!([16, 1, 1]), &json!([4, 1, 1])]);
    project.edit("a.wgsl", "{}", "{\nlet x: i32 = 1.5f; }");
    project.run("build").fails(1, &["a.wgsl:3"]);
}
