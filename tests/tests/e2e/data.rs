//! The data folder: usage records and installed compilers outlast the cache, and no request is lost.

use shaderd_client::{Reloader, VariantName};
use shaderd_tests::{Project, Run, tools};

use crate::with_variants;

fn recorded(project: &Project) -> usize {
    project.run("usage").success().json()["variants"].as_array().unwrap().len()
}

#[test]
fn the_record_of_usage_outlasts_the_cache_folder() {
    let project = with_variants(3);
    project.get("a -D N=1");
    project.run("daemon stop").success();
    fs_err::remove_dir_all(&project.cache).unwrap();
    assert_eq!(recorded(&project), 1);
}

#[test]
fn what_release_0_2_kept_in_the_cache_folder_is_carried_over() {
    let mut project = with_variants(3);
    // On Linux, that is another file system.
    let elsewhere =
        tempfile::tempdir_in(if cfg!(target_os = "linux") { "/dev/shm".into() } else { project.scratch("") });
    let elsewhere = elsewhere.unwrap();
    for data in [project.data.clone(), elsewhere.path().to_owned()] {
        project.data = data;
        project.get("a -D N=0 --no-daemon");
        let manifest = project.path("shaderd.toml");
        let name = format!("{:.32}.jsonl", blake3::hash(manifest.as_os_str().as_encoded_bytes()).to_hex().as_str());
        let line = r#"{"shader":"a","entry":"main","target":"spirv","permutation":{"N":"2"}}"#;
        let slang = "toolchains/slang-2026.14.1";
        for (path, text) in
            [(format!("v1/usage/{name}"), format!("\n{line}")), (format!("{slang}/deep/file"), "kept".into())]
        {
            project.write(project.cache.join(path).to_str().unwrap(), text);
        }
        assert_eq!(recorded(&project), 2);
        assert_eq!(fs_err::read_to_string(project.data.join(slang).join("deep/file")).unwrap(), "kept");
        assert!(!project.cache.join("toolchains").exists() && !project.cache.join("v1/usage").exists());
        project.run("daemon stop").success();
    }
}

#[test]
fn clearing_the_record_while_a_game_runs_loses_no_variant() {
    let count = crate::rounds(120);
    let project = with_variants(count as u32);
    project.run("build").success();
    std::thread::scope(|scope| {
        let game = scope.spawn(|| {
            for value in 0..count {
                project.get(&format!("a -D N={value}"));
            }
        });
        for flag in ["", "--no-daemon"].into_iter().cycle().take_while(|_| !game.is_finished()) {
            project.run(&format!("usage -o used.json --clear {flag}")).success();
        }
    });
    project.run("usage -o used.json --clear").success();
    assert_eq!((project.read("used.json").matches("\"shader\"").count(), recorded(&project)), (count, 0));
    // The daemon must notice that another process has cleared it.
    project.get("a");
    project.run("usage --clear --no-daemon").success();
    project.get("a");
    assert_eq!(recorded(&project), 1);
}

#[test]
fn a_request_that_could_not_be_recorded_is_recorded_later() {
    let project = with_variants(3);
    project.write(project.data.join("usage").to_str().unwrap(), "a file is in the way");
    let reloader = Reloader::open(project.config()).unwrap();
    reloader.get(&VariantName::new("a")).unwrap();
    fs_err::remove_file(project.data.join("usage")).unwrap();
    project.run("daemon stop").success();
    assert_eq!(recorded(&project), 1);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Python")]
fn the_libraries_obey_the_size_of_the_cache() {
    let project = with_variants(40);
    project.run("build").success();
    let blobs = || project.run("cache stats --json").success().json()["blobs"].as_u64().unwrap();
    let get_with = |size: &str| {
        let mut python = tools::command("python");
        python.args(["-B", "-c", "import shaderd; shaderd.Project('.').get('a')"]).current_dir(&project.root);
        python.env("PYTHONPATH", tools::install_python_client(project.scratch("packages")));
        Run::of(project.as_engine(&mut python).env("SHADERD_CACHE_SIZE", size))
    };
    get_with("lots").fails(1, &["SHADERD_CACHE_SIZE is `lots`"]);
    assert!(blobs() > 40);
    project.edit("a.comp", "= N", "= N + 99");
    get_with("4KiB").success();
    assert!(blobs() < 20);
}
