//! Wine turns a terminal into a console, and SIGINT into Ctrl-C.

use std::process::Command;

use shaderd_tests::wine::Checkout;
use shaderd_tests::{Lines, Project, Run, Signal, signal, wait_until};

#[test]
fn ctrl_c_ends_a_watch_with_130_and_leaves_the_daemon() {
    let windows = Checkout::of(&Project::example("cargo"));
    let mut watch = Lines::spawn(&mut windows.command("watch --json -C shaders"));
    watch.next();
    signal(watch.child.id(), Signal::Interrupt);
    assert_eq!(wait_until("it ends", || watch.child.try_wait().unwrap()).code(), Some(130));
    let status = || Run::of(&mut windows.command("daemon status --json")).success().json();
    wait_until("its call has ended", || (status()["active_calls"] == 0).then_some(()));
}

#[test]
fn a_console_gets_colours_and_a_bar_and_a_pipe_gets_neither() {
    let linux = Project::example("lit");
    linux.edit("shaders/lit.frag", "0.03", "oops");
    let windows = Checkout::of(&linux);
    let build = windows.command("build");
    // `script` gives the command a terminal.
    let mut on_terminal = Command::new("script");
    on_terminal.args(["--quiet", "--command", r#"stty cols 120 rows 40; "$WINDOWS" run build"#, "/dev/null"]);
    on_terminal.env("WINDOWS", build.get_program()).env("SHADERD_CACHE_DIR", &windows.0.cache).env("TERM", "xterm");
    let shown = Run::of(on_terminal.env_remove("NO_COLOR").current_dir(&windows.0.root)).text();
    const BRIGHT_RED: &str = "\x1b[91m";
    assert!(shown.contains(BRIGHT_RED) && shown.contains("oops") && shown.contains("/366"), "{shown:?}");

    let piped = Run::of(&mut windows.command("build")).fails(1, &["oops"]);
    assert!(!piped.stderr.contains('\x1b'), "{:?}", piped.stderr);
}
