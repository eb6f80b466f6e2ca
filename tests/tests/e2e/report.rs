//! The report, as JSON and in Firefox.

use serde_json::json;
use shaderd_tests::{Project, tools};

use crate::rows;

fn project() -> Project {
    Project::new(
        r#"
        --- shaderd.toml
        [[shader]]
        name = '<img src=x onerror="document.title=1">'
        source = "a.comp"
        axes = { VALUE = [1, 2], UNREAD = [0, 1, 2], ONLY = [1] }
        [[shader]]
        name = "b"
        source = "b.comp"
        --- a.comp
        #version 450
        #include "block.glsl"
        #include "<script>.glsl"
        void main() { data.first = VALUE; }
        --- b.comp
        #version 450
        #include "block.glsl"
        void main() { data.first = 0; }
        --- block.glsl
        layout(binding = 0, std140) buffer Data { float first; vec3 second; float list[2]; } data;
        --- <script>.glsl
        "#,
    )
}

#[test]
#[cfg_attr(windows, ignore = "has a file with `<` in its name")]
fn the_json_has_costs_dead_axes_headers_and_padding() {
    let project = project();
    let mut report = project.run("report --json").success().json();
    report["shaders"].as_array_mut().unwrap().sort_by_key(|shader| shader["source"].to_string());
    assert_eq!(
        rows(&report["shaders"], &["variants", "distinct", "timed", "dead_axes"]),
        json!([[6, 2, 2, ["UNREAD"]], [1, 1, 1, []]])
    );
    assert_eq!(report["shaders"][1]["bytes"], project.get("b").len());
    assert_eq!(rows(&report["headers"], &["path", "variants"]), json!([["block.glsl", 7], ["<script>.glsl", 6]]));
    assert!(
        report["compile_microseconds"] != 0
            && report["headers"][0]["compile_microseconds"] == report["compile_microseconds"]
    );
    assert_eq!(rows(&report["blocks"], &["type", "size", "padding", "shaders/1"]), json!([["Data", 64, 40, "b"]]));

    project.edit("b.comp", "= 0;", "= oops;");
    let report = project.run("report --json").fails(1, &["'oops'"]).json();
    assert_eq!([&report["variants"], &report["failed"]], [6, 1]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Firefox")]
fn a_browser_shows_names_as_text_and_draws_bytes_to_scale() {
    let project = project();
    project.run("report").fails(0, &["report.html"]);
    let script = r#"
        const all = (selector) => [...document.querySelectorAll(selector)];
        const cells = all(".bytes span").map((cell) => [cell.textContent, cell.getBoundingClientRect()]);
        const byte = cells[0][1].width / 4;
        return {
            title: document.title,
            foreign: all("img, script, [src], [href]").length + performance.getEntriesByType("resource").length,
            overflows: document.documentElement.scrollWidth > innerWidth,
            dead: all('#axes td').map((cell) => cell.innerText),
            headers: all('#headers td:first-child').map((cell) => cell.innerText),
            cells: cells.map(([name, box]) => [name, Math.round(box.width / byte), Math.round((box.top - cells[0][1].top) / box.height)]),
        };"#;
    let cells = json!([
        ["first", 4, 0],
        ["", 12, 0],
        ["second", 12, 1],
        ["", 4, 1],
        ["list[0]", 4, 2],
        ["", 12, 2],
        ["list[1]", 4, 3],
        ["", 12, 3]
    ]);
    assert_eq!(
        tools::in_browser(&project.out("report.html"), script),
        json!({"title": "Shader report", "foreign": 0, "overflows": false, "cells": cells,
               "dead": ["<img src=x onerror=\"document.title=1\">", "UNREAD"], "headers": ["block.glsl", "<script>.glsl"]})
    );
}
