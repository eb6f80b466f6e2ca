//! All of the engine that is particular to Linux: file identity and processes.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, PidfdFlags, Signal};

pub type Channel = std::os::unix::net::UnixStream;

/// The running program, even after its file has been replaced.
const OWN_PROGRAM: &str = "/proc/self/exe";

const COARSEST_FILE_CLOCK: Duration = Duration::from_secs(2);

/// Changes whenever a file is written or replaced, as finely as the file system's clock can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    modified: i64,
    changed: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanoseconds = |seconds: i64, fraction| seconds.wrapping_mul(1_000_000_000).wrapping_add(fraction);
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    /// The stamp, if it vouches for what was read from the file at `time`.
    ///
    /// 1. We stat and read the file.
    /// 2. It is written again within the same tick of the file system's clock.
    /// 3. Its stamp is as before.
    ///
    /// So a stamp only counts if it was already old. That goes by the change time, which no program can set.
    pub fn if_old_at(self, time: SystemTime) -> Option<Self> {
        let changed = SystemTime::UNIX_EPOCH + Duration::from_nanos(self.changed.max(0) as u64);
        (changed + COARSEST_FILE_CLOCK < time).then_some(self)
    }

    pub fn changed_before(&self, other: &Self) -> bool {
        self.changed < other.changed
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.device == other.device && self.inode == other.inode
    }
}

/// Opening a FIFO would otherwise wait for a writer.
pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32).open(path)
}

/// Starts this program as a worker, with its end of the channel as standard input.
pub fn spawn_worker(argument: &str) -> io::Result<(Child, Channel)> {
    let (ours, theirs) = Channel::pair()?;
    let mut command = Command::new(OWN_PROGRAM);
    command.arg0("shaderd").arg(argument).current_dir("/");
    // Some of Slang's own variables change its output.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SLANG_")) {
        command.env_remove(name);
    }
    let child = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    Ok((child, ours))
}

/// The worker's side of [`spawn_worker`].
pub fn become_worker() -> io::Result<Channel> {
    use rustix::process::{Resource, Rlimit, setrlimit};
    // A crash is reported as a diagnostic; writing a core file would only delay that.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // Otherwise `ps` and `top` would call it "exe".
    rustix::thread::set_name(c"shaderd")?;
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Whether the process or the machine has run out of something, so that the error says nothing about the file.
pub fn is_exhaustion(error: &io::Error) -> bool {
    use rustix::io::Errno;
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let mut numbers = causes.filter_map(|cause| Errno::from_io_error(cause.downcast_ref()?));
    numbers.any(|number| matches!(number, Errno::MFILE | Errno::NFILE | Errno::NOMEM))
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

    pub fn leader_exits_within(&self, timeout: Duration) -> io::Result<bool> {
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
    resident_bytes(pid).unwrap_or(0)
        + children.split_whitespace().flat_map(str::parse).map(resident_bytes_of_tree).sum::<u64>()
}

pub fn resident_bytes(pid: u32) -> Option<u64> {
    let pages: u64 = std::fs::read_to_string(format!("/proc/{pid}/statm")).ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}

/// This program as `shaderd`, its dynamic loader as `loader`, and its libraries by the names that it asks for.
pub fn own_program_files() -> io::Result<Vec<(String, PathBuf)>> {
    // With this variable, the loader lists what it would load, as `ldd` does, and runs nothing.
    let listing = Command::new(OWN_PROGRAM).env("LD_TRACE_LOADED_OBJECTS", "1").output()?.stdout;
    let mut files = vec![("shaderd".to_owned(), PathBuf::from(OWN_PROGRAM))];
    for line in String::from_utf8_lossy(&listing).lines() {
        // A library is `NAME => PATH (ADDRESS)`. The loader is `PATH (ADDRESS)`, or has a path for its name.
        let Some((line, _)) = line.trim().rsplit_once(" (") else { continue };
        let (name, path) = line.split_once(" => ").unwrap_or((line, line));
        if path.starts_with('/') {
            files.push((if name.starts_with('/') { "loader" } else { name }.to_owned(), path.into()));
        }
    }
    // Empty since glibc 2.34, but a library that was built for an older one still asks for them.
    let libc =
        files.iter().find(|(name, _)| name.starts_with("libc.so")).map(|(_, path)| path.clone()).unwrap_or_default();
    for name in ["libdl.so.2", "libpthread.so.0", "librt.so.1"] {
        if libc.with_file_name(name).exists() && files.iter().all(|(known, _)| known != name) {
            files.push((name.to_owned(), libc.with_file_name(name)));
        }
    }
    Ok(files)
}

/// When this program's file was written, in nanoseconds since 1970.
pub fn build_time() -> u64 {
    Stamp::at(Path::new(OWN_PROGRAM)).map_or(0, |stamp| stamp.modified as u64)
}
