//! A worker's connection: its standard input one way, and a second pipe the other. Compilers may print on stdout.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use shaderd_cache::lock;
use windows_sys::Win32::Foundation::{DUPLICATE_SAME_ACCESS, DuplicateHandle, FALSE, HANDLE};
use windows_sys::Win32::System::Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode};
use windows_sys::Win32::System::LibraryLoader::{LOAD_LIBRARY_SEARCH_SYSTEM32, SetDefaultDllDirectories};
use windows_sys::Win32::System::Pipes::CreatePipe;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::check;
use super::job::JobObject;

/// The default is 4 KiB, which would cut a header into many turns.
const PIPE_BYTES: usize = 256 << 10;

/// The daemon's end of a worker's connection. The worker dies with it.
pub struct Channel {
    orders: File,
    reports: Mutex<Inbox>,
    patience: Duration,
    job: JobObject,
}

/// A read from a pipe has no time limit, so a thread does the reading.
struct Inbox {
    arriving: Receiver<Vec<u8>>,
    unread: VecDeque<u8>,
}

/// Where a worker writes.
pub type Reports = File;

struct Pipe {
    reader: File,
    writer: File,
}

/// A read from the channel gives up after `patience`.
pub fn spawn_worker(command: &mut Command, patience: Duration) -> io::Result<(Child, Channel)> {
    let (orders, reports) = (Pipe::new()?, Pipe::new()?);
    let (child, job) = JobObject::spawn(command.stdin(orders.reader))?;

    // An inheritable handle would also go to whatever another thread starts meanwhile.
    let mut theirs = null_mut();
    // SAFETY: the handles are open. The new one is the worker's, and is not used here.
    check(unsafe {
        let (ours, worker) = (reports.writer.as_raw_handle(), child.as_raw_handle());
        DuplicateHandle(GetCurrentProcess(), ours, worker, &mut theirs, 0, FALSE, DUPLICATE_SAME_ACCESS)
    })?;
    (&orders.writer).write_all(&(theirs as usize).to_le_bytes())?;

    let (sender, arriving) = mpsc::sync_channel(1);
    std::thread::Builder::new().spawn(move || forward(reports.reader, &sender))?;
    let reports = Mutex::new(Inbox { arriving, unread: VecDeque::new() });
    Ok((child, Channel { orders: orders.writer, reports, patience, job }))
}

fn forward(mut pipe: File, sender: &SyncSender<Vec<u8>>) {
    let mut buffer = vec![0; PIPE_BYTES];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        if sender.send(buffer[..length].to_vec()).is_err() {
            return;
        }
    }
}

/// Ends any read or write that is under way, and the worker with it.
pub fn interrupt(channel: &Channel) {
    channel.job.kill();
}

/// The worker's side of [`spawn_worker`]: where it reads, and where it writes.
pub fn become_worker() -> io::Result<(impl Read, Reports)> {
    // SAFETY: neither takes a pointer.
    unsafe {
        // A crash is reported as a diagnostic, and must not wait in a dialog.
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
        // A library that a compiler found on PATH would be in no key.
        check(SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32))?;
    }
    let mut orders = io::stdin();
    let mut handle = [0; size_of::<usize>()];
    orders.read_exact(&mut handle)?;
    // SAFETY: the daemon has put this handle into this process, for nothing else.
    Ok((orders, unsafe { File::from_raw_handle(usize::from_le_bytes(handle) as HANDLE) }))
}

impl Read for &Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut inbox = lock(&self.reports);
        if inbox.unread.is_empty() {
            inbox.unread = match inbox.arriving.recv_timeout(self.patience) {
                Ok(bytes) => bytes.into(),
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            };
        }
        inbox.unread.read(buffer)
    }
}

impl Write for &Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&self.orders).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Pipe {
    fn new() -> io::Result<Self> {
        let (mut reader, mut writer) = (null_mut(), null_mut());
        // SAFETY: both handles are new, and ours to close.
        unsafe {
            check(CreatePipe(&mut reader, &mut writer, null(), PIPE_BYTES as u32))?;
            Ok(Self { reader: File::from_raw_handle(reader), writer: File::from_raw_handle(writer) })
        }
    }
}
