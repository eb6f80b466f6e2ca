//! The ggml workload, and the builds that both sides make of it.

use std::cell::OnceCell;
use std::time::Duration;

use serde_json::Value;
use shaderd_tests::{Project, Run, memory, tools};

use crate::measure::{cpu_time_with_children, figure, heading, median, megabytes, peer, percentile, race, time};
use crate::sides::Sides;

pub const TYPES: &str = "shaders/types.glsl";

pub struct Ggml {
    pub project: Project,
    pub sides: Sides,
    /// The sources as they were laid out.
    pristine: Project,
    shaderd_cold: OnceCell<Duration>,
    ninja_cold: OnceCell<Option<Duration>>,
}

impl Ggml {
    pub fn lay_out(every: u32, sides: Sides) -> Self {
        let project = Project::new("");
        let laid_out = tools::lay_out_ggml(&project.root, every);
        let glslc = Run::of(tools::command("glslc").arg("--version")).success().text();
        println!("ggml: {laid_out}; {} jobs; {}", sides.jobs, glslc.lines().next().unwrap_or_default());
        Self {
            pristine: Project::copy_of(&project.root),
            project,
            sides,
            shaderd_cold: OnceCell::new(),
            ninja_cold: OnceCell::new(),
        }
    }

    pub fn shaderd(&self) -> (Duration, Value) {
        self.sides.shaderd(&self.project)
    }

    pub fn ninja(&self) -> Option<Duration> {
        self.sides.ninja(&self.project)
    }

    /// The median of each side, in runs that take turns.
    pub fn nothing_changed(&self) -> (Duration, Option<Duration>) {
        let mut ours = Vec::new();
        let mut theirs = Vec::new();
        for _ in 0..21 {
            ours.push(self.shaderd().0);
            theirs.extend(self.ninja());
        }
        (percentile(ours, 50), peer(|| percentile(theirs, 50)))
    }

    pub fn shaderd_cold(&self) -> Duration {
        *self.shaderd_cold.get_or_init(|| self.shaderd().0)
    }

    pub fn ninja_cold(&self) -> Option<Duration> {
        *self.ninja_cold.get_or_init(|| self.ninja())
    }

    pub fn fresh_checkout(&self) -> Project {
        Project::copy_of(&self.pristine.root)
    }

    pub fn builds(&self) {
        heading("ggml", "ninja + glslc");
        race("cold, daemon start included", self.shaderd_cold(), self.ninja_cold());
        let processes = self.project.worker_pids().into_iter().chain([self.project.daemon_pid()]);
        time("processor time of the daemon and its workers", processes.map(cpu_time_with_children).sum());

        let (ours, theirs) = self.nothing_changed();
        race("nothing changed", ours, theirs);
        let restore = || {
            self.project.remove("build");
            let (time, summary) = self.shaderd();
            assert!(summary["compiled"] == 0 && summary["changed"] == summary["variants"], "{summary}");
            time
        };
        race("outputs deleted (ninja's time is its cold one)", median(3, restore), self.ninja_cold());

        figure("daemon, peak resident", megabytes(memory(self.project.daemon_pid(), "VmHWM")));
        let workers = self.project.worker_pids().into_iter().map(|pid| memory(pid, "VmHWM"));
        figure("largest worker, peak resident", megabytes(workers.max().unwrap_or(0)));
        let mut outputs = blake3::Hasher::new();
        for (path, bytes) in self.project.outputs() {
            outputs.update(path.as_bytes()).update(blake3::hash(&bytes).as_bytes());
        }
        figure("a digest of the output folder", &outputs.finalize().to_hex()[..16]);
    }
}

/// Replaces the first `from` that follows `anchor`.
pub fn replace_after(project: &Project, path: &str, anchor: &str, from: &str, to: &str) {
    let text = project.read(path);
    let (before, rest) = text.split_at(text.find(anchor).expect("the workload has this text"));
    assert!(rest.contains(from));
    project.write(path, [before, &rest.replacen(from, to, 1)].concat());
}

/// Changes a constant in a function that nearly every variant includes, and few call.
pub fn edit_helper(project: &Project) {
    replace_after(project, TYPES, "float e8m0_to_fp32(", "0x00400000", "0x00200000");
}
