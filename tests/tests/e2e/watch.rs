use shaderd_tests::symlink;

use serde_json::{Value, json};
use shaderd_tests::{Lines, Project, Run, wait_until};

use crate::{storing, two_shaders};

fn watching(project: &Project, flags: &str) -> Lines {
    let watch = project.spawn(&format!("watch --json {flags}"));
    assert_eq!(watch.next_json()["generation"], 1);
    watch
}

/// The next report as the shaders updated, those removed, and the number failing.
#[track_caller]
fn next(watch: &Lines) -> Value {
    let report = watch.next_json();
    let shaders =
        |list: &str| Value::from_iter(report[list].as_array().unwrap().iter().map(|entry| entry["shader"].clone()));
    json!([shaders("updated"), shaders("removed"), report["failed"]])
}

#[test]
fn each_way_of_saving_gives_one_update() {
    for flags in ["", "--poll", "--no-daemon"] {
        let project = two_shaders();
        let watch = watching(&project, flags);
        for value in 10..13 {
            project.write("lib/value.tmp", format!("#define VALUE {value}\n"));
            project.rename("lib/value.tmp", "lib/value.glsl");
            assert_eq!(next(&watch), json!([["a"], [], 0]));
        }
        for (file, text, shader) in
            [("src/b.comp", storing("20"), "b"), ("lib/value.glsl", "#define VALUE 21\n".into(), "a")]
        {
            project.rename(file, &format!("{file}~"));
            std::thread::sleep(std::time::Duration::from_millis(20));
            project.write(file, text);
            project.remove(&format!("{file}~"));
            assert_eq!(next(&watch), json!([[shader], [], 0]));
        }
        project.edit("src/b.comp", "20", "22");
        assert_eq!(next(&watch), json!([["b"], [], 0]));
        project.assert_outputs_are_clean();
    }
}

#[test]
fn good_broken_good() {
    let project = two_shaders();
    let watch = watching(&project, "");
    project.edit("lib/value.glsl", "1", "5");
    let report = watch.next_json();
    assert_eq!((&report["generation"], &report["updated"][0]["layout_changed"]), (&json!(2), &json!(false)));
    let good = project.outputs()["spirv/a.spv"].clone();
    assert_eq!(report["updated"][0]["digest"], blake3::hash(&good).to_hex().as_str());

    project.edit("lib/value.glsl", "5", "oops");
    let report = watch.next_json();
    assert_eq!((&report["failed"], &report["diagnostics"][0]["file"]), (&json!(1), &json!("src/a.comp")));
    assert_eq!(project.outputs()["spirv/a.spv"], good);

    project.write("lib/value.glsl", "#define VALUE 6\nlayout(binding = 1) buffer More { int more; };\n");
    let report = watch.next_json();
    assert_eq!((&report["diagnostics"], &report["updated"][0]["layout_changed"]), (&json!([]), &json!(true)));
}

#[test]
#[cfg_attr(windows, ignore = "Wine can't remove a folder that is watched")]
fn folders_that_come_and_go() {
    let project = two_shaders();
    let watch = watching(&project, "");
    for value in ["30", "31"] {
        project.write("src/new/deep/er/c.comp", storing(value));
        assert_eq!(next(&watch), json!([["c"], [], 0]));
        project.edit("src/new/deep/er/c.comp", value, "32");
        assert_eq!(next(&watch), json!([["c"], [], 0]));
        project.remove("src/new");
        assert_eq!(next(&watch), json!([[], ["c"], 0]));
    }
    project.write("fresh/outer.glsl", "#define VALUE 40\n");
    project.rename("lib", "old");
    project.rename("fresh", "lib");
    assert_eq!(next(&watch), json!([["a"], [], 0]));
    project.edit("lib/outer.glsl", "40", "41");
    assert_eq!(next(&watch), json!([["a"], [], 0]));
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn absent_probes_links_and_folders_outside_the_project() {
    let project = two_shaders();
    project.edit("shaderd.toml", "[\"lib\"]", "[\"../not/yet\", \"lib\"]");
    let watch = watching(&project, "");
    project.write("../not/yet/outer.glsl", "#define VALUE 50\n");
    assert_eq!(next(&watch), json!([["a"], [], 0]));

    for (version, value) in [("v1", 51), ("v2", 52)] {
        project.write(&format!("../{version}/real.glsl"), format!("#define VALUE {value}\n"));
    }
    symlink("v1", project.scratch("current")).unwrap();
    symlink("../../current/real.glsl", project.path("src/outer.glsl")).unwrap();
    assert_eq!(next(&watch), json!([["a"], [], 0]));
    project.edit("../v1/real.glsl", "51", "53");
    assert_eq!(next(&watch), json!([["a"], [], 0]));
    symlink("v2", project.scratch("next")).unwrap();
    project.rename("../next", "../current");
    assert_eq!(next(&watch), json!([["a"], [], 0]));
    assert_eq!(project.outputs()["spirv/a.spv"], crate::one_shader("", "52").get("a"));
}

#[test]
fn the_manifest_is_watched_and_may_be_broken_for_a_while() {
    let project = two_shaders();
    let watch = watching(&project, "");
    project.edit("shaderd.toml", "source", "sauce = 1\nsource");
    assert_eq!(watch.next_json()["diagnostics"][0]["file"], "shaderd.toml");
    project.edit("shaderd.toml", "sauce = 1", "ignore = 'src/b.*'");
    assert_eq!(next(&watch), json!([[], ["b"], 0]));
}

#[test]
fn a_build_right_after_a_save_sees_it_and_the_watcher_still_reports_it() {
    let project = two_shaders();
    let watch = watching(&project, "");
    for value in 60..70 {
        project.write("src/b.comp", storing(&value.to_string()));
        project.run("build").success();
        assert_eq!(project.outputs()["spirv/b.spv"], project.get("b"));
        assert_eq!(next(&watch), json!([["b"], [], 0]));
    }
}

#[test]
fn an_edit_in_the_middle_of_a_build_wins_and_drops_the_queued_work() {
    let variants = if cfg!(windows) { 400 } else { 2000 };
    let project = crate::one_shader(&format!("axes = {{ N = {:?} }}", Vec::from_iter(0..variants)), "N + 1");
    let build = project.spawn("build --json -j 1");
    let first = project.out("spirv/a.N-0.spv");
    let old_code = wait_until("the first variant is written", || std::fs::read(&first).ok());
    project.write("a.tmp", storing("7"));
    project.rename("a.tmp", "a.comp");
    assert!(build.next_json()["compiled"].as_u64().unwrap() < variants);
    project.assert_outputs_are_clean();

    project.write("a.comp", storing("N + 1"));
    assert_eq!(project.get("a"), old_code);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs git")]
fn a_checkout_of_thousands_of_files_overflows_nothing() {
    let project = two_shaders();
    let git = |arguments: &str| {
        let mut git = std::process::Command::new("git");
        Run::of(
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
                .args(arguments.split(' '))
                .current_dir(&project.root),
        )
        .success();
    };
    project.write(".gitignore", "build\n");
    ["init -b one", "add .", "commit -m one", "checkout -b two"].into_iter().for_each(git);
    (0..6000).for_each(|index| project.write(&format!("src/{}/{index}.txt", index % 3), "text"));
    project.write("src/2/c.comp", storing("3"));
    project.edit("lib/value.glsl", "1", "9");
    ["add .", "commit -m two"].into_iter().for_each(git);

    let _watch = watching(&project, "");
    for branch in ["one", "two"] {
        git(&format!("checkout {branch}"));
        let clean = project.clean_build().0;
        wait_until("the outputs follow", || (project.outputs() == clean).then_some(()));
    }
}

#[test]
fn random_saves_renames_deletions_and_reverts_end_equal_to_a_clean_build() {
    for seed in 0..4 {
        let (project, mut random) = (two_shaders(), fastrand::Rng::with_seed(seed));
        let _watch = watching(&project, "");
        let shaders = ["src/b.comp", "src/c.comp", "src/x/d.comp", "src/x/y/e.comp"];
        let headers = ["lib/value.glsl", "src/outer.glsl"];
        for _ in 0..3 {
            for _ in 0..25 {
                // Few values, so that many saves are reverts.
                let (value, shader, other) =
                    (random.u8(0..4), shaders[random.usize(0..4)], shaders[random.usize(0..4)]);
                match random.u8(0..8) {
                    0 => project.write(shader, storing(&value.to_string())),
                    1 => project.write(shader, project.read("src/a.comp")),
                    2 => project.write(headers[random.usize(0..2)], format!("#define VALUE {value}\n")),
                    3 => {
                        project.write("save.tmp", format!("#define VALUE {value}\n"));
                        project.rename("save.tmp", headers[0]);
                    }
                    4 => drop(std::fs::rename(project.path(shader), project.path(other))),
                    5 => drop(std::fs::remove_file(project.path([shader, headers[1]][random.usize(0..2)]))),
                    // Wine can't remove a folder that is watched.
                    6 if !cfg!(windows) => drop(std::fs::remove_dir_all(project.path("src/x"))),
                    _ => project.write(headers[0], "broken for now"),
                }
                std::thread::sleep(std::time::Duration::from_millis(random.u64(0..12)));
            }
            // A failing variant keeps its last good output, which a clean build does not have.
            project.write(headers[0], format!("#define VALUE {}\n", random.u8(0..4)));
            let clean = project.clean_build().0;
            wait_until(&format!("seed {seed} settles"), || (project.outputs() == clean).then_some(()));
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn followers_share_one_watcher_and_each_outlives_the_others() {
    let project = two_shaders();
    let mut watches = Vec::from_iter((0..5).map(|index| watching(&project, &format!("--out out{index}"))));
    let daemon = project.daemon_pid();
    let watchers = || {
        let descriptors = fs_err::read_dir(format!("/proc/{daemon}/fd")).unwrap().flatten();
        descriptors
            .filter(|each| each.path().read_link().is_ok_and(|target| target.ends_with("anon_inode:inotify")))
            .count()
    };
    for value in 10..14 {
        // The second and the fourth replace a watched folder.
        if value % 2 == 1 {
            project.write("new/outer.glsl", format!("#define VALUE {value}\n"));
            project.rename("lib", &format!("old{value}"));
            project.rename("new", "lib");
        } else {
            project.write("lib/outer.glsl", format!("#define VALUE {value}\n"));
        }
        for watch in &watches {
            while next(watch) != json!([["a"], [], 0]) {}
        }
        wait_until("there is one watcher", || (watchers() == 1).then_some(()));
        watches.remove(0);
    }
    drop(watches);
    wait_until("it is closed", || (watchers() == 0).then_some(()));
}

#[test]
fn a_write_through_a_hard_link_is_seen_by_polling_and_by_a_build() {
    let project = two_shaders();
    let link = project.scratch("elsewhere.glsl");
    fs_err::hard_link(project.path("lib/value.glsl"), &link).unwrap();
    let watch = watching(&project, "--poll");
    fs_err::write(&link, "#define VALUE 10\n").unwrap();
    while next(&watch) != json!([["a"], [], 0]) {}
    drop(watch);
    fs_err::write(&link, "#define VALUE 11\n").unwrap();
    project.run("build").success();
    project.assert_outputs_are_clean();
}

#[test]
#[cfg_attr(windows, ignore = "a folder above a watched one can't be moved")]
fn a_new_follower_does_not_share_the_watches_of_a_tree_that_was_moved_away() {
    let (host, sources) = (Project::new(""), two_shaders());
    let check_out_and_watch = |out: &str| {
        for (path, bytes) in shaderd_tests::files_under(&sources.root) {
            host.write(&format!("work/games/one/{path}"), bytes);
        }
        watching(&host, &format!("-C work/games/one --out {out}"))
    };
    let _old = check_out_and_watch("old");
    host.rename("work", "moved");
    let new = check_out_and_watch("new");
    for value in [10, 11] {
        host.write("work/games/one/lib/value.glsl", format!("#define VALUE {value}\n"));
        while next(&new) != json!([["a"], [], 0]) {}
    }
}
