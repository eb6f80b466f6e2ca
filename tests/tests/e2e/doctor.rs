use serde_json::{Value, json};
use shaderd_tests::{Front, Project, Reply, Run, Server, files_under};
use tonic::Code;

use crate::team::mixed;
use crate::two_shaders;

/// The checks of one subject, each as its status, its message and its hint.
#[track_caller]
fn examine(project: &Project, variables: &[(&str, &str)], subject: &str) -> Vec<String> {
    let run = Run::of(project.command("doctor --json").envs(variables.iter().copied()));
    let report = run.json();
    let checks = report["checks"].as_array().unwrap();
    let is_sound = checks.iter().all(|check| check["status"] != "failed");
    assert_eq!((&report["ok"], run.code), (&json!(is_sound), Some(if is_sound { 0 } else { 2 })));
    assert!(checks.iter().all(|check| (check["status"] == "ok") == check["hint"].is_null()), "{report}");
    let line =
        |check: &Value| ["status", "message", "hint"].map(|key| check[key].as_str().unwrap_or_default()).join(" ");
    checks.iter().filter(|check| check["subject"] == subject).map(line).collect()
}

/// Each line starts with the first of its phrases, and has the others.
#[track_caller]
fn assert_lines(lines: &[String], expected: &[&[&str]]) {
    let matches = |(line, phrases): (&String, &&[&str])| {
        line.starts_with(phrases[0]) && phrases.iter().all(|phrase| line.contains(phrase))
    };
    assert!(lines.len() == expected.len() && lines.iter().zip(expected).all(matches), "{lines:#?}");
}

#[test]
fn a_sound_project_passes_and_is_left_as_it_was() {
    let project = mixed();
    let before = files_under(&project.root);
    assert_lines(
        &examine(&project, &[], "compiler"),
        &[&["ok", "glslang (built in)"], &["ok", "Slang", "slang-compiler"]],
    );
    let printed = project.run("doctor").success().text();
    for subject in ["daemon", "cache", "data", "watcher", "remotes"] {
        assert!(printed.contains(&format!("ok      {subject} ")), "{printed}");
    }
    assert!(files_under(&project.root) == before);
}

#[test]
fn without_a_project_each_compiler_gets_a_sample() {
    let lines = examine(&Project::new(""), &[("SHADERD_DXC", "nowhere")], "compiler");
    assert_lines(&lines, &[&["warning DXC was not found"], &["ok glslang"], &["ok naga"], &["ok Slang"]]);
}

#[test]
fn a_missing_compiler_a_bad_manifest_and_an_unusable_cache_each_have_a_remedy() {
    let mut project = mixed();
    assert_lines(
        &examine(&project, &[("SHADERD_SLANG", "nowhere")], "project"),
        &[&["failed", "toolchain install slang"]],
    );
    project.edit("shaderd.toml", "include", "inclde");
    assert_lines(&examine(&project, &[], "project"), &[&["failed shaderd.toml:2", "did you mean `include`"]]);
    project.cache = project.path("shaderd.toml/cache");
    assert_lines(&examine(&project, &[], "cache"), &[&["failed", "SHADERD_CACHE_DIR"]]);
}

#[test]
fn a_team_cache_is_reached_signed_in_to_read_and_written() {
    let server = Server::ours(|command| command.env("SHADERD_READ_TOKEN", "r").env("SHADERD_WRITE_TOKEN", "w"));
    let project = two_shaders();
    let check = |url: &str, token| {
        examine(&project, &[("SHADERD_REMOTE_CACHE", url), ("SHADERD_REMOTE_TOKEN", token)], "team cache")
    };
    let [reach, sign_in, read]: [&[&str]; 3] = [&["ok can reach"], &["ok can sign in"], &["ok can read"]];
    assert_lines(&check(&server.url, "w"), &[reach, sign_in, read, &["ok can write"]]);
    assert_lines(&check(&server.url, "r"), &[reach, sign_in, read, &["ok", "only read"]]);
    assert_lines(&check(&server.url, ""), &[reach, &["failed cannot sign in", "SHADERD_REMOTE_TOKEN"]]);
    assert_lines(&check(&server.url.replace("grpc", "grpcs"), "w"), &[&["failed cannot reach"]]);

    let front = Front::new(&server, |call, _| match call {
        "UpdateActionResult" => Reply::Fail(Code::PermissionDenied, "not you"),
        _ => Reply::Pass,
    });
    assert_lines(&check(&front.url, "w"), &[reach, sign_in, read, &["failed cannot write", "not you", "READ_ONLY"]]);
    let forgetful =
        Front::new(
            &server,
            |call, _| if call == "GetActionResult" { Reply::Fail(Code::NotFound, "") } else { Reply::Pass },
        );
    assert_lines(&check(&forgetful.url, "w"), &[reach, sign_in, read, &["failed cannot write", "does not give back"]]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn a_farm_must_run_the_worker() {
    let project = two_shaders();
    let last = |server: Server| examine(&project, &[("SHADERD_REMOTE_EXECUTOR", &server.url)], "farm").split_off(4);
    assert_lines(&last(Server::buildbox(None)), &[&["ok can run the worker"]]);
    assert_lines(&last(Server::ours(|command| command)), &[&["failed cannot run the worker", "scheduler's address"]]);
}
