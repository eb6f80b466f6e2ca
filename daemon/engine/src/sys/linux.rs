use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, PidfdFlags, Signal};

use super::stamp::Stamp;

/// The running program, even after its file has been replaced.
const OWN_PROGRAM: &str = "/proc/self/exe";

/// A path that runs this very program.
pub fn own_program() -> io::Result<PathBuf> {
    Ok(OWN_PROGRAM.into())
}

/// An outside compiler and all that it starts. They die when this is dropped, and the first with the calling thread.
pub struct ProcessGroup {
    /// It is only reaped after the group is killed, since its id is the group's and must stay taken until then.
    leader: Child,
    handle: Arc<OwnedFd>,
    is_reaped: bool,
}

impl ProcessGroup {
    #[allow(unsafe_code)]
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let in_child = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
        // SAFETY: the closure makes one system call, so it may run between fork and exec.
        let mut leader = unsafe { command.process_group(0).pre_exec(in_child) }.spawn()?;
        match rustix::process::pidfd_open(Pid::from_child(&leader), PidfdFlags::empty()) {
            Ok(handle) => Ok(Self { leader, handle: handle.into(), is_reaped: false }),
            Err(error) => kill_and_reap(&mut leader).and(Err(error.into())),
        }
    }

    pub fn leader_exits_within(&mut self, timeout: Duration) -> io::Result<bool> {
        use rustix::event::{PollFd, PollFlags, poll};
        match poll(&mut [PollFd::new(&self.handle, PollFlags::IN)], timeout.try_into().ok().as_ref()) {
            Err(rustix::io::Errno::INTR) => Ok(false),
            ready => Ok(ready? > 0),
        }
    }

    /// For another thread. It goes by a handle and not by the id, so it can never reach another process.
    pub fn leader_killer(&self) -> impl Fn() + Send + Sync + use<> {
        let handle = self.handle.clone();
        move || {
            let _ = rustix::process::pidfd_send_signal(&handle, Signal::KILL);
        }
    }

    pub fn resident_bytes(&self) -> u64 {
        resident_bytes_of_tree(self.leader.id())
    }

    /// Kills whatever is left, and gives the first process's status.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        self.is_reaped = true;
        kill_and_reap(&mut self.leader)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if !self.is_reaped {
            let _ = kill_and_reap(&mut self.leader);
        }
    }
}

fn kill_and_reap(leader: &mut Child) -> io::Result<ExitStatus> {
    let _ = rustix::process::kill_process_group(Pid::from_child(leader), Signal::KILL);
    leader.wait()
}

/// The memory of a process and of all that it has started.
fn resident_bytes_of_tree(pid: u32) -> u64 {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    resident_bytes_of(pid).unwrap_or(0)
        + children.split_whitespace().flat_map(str::parse).map(resident_bytes_of_tree).sum::<u64>()
}

pub fn resident_bytes(process: &Child) -> Option<u64> {
    resident_bytes_of(process.id())
}

fn resident_bytes_of(pid: u32) -> Option<u64> {
    let pages: u64 = std::fs::read_to_string(format!("/proc/{pid}/statm")).ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}

/// This program as `shaderd`, its dynamic loader as `loader`, and its libraries by the names that it asks for.
pub fn own_program_files() -> io::Result<Vec<(String, PathBuf)>> {
    // With this variable, the loader lists what it would load, as `ldd` does, and runs nothing.
    let mut files = listed_files(Command::new(OWN_PROGRAM).env("LD_TRACE_LOADED_OBJECTS", "1"))?;
    files.push(("shaderd".to_owned(), PathBuf::from(OWN_PROGRAM)));
    Ok(files)
}

/// The loader, and the libraries that one library asks for.
pub fn files_needed_by(library: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let loader = own_program_files()?.into_iter().find(|(name, _)| name == "loader");
    let (_, loader) = loader.ok_or_else(|| io::Error::other("this program has no dynamic loader"))?;
    listed_files(Command::new(loader).arg("--list").arg(library))
}

fn listed_files(loader: &mut Command) -> io::Result<Vec<(String, PathBuf)>> {
    let listing = loader.output()?.stdout;
    let mut files = Vec::new();
    for line in String::from_utf8_lossy(&listing).lines() {
        // A library is `NAME => PATH (ADDRESS)`. The loader is `PATH (ADDRESS)`, or has a path for its name.
        let Some((line, _)) = line.trim().rsplit_once(" (") else { continue };
        let (name, path) = line.split_once(" => ").unwrap_or((line, line));
        if path.starts_with('/') {
            files.push((if name.starts_with('/') { "loader" } else { name }.to_owned(), path.into()));
        }
    }
    Ok(files)
}

/// When this program's file was written, in nanoseconds since 1970.
pub fn build_time() -> u64 {
    Stamp::at(Path::new(OWN_PROGRAM)).map_or(0, |stamp| stamp.modified as u64)
}
