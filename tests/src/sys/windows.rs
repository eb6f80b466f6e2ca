#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{FALSE, WAIT_TIMEOUT};
use windows_sys::Win32::Storage::FileSystem::{BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::ProcessStatus::K32EnumProcesses;
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_QUERY_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_TERMINATE, PROCESS_VM_READ, TerminateProcess,
    WaitForSingleObject,
};

use super::Signal;

/// How shaderd words the end of a process by [`Signal::Abort`].
pub const ABORTED: &str = "exit code: 0xc0000005";
const ACCESS_VIOLATION: u32 = 0xC000_0005;

/// Offsets in a 64-bit process's `PEB`, and in its `RTL_USER_PROCESS_PARAMETERS`.
const PARAMETERS_AT: usize = 0x20;
const COMMAND_LINE_SIZE_AT: usize = 0x70;
const COMMAND_LINE_AT: usize = 0x78;
const ENVIRONMENT_AT: usize = 0x80;
const ENVIRONMENT_SIZE_AT: usize = 0x3f0;

/// Returns whether the process was still there.
pub fn try_signal(pid: u32, signal: Signal) -> bool {
    let code = match signal {
        Signal::Abort => ACCESS_VIOLATION,
        Signal::Kill => 1,
        Signal::Interrupt | Signal::Terminate => panic!("Windows has no {signal:?} for one process"),
    };
    // SAFETY: the handle is open.
    open(pid, PROCESS_TERMINATE)
        .is_some_and(|process| unsafe { TerminateProcess(process.as_raw_handle(), code) } != FALSE)
}

pub fn is_running(pid: u32) -> bool {
    // SAFETY: the handle is open.
    let runs = |process: OwnedHandle| unsafe { WaitForSingleObject(process.as_raw_handle(), 0) } == WAIT_TIMEOUT;
    open(pid, PROCESS_SYNCHRONIZE).is_some_and(runs)
}

/// The live processes that have this first argument, and `variable` as `NAME=VALUE` in their environment.
pub fn processes_with(argument: &str, variable: &str) -> Vec<u32> {
    let mut pids = vec![0u32; 1 << 14];
    let mut bytes = 0;
    // SAFETY: the size is the buffer's.
    unsafe { K32EnumProcesses(pids.as_mut_ptr(), size_of_val(&pids[..]) as u32, &mut bytes) };
    pids.truncate(bytes as usize / size_of::<u32>());
    let is_wanted = |started: Started| {
        let separator = if started.command_line.starts_with('"') { "\" " } else { " " };
        let arguments = started.command_line.split_once(separator).unwrap_or_default().1;
        // `daemon detach` only starts a daemon. If its client is killed while starting it, it stays suspended.
        arguments != "daemon detach"
            && arguments.split(' ').next() == Some(argument)
            && started.environment.split('\0').any(|each| each == variable)
    };
    pids.retain(|pid| started_with(*pid).is_some_and(is_wanted) && is_running(*pid));
    pids
}

struct Started {
    command_line: String,
    environment: String,
}

fn started_with(pid: u32) -> Option<Started> {
    let process = open(pid, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ)?;
    let read = |address: usize, size: usize| {
        let mut bytes = vec![0u8; size.min(1 << 20)];
        // SAFETY: the handle is open, and the size is the buffer's.
        let is_read = unsafe {
            ReadProcessMemory(process.as_raw_handle(), address as _, bytes.as_mut_ptr().cast(), bytes.len(), null_mut())
        };
        (is_read != FALSE).then_some(bytes)
    };
    let word = |address| Some(usize::from_le_bytes(read(address, size_of::<usize>())?.try_into().ok()?));
    let text = |address, size| {
        let units = Vec::from_iter(read(address, size)?.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit)));
        Some(String::from_utf16_lossy(&units))
    };
    // `PROCESS_BASIC_INFORMATION`, whose second word is the address of the `PEB`.
    let mut basic = [0usize; 6];
    let (buffer, size) = (basic.as_mut_ptr().cast(), size_of_val(&basic) as u32);
    // SAFETY: the handle is open, and the size is the buffer's.
    unsafe { NtQueryInformationProcess(process.as_raw_handle(), ProcessBasicInformation, buffer, size, null_mut()) };
    let parameters = word(basic[1] + PARAMETERS_AT)?;
    let command_line_size = usize::from(word(parameters + COMMAND_LINE_SIZE_AT)? as u16);
    Some(Started {
        command_line: text(word(parameters + COMMAND_LINE_AT)?, command_line_size)?,
        environment: text(word(parameters + ENVIRONMENT_AT)?, word(parameters + ENVIRONMENT_SIZE_AT)?)?,
    })
}

fn open(pid: u32, rights: u32) -> Option<OwnedHandle> {
    // SAFETY: it takes no pointers, and gives null or a handle that is ours to close.
    unsafe { HandleOrNull::from_raw_handle(OpenProcess(rights, FALSE, pid)) }.try_into().ok()
}

/// It is another once the file has been replaced.
pub fn file_id(path: &Path) -> u64 {
    let file = fs_err::File::open(path).unwrap();
    let mut information = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open.
    assert_ne!(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut information) }, FALSE);
    u64::from(information.nFileIndexHigh) << 32 | u64::from(information.nFileIndexLow)
}

/// The copy counts as a newer build.
pub fn copy_program(from: &Path, to: &Path) {
    // `fs::copy` would keep the time.
    fs_err::write(to, fs_err::read(from).unwrap()).unwrap();
}

/// Windows asks for a privilege, and Wine only pretends to make one.
pub fn symlink(_original: impl AsRef<Path>, _link: impl AsRef<Path>) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Only memory limits the number of handles.
pub fn raise_descriptor_limit() {}
