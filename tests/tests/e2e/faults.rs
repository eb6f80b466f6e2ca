//! Faults of the machine. Each is a clear error while it lasts, and the next build equals a clean one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use shaderd_tests::{Lines, Project, Run, check_kills, compiled, files_under, soak, tools, wait_until};

use crate::{one_shader, storing, two_shaders};

fn twenty_variants() -> Project {
    one_shader(&format!("axes = {{ N = {:?} }}", Vec::from_iter(0..20)), "N + 1")
}

#[track_caller]
fn assert_recovers(project: &Project) {
    project.run("build").success();
    project.assert_outputs_are_clean();
    project.assert_no_process_is_left();
}

/// A mount in a namespace of its own, which others reach through /proc. Root ignores mere permissions.
struct Mount {
    path: PathBuf,
    _holder: Lines,
}

impl Mount {
    fn new(folder: &Path, how: &[&str]) -> Self {
        fs_err::create_dir_all(folder).unwrap();
        let mut bwrap = tools::command("bwrap");
        bwrap.args(["--die-with-parent", "--dev-bind", "/", "/"]).args(how).arg(folder);
        let holder = Lines::spawn(bwrap.args(["sh", "-c", "echo $$; exec sleep 600"]));
        Self { path: format!("/proc/{}/root{}", holder.next(), folder.display()).into(), _holder: holder }
    }
}

fn point(link: &Path, at: &Path) {
    let _ = fs_err::remove_file(link);
    shaderd_tests::symlink(at, link).unwrap();
}

#[test]
fn sigkill_of_any_process_at_random_moments() {
    assert_eq!(Vec::from_iter(check_kills(1, 15).into_values()), [3; 5]);
}

#[test]
fn a_kill_while_workers_start_leaves_none() {
    let project = twenty_variants();
    for round in 0..30 {
        // Each round has something new to compile.
        let mut client = project.command(&format!("build --no-daemon --define ROUND={round} --debug"));
        let mut client = client.stderr(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(10 * round));
        client.kill().unwrap();
        client.wait().unwrap();
    }
    project.assert_no_process_is_left();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs mount namespaces")]
fn a_full_disk_under_the_cache_or_the_outputs() {
    for (is_cache, cause) in [(true, "cannot use the cache"), (false, "cannot write the output")] {
        let mut project = twenty_variants();
        let disk = Mount::new(&project.scratch("disk"), &["--size", "4194304", "--tmpfs"]);
        if is_cache {
            project.cache = disk.path.join("cache");
        } else {
            point(&project.path("build"), &disk.path);
        }
        project.build(compiled(20).changed(20));
        // First under a running daemon, and then with none.
        for round in 0..2 {
            fs_err::write(disk.path.join("filler"), vec![1; 4 << 20]).unwrap_err();
            project.edit("a.comp", "+ 1", "+ 12");
            if round == 1 {
                project.run("daemon stop").success();
            }
            project.run("build").fails(2, &["No space left", if round == 0 { cause } else { "cannot " }]);
            fs_err::remove_file(disk.path.join("filler")).unwrap();
            assert_recovers(&project);
        }
        project.run("daemon stop").success();
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs mount namespaces")]
fn a_read_only_cache_or_output_folder() {
    for (is_cache, remedy) in [(true, "SHADERD_CACHE_DIR"), (false, "--out")] {
        let project = twenty_variants();
        let (real, link) =
            (project.scratch("real"), if is_cache { project.cache.clone() } else { project.path("build") });
        let read_only = Mount::new(&real, &["--ro-bind", real.to_str().unwrap()]);
        point(&link, &real);
        project.build(compiled(20).changed(20));
        for flags in ["", "--no-daemon"] {
            point(&link, &read_only.path);
            project.edit("a.comp", "+ 1", "+ 12");
            project.run(&format!("build {flags}")).fails(2, &["Read-only file system", remedy]);
            point(&link, &real);
            assert_recovers(&project);
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a POSIX shell")]
fn few_file_descriptors_give_an_error_or_the_whole_build() {
    let project = two_shaders();
    project.write("src/deep/er/still/c.comp", storing("3"));
    let limited = |limit: &str, flags: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit {limit}; exec \"$0\" build {flags}")]).arg(tools::shaderd());
        Run::of(project.as_engine(&mut shell).current_dir(&project.root))
    };
    limited("-n 64", "").fails(2, &["256 file descriptors", "ulimit -n"]);
    let mut successes = 0;
    for limit in 5..40 {
        project.write("src/b.comp", storing(&limit.to_string()));
        project.write(&format!("src/new{limit}.comp"), storing("0"));
        let run = limited(&format!("-n {limit}"), "--no-daemon");
        if run.code == Some(0) {
            successes += 1;
            project.assert_outputs_are_clean();
        } else {
            assert!(matches!(run.code, Some(1 | 2)) && run.stderr.contains("Too many open files"), "{limit}: {run:?}");
        }
        project.remove(&format!("src/new{limit}.comp"));
        project.run("build --no-daemon").success();
        project.assert_outputs_are_clean();
    }
    assert!((1..35).contains(&successes), "{successes}");
    // The daemon lifts a limit that is only soft.
    limited("-Sn 24", "").success();
    assert_recovers(&project);
}

#[test]
fn random_damage_to_the_index_and_the_blobs() {
    let (project, mut random) = (twenty_variants(), fastrand::Rng::with_seed(1));
    project.build(compiled(20).changed(20));
    let good = project.outputs();
    for round in 0..crate::rounds(30) {
        if round % 3 > 0 {
            project.run("daemon stop").success();
        }
        let folder = project.cache.join(if round % 4 == 0 { "v1" } else { "v1/index" });
        for (path, mut bytes) in files_under(&folder) {
            let used = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
            let at = random.usize(..used.max(1));
            match random.u8(..6) {
                0 => _ = fs_err::remove_file(folder.join(path)),
                1 => fs_err::write(folder.join(path), &bytes[..at]).unwrap(),
                2..5 if used > 0 => {
                    bytes[at] ^= 1 << random.u8(..8);
                    fs_err::write(folder.join(path), bytes).unwrap();
                }
                _ => {}
            }
        }
        project.remove("build");
        project.run("build").success();
        assert!(project.outputs() == good, "round {round}");
    }
    assert_recovers(&project);
}

#[test]
fn the_cache_deleted_in_the_middle_of_builds_and_under_a_watch() {
    let project = twenty_variants();
    for (round, part) in ["v1/blobs", "v1/index", "v1", ""].into_iter().enumerate() {
        project.write("a.comp", storing(&format!("N + {round}00")));
        let mut build = project.spawn("build");
        wait_until("a worker runs", || project.processes("worker").pop());
        let _ = fs_err::remove_dir_all(project.cache.join(part));
        assert!(build.child.wait().unwrap().success(), "{part}");
        assert_recovers(&project);
    }
    let watch = project.spawn("watch --json");
    watch.next();
    // Windows keeps the files that the daemon has open.
    assert!(fs_err::remove_dir_all(&project.cache).is_ok() || cfg!(windows));
    project.write("a.comp", storing("N - 1"));
    while watch.next_json()["updated"].as_array().unwrap().is_empty() {}
    assert_recovers(&project);
}

#[test]
fn sixteen_builds_at_once_with_edits_and_gc() {
    let mut projects = [twenty_variants(), twenty_variants(), twenty_variants(), two_shaders()];
    let cache = projects[0].cache.clone();
    projects.iter_mut().for_each(|project| project.cache = cache.clone());
    let (projects, is_over) = (&projects, &AtomicBool::new(false));
    std::thread::scope(|scope| {
        let until_over = move || (0..).take_while(|_| !is_over.load(Relaxed));
        scope.spawn(move || until_over().for_each(|_| _ = projects[0].run("cache gc --cache-size 1").success()));
        scope.spawn(move || {
            for edit in until_over() {
                let project = &projects[edit % 3];
                project.write(".saving", storing(&format!("N + {edit}")));
                project.rename(".saving", "a.comp");
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        let build = |index: usize| {
            let (project, flags) =
                (&projects[index % 4], if index.is_multiple_of(5) { "build --no-daemon" } else { "build" });
            scope.spawn(move || [(); 3].map(|()| project.run(flags)))
        };
        let runs: Vec<_> = Vec::from_iter((0..16).map(build)).into_iter().map(|builds| builds.join()).collect();
        is_over.store(true, Relaxed);
        runs.into_iter().flat_map(Result::unwrap).for_each(|run| _ = run.success());
    });
    projects.iter().for_each(assert_recovers);
}

#[test]
fn modification_times_in_the_future_hide_no_edit_and_cause_no_work() {
    let (project, future) = (two_shaders(), SystemTime::now() + Duration::from_secs(10 * 365 * 86400));
    let postdate = || {
        for folder in [&project.root, &project.cache] {
            for path in files_under(folder).keys() {
                match std::fs::File::open(folder.join(path)) {
                    // The daemon may remove a file of its own meanwhile.
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                    file => file.unwrap().set_modified(future).unwrap(),
                }
            }
        }
    };
    project.build(compiled(2).changed(2));
    postdate();
    project.build(compiled(0));
    project.edit("lib/value.glsl", "1", "7");
    postdate();
    project.build(compiled(1).changed(1));
    project.write("build/shaders/spirv/a.spv", vec![0; project.outputs()["spirv/a.spv"].len()]);
    postdate();
    project.build(compiled(0).changed(1));
    assert_eq!(project.run("cache gc --cache-size 1 --json").json()["blobs"], 0);
    assert_recovers(&project);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn descriptors_records_and_blobs_level_off_under_a_watch() {
    let [first, .., last] = soak(1500, 3, "64KiB")[..] else { panic!("there are three samples") };
    assert!(
        last.descriptors <= first.descriptors + 2 && last.records <= 2000 && last.blob_bytes <= 64 << 10,
        "{first:?} {last:?}"
    );
}
