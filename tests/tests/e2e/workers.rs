use shaderd_tests::{ABORTED, Signal, compiled, is_running, signal, wait_until};

use crate::{endless_shader, one_shader, two_shaders};

#[test]
fn a_hang_fails_that_variant_alone_and_is_not_cached() {
    let project = two_shaders();
    project.write("src/slow.comp", endless_shader());
    project.edit("shaderd.toml", "[project]", "limits.compile_seconds = 3\n[project]");
    let message = &project.build_with("-j 1", compiled(3).changed(2).failed(1))["diagnostics"][0]["message"];
    assert_eq!(message, "slow (spirv): the compiler took more than 3 s (`limits.compile_seconds`)");
    project.build(compiled(1).failed(1));
}

#[test]
fn a_compile_that_needs_too_much_memory_is_ended() {
    let project = one_shader("[limits]\ncompile_mib = 300", "1");
    project.write("a.comp", endless_shader().replace("#define M0", "int x;\n#define M0 x += 1;"));
    project.run("build").fails(1, &["a (spirv)", "more than 300 MiB", "limits.compile_mib"]);
}

#[test]
fn a_crash_fails_that_variant_alone_and_the_worker_is_replaced() {
    let project = two_shaders();
    project.write("src/slow.comp", endless_shader());
    // The largest source goes first.
    let build = project.spawn("build --json -j 1");
    let worker = wait_until("a worker starts", || project.worker_pids().pop());
    signal(worker, Signal::Abort);
    let summary = build.next_json();
    assert_eq!((&summary["failed"], &summary["changed"]), (&1.into(), &2.into()));
    assert_eq!(summary["diagnostics"][0]["message"], format!("slow (spirv): the compiler crashed ({ABORTED})"));
}

#[test]
fn workers_stay_warm_and_one_that_dies_idle_fails_nothing() {
    let project = one_shader("", "1");
    project.build(compiled(1).changed(1));
    let workers = project.worker_pids();
    project.edit("a.comp", "= 1", "= 2");
    project.build(compiled(1).changed(1));
    assert_eq!(project.worker_pids(), workers);

    signal(workers[0], Signal::Kill);
    wait_until("it is dead", || (!is_running(workers[0])).then_some(()));
    project.edit("a.comp", "= 2", "= 3");
    project.build(compiled(1).changed(1));
}

#[test]
fn a_get_is_served_while_a_build_holds_every_worker() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let project = two_shaders();
    for index in 0..=cores {
        project.write(&format!("src/slow{index}.comp"), endless_shader() + &format!("int different{index};"));
    }
    let mut build = project.spawn("build");
    wait_until("every core is busy", || (project.worker_pids().len() == cores).then_some(()));
    assert!(!project.get("a").is_empty());
    assert!(build.child.try_wait().unwrap().is_none());
}

#[test]
fn a_project_is_built_while_another_holds_every_worker() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let (runaway, other) = (one_shader(&format!("axes.N = {:?}", Vec::from_iter(0..2 * cores)), "N"), two_shaders());
    runaway.write("a.comp", endless_shader() + "int different = N;");
    let mut build = runaway.spawn("build");
    wait_until("every core is busy", || (runaway.worker_pids().len() == cores).then_some(()));
    let built = shaderd_tests::Lines::spawn(runaway.command("build --json -C").arg(&other.root));
    assert_eq!(built.next_json()["compiled"], 2);
    assert!(build.child.try_wait().unwrap().is_none());
}
