#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use shaderd_cache::lock;

/// It kills its process group once its input ends, as it does when this process dies. macOS has no signal for that.
const WATCHDOG: &str = "read line; kill -s KILL 0";
const EXIT_POLL: Duration = Duration::from_millis(1);
/// No compiler starts this many processes.
const MAX_MEASURED: usize = 256;

/// An outside compiler and all that it starts. They die when this is dropped, or this process does.
pub struct ProcessGroup {
    /// It is only reaped after the group is killed, since its id is the group's and must stay taken until then.
    watchdog: Child,
    lifeline: Arc<Mutex<Option<ChildStdin>>>,
    leader: Child,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut watchdog = shell.process_group(0).spawn()?;
        match command.process_group(watchdog.id() as i32).spawn() {
            Ok(leader) => Ok(Self { lifeline: Mutex::new(watchdog.stdin.take()).into(), watchdog, leader }),
            // Waiting closes its input.
            Err(error) => watchdog.wait().and(Err(error)),
        }
    }

    pub fn leader_exits_within(&mut self, timeout: Duration) -> io::Result<bool> {
        let deadline = Instant::now() + timeout;
        while self.leader.try_wait()?.is_none() {
            if Instant::now() > deadline {
                return Ok(false);
            }
            std::thread::sleep(EXIT_POLL);
        }
        Ok(true)
    }

    /// For another thread. It goes by the watchdog and not by an id, so it can never reach another process.
    pub fn leader_killer(&self) -> impl Fn() + Send + Sync + use<> {
        let lifeline = self.lifeline.clone();
        move || *lock(&lifeline) = None
    }

    pub fn resident_bytes(&self) -> u64 {
        let mut pids = [0 as libc::pid_t; MAX_MEASURED];
        let group = self.watchdog.id() as libc::pid_t;
        // SAFETY: the size is the buffer's.
        unsafe { libc::proc_listpgrppids(group, pids.as_mut_ptr().cast(), size_of_val(&pids) as libc::c_int) };
        pids.into_iter().filter(|pid| *pid > 0).filter_map(footprint).sum()
    }

    /// Kills whatever is left, and gives the first process's status.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        self.kill_and_reap_leader()
    }

    fn kill_and_reap_leader(&mut self) -> io::Result<ExitStatus> {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.watchdog), Signal::KILL);
        self.leader.wait()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = self.kill_and_reap_leader();
        let _ = self.watchdog.wait();
    }
}

pub fn resident_bytes(process: &Child) -> Option<u64> {
    footprint(process.id() as libc::pid_t)
}

/// It counts compressed memory too, which the resident size leaves out.
fn footprint(pid: libc::pid_t) -> Option<u64> {
    let mut usage = MaybeUninit::<libc::rusage_info_v0>::uninit();
    // SAFETY: the buffer is of the version that is asked for, and is filled if the call succeeds.
    unsafe {
        if libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V0, usage.as_mut_ptr().cast()) != 0 {
            return None;
        }
        Some(usage.assume_init().ri_phys_footprint)
    }
}
