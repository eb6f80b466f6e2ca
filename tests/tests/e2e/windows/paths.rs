//! Drives, long paths, backslashes and reserved names.

use shaderd_tests::{Project, Run, compiled};

use crate::{one_shader, storing, two_shaders};

#[test]
fn an_absolute_path_into_the_project_shares_its_keys_however_it_is_spelt() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let root = project.root.to_str().unwrap();
    for spelling in
        [root.to_owned(), root.to_uppercase(), root.to_lowercase().replace('\\', "/"), format!(r"\\?\{root}")]
    {
        project.write("shaderd.toml", "[[shader]]\nname = '{stem}'\nsource = 'src\\**\\*.comp'\n");
        let mut build = project.command("build --json -C");
        build.arg(&spelling).arg("-I").arg(format!(r"{spelling}\lib"));
        let summary = Run::of(&mut build).success().json();
        assert_eq!((&summary["compiled"], &summary["changed"]), (&0.into(), &0.into()), "{spelling}");
        assert_eq!(project.status()["projects"].as_array().unwrap().len(), 1, "{spelling}");
    }
}

#[test]
fn a_source_and_a_header_outside_the_project_are_named_by_their_drive() {
    let project = Project::new("");
    let (source, header) = (project.scratch("far.comp"), project.scratch("far.glsl"));
    fs_err::write(&header, "#define VALUE 1\n").unwrap();
    let include = format!("#include \"{}\"\nlayout", header.display());
    fs_err::write(&source, storing("VALUE").replace("layout", &include)).unwrap();
    project.write("shaderd.toml", format!("[[shader]]\nsource = '{}'\n", source.display()));
    project.build(compiled(1).changed(1));
    let expected = format!("spirv/{}.spv", source.to_str().unwrap().replace(':', "").replace('\\', "/"));
    assert_eq!(project.index()[0]["artifact"], expected);
    fs_err::write(&header, "#define VALUE 2\n").unwrap();
    project.build(compiled(1).changed(1));
}

#[test]
fn paths_of_more_than_260_characters_are_built_watched_and_packed() {
    let deep = ["a folder with a long name"; 12].join("/");
    let project = Project::new(&format!(
        "--- shaderd.toml\n[[shader]]\nsource = '**/*.comp'\n--- {deep}/a.comp\n{}",
        storing("1")
    ));
    project.build(compiled(1).changed(1));
    let watch = project.spawn("watch --json");
    watch.next();
    project.edit(&format!("{deep}/a.comp"), "= 1", "= 2");
    let update = watch.next_json();
    assert_eq!(update["updated"][0]["shader"], format!("{deep}/a.comp"), "{update}");
    drop(watch);
    project.assert_outputs_are_clean();
    Run::of(project.command("pack --out").arg(format!("{deep}/out"))).success();
    assert!(project.path(&format!("{deep}/out/spirv.pack")).is_file());
}

#[test]
fn an_output_that_windows_cannot_name_is_refused_with_the_reason() {
    for (output, reason) in [
        ("aux.{ext}", "for a device"),
        ("Com1/a.spv", "for a device"),
        ("a:stream", "allows none of"),
        ("a?.spv", "allows none of"),
        ("folder./a.spv", "drops a point or a space"),
        (r"C:\a.spv", "must stay under the output folder"),
        (r"\\host\share\a.spv", "must stay under the output folder"),
    ] {
        let project = one_shader(&format!("output = '{output}'"), "1");
        project.run("build --no-daemon").fails(2, &[reason]);
        assert!(project.outputs().is_empty(), "{output}");
    }
}

#[test]
fn a_forged_index_cannot_leave_the_folder_by_a_backslash_or_a_drive() {
    let project = two_shaders();
    project.build_with("--no-daemon", compiled(2).changed(2));
    project.write("precious", &project.outputs()["spirv/a.spv"]);
    for forged in [r"..\..\precious".to_owned(), project.path("precious").to_str().unwrap().replace('\\', "/")] {
        project.edit("build/shaders/index.json", "\"spirv/a.spv\"", &serde_json::json!(forged).to_string());
        project.build_with("--no-daemon", compiled(0));
        assert!(project.path("precious").exists(), "{forged}");
    }
}

#[test]
fn a_device_is_not_read_as_a_header() {
    let project = two_shaders();
    project.edit("lib/outer.glsl", "value.glsl", "NUL");
    project.run("build").fails(1, &["NUL", "not a regular file"]);
}
