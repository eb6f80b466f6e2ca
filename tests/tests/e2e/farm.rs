//! Remote execution, on buildbox-casd.

use std::sync::atomic::Ordering;
use std::time::Duration;

use shaderd_tests::{Front, Project, Proxy, Reply, Run, Server, compiled, tools};
use tonic::Code;

use crate::team::{TeamCounts, build, mixed};
use crate::{one_shader, two_shaders};

fn only_remotely(project: &Project, settings: &str) {
    project.write("shaderd.toml", project.read("shaderd.toml") + "[remote]\nlocal = false\njobs = 2\n" + settings);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn a_first_build_on_the_farm_is_byte_identical_to_a_local_one() {
    let (server, project) = (Server::buildbox(None), mixed());
    project.edit("lib/value.glsl", "#define", "#extension GL_NO_such : warn\n#define");
    project.write("shaderd.toml", project.read("shaderd.toml") + "[targets]\nspirv = {}\nsmall.optimize = 'size'\n");
    only_remotely(&project, "");
    let summary = build(&project, &[("EXECUTOR", &server.url)], TeamCounts { compiled: 7, pulled: 0, warnings: 1 });
    let (outputs, local) = project.clean_build();
    assert_eq!((&summary["remote_compiles"], &summary["diagnostics"]), (&7.into(), &local["diagnostics"]));
    assert!(project.outputs() == outputs);

    project.edit("lib/second.slang", "2", "3");
    assert_eq!(
        build(&project, &[("EXECUTOR", &server.url)], TeamCounts { compiled: 2, pulled: 0, warnings: 1 })["remote_compiles"],
        2
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn lost_actions_run_locally_and_a_get_never_leaves() {
    let (server, project) = (Server::buildbox(None), two_shaders());
    let proxy = Proxy::new(&server, Duration::ZERO);
    drop(server);
    only_remotely(&project, &format!("executor = '{}'\n", proxy.url));
    assert_eq!(project.run("get a --no-daemon").success().stderr, "");
    assert_eq!(build(&project, &[], TeamCounts { compiled: 1, pulled: 0, warnings: 1 })["remote_compiles"], 0);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox and a POSIX shell")]
fn a_farm_whose_sandbox_fails_is_quoted() {
    let project = two_shaders();
    project.write_executable("bin/bwrap", "#!/bin/sh\necho starting >&2\necho 'no namespaces here' >&2\nexit 3\n");
    let server = Server::buildbox_with(None, |command| command.env("PATH", project.path("bin")));
    only_remotely(&project, "");
    let summary = build(&project, &[("EXECUTOR", &server.url)], TeamCounts { compiled: 2, pulled: 0, warnings: 1 });
    assert_eq!(
        summary["diagnostics"][0]["message"],
        format!(
            r#"cannot fully use the remote {}: an action failed with exit code 3: "no namespaces here""#,
            server.url
        )
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn local_workers_take_back_what_a_silent_farm_holds() {
    let server = Server::buildbox(None);
    let proxy = Proxy::new(&server, Duration::ZERO);
    proxy.is_silent.store(true, Ordering::Relaxed);
    // Far longer than the test may take.
    let project = one_shader(
        &format!("axes.N = {:?}\n[remote]\nexecutor = '{}'\ntimeout_seconds = 9999", Vec::from_iter(0..99), proxy.url),
        "N",
    );
    assert_eq!(project.spawn("build --json -j 2").next_json()["compiled"], 99);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn a_scheduler_with_no_blob_store_uses_the_one_that_is_named_or_else_the_team_cache() {
    let farm = Server::buildbox(None);
    let only = |is_offered: fn(&str) -> bool| {
        Front::new(
            &farm,
            move |call, _| if is_offered(call) { Reply::Pass } else { Reply::Fail(Code::Unimplemented, "no") },
        )
    };
    let scheduler = only(|call| matches!(call, "Execute" | "GetCapabilities"));
    let store = only(|call| call != "Execute");
    for (settings, compiled_there, warnings) in [("executor_store", 2, 0), ("cache", 2, 0), ("# nothing", 0, 1)] {
        let project = two_shaders();
        project.edit("src/b.comp", "= 2", &format!("= {}", settings.len()));
        project.edit("lib/value.glsl", "1", &format!("-{}", settings.len()));
        only_remotely(&project, &format!("executor = '{}'\n{settings} = '{}'\n", scheduler.url, store.url));
        assert_eq!(
            build(&project, &[], TeamCounts { compiled: 2, pulled: 0, warnings })["remote_compiles"],
            compiled_there
        );
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn a_farm_with_a_blob_store_of_its_own_is_sent_nothing_through_the_team_cache() {
    let (farm, cache, project) = (Server::buildbox(None), Server::ours(|command| command), two_shaders());
    only_remotely(&project, "");
    assert_eq!(
        build(
            &project,
            &[("EXECUTOR", &farm.url), ("CACHE", &cache.url)],
            TeamCounts { compiled: 2, pulled: 0, warnings: 0 }
        )["remote_compiles"],
        2
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn only_a_local_compile_may_say_that_a_shader_fails() {
    let (farm, project) = (Server::buildbox(None), two_shaders());
    project.edit("src/b.comp", "= 2", "= oops");
    only_remotely(&project, &format!("executor = '{}'\n", farm.url));
    assert_eq!(project.build_with("--no-daemon", compiled(2).changed(1).failed(1))["remote_compiles"], 1);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn a_named_worker_is_run_unless_it_is_of_another_release_or_was_changed() {
    let (farm, project) = (Server::buildbox(None), mixed());
    let worker = project.scratch("worker");
    let write_worker = || Run::of(project.command("toolchain worker").arg(&worker));
    write_worker().fails(0, &["Slang 2026.14.1"]);
    only_remotely(&project, &format!("executor = '{}'\nworker = '{}'\n", farm.url, worker.display()));
    assert_eq!(build(&project, &[], TeamCounts { compiled: 4, pulled: 0, warnings: 0 })["remote_compiles"], 4);
    assert!(project.outputs() == project.clean_build().0);

    // Another Slang than the worker's compiles here.
    let checkout = Project::copy_of(&project.root);
    let older = Run::of(checkout.command("build --json --no-daemon").env("SHADERD_SLANG", tools::older_slang_folder()));
    assert_eq!(older.success().json()["remote_compiles"], 3);

    let refusal = |phrase: &str| {
        let summary = build(&Project::copy_of(&project.root), &[], TeamCounts { compiled: 4, pulled: 0, warnings: 1 });
        assert!(summary["remote_compiles"] == 0 && summary["diagnostics"].to_string().contains(phrase), "{summary}");
    };
    fs_err::write(worker.join("shaderd"), "another program").unwrap();
    refusal("shaderd` has been changed");
    fs_err::write(worker.join("worker.json"), r#"{"release": "9.0.0"}"#).unwrap();
    refusal("is shaderd 9.0.0, and this is");
    fs_err::remove_file(worker.join("worker.json")).unwrap();
    refusal("is not a worker's folder");
    write_worker().fails(2, &["holds other files"]);
}
