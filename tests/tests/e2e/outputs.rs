use shaderd_tests::{Signal, compiled, file_id, is_running, signal, wait_until};

use crate::{endless_shader, one_shader, two_shaders};

#[test]
fn unchanged_outputs_are_left_untouched_and_changed_ones_replaced() {
    let project = two_shaders();
    let stamps = || {
        ["spirv/a.spv", "spirv/a.spv.json", "spirv/b.spv", "index.json"].map(|path| {
            let metadata = project.out(path).metadata().unwrap();
            (file_id(&project.out(path)), metadata.modified().unwrap())
        })
    };
    project.build(compiled(2).changed(2));
    let before = stamps();
    project.run("daemon stop").success();
    project.build(compiled(0));
    assert_eq!(stamps(), before);

    project.edit("lib/value.glsl", "1", "7");
    project.build(compiled(1).changed(1));
    let after = stamps();
    assert_ne!(after[0].0, before[0].0, "the artifact is a new file, so a reader never sees half of it");
    assert_eq!(after[1..3], before[1..3]);
}

#[test]
fn deleted_and_altered_outputs_are_restored() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let good = project.outputs();
    project.write("build/shaders/spirv/a.spv", vec![0; good["spirv/a.spv"].len()]);
    project.remove("build/shaders/spirv/b.spv.json");
    project.build(compiled(0).changed(2));
    project.write("build/shaders/index.json", "{");
    project.build(compiled(0));
    assert_eq!(project.outputs(), good);
    project.remove("build");
    project.build(compiled(0).changed(2));
    assert_eq!(project.outputs(), good);
}

#[test]
fn only_our_own_obsolete_outputs_are_removed() {
    let project = two_shaders();
    project.build_with("--no-daemon", compiled(2).changed(2));
    project.write("build/shaders/spirv/mine.spv", "mine");
    project.write("build/shaders/spirv/b.spv", "mine too, now");
    project.remove("src");
    project.build_with("--no-daemon", compiled(0));
    assert_eq!(Vec::from_iter(project.outputs().into_keys()), ["index.json", "spirv/b.spv", "spirv/mine.spv"]);
}

#[test]
fn a_forged_index_cannot_remove_files_outside_out() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    project.write("precious", &project.outputs()["spirv/a.spv"]);
    project.edit("build/shaders/index.json", "spirv/a.spv\"", "../../precious\"");
    project.build_with("--no-daemon", compiled(0));
    assert!(project.path("precious").exists());
}

#[test]
fn a_failed_variant_keeps_its_last_good_output() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let good = project.outputs();
    project.edit("lib/value.glsl", "1", "oops");
    project.build(compiled(1).failed(1));
    assert_eq!(project.index()[0]["stale"], true);
    assert_eq!(project.outputs()["spirv/a.spv"], good["spirv/a.spv"]);
    project.edit("lib/value.glsl", "oops", "1");
    project.build(compiled(0));
    assert_eq!(project.outputs(), good);
}

#[test]
fn a_partial_build_keeps_the_other_entries() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    project.edit("lib/value.glsl", "1", "7");
    project.edit("src/b.comp", "= 2", "= 3");
    assert_eq!(project.build_with("b", compiled(1).changed(1))["variants"], 1);
    assert_eq!(project.index().len(), 2);
    project.build(compiled(1).changed(1));
}

#[test]
fn files_of_a_killed_build_are_cleaned_up_by_the_next() {
    let project = two_shaders();
    project.write("src/slow.comp", endless_shader());
    let mut build = project.spawn("build --no-daemon -j 3");
    wait_until("b is written", || project.out("spirv/b.spv.json").exists().then_some(()));
    let workers = project.processes("worker");
    assert!(!workers.is_empty());
    signal(build.child.id(), Signal::Kill);
    build.child.wait().unwrap();
    wait_until("its workers exit", || (!workers.iter().any(|pid| is_running(*pid))).then_some(()));

    project.remove("src/slow.comp");
    project.remove("src/b.comp");
    project.run("build").success();
    project.assert_outputs_are_clean();
}

#[test]
fn an_output_folder_that_cannot_be_used_is_a_clear_error() {
    let project = one_shader("", "1");
    project.write("build", "a file");
    project.run("build").fails(2, &["cannot write the output", "build/shaders", "--out"]);
    project.remove("build");
    project.write("build/shaders/index.json", r#"{"version": 2}"#);
    project.run("build").fails(2, &["written by a newer shaderd"]);
    assert_eq!(project.outputs().len(), 1);
}

#[test]
fn a_build_says_when_it_waits_for_another() {
    let project = crate::two_shaders();
    project.write("src/slow.comp", crate::endless_shader());
    let first = project.spawn("build -j 1");
    shaderd_tests::wait_until("it is compiling", || project.worker_pids().pop());
    let log = project.scratch("log");
    let second =
        shaderd_tests::Lines::spawn(project.command("build --json b").stderr(std::fs::File::create(&log).unwrap()));
    let has_said = || fs_err::read_to_string(&log).unwrap().contains("waiting for another build into `build");
    shaderd_tests::wait_until("it says so", || has_said().then_some(()));
    drop(first);
    assert_eq!(second.next_json()["variants"], 1);
}
