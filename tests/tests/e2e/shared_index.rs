//! Processes that use one cache at the same time.

use serde_json::Value;
use shaderd_tests::{Lines, Project, Signal, compiled, signal};

use crate::{two_shaders, with_variants};

/// Builds `other` with the cache of `project`.
fn start_build(project: &Project, other: &Project, flags: &str) -> Lines {
    Lines::spawn(project.command(&format!("build --json {flags} -C")).arg(&other.root))
}

fn finish(mut build: Lines) -> Value {
    let summary = build.next_json();
    assert!(build.child.wait().unwrap().success());
    summary["compiled"].clone()
}

/// It holds the index for as long as it runs.
fn start_holder(project: &Project) -> Lines {
    let watch = project.spawn("watch --json --no-daemon");
    watch.next();
    watch
}

#[test]
fn eight_builds_at_once_keep_what_each_compiled_and_then_compile_nothing() {
    let project = two_shaders();
    let checkouts = Vec::from_iter((0..8).map(|index| {
        let checkout = with_variants(10);
        checkout.edit("a.comp", "= N", &format!("= N + {index}00"));
        checkout
    }));
    for compiled in [10, 0, 0] {
        let builds = Vec::from_iter(checkouts.iter().map(|checkout| start_build(&project, checkout, "--no-daemon")));
        assert_eq!(Vec::from_iter(builds.into_iter().map(finish)), vec![compiled; 8]);
    }
}

#[test]
fn a_build_beside_a_daemon_uses_its_cache_and_adds_to_it() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    assert_eq!(finish(start_build(&project, &two_shaders(), "--no-daemon")), 0);
    assert_eq!(finish(start_build(&project, &with_variants(3), "--no-daemon")), 3);
    assert_eq!(finish(start_build(&project, &with_variants(3), "")), 0);
}

#[test]
fn a_daemon_that_starts_without_the_index_takes_it_once_it_is_free() {
    let project = two_shaders();
    let mut holder = start_holder(&project);
    assert_eq!(finish(start_build(&project, &with_variants(3), "")), 3);
    signal(holder.child.id(), Signal::Kill);
    holder.child.wait().unwrap();

    assert_eq!(finish(start_build(&project, &two_shaders(), "")), 0);
    assert_eq!(finish(start_build(&project, &with_variants(5), "")), 2);
    project.run("daemon stop").success();
    assert_eq!(finish(start_build(&project, &with_variants(5), "--no-daemon")), 0);
}

#[test]
fn a_holder_that_does_not_share_costs_compiles_and_loses_nothing() {
    let project = two_shaders();
    project.build_with("--no-daemon", compiled(2).changed(2));
    // As release 0.1.0 holds it.
    let lock = shaderd_cache::open_lock_file(&project.cache.join("v1/index.lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(finish(start_build(&project, &with_variants(1), "")), 1);
    assert!(project.run("doctor").success().text().contains("is out of reach"));
    drop(lock);

    // It tries for the index at most once a second.
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(finish(start_build(&project, &two_shaders(), "")), 0);
    project.run("daemon stop").success();
    for known in [two_shaders(), with_variants(1)] {
        assert_eq!(finish(start_build(&project, &known, "--no-daemon")), 0);
    }
}
