//! The two sides of a race: shaderd, and ninja with a compiler.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use shaderd_tests::{Project, tools};

use crate::measure::{peer, timed};

#[derive(Clone, Copy)]
pub struct Sides {
    pub jobs: usize,
}

impl Sides {
    pub fn build_command(self, project: &Project) -> Command {
        project.command(&format!("build --json -j {}", self.jobs))
    }

    /// The time of a build, and its summary.
    pub fn shaderd(self, project: &Project) -> (Duration, Value) {
        let (time, run) = timed(&mut self.build_command(project));
        (time, run.json())
    }

    /// It finds glslc and slangc by their names.
    pub fn ninja_command(self, project: &Project) -> Command {
        let mut ninja = tools::command("ninja");
        ninja.args(["--quiet", "-j", &self.jobs.to_string(), "-C"]).arg(&project.root);
        ninja
    }

    pub fn ninja(self, project: &Project) -> Option<Duration> {
        peer(|| timed(&mut self.ninja_command(project)).0)
    }
}
