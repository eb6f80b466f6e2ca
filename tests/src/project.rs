//! A project in a temporary folder, with a cache and a daemon of its own.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use shaderd_client::Config;
use tempfile::TempDir;

use crate::{Lines, Run, Signal, sys, tools, wait_until};

const OUT: &str = "build/shaders";

/// How many variants a build is to report of each kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counts {
    compiled: u64,
    changed: u64,
    failed: u64,
}

/// None has changed or failed, unless that is added.
pub fn compiled(compiled: u64) -> Counts {
    Counts { compiled, changed: 0, failed: 0 }
}

impl Counts {
    pub fn changed(self, changed: u64) -> Self {
        Self { changed, ..self }
    }

    pub fn failed(self, failed: u64) -> Self {
        Self { failed, ..self }
    }
}

pub struct Project {
    pub root: PathBuf,
    pub cache: PathBuf,
    pub data: PathBuf,
    folder: TempDir,
}

impl Project {
    /// In `fixture`, a line `--- PATH` starts each file. Indentation is dropped.
    pub fn new(fixture: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(folder.path()).unwrap();
        let project = Self { root: base.join("project"), cache: base.join("cache"), data: base.join("data"), folder };
        fs_err::create_dir(&project.root).unwrap();
        project.add(fixture);
        project
    }

    /// A copy of a project under `examples/`.
    pub fn example(name: &str) -> Self {
        Self::copy_of(&tools::repository().join("examples").join(name))
    }

    /// The same sources at another path, with an empty cache.
    pub fn copy_of(root: &Path) -> Self {
        let copy = Self::new("");
        for (path, bytes) in files_under(root).iter().filter(|(path, _)| !path.starts_with("build/")) {
            copy.write(path, bytes);
        }
        copy
    }

    pub fn add(&self, fixture: &str) {
        let text: String = fixture.lines().flat_map(|line| ["\n", line.trim_start()]).collect();
        for file in text.split("\n--- ").skip(1) {
            let (path, contents) = file.split_once('\n').unwrap_or((file, ""));
            self.write(path, format!("{}\n", contents.trim_end()));
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    /// A path outside the project.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs_err::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs_err::write(self.path(path), contents).unwrap();
    }

    pub fn write_executable(&self, path: &str, contents: impl AsRef<[u8]>) {
        let draft = format!("{path}.txt");
        self.write(&draft, contents);
        // By another process, since one that this process forks meanwhile would hold the file open for writing.
        Run::of(Command::new("install").args([&draft, path]).current_dir(&self.root)).success();
    }

    pub fn read(&self, path: &str) -> String {
        fs_err::read_to_string(self.path(path)).unwrap()
    }

    /// Replaces the first `from`.
    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "`{from}` is not in {path}");
        self.write(path, text.replacen(from, to, 1));
    }

    pub fn remove(&self, path: &str) {
        fs_err::remove_file(self.path(path)).or_else(|_| fs_err::remove_dir_all(self.path(path))).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        // Wine refuses to replace a file while the daemon reads it.
        shaderd_cache::retrying(|| std::fs::rename(self.path(from), self.path(to))).unwrap();
    }

    /// `shaderd` with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(tools::shaderd());
        self.as_engine(&mut command).args(arguments.split_whitespace()).current_dir(&self.root);
        command
    }

    /// Points a program that links the client at this project's daemon.
    pub fn as_engine<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command
            .env("SHADERD_CACHE_DIR", &self.cache)
            .env("SHADERD_DATA_DIR", &self.data)
            .env("SHADERD_BIN", tools::shaderd())
            .env("SHADERD_SLANG", tools::slang_folder())
            .env("SHADERD_DXC", tools::dxc_folder())
    }

    pub fn config(&self) -> Config {
        let mut config = Config::project(&self.root).unwrap().with_daemon(&self.cache, tools::shaderd());
        config.project.data_dir = Some(self.data.display().to_string());
        config
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn spawn(&self, arguments: &str) -> Lines {
        Lines::spawn(&mut self.command(arguments))
    }

    /// Builds, and checks how many variants were compiled, changed and failed.
    #[track_caller]
    pub fn build(&self, expected: Counts) -> Value {
        self.build_with("", expected)
    }

    #[track_caller]
    pub fn build_with(&self, arguments: &str, expected: Counts) -> Value {
        let run = self.run(&format!("build --json {arguments}"));
        let summary = run.json();
        let [compiled, changed, failed] = ["compiled", "changed", "failed"].map(|key| summary[key].as_u64().unwrap());
        assert_eq!(Counts { compiled, changed, failed }, expected, "{summary}");
        run.fails(if failed > 0 { 1 } else { 0 }, &[]);
        summary
    }

    #[track_caller]
    pub fn layout(&self, arguments: &str) -> Value {
        self.run(&format!("layout --json {arguments}")).success().json()
    }

    #[track_caller]
    pub fn get(&self, arguments: &str) -> Vec<u8> {
        self.run(&format!("get {arguments}")).success().stdout
    }

    pub fn out(&self, path: &str) -> PathBuf {
        self.path(OUT).join(path)
    }

    pub fn outputs(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.path(OUT))
    }

    pub fn index(&self) -> Vec<Value> {
        let index: Value = serde_json::from_slice(&fs_err::read(self.out("index.json")).unwrap()).unwrap();
        index["variants"].as_array().unwrap().clone()
    }

    /// What a build with an empty cache, at another path, gives for the sources as they are now.
    pub fn clean_build(&self) -> (BTreeMap<String, Vec<u8>>, Value) {
        let clean = Self::copy_of(&self.root);
        let summary = clean.run("build --json --no-daemon").json();
        (clean.outputs(), summary)
    }

    #[track_caller]
    pub fn assert_outputs_are_clean(&self) {
        let outputs = self.outputs();
        let (clean, _) = self.clean_build();
        let different: Vec<_> =
            outputs.keys().chain(clean.keys()).filter(|path| outputs.get(*path) != clean.get(*path)).collect();
        assert!(different.is_empty(), "these differ from a clean build: {different:?}");
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.run("daemon status --json").success().json()
    }

    pub fn daemon_pid(&self) -> u32 {
        self.status()["pid"].as_u64().unwrap() as u32
    }

    /// The live processes of this project's cache that have this first argument, such as `daemon` or `worker`.
    pub fn processes(&self, command: &str) -> Vec<u32> {
        sys::processes_with(command, &format!("SHADERD_CACHE_DIR={}", self.cache.display()))
    }

    /// Waits until there is at most one daemon, and no worker but its own.
    #[track_caller]
    pub fn assert_no_process_is_left(&self) {
        let is_settled = || {
            self.processes("daemon").len() <= 1
                && self.processes("worker").iter().all(|pid| self.worker_pids().contains(pid))
        };
        wait_until("no process is left behind", || is_settled().then_some(()));
    }

    /// Empty if no daemon is running.
    pub fn worker_pids(&self) -> Vec<u32> {
        let status: Value = serde_json::from_slice(&self.run("daemon status --json").stdout).unwrap_or_default();
        serde_json::from_value(status["workers"].clone()).unwrap_or_default()
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        let _ = self.command("daemon stop").current_dir("/").output();
        // One whose socket the test has removed, or that was only just starting, has not heard that.
        for pid in self.processes("daemon") {
            sys::try_signal(pid, Signal::Kill);
        }
    }
}

/// Every file, by its path from `folder`. One that vanishes meanwhile is left out.
pub fn files_under(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        Some((
            entry.path().strip_prefix(folder).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"),
            std::fs::read(entry.path()).ok()?,
        ))
    };
    entries.filter_map(read).collect()
}
