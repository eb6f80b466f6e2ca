use std::os::unix::fs::MetadataExt;
pub use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};

use super::Signal;

/// How shaderd words the end of a process by [`Signal::Abort`].
pub const ABORTED: &str = "signal: 6 (SIGABRT)";

/// Returns whether the process was still there.
pub fn try_signal(pid: u32, signal: Signal) -> bool {
    let signal = match signal {
        Signal::Interrupt => rustix::process::Signal::INT,
        Signal::Terminate => rustix::process::Signal::TERM,
        Signal::Abort => rustix::process::Signal::ABORT,
        Signal::Kill => rustix::process::Signal::KILL,
    };
    Pid::from_raw(pid as i32).is_some_and(|pid| rustix::process::kill_process(pid, signal).is_ok())
}

/// It is another once the file has been replaced.
pub fn file_id(path: &Path) -> u64 {
    fs_err::metadata(path).unwrap().ino()
}

/// The copy counts as a newer build.
pub fn copy_program(from: &Path, to: &Path) {
    // By another process, since one that this process forks meanwhile would hold the file open for writing.
    assert!(Command::new("cp").arg(from).arg(to).status().unwrap().success());
}

pub fn raise_descriptor_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}
