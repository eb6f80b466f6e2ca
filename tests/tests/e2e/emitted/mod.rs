//! What reaches each target, and whether its layout is true. The corpus's judges read the code for themselves.

mod linking;
mod names;
mod reach;
mod slang;
mod slots;
mod spirv;
mod wgsl;

use serde_json::Value;
use shaderd_tests::{Project, tools};

/// Every source of `files` goes to each of `targets`, which are named after their formats. `more` ends the manifest.
fn project(targets: &str, more: &str, files: &str) -> Project {
    let table = |name: &str| match name {
        "es300" => "es300 = { format = 'essl', version = 300 }\n".to_owned(),
        "plain" => "plain.optimize = 'none'\n".to_owned(),
        format => format!("{format}.format = '{format}'\n"),
    };
    let tables: String = targets.split(' ').map(table).collect();
    Project::new(&format!("--- shaderd.toml\n[targets]\n{tables}[[shader]]\nsource = '?.*'\n{more}\n{files}"))
}

/// Builds with no failure, and has so many artifacts found right.
#[track_caller]
fn build_and_judge(project: &Project, artifacts: usize) {
    let summary = project.run("build --json").success().json();
    assert!(!summary["diagnostics"].to_string().contains("not optimised"), "{summary}");
    assert_eq!(tools::judge(&project.root), artifacts);
}

fn code(project: &Project, arguments: &str) -> String {
    String::from_utf8(project.get(arguments)).unwrap()
}

#[track_caller]
fn binding(layout: &Value, name: &str) -> Value {
    let mut bindings = layout["bindings"].as_array().unwrap().iter();
    bindings.find(|binding| binding["name"] == name).unwrap_or_else(|| panic!("no `{name}` in {layout}")).clone()
}
