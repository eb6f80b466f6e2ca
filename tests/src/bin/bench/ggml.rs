//! The ggml workload, and the builds that both sides make of it.

use std::cell::OnceCell;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use shaderd_tests::{Project, Run, memory, tools};

use crate::measure::{figure, heading, median, megabytes, percentile, race, timed};

pub struct Ggml {
    pub project: Project,
    pub jobs: usize,
    /// The sources as they were laid out.
    pristine: Project,
    shaderd_cold: OnceCell<Duration>,
    ninja_cold: OnceCell<Duration>,
}

impl Ggml {
    pub fn lay_out(every: u32, jobs: usize) -> Self {
        let project = Project::new("");
        let laid_out = tools::lay_out_ggml(&project.root, every);
        let glslc = Run::of(tools::command("glslc").arg("--version")).success().text();
        println!("ggml: {laid_out}; {jobs} jobs; {}", glslc.lines().next().unwrap_or_default());
        Self {
            pristine: Project::copy_of(&project.root),
            project,
            jobs,
            shaderd_cold: OnceCell::new(),
            ninja_cold: OnceCell::new(),
        }
    }

    pub fn build_command(&self, project: &Project) -> Command {
        project.command(&format!("build --json -j {}", self.jobs))
    }

    pub fn shaderd(&self) -> (Duration, Value) {
        let (time, run) = timed(&mut self.build_command(&self.project));
        (time, run.json())
    }

    pub fn ninja_command(&self, project: &Project) -> Command {
        let mut ninja = tools::command("ninja");
        ninja.args(["--quiet", "-j", &self.jobs.to_string(), "-C"]).arg(&project.root);
        ninja
    }

    pub fn ninja(&self) -> Duration {
        timed(&mut self.ninja_command(&self.project)).0
    }

    pub fn nothing_changed(&self) -> (Duration, Duration) {
        let (ours, theirs) = (0..21).map(|_| (self.shaderd().0, self.ninja())).unzip();
        (percentile(ours, 50), percentile(theirs, 50))
    }

    pub fn shaderd_cold(&self) -> Duration {
        *self.shaderd_cold.get_or_init(|| self.shaderd().0)
    }

    pub fn ninja_cold(&self) -> Duration {
        *self.ninja_cold.get_or_init(|| self.ninja())
    }

    pub fn fresh_checkout(&self) -> Project {
        Project::copy_of(&self.pristine.root)
    }

    pub fn builds(&self) {
        heading("ggml", "ninja + glslc");
        let (ours, peer) = (self.shaderd_cold(), self.ninja_cold());
        race("cold, daemon start included", ours, peer);

        let (ours, theirs) = self.nothing_changed();
        race("nothing changed", ours, theirs);
        let restore = || {
            self.project.remove("build");
            let (time, summary) = self.shaderd();
            assert!(summary["compiled"] == 0 && summary["changed"] == summary["variants"], "{summary}");
            time
        };
        race("outputs deleted (ninja's time is its cold one)", median(3, restore), peer);

        figure("daemon, peak resident", megabytes(memory(self.project.daemon_pid(), "VmHWM")));
        let workers = self.project.worker_pids().into_iter().map(|pid| memory(pid, "VmHWM"));
        figure("largest worker, peak resident", megabytes(workers.max().unwrap_or(0)));
    }
}
