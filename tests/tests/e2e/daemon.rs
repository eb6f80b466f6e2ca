use std::path::MAIN_SEPARATOR;
use std::process::Command;

use shaderd_client::daemon::Launcher;
use shaderd_client::proto::BuildRequest;
use shaderd_client::proto::build_event::Event;
use shaderd_tests::{Run, Signal, compiled, copy_program, is_running, signal, tools, wait_until, wake_ups};

use crate::{block_on, endless_shader, one_shader, rounds, two_shaders};

#[test]
fn commands_that_start_at_once_get_one_daemon() {
    let project = two_shaders();
    let builds: Vec<_> = (0..6).map(|_| project.spawn("build --json")).collect();
    assert_eq!(builds.iter().map(|build| build.next_json()["compiled"].as_u64().unwrap()).sum::<u64>(), 2);
    let log = std::fs::read_to_string(project.cache.join("run/daemon.log")).unwrap();
    assert_eq!(log.matches("is listening").count(), 1, "{log}");
}

#[test]
#[cfg(unix)] // windows.rs has the same for a pipe.
fn only_its_user_can_reach_the_socket() {
    use std::os::unix::fs::PermissionsExt;
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let mode = |path| project.cache.join(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("run"), mode("run/daemon.sock")), (0o700, 0o600));
}

#[test]
fn a_newer_program_replaces_the_daemon_and_an_older_one_does_not() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let (old, newer) = (project.daemon_pid(), project.scratch("shaderd.exe"));
    copy_program(&tools::shaderd(), &newer);
    let rebuilt = Run::of(project.as_engine(Command::new(newer).args(["build", "--json", "-C"]).arg(&project.root)));
    assert_eq!(rebuilt.success().json()["compiled"], 0);
    let new = project.daemon_pid();
    assert_ne!(new, old);
    wait_until("the old one exits", || (!is_running(old)).then_some(()));
    project.build(compiled(0));
    assert_eq!(project.daemon_pid(), new);
}

#[test]
fn a_build_that_is_running_is_finished_by_the_daemon_that_a_newer_one_replaces() {
    let (project, other) = (one_shader("[limits]\ncompile_seconds = 5", "1"), two_shaders());
    project.write("a.comp", endless_shader());
    let newer = project.scratch("shaderd.exe");
    copy_program(&tools::shaderd(), &newer);
    block_on(async {
        // Unlike the command line, this client would not try again.
        let mut connection = Launcher::new(project.cache.clone(), tools::shaderd()).connect_or_start().await.unwrap();
        let request = BuildRequest { project: Some(project.config().project), ..BuildRequest::default() };
        let mut events = connection.build(request).await.unwrap().into_inner();
        let old = project.daemon_pid();
        Run::of(project.as_engine(Command::new(newer).args(["build", "-C"]).arg(&other.root))).success();
        assert_ne!(project.daemon_pid(), old);
        loop {
            if let Some(Event::Summary(summary)) = events.message().await.unwrap().unwrap().event {
                return assert!(summary.diagnostics[0].message.contains("took more than 5 s"));
            }
        }
    });
}

#[test]
fn two_programs_used_at_once_fail_no_command_and_settle_on_the_newer() {
    let project = one_shader("", "N");
    let newer = project.scratch("shaderd.exe");
    copy_program(&tools::shaderd(), &newer);
    let watch = project.spawn("watch --json --define N=0");
    watch.next();
    std::thread::scope(|scope| {
        for client in 0..6 {
            let (project, newer) = (&project, &newer);
            scope.spawn(move || {
                for round in 0..rounds(12) {
                    let program = if client < 2 && round > 1 { newer.clone() } else { tools::shaderd() };
                    let arguments =
                        ["glslc", "a.comp", &format!("-DN=1{client}{round}"), "-o", &format!("{client}.spv")];
                    Run::of(project.as_engine(Command::new(program).args(arguments).current_dir(&project.root)))
                        .success();
                }
            });
        }
    });
    let log = std::fs::read_to_string(project.cache.join("run/daemon.log")).unwrap();
    assert_eq!(log.matches("is listening").count(), 2, "{log}");
    project.edit("a.comp", "= N", "= 7");
    while watch.next_json()["updated"].as_array().unwrap().is_empty() {}
}

#[test]
fn a_daemon_is_only_replaced_by_a_program_that_is_newer_whatever_its_client_thinks() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let daemon = project.daemon_pid();
    let launcher = Launcher::new(project.cache.clone(), tools::shaderd()).replacing_builds_before(u64::MAX);
    // The program that it starts finds that it is no newer itself.
    let refusal = block_on(launcher.connect_or_start()).err().unwrap().to_string();
    assert!(refusal.contains("already running"), "{refusal}");
    assert_eq!(project.daemon_pid(), daemon);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn an_idle_daemon_seldom_wakes() {
    let project = two_shaders();
    let watch = project.spawn("watch --json");
    watch.next();
    let daemon = project.daemon_pid();
    // sled's threads alone would wake 21 times.
    wait_until("three seconds pass quietly", || {
        let before = wake_ups(daemon);
        std::thread::sleep(std::time::Duration::from_secs(3));
        (wake_ups(daemon).abs_diff(before) < 7).then_some(())
    });
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn ctrl_c_cancels_the_build() {
    let project = two_shaders();
    project.write("src/slow.comp", endless_shader());
    let build = project.spawn("build -j 1");
    let worker = wait_until("a worker starts", || project.worker_pids().pop());
    signal(build.child.id(), Signal::Interrupt);
    wait_until("the compile is ended", || (!is_running(worker) && project.status()["active_calls"] == 0).then_some(()));
    assert!(!project.out("spirv/a.spv").exists());
}

#[test]
fn an_idle_daemon_exits_with_its_workers() {
    let project = two_shaders();
    let watch = shaderd_tests::Lines::spawn(project.command("watch --json").env("SHADERD_IDLE_TIMEOUT", "1"));
    watch.next();
    let processes = [project.worker_pids(), vec![project.daemon_pid()]].concat();
    drop(watch);
    wait_until("all have exited", || (!processes.iter().any(|pid| is_running(*pid))).then_some(()));
    project.run("daemon status").fails(2, &["not running"]);
}

#[test]
fn no_daemon_gives_the_same_build_beside_a_daemon_and_leaves_nothing() {
    let project = two_shaders();
    project.build_with("--no-daemon", compiled(2).changed(2));
    project.run("daemon status").fails(2, &["not running"]);
    project.build(compiled(0));

    project.edit("lib/value.glsl", "1", "7");
    project.build_with("--no-daemon", compiled(1).changed(1));
    project.assert_outputs_are_clean();
    assert_eq!(["daemon", "worker"].map(|command| project.processes(command).len()), [1, 0]);
    project.edit("lib/value.glsl", "7", "1");
    project.build(compiled(0).changed(1));
    project.assert_outputs_are_clean();
}

#[test]
fn a_stale_socket_a_deleted_cache_and_a_long_path_do_no_harm() {
    let mut project = two_shaders();
    project.cache = project.cache.join("long".repeat(40));
    project.build(compiled(2).changed(2));
    let killed = project.daemon_pid();
    signal(killed, Signal::Kill);
    project.run("build").success();

    // There, the daemon's own program is in the cache folder, and can't be removed while it runs.
    if cfg!(windows) {
        return;
    }
    let orphaned = project.daemon_pid();
    std::fs::remove_dir_all(&project.cache).unwrap();
    project.build(compiled(2));
    wait_until("the daemon with no socket exits", || (!is_running(orphaned)).then_some(()));
    assert!(![killed, orphaned].contains(&project.daemon_pid()));
}

#[test]
fn a_cache_folder_that_cannot_be_made_is_a_clear_error() {
    let mut project = two_shaders();
    project.cache = project.path("shaderd.toml/cache");
    for command in ["build", "build --no-daemon"] {
        project.run(command).fails(2, &[&format!("shaderd.toml{MAIN_SEPARATOR}cache"), "SHADERD_CACHE_DIR"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs grpcurl")]
fn grpcurl_finds_the_service_by_reflection() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let call = |request: &str, method: &str| {
        let socket = format!("unix://{}", project.status()["socket"].as_str().unwrap());
        Run::of(tools::command("grpcurl").args(["-plaintext", "-d", request, &socket, method])).success().json()
    };
    assert_eq!(call(r#"{"service": "shaderd.v1.Shaderd"}"#, "grpc.health.v1.Health/Check")["status"], "SERVING");
    let request =
        serde_json::json!({"project": {"manifest": project.path("shaderd.toml")}, "variant": {"shader": "a"}});
    assert_eq!(
        call(&request.to_string(), "shaderd.v1.Shaderd/GetLayout")["layout"]["bindings"][0]["kind"],
        "storage_buffer"
    );
}

/// The kernel only picks an address for a program that says that any will do.
#[test]
#[cfg(target_os = "linux")]
fn the_program_is_loaded_at_a_random_address() {
    const ELF_TYPE: usize = 16;
    const POSITION_INDEPENDENT: u8 = 3;
    assert_eq!(fs_err::read(shaderd_tests::tools::shaderd()).unwrap()[ELF_TYPE], POSITION_INDEPENDENT);
}
