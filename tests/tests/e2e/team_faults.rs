//! A team cache that fails some calls, refuses others, or answers in an order of its own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shaderd_tests::{Front, Project, Reply, Run, Server, wait_until};
use tonic::Code;

use crate::team::{build, mixed};
use crate::{storing, with_variants};

#[test]
fn calls_that_fail_at_random_lose_no_upload_and_no_hit() {
    let (server, project) = (Server::ours(|command| command), mixed());
    project.write("a.comp", storing("N"));
    project.write(
        "shaderd.toml",
        project.read("shaderd.toml") + "[[shader]]\nsource = 'a.comp'\naxes.N = [10, 11, 12, 13, 14, 15]\n",
    );
    let front = Front::failing_at_random(&server, 5);
    build(&project, &[("CACHE", &front.url)], [10, 0, 0]);
    for _ in 0..3 {
        let teammate = Project::copy_of(&project.root);
        build(&teammate, &[("CACHE", &front.url)], [0, 10, 0]);
        assert!(teammate.outputs() == project.outputs());
    }
    assert!(front.failures() > 5);
}

#[test]
fn a_look_up_that_fails_for_good_costs_only_its_own_variant() {
    let server = Server::ours(|command| command);
    build(&with_variants(20), &[("CACHE", &server.url)], [20, 0, 0]);
    let is_first = AtomicBool::new(true);
    let front = Front::new(&server, move |call, _| match call {
        "GetActionResult" if is_first.swap(false, Relaxed) => Reply::Fail(Code::DataLoss, "that one is broken"),
        _ => Reply::Pass,
    });
    build(&with_variants(20), &[("CACHE", &front.url)], [1, 19, 1]);
}

#[test]
fn a_server_that_stays_unavailable_is_given_up_within_the_time_out() {
    let (server, project) = (Server::ours(|command| command), with_variants(1));
    let front = Front::new(&server, |_, _| Reply::Fail(Code::Unavailable, "come back later"));
    project.write("shaderd.toml", project.read("shaderd.toml") + "[remote]\ntimeout_seconds = 2\n");
    let summary = build(&project, &[("CACHE", &front.url)], [1, 0, 1]);
    assert!(summary["diagnostics"][0]["message"].as_str().unwrap().contains("come back later"), "{summary}");
    // Pauses that start at 10 to 20 ms and double leave room for no more.
    assert!((2..=9).contains(&front.failures()), "{}", front.failures());
}

#[test]
fn a_refused_upload_does_not_stop_the_reading() {
    let (server, project) = (Server::ours(|command| command), with_variants(8));
    build(&with_variants(8), &[("CACHE", &server.url)], [8, 0, 0]);
    // As bazel-remote does, it tells everyone that they may write.
    let front = Front::new(&server, |call, _| match call {
        "BatchUpdateBlobs" | "UpdateActionResult" => Reply::Fail(Code::Unauthenticated, "not logged in"),
        _ => Reply::Pass,
    });
    project.write("mine.comp", storing("99"));
    project.write("shaderd.toml", project.read("shaderd.toml") + "[[shader]]\nsource = 'mine.comp'\n");
    let run = |arguments| Run::of(project.command(arguments).env("SHADERD_REMOTE_CACHE", &front.url)).success();
    run("get mine.comp");
    wait_until("its upload is refused", || (front.failures() > 0).then_some(()));
    let summary = run("build --json").json();
    assert_eq!((&summary["compiled"], &summary["remote_hits"]), (&0.into(), &8.into()), "{summary}");
}

#[test]
fn an_entrys_files_are_found_in_any_order() {
    let (server, project) = (Server::ours(|command| command), mixed());
    let front = Front::new(
        &server,
        |call, _| if call == "GetActionResult" { Reply::PassWithFilesReversed } else { Reply::Pass },
    );
    build(&project, &[("CACHE", &front.url)], [4, 0, 0]);
    let teammate = Project::copy_of(&project.root);
    build(&teammate, &[("CACHE", &front.url)], [0, 4, 0]);
    assert!(teammate.outputs() == project.outputs());
}
