//! `build --verify`, and the confirming of inferred results. The engine's own tests make each step go wrong.

use shaderd_tests::{Project, Run, Server, compiled, tools, wait_until};

use crate::incremental::with_helper;
use crate::team::TeamCounts;
use crate::{outside, team};

#[test]
fn a_sound_cache_has_no_mismatch() {
    let project = with_helper();
    assert!(project.build(compiled(3).changed(3)).get("mismatched").is_none());
    project.edit("shaders/lib.glsl", "2.0", "3.0");
    assert_eq!(project.build_with("--verify", compiled(1).changed(1))["mismatched"], 0);
    project.edit("shaders/lib.glsl", "3.0", "oops");
    assert_eq!(project.build_with("--verify", compiled(3).failed(3))["mismatched"], 0);
    let example = Project::example("lit");
    assert!(example.run("build --verify").success().stderr.contains("0 failed, 0 mismatched"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools and a POSIX shell")]
fn a_mismatch_is_named_and_repaired_here_and_in_the_team_cache() {
    let server = Server::ours(|command| command);
    // The script reads a file that no depfile names.
    let project = outside::scripted("set -- -DHIDDEN=$(cat hidden) \"$@\"", "");
    project.edit("src/b.comp", "2", "HIDDEN");
    project.write("hidden", "41");
    team::build(&project, &[("CACHE", &server.url)], TeamCounts { compiled: 2, pulled: 0, warnings: 0 });
    project.write("hidden", "42");

    let verify =
        || Run::of(project.command("build --verify --json --no-daemon").env("SHADERD_REMOTE_CACHE", &server.url));
    let summary = verify().fails(1, &[]).json();
    assert_eq!((&summary["mismatched"], &summary["failed"]), (&1.into(), &0.into()));
    let message = summary["diagnostics"][0]["message"].as_str().unwrap();
    assert!(message.starts_with("b (spirv)") && message.contains("key step 1"), "{message}");
    assert!(tools::disassemble(&project.out("spirv/b.spv")).contains("%int_42"));
    assert_eq!(verify().success().json()["mismatched"], 0);

    let teammate = Project::copy_of(&project.root);
    teammate.write_executable("cc", project.read("cc"));
    team::build(&teammate, &[("CACHE", &server.url)], TeamCounts { compiled: 0, pulled: 2, warnings: 0 });
    assert!(teammate.outputs() == project.outputs());
}

#[test]
fn a_pack_waits_for_the_compiler_to_confirm_what_a_build_has_inferred() {
    let project = with_helper();
    project.build(compiled(3).changed(3));
    project.edit("shaders/lib.glsl", "2.0", "3.0");
    project.build(compiled(1).changed(1));
    project.run("pack").fails(0, &["2 compiled"]);
    project.run("pack").fails(0, &["0 compiled"]);
}

#[test]
fn inferred_results_reach_the_team_once_they_are_confirmed() {
    let server = Server::ours(|command| command);
    let hits_of_a_new_teammate = |project: &Project| {
        let teammate = Project::copy_of(&project.root);
        Run::of(teammate.command("build --json --no-daemon").env("SHADERD_REMOTE_READ_ONLY", "1")).json()["remote_hits"]
            .clone()
    };
    let project = with_helper();
    project.write("shaderd.toml", project.read("shaderd.toml") + &format!("[remote]\ncache = '{}'\n", server.url));
    project.build_with("--no-daemon", compiled(3).changed(3));
    project.edit("shaders/lib.glsl", "2.0", "3.0");
    project.build_with("--no-daemon", compiled(1).changed(1));
    assert_eq!(hits_of_a_new_teammate(&project), 3);

    project.edit("shaders/lib.glsl", "3.0", "4.0");
    project.build(compiled(1).changed(1));
    wait_until("the daemon has confirmed and uploaded them", || (hits_of_a_new_teammate(&project) == 3).then_some(()));
}
