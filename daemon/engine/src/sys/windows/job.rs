//! JobObject objects, which end the processes in them when this one ends, however it does.

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use windows_sys::Win32::Foundation::{FALSE, HANDLE, WAIT_OBJECT_0, WAIT_TIMEOUT};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, GetCurrentProcess, OpenProcess, OpenThread, PROCESS_QUERY_LIMITED_INFORMATION,
    ResumeThread, THREAD_SUSPEND_RESUME, WaitForSingleObject,
};

use super::check;

/// `STATUS_CONTROL_C_EXIT`, so that an end by our hand is not taken for a compiler's verdict.
const KILLED: u32 = 0xC000_013A;
/// No compiler starts this many processes.
const MAX_MEASURED: usize = 256;

pub(super) struct JobObject(OwnedHandle);

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for more than one.
#[repr(C)]
struct ProcessIds {
    assigned: u32,
    listed: u32,
    ids: [usize; MAX_MEASURED],
}

impl JobObject {
    /// Starts a process in a job of its own.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        // A new process is suspended until its creator resumes it, and would stay so for ever if that were killed first.
        // So this process enters a job too, which its children are in from the start. A daemon may still leave it.
        static OWN: OnceLock<io::Result<JobObject>> = OnceLock::new();
        // SAFETY: that handle stands for this process, and is always open.
        let this_process = unsafe { BorrowedHandle::borrow_raw(GetCurrentProcess()) };
        OWN.get_or_init(|| Self::holding(this_process, JOB_OBJECT_LIMIT_BREAKAWAY_OK));

        let mut child = command.spawn()?;
        // A crash must not wait in a dialog.
        let job = Self::holding(child.as_handle(), JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION);
        let job = job.inspect_err(|_| drop(child.kill()))?;
        Ok((child, job))
    }

    fn holding(process: BorrowedHandle, flags: JOB_OBJECT_LIMIT) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | flags;
        // SAFETY: the handles are open, and the buffer is of the type that its class names.
        unsafe {
            let job = owned(CreateJobObjectW(null(), null()))?;
            let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
            check(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size))?;
            check(AssignProcessToJobObject(job.as_raw_handle(), process.as_raw_handle()))?;
            Ok(Self(job))
        }
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), KILLED) };
    }

    fn resident_bytes(&self) -> u64 {
        let mut list = ProcessIds { assigned: 0, listed: 0, ids: [0; MAX_MEASURED] };
        let (class, size) = (JobObjectBasicProcessIdList, size_of_val(&list) as u32);
        // SAFETY: the handle is open, and the size is the buffer's. A failure leaves the list empty.
        unsafe { QueryInformationJobObject(self.0.as_raw_handle(), class, (&raw mut list).cast(), size, null_mut()) };
        let bytes_of = |id: &usize| {
            // SAFETY: it takes no pointers, and gives a new handle.
            let process = unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, *id as u32)) }.ok()?;
            working_set(process.as_handle())
        };
        list.ids.iter().take(list.listed as usize).filter_map(bytes_of).sum()
    }
}

/// An outside compiler and all that it starts. They die when this is dropped, or this process does.
pub struct ProcessGroup {
    leader: Child,
    job: Arc<JobObject>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // It must be in the job before it can start another. With no console at all, each of those would open a window.
        let (leader, job) = JobObject::spawn(command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW))?;
        let group = Self { leader, job: job.into() };
        resume(&group.leader)?;
        Ok(group)
    }

    pub fn leader_exits_within(&mut self, timeout: Duration) -> io::Result<bool> {
        // SAFETY: the handle is open.
        match unsafe { WaitForSingleObject(self.leader.as_raw_handle(), timeout.as_millis() as u32) } {
            WAIT_OBJECT_0 => Ok(true),
            WAIT_TIMEOUT => Ok(false),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// For another thread.
    pub fn leader_killer(&self) -> impl Fn() + Send + Sync + use<> {
        let job = self.job.clone();
        move || job.kill()
    }

    pub fn resident_bytes(&self) -> u64 {
        self.job.resident_bytes()
    }

    /// Kills whatever is left, and gives the first process's status.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        self.job.kill();
        self.leader.wait()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.job.kill();
        // Until it has ended, its files can't be removed.
        let _ = self.leader.wait();
    }
}

/// `Child` does not give out its thread, so that is looked for among the system's.
fn resume(process: &Child) -> io::Result<()> {
    let mut thread = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: each handle is new and ours to close, and the entry states its own size.
    unsafe {
        let threads = HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
        let threads = OwnedHandle::try_from(threads).map_err(|_| io::Error::last_os_error())?;
        check(Thread32First(threads.as_raw_handle(), &mut thread))?;
        while thread.th32OwnerProcessID != process.id() {
            check(Thread32Next(threads.as_raw_handle(), &mut thread))?;
        }
        let handle = owned(OpenThread(THREAD_SUSPEND_RESUME, FALSE, thread.th32ThreadID))?;
        if ResumeThread(handle.as_raw_handle()) == u32::MAX { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

pub fn resident_bytes(process: &Child) -> Option<u64> {
    working_set(process.as_handle())
}

fn working_set(process: BorrowedHandle) -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the handle is open, and the size is the buffer's.
    check(unsafe { K32GetProcessMemoryInfo(process.as_raw_handle(), &mut counters, size) }).ok()?;
    Some(counters.WorkingSetSize as u64)
}

/// `None` if the program crashed or was killed. It then has the exception's code for its own.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    const BREAKPOINT: u32 = 0x8000_0003;
    const CPP_EXCEPTION: u32 = 0xE06D_7363;
    // Compilers also exit with -1, or with an `HRESULT` that starts with 8, to say that the source is wrong.
    status.code().filter(|code| !matches!(*code as u32, 0xC000_0000..=0xCFFF_FFFF | BREAKPOINT | CPP_EXCEPTION))
}

/// # Safety
///
/// `handle` must be what a call has just returned: null for a failure, and otherwise ours to close.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: by this function's own condition.
    unsafe { HandleOrNull::from_raw_handle(handle) }.try_into().map_err(|_| io::Error::last_os_error())
}
