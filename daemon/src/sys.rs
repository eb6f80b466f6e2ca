//! All that is particular to Linux: file identity, processes and sockets.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

pub use std::os::unix::net::UnixStream as Channel;

pub use tokio::net::{UnixListener as Listener, UnixStream as Stream};
use tokio::signal::unix::{SignalKind, signal};
pub use tokio_stream::wrappers::UnixListenerStream as Incoming;

/// The running program, even after its file has been replaced.
const OWN_PROGRAM: &str = "/proc/self/exe";

const COARSEST_FILE_CLOCK: Duration = Duration::from_secs(2);

/// Changes whenever a file is written or replaced, as finely as the file system's clock can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    file: (u64, u64),
    size: u64,
    modified: i64,
    changed: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanoseconds = |seconds: i64, fraction| seconds.wrapping_mul(1_000_000_000).wrapping_add(fraction);
        Self {
            file: (metadata.dev(), metadata.ino()),
            size: metadata.size(),
            modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    /// Whether the stamp vouches for what was read from the file at `time`.
    ///
    /// 1. We stat and read the file.
    /// 2. It is written again within the same tick of the file system's clock.
    /// 3. Its stamp is as before.
    ///
    /// So a stamp only counts if it was already old. That goes by the change time, which no program can set.
    pub fn was_old_at(&self, time: SystemTime) -> bool {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(self.changed.max(0) as u64) + COARSEST_FILE_CLOCK < time
    }

    pub fn changed_before(&self, other: &Self) -> bool {
        self.changed < other.changed
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.file == other.file
    }
}

/// Opening a FIFO would otherwise wait for a writer.
pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32).open(path)
}

/// The kind of file system at `folder`, if it is one that reports no changes made by other machines.
pub fn eventless_file_system(folder: &Path) -> Option<&'static str> {
    // The magic numbers of statfs(2).
    Some(match rustix::fs::statfs(folder).ok()?.f_type as u32 {
        0x6969 => "NFS",
        0x517b | 0xfe53_4d42 | 0xff53_4d42 => "SMB",
        0x0102_1997 => "9P",
        0x6573_5546 => "FUSE",
        0x00c3_6400 => "Ceph",
        0x5346_414f => "AFS",
        0x786f_4256 => "VirtualBox",
        _ => return None,
    })
}

/// Listens on `socket`, in place of any that a dead process left.
pub fn listen(socket: &Path) -> io::Result<Listener> {
    let _ = std::fs::remove_file(socket);
    let short_path = shaderd_client::daemon::ShortPath::new(socket)?;
    let listener = Listener::bind(&short_path)?;
    fs_err::set_permissions(socket, PermissionsExt::from_mode(0o600))?;
    Ok(listener)
}

/// Starts this program as a worker, with its end of the channel as standard input.
pub fn spawn_worker(argument: &str) -> io::Result<(Child, Channel)> {
    let (ours, theirs) = Channel::pair()?;
    let mut command = Command::new(OWN_PROGRAM);
    command.arg0("shaderd").arg(argument).current_dir("/");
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

/// Takes all the file descriptors that this process may have, and returns their number unless it is unlimited.
pub fn raise_descriptor_limit() -> Option<u64> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    getrlimit(Resource::Nofile).current
}

/// Whether the process or the machine has run out of something, so that the error says nothing about the file.
pub fn is_exhaustion(error: &io::Error) -> bool {
    use rustix::io::Errno;
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let mut numbers = causes.filter_map(|cause| Errno::from_io_error(cause.downcast_ref()?));
    numbers.any(|number| matches!(number, Errno::MFILE | Errno::NFILE | Errno::NOMEM))
}

/// Starts an outside compiler in a process group of its own, to die with the calling thread.
#[allow(unsafe_code)]
pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    let in_child = || Ok(rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?);
    // SAFETY: the closure makes one system call, so it may run between fork and exec.
    unsafe { command.process_group(0).pre_exec(in_child) }.spawn()
}

/// Returns whether the child has exited, without reaping it: its id must stay taken until its group is killed.
pub fn wait_for_exit(child: &Child, timeout: Duration) -> io::Result<bool> {
    use rustix::event::{PollFd, PollFlags, poll};
    let process =
        rustix::process::pidfd_open(rustix::process::Pid::from_child(child), rustix::process::PidfdFlags::empty())?;
    match poll(&mut [PollFd::new(&process, PollFlags::IN)], timeout.try_into().ok().as_ref()) {
        Err(rustix::io::Errno::INTR) => Ok(false),
        ready => Ok(ready? > 0),
    }
}

pub fn kill_group(child: &Child) {
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
}

/// The memory of a process and of all that it has started.
pub fn resident_bytes_of_tree(pid: u32) -> u64 {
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
    for line in String::from_utf8_lossy(&listing).lines().filter_map(|line| Some(line.trim().rsplit_once(" (")?.0)) {
        let (name, path) =
            line.split_once(" => ").filter(|(name, _)| !name.starts_with('/')).unwrap_or(("loader", line));
        files.extend(
            path.starts_with('/').then(|| (name.to_owned(), path.rsplit(" => ").next().unwrap_or(path).into())),
        );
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

/// Waits for Ctrl-C or a request to terminate.
pub async fn interrupted() -> io::Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}
