//! A game, an editor or a virus scanner that has a file open.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use shaderd_tests::{compiled, files_under, wait_until};

use crate::two_shaders;

/// Values of `dwShareMode`. C's `fopen` shares reading and writing, but does not let a file be replaced.
const SHARE_NOTHING: u32 = 0;
const SHARE_AS_FOPEN: u32 = 3;

fn hold(path: &Path, share_mode: u32) -> File {
    File::options().read(true).share_mode(share_mode).open(path).unwrap()
}

#[test]
fn an_output_that_is_held_for_a_moment_is_waited_for() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    project.edit("lib/value.glsl", "1", "7");
    let held = hold(&project.out("spirv/a.spv"), SHARE_AS_FOPEN);
    let build = project.spawn("build --json");
    wait_until("the new file is staged", || project.out(".shaderd/0").exists().then_some(()));
    std::thread::sleep(Duration::from_millis(100));
    drop(held);
    assert_eq!(build.next_json()["changed"], 1);
    project.assert_outputs_are_clean();
}

#[test]
fn an_output_or_a_pack_that_stays_held_is_a_clear_error_and_stays_whole() {
    let project = two_shaders();
    for (round, path) in ["spirv/a.spv", "index.json", "spirv.pack"].into_iter().enumerate() {
        project.run("pack").success();
        let before = project.outputs();
        project.write("lib/value.glsl", format!("#define VALUE 1{round}\n"));
        let held = hold(&project.out(path), SHARE_AS_FOPEN);
        let name = path.rsplit('/').next().unwrap();
        project.run("pack").fails(2, &[name, "another program has it open", "close the program"]);
        drop(held);
        assert!(project.outputs()[path] == before[path], "{path}");
    }
    project.run("pack").success();
    project.remove("build/shaders/spirv.pack");
    project.assert_outputs_are_clean();
}

#[test]
fn an_obsolete_output_that_is_held_is_removed_by_the_next_build() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    project.remove("src/b.comp");
    let held = hold(&project.out("spirv/b.spv"), SHARE_AS_FOPEN);
    project.run("build").fails(2, &["b.spv", "another program has it open"]);
    drop(held);
    project.build(compiled(0));
    project.assert_outputs_are_clean();
}

#[test]
fn a_header_that_stays_locked_is_an_error_and_not_taken_for_absent() {
    let project = two_shaders();
    let held = hold(&project.path("lib/value.glsl"), SHARE_NOTHING);
    project.run("build").fails(1, &["lib/value.glsl", "another program has it open"]);
    drop(held);
    project.build(compiled(1).changed(1));
}

#[test]
fn eviction_passes_over_a_blob_that_is_held() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let folder = project.cache.join("v1/blobs");
    let blob = files_under(&folder).into_keys().next().unwrap();
    let _held = hold(&folder.join(&blob), SHARE_AS_FOPEN);
    project.run("cache gc --cache-size 1").success();
    assert_eq!(Vec::from_iter(files_under(&folder).into_keys()), [blob]);
}
