//! Kills at random moments. After each, the next build must equal a clean one, and no process may be left behind.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::sys::{Signal, try_signal};
use crate::{Project, Run, Server, wait_until};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Victim {
    Daemon,
    Worker,
    Client,
    /// A client that does the work itself.
    LoneClient,
    CacheServer,
}

const VICTIMS: [Victim; 5] = [Victim::Daemon, Victim::Worker, Victim::Client, Victim::LoneClient, Victim::CacheServer];

/// Returns how many of each were killed while a build was running. A kill that comes too late is made again.
pub fn check_kills(seed: u64, kills: usize) -> BTreeMap<Victim, usize> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut server = Server::ours(|command| command);
    let project = Project::new("");
    edit(&project, &mut random);
    let started = Instant::now();
    Run::of(&mut build(&project, "", &server)).success();
    // Each kill comes at a random moment in this span, which follows how long builds take.
    let mut span = started.elapsed();
    let mut counts = BTreeMap::new();
    let mut done = 0;
    while done < kills {
        let victim = VICTIMS[done % VICTIMS.len()];
        if victim == Victim::LoneClient || random.bool() {
            project.run("daemon stop").success();
        }
        edit(&project, &mut random);
        let flags = if victim == Victim::LoneClient { "--no-daemon" } else { "" };
        let mut client = build(&project, flags, &server).spawn().unwrap();
        std::thread::sleep(span.mul_f64(random.f64()));
        let pid = match victim {
            Victim::Daemon => project.processes("daemon").pop(),
            Victim::Worker => project.processes("worker").pop(),
            Victim::Client | Victim::LoneClient => Some(client.id()),
            Victim::CacheServer => Some(server.process.child.id()),
        };
        let is_building = client.try_wait().unwrap().is_none();
        let count = counts.entry(victim).or_default();
        if is_building
            && let Some(pid) = pid
            && try_signal(pid, Signal::Kill)
        {
            *count += 1;
            done += 1;
        }
        let status = wait_until("the client ends", || client.try_wait().unwrap());
        assert!(
            status.success() || !matches!(victim, Victim::Daemon | Victim::CacheServer),
            "a build must outlive {victim:?}"
        );
        span = if is_building { span.mul_f64(1.05) } else { span.mul_f64(0.8) };
        if victim == Victim::CacheServer {
            server = server.restarted();
        }
        if random.bool() {
            edit(&project, &mut random);
        }
        Run::of(&mut build(&project, "", &server)).success();
        project.assert_outputs_are_clean();
        project.assert_no_process_is_left();
    }
    // Whatever the server kept through its deaths must be right, too.
    let teammate = Project::copy_of(&project.root);
    Run::of(teammate.command("build").env("SHADERD_REMOTE_CACHE", &server.url)).success();
    assert!(teammate.outputs() == project.outputs());
    counts
}

fn edit(project: &Project, random: &mut fastrand::Rng) {
    // Variants come and go, so that a killed build has files to remove as well as to write.
    let values = Vec::from_iter((0..40).filter(|_| random.u8(..4) > 0));
    project.write("shaderd.toml", format!("[[shader]]\nsource = 'a.comp'\naxes = {{ N = {values:?} }}"));
    let value = random.u32(..1 << 30);
    project.write(
        "a.comp",
        format!("#version 450\nlayout(binding = 0) buffer B {{ int b; }};\nvoid main() {{ b = {value} + N; }}\n"),
    );
}

fn build(project: &Project, flags: &str, server: &Server) -> Command {
    let mut command = project.command(&format!("build {flags}"));
    command.env("SHADERD_REMOTE_CACHE", &server.url).stderr(Stdio::null());
    command
}
