//! WGSL with the `#` directives of naga_oil and of Vello. Each must give what the plain text gives.

use serde_json::json;
use shaderd_tests::{Project, compiled};

use crate::rows;

/// The optimised code of a compute shader that stores this.
fn storing(value: &str) -> Vec<u8> {
    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> data: u32;\n@compute @workgroup_size(1) fn run() {{ data = {value}; }}"
    );
    Project::new(&format!("--- shaderd.toml\nshader = [{{ source = 'a.wgsl' }}]\n--- a.wgsl\n{source}")).get("a.wgsl")
}

#[test]
fn an_import_of_a_file_is_its_text_and_conditions_choose_lines() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        project.include = ["shared"]
        shader = [{ name = "a", source = "a.wgsl", axes = { BIG = [false, true], LEVEL = [1, 3] } }]
        --- shared/data.wgsl
        /* #import absent */
        @group(0) @binding(0) var<storage, read_write> data: u32;
        --- a.wgsl
        #import data
        #define BASE 10u
        @compute @workgroup_size(1) fn run() {
        #ifdef BIG // A comment.
            data = #BASE * #{LEVEL}u;
        #else if LEVEL >= 2
            data = 2u;
        #else
            #ifndef ABSENT
            data = 1u;
            #endif
        #endif
        }
        #ifdef BIG
        @fragment fn extra() {}
        #endif
        "#,
    );
    project.build(compiled(6).changed(6));
    for (axes, value) in [("", "1u"), ("-D LEVEL=3", "2u"), ("-D BIG=true -D LEVEL=3", "30u")] {
        assert!(project.get(&format!("a --entry run {axes}")) == storing(value), "{axes}");
    }
    project.edit("a.wgsl", "data = 2u", "data = 4u");
    project.build(compiled(1).changed(1));
    project.edit("shared/data.wgsl", "u32", "oops");
    project
        .run("build --message-format gcc")
        .fails(1, &["shared/data.wgsl:2:54: error", "a.wgsl:1:1: note: included from here"]);
}

#[test]
fn modules_are_found_by_the_names_that_they_declare() {
    let project = Project::new(
        r#"
        --- shaderd.toml
        project.include = ["engine"]
        targets = { vk = {}, web.format = "wgsl" }
        shader = [{ name = "a", source = "game/a.wgsl" }]
        --- engine/deep/anything.wgsl
        #define_import_path engine::bindings
        @group(0) @binding(0) var<storage, read_write> data: u32;
        --- engine/maths.wgsl
        #define_import_path engine::maths
        #import engine::bindings data, ONE
        const ONE = 1u;
        const TWO = 2u;
        virtual fn store(value: u32) { data = value * #{SCALE}u; }
        --- game/parts/own.wgsl
        const FOUR = 4u;
        --- game/a.wgsl
        #define SCALE 10
        #import engine::{
            maths::{store, ONE as FIRST},
        #ifdef ABSENT
            absent::thing,
        #endif
        }
        #import "parts/own.wgsl"::FOUR
        #import engine::maths::store
        @compute @workgroup_size(1) fn run() { store(FIRST + engine::maths::TWO + FOUR); }
        "#,
    );
    project.build(compiled(2).changed(2));
    assert_eq!(rows(&project.layout("a --target vk")["bindings"], &["name"]), json!([["data"]]));
    let text = String::from_utf8(project.get("a --target web")).unwrap();
    assert!(text.contains("value * 10u") && text.contains("= 4u") && !text.contains('#'), "{text}");

    project.rename("engine/deep/anything.wgsl", "engine/moved.wgsl");
    project.build(compiled(0));
    project.write("engine/twin.wgsl", project.read("engine/moved.wgsl").replace("binding(0)", "binding(5)"));
    project.run("build").fails(1, &["both `engine/moved.wgsl` and `engine/twin.wgsl` declare it"]);
    project.remove("engine/moved.wgsl");
    project.build(compiled(2).changed(2));
    assert_eq!(project.layout("a --target vk")["bindings"][0]["binding"], 5);
    project.assert_outputs_are_clean();
    project.remove("engine/twin.wgsl");
    project
        .run("build --message-format gcc")
        .fails(1, &["engine/maths.wgsl:2:", "`#define_import_path engine::bindings`"]);
}

#[test]
fn a_directive_at_fault_is_named_at_its_line() {
    let project = Project::new("--- shaderd.toml\nshader = [{ source = 'a.wgsl' }]");
    for (lines, phrase) in [
        ("#ifdef A", "this condition has no `#endif`"),
        ("#ifdef A && B\n#endif", "`#ifdef` takes one name"),
        ("#endif", "has no condition to end"),
        ("#if A == 1\n#endif", "`#if` needs a define named `A`"),
        ("#include \"b.wgsl\"", "`#include` is not a directive of naga_oil or Vello"),
        ("#import a::{b", "is never closed"),
        ("#import a", "imports nest more than"),
        ("override fn b::c() {} #", "naga_oil's `override fn` is not supported"),
    ] {
        project.write("a.wgsl", format!("@fragment fn f() {{}}\n{lines}"));
        project.run("build --message-format gcc").fails(1, &["a.wgsl:2:", phrase]);
    }
}
