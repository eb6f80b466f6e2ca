//! A team cache that fails some calls, refuses others, or answers in an order of its own.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use bazel_remote_apis::build::bazel::remote::execution::v2::action_cache_client::ActionCacheClient;
use bazel_remote_apis::build::bazel::remote::execution::v2::{
    ActionResult, Digest, GetActionResultRequest, UpdateActionResultRequest,
};
use sha2::Digest as _;
use shaderd_tests::{Front, Project, Reply, Run, Server, files_under, wait_until};
use tonic::Code;

use crate::team::{TeamCounts, build, mixed};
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
    build(&project, &[("CACHE", &front.url)], TeamCounts { compiled: 10, pulled: 0, warnings: 0 });
    for _ in 0..3 {
        let teammate = Project::copy_of(&project.root);
        build(&teammate, &[("CACHE", &front.url)], TeamCounts { compiled: 0, pulled: 10, warnings: 0 });
        assert!(teammate.outputs() == project.outputs());
    }
    assert!(front.failures() > 5);
}

#[test]
fn a_look_up_that_fails_for_good_costs_only_its_own_variant() {
    let server = Server::ours(|command| command);
    build(&with_variants(20), &[("CACHE", &server.url)], TeamCounts { compiled: 20, pulled: 0, warnings: 0 });
    let is_first = AtomicBool::new(true);
    let front = Front::new(&server, move |call, _| match call {
        "GetActionResult" if is_first.swap(false, Relaxed) => Reply::Fail(Code::DataLoss, "that one is broken"),
        _ => Reply::Pass,
    });
    build(&with_variants(20), &[("CACHE", &front.url)], TeamCounts { compiled: 1, pulled: 19, warnings: 1 });
}

#[test]
fn a_server_that_stays_unavailable_is_given_up_within_the_time_out() {
    let (server, project) = (Server::ours(|command| command), with_variants(1));
    let front = Front::new(&server, |_, _| Reply::Fail(Code::Unavailable, "come back later"));
    project.write("shaderd.toml", project.read("shaderd.toml") + "[remote]\ntimeout_seconds = 2\n");
    let summary = build(&project, &[("CACHE", &front.url)], TeamCounts { compiled: 1, pulled: 0, warnings: 1 });
    assert!(summary["diagnostics"][0]["message"].as_str().unwrap().contains("come back later"), "{summary}");
    // Pauses that start at 10 to 20 ms and double leave room for no more.
    assert!((2..=9).contains(&front.failures()), "{}", front.failures());
}

#[test]
fn a_refused_upload_does_not_stop_the_reading() {
    let (server, project) = (Server::ours(|command| command), with_variants(8));
    build(&with_variants(8), &[("CACHE", &server.url)], TeamCounts { compiled: 8, pulled: 0, warnings: 0 });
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
    build(&project, &[("CACHE", &front.url)], TeamCounts { compiled: 4, pulled: 0, warnings: 0 });
    let teammate = Project::copy_of(&project.root);
    build(&teammate, &[("CACHE", &front.url)], TeamCounts { compiled: 0, pulled: 4, warnings: 0 });
    assert!(teammate.outputs() == project.outputs());
}

/// Each of the server's entries is found by way of its action, which is among its blobs.
fn spoil_entries(server: &Server, spoil: impl Fn(&mut Vec<ActionResult>)) {
    crate::block_on(async {
        let mut client = ActionCacheClient::connect(format!("http://{}", server.address())).await.unwrap();
        let (mut actions, mut results) = (Vec::new(), Vec::new());
        for bytes in files_under(server.folder.path()).into_values() {
            let hash = sha2::Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
            let action_digest = Some(Digest { hash, size_bytes: bytes.len() as i64 });
            let request = GetActionResultRequest { action_digest: action_digest.clone(), ..Default::default() };
            if let Ok(result) = client.get_action_result(request).await {
                actions.push(action_digest);
                results.push(result.into_inner());
            }
        }
        assert!(results.len() >= 4);
        spoil(&mut results);
        for (action_digest, result) in actions.into_iter().zip(results) {
            let request =
                UpdateActionResultRequest { action_digest, action_result: Some(result), ..Default::default() };
            client.update_action_result(request).await.unwrap();
        }
    });
}

#[test]
fn an_entry_that_is_of_no_use_is_replaced_by_the_next_writer() {
    let spoilers: [fn(&mut Vec<ActionResult>); 3] = [
        |results| results.rotate_left(1),
        |results| results.iter_mut().for_each(|result| result.output_files.truncate(1)),
        |results| {
            results.iter_mut().for_each(|result| result.output_files[0].digest = result.output_files[1].digest.clone())
        },
    ];
    let server = Server::ours(|command| command);
    let (author, remote) = (with_variants(4), [("CACHE", server.url.as_str())]);
    build(&author, &remote, TeamCounts { compiled: 4, pulled: 0, warnings: 0 });
    for spoil in spoilers {
        for (writer, compiled, warnings) in [(&with_variants(4), 4, 1), (&author, 0, 0)] {
            spoil_entries(&server, spoil);
            build(writer, &remote, TeamCounts { compiled, pulled: 0, warnings });
            let reader = with_variants(4);
            build(&reader, &remote, TeamCounts { compiled: 0, pulled: 4, warnings: 0 });
            assert!(reader.outputs() == author.outputs());
        }
    }
}

#[test]
fn a_writer_with_nothing_to_compile_fills_in_what_the_server_has_lost() {
    let (server, project) = (Server::ours(|command| command), mixed());
    let hits = || {
        let reader = Project::copy_of(&project.root);
        let mut command = reader.command("build --json --no-daemon");
        command.env("SHADERD_REMOTE_CACHE", &server.url).env("SHADERD_REMOTE_READ_ONLY", "1");
        Run::of(&mut command).success().json()["remote_hits"].as_u64().unwrap()
    };
    let write =
        |flag: &str| Run::of(project.command(&format!("build --json {flag}")).env("SHADERD_REMOTE_CACHE", &server.url));
    write("--no-daemon").success();
    // The second time, the daemon has all results in its memory.
    for flag in ["--no-daemon", "", ""] {
        let stored = server.folder.path().join("served/v1/blobs");
        fs_err::remove_dir_all(stored).unwrap();
        assert_eq!(hits(), 0);
        assert_eq!(write(flag).success().json()["compiled"], 0);
        wait_until("the server has them again", || (hits() == 4).then_some(()));
    }
}

#[test]
fn a_writer_uploads_nothing_that_the_server_has_and_a_reader_does_not_ask() {
    let (server, project) = (Server::ours(|command| command), with_variants(30));
    let calls = Arc::new(Mutex::new(Vec::new()));
    let noted = calls.clone();
    let front = Front::new(&server, move |call, _| {
        noted.lock().unwrap().push(call.to_owned());
        Reply::Pass
    });
    let others = || {
        Vec::from_iter(std::mem::take(&mut *calls.lock().unwrap()).into_iter().filter(|call| call != "GetActionResult"))
    };
    build(&project, &[("CACHE", &front.url)], TeamCounts { compiled: 30, pulled: 0, warnings: 0 });
    others();
    build(&project, &[("CACHE", &front.url)], TeamCounts { compiled: 0, pulled: 0, warnings: 0 });
    assert_eq!(
        BTreeSet::from_iter(others()),
        ["BatchReadBlobs", "FindMissingBlobs", "GetCapabilities"].map(String::from).into()
    );
    build(&project, &[("CACHE", &front.url), ("READ_ONLY", "1")], TeamCounts { compiled: 0, pulled: 0, warnings: 0 });
    assert_eq!(*calls.lock().unwrap(), [""; 0]);
}

#[test]
fn a_path_in_the_address_is_the_instance_name() {
    let (server, project) = (Server::ours(|command| command), with_variants(4));
    project.write("shaderd.toml", project.read("shaderd.toml") + "[remote]\ninstance = 'games/main'\n");
    build(&project, &[("CACHE", &server.url)], TeamCounts { compiled: 4, pulled: 0, warnings: 0 });
    build(
        &with_variants(4),
        &[("CACHE", &format!("{}/games/main/", server.url))],
        TeamCounts { compiled: 0, pulled: 4, warnings: 0 },
    );
    build(
        &Project::copy_of(&project.root),
        &[("CACHE", &format!("{}/other", server.url))],
        TeamCounts { compiled: 4, pulled: 0, warnings: 0 },
    );
}
