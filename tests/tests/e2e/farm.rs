//! Remote execution, on buildbox-casd.

use std::sync::atomic::Ordering;
use std::time::Duration;

use shaderd_tests::{Project, Proxy, Server};

use crate::team::{build, mixed};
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
    let summary = build(&project, &[("EXECUTOR", &server.url)], [7, 0, 1]);
    let (outputs, local) = project.clean_build();
    assert_eq!((&summary["remote_compiles"], &summary["diagnostics"]), (&7.into(), &local["diagnostics"]));
    assert!(project.outputs() == outputs);

    project.edit("lib/second.slang", "2", "3");
    assert_eq!(build(&project, &[("EXECUTOR", &server.url)], [2, 0, 1])["remote_compiles"], 2);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox")]
fn lost_actions_run_locally_and_a_get_never_leaves() {
    let (server, project) = (Server::buildbox(None), two_shaders());
    let proxy = Proxy::new(&server, Duration::ZERO);
    drop(server);
    only_remotely(&project, &format!("executor = '{}'\n", proxy.url));
    assert_eq!(project.run("get a --no-daemon").success().stderr, "");
    assert_eq!(build(&project, &[], [1, 0, 1])["remote_compiles"], 0);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs buildbox and a POSIX shell")]
fn a_farm_whose_sandbox_fails_is_quoted() {
    let project = two_shaders();
    project.write_executable("bin/bwrap", "#!/bin/sh\necho starting >&2\necho 'no namespaces here' >&2\nexit 3\n");
    let server = Server::buildbox_with(None, |command| command.env("PATH", project.path("bin")));
    only_remotely(&project, "");
    let summary = build(&project, &[("EXECUTOR", &server.url)], [2, 0, 1]);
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
