use shaderd_tests::{Project, Run, compiled, files_under};

use crate::{one_shader, two_shaders};

#[test]
fn the_same_tree_at_another_path_is_all_hits_with_no_foreign_path() {
    for flags in ["", "--debug"] {
        let first = two_shaders();
        first.write("src/bad.comp", "#version 450\n#include \"value.glsl\"\nvoid main() { oops; }\n");
        let diagnostics = first.build_with(flags, compiled(3).changed(2).failed(1))["diagnostics"].clone();
        first.run("daemon stop").success();

        let mut second = Project::copy_of(&first.root);
        second.cache = first.cache.clone();
        assert_eq!(second.build_with(flags, compiled(0).changed(2).failed(1))["diagnostics"], diagnostics);
        assert_eq!(second.outputs(), first.outputs());
    }
}

#[test]
fn cold_builds_with_different_job_counts_give_identical_files() {
    let [one, four] = ["-j 1", "-j 4"].map(|jobs| {
        let project = Project::example("lit");
        assert_eq!(project.run(&format!("build --json {jobs}")).success().json()["variants"], 366);
        project.outputs()
    });
    assert!(one == four);
}

#[test]
fn an_edit_that_leaves_the_spirv_alone_runs_no_back_end() {
    let project = one_shader("", "2 + 1");
    assert_eq!(project.build(compiled(1).changed(1))["back_end_runs"], 1);
    project.edit("a.comp", "2 + 1", "1 + 2");
    assert_eq!(project.build(compiled(1))["back_end_runs"], 0);
}

#[test]
fn an_axis_or_a_branch_that_a_variant_does_not_read_costs_nothing() {
    let project = one_shader("axes = { UNREAD = [0, 1, 2], ON = [0, 1] }", "1;\n#if ON\ndata += 5;\n#endif\n");
    project.build(compiled(2).changed(6));
    project.edit("a.comp", "+= 5", "+= 6");
    project.build(compiled(1).changed(3));
}

#[test]
fn equal_jobs_in_flight_run_once() {
    let first = Project::example("lit");
    let mut second = Project::copy_of(&first.root);
    let expected = second.clean_build().1["back_end_runs"].as_u64().unwrap();
    second.cache = first.cache.clone();
    let builds = [&first, &second].map(|project| project.spawn("build --json"));
    assert_eq!(builds.map(|build| build.next_json()["back_end_runs"].as_u64().unwrap()).iter().sum::<u64>(), expected);
}

#[test]
fn lost_and_damaged_blobs_are_compiled_again() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let (good, blobs) = (project.outputs(), project.cache.join("v1/blobs"));
    type Damage<'a> = &'a dyn Fn(&std::path::Path, Vec<u8>);
    let damages: [Damage; 3] = [
        &|path, _| std::fs::remove_file(path).unwrap(),
        &|path, bytes| std::fs::write(path, &bytes[1..]).unwrap(),
        &|path, bytes| std::fs::write(path, [&[!bytes[0]], &bytes[1..]].concat()).unwrap(),
    ];
    for damage in damages {
        files_under(&blobs).into_iter().for_each(|(path, bytes)| damage(&blobs.join(path), bytes));
        assert_eq!(project.get("a"), good["spirv/a.spv"]);
        project.remove("build");
        project.build(compiled(1).changed(2));
        assert_eq!(project.outputs(), good);
    }
}

#[test]
fn a_damaged_index_costs_only_time() {
    let project = two_shaders();
    project.build_with("--no-daemon", compiled(2).changed(2));
    let index = project.cache.join("v1/index");
    files_under(&index).into_keys().for_each(|file| std::fs::write(index.join(file), [0x5a; 4096]).unwrap());
    project.build(compiled(2));
    project.run("daemon stop").success();
    project.build(compiled(0));
}

#[test]
fn verify_removes_damage_and_gc_evicts_to_the_size() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let report = |arguments: &str| project.run(&format!("cache {arguments} --json")).success().json();
    assert_eq!(report("stats")["blobs"], 3, "two artifacts and their one layout");

    let blobs = project.cache.join("v1/blobs");
    std::fs::write(blobs.join(files_under(&blobs).into_keys().next().unwrap()), "damaged").unwrap();
    assert_eq!(report("verify")["corrupt"], 1);
    assert_eq!(report("gc")["evicted"], 0);
    assert_eq!(report("gc --cache-size 1")["blobs"], 0);
}

#[test]
fn a_cache_smaller_than_the_build_still_builds_and_is_then_trimmed() {
    let project = one_shader(&format!("axes = {{ N = {:?} }}", Vec::from_iter(0..40)), "N");
    Run::of(project.command("build").env("SHADERD_CACHE_SIZE", "4KiB")).success();
    project.assert_outputs_are_clean();
    let bytes = project.run("cache stats --json").json()["bytes"].as_u64().unwrap();
    assert!((1..=4096).contains(&bytes), "{bytes}");
}
