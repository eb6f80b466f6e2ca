//! Hot reload of the example's material.

use std::time::{Duration, Instant};

use shaderd_client::{Client, Subscription, VariantName};
use shaderd_tests::{Lines, Project, tools, wait_until};

use crate::ggml::Ggml;
use crate::measure::{cpu_time, figure, heading, median, peer, percentile, race, timed};

pub const SAVES: usize = 200;
const GETS: usize = 2000;
/// Nobody saves faster, and it keeps one save's after-work out of the next one's time.
pub const BETWEEN_SAVES: Duration = Duration::from_millis(30);
const IDLE: Duration = Duration::from_secs(10);

pub fn run(ggml: &Ggml) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(measure(ggml));
}

async fn measure(ggml: &Ggml) {
    let project = Project::example("lit");
    let defines = "-DLIGHTS=2 -DSHADOWS=0 -DQUALITY=MEDIUM -DQUALITY_MEDIUM=1 -DTONEMAP=ACES -DTONEMAP_ACES=1";
    let arguments = format!("--target-env=vulkan1.2 -O -I shaders/lib {defines} shaders/lit.frag -o -");
    let run_glslc = || timed(tools::command("glslc").args(arguments.split(' ')).current_dir(&project.root)).0;
    let glslc = peer(|| median(11, run_glslc));

    let client = Client::connect(project.config()).await.unwrap();
    let name = VariantName::new("lit.frag");
    let mut editor = Editor::new(&project, "shaders/lib/brdf.glsl", client.subscribe([name.clone()])).await;
    heading("hot reload of examples/lit", "one glslc run");
    let samples = editor.save_while(|| true).await;
    race("save to bytes in the client, median", percentile(samples.clone(), 50), glslc);
    race("the same, 99th percentile", percentile(samples, 99), glslc);

    let mut load = ggml.fresh_checkout();
    load.cache = project.cache.clone();
    let mut build = Lines::spawn(ggml.sides.build_command(&load).stderr(std::process::Stdio::null()));
    wait_until("ggml is compiling", || load.out("").read_dir().ok()?.nth(1).map(drop));
    let samples = editor.save_while(|| build.child.try_wait().unwrap().is_none()).await;
    race(&format!("during a cold ggml build, median of {}", samples.len()), percentile(samples.clone(), 50), glslc);
    race("the same, 99th percentile", percentile(samples, 99), glslc);
    drop(build);
    wait_until("only the subscription is left", || (project.status()["active_calls"] == 1).then_some(()));

    let mut samples = Vec::new();
    for _ in 0..GETS {
        let started = Instant::now();
        client.get(&name).await.unwrap();
        samples.push(started.elapsed());
    }
    race("a cached get over the socket, median", percentile(samples, 50), glslc);

    let watch = Lines::spawn(project.command("watch --json").stderr(std::process::Stdio::null()));
    watch.next();
    let daemon = project.daemon_pid();
    // Threads that the builds used exit after a while, and would take their time with them.
    tokio::time::sleep(IDLE + Duration::from_secs(2)).await;
    let (before, woken_before) = (cpu_time(daemon), shaderd_tests::wake_ups(daemon));
    tokio::time::sleep(IDLE).await;
    let share = cpu_time(daemon).saturating_sub(before).div_duration_f64(IDLE);
    figure("idle daemon, watching and subscribed: share of a core", format!("{:.3}%", 100.0 * share));
    let woken = shaderd_tests::wake_ups(daemon).saturating_sub(woken_before);
    figure("  wake-ups in a second", format!("{:.1}", woken as f64 / IDLE.as_secs_f64()));
}

/// With a `vec3(0.04` that no other number gives.
pub fn edited(text: &str, number: usize) -> String {
    text.replacen("vec3(0.04", &format!("vec3(0.04{number:04}1"), 1)
}

/// Changes the `vec3(0.04)` in a file, and waits for the new code.
pub struct Editor<'a> {
    path: &'a str,
    original: String,
    project: &'a Project,
    subscription: Subscription,
    saves: usize,
}

impl<'a> Editor<'a> {
    pub async fn new(project: &'a Project, path: &'a str, mut subscription: Subscription) -> Self {
        subscription.next().await.unwrap();
        Self { path, original: project.read(path), project, subscription, saves: 0 }
    }

    /// Each save is of a value never compiled before, so none is a cache hit.
    pub async fn save_while(&mut self, mut goes_on: impl FnMut() -> bool) -> Vec<Duration> {
        let mut samples = Vec::new();
        while samples.is_empty() || (samples.len() < SAVES && goes_on()) {
            tokio::time::sleep(BETWEEN_SAVES).await;
            self.saves += 1;
            let text = edited(&self.original, self.saves);
            let started = Instant::now();
            self.project.write(self.path, text);
            assert_eq!(self.subscription.next().await.unwrap().changes.len(), 1);
            samples.push(started.elapsed());
        }
        samples
    }
}
