//! Starts a daemon that holds on to nothing of its caller's: no console, job, pipe or folder, and not the program's file.

#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{FALSE, HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, TRUE};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CreateProcessW, DETACHED_PROCESS,
    DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, InitializeProcThreadAttributeList,
    LPPROC_THREAD_ATTRIBUTE_LIST, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROCESS_CREATION_FLAGS, PROCESS_INFORMATION,
    STARTF_USESTDHANDLES, STARTUPINFOEXW, UpdateProcThreadAttribute,
};
use windows_sys::core::BOOL;

const COPY_PREFIX: &str = "shaderd-";

/// Returns its id. It runs from a copy of this program in `folder`, and writes to this process's stderr.
pub fn start_detached_daemon(folder: &Path) -> io::Result<u32> {
    let program = copy_own_program(folder)?;
    let flags = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    // A build tool's job may end all that is in it. Not every job lets a process leave.
    let started = start(&program, flags | CREATE_BREAKAWAY_FROM_JOB).or_else(|_| start(&program, flags));
    started.map_err(|error| io::Error::new(error.kind(), format!("cannot run `{}`: {error}", program.display())))
}

/// The file of a running program can't be replaced, so an upgrade would fail for as long as the daemon lived.
fn copy_own_program(folder: &Path) -> io::Result<PathBuf> {
    let original = std::env::current_exe()?;
    let size = fs_err::metadata(&original)?.len();
    let name = format!("{COPY_PREFIX}{:x}-{size:x}.exe", shaderd_engine::build_time());
    for entry in fs_err::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(COPY_PREFIX) && entry.file_name() != name.as_str() {
            // One that is still running stays.
            let _ = std::fs::remove_file(entry.path());
        }
    }
    let copy = folder.join(name);
    if copy.metadata().is_ok_and(|metadata| metadata.len() == size) {
        return Ok(copy);
    }
    let staged = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    io::copy(&mut fs_err::File::open(&original)?, &mut staged.as_file())?;
    // The time tells which of two builds is newer.
    staged.as_file().set_modified(fs_err::metadata(&original)?.modified()?)?;
    staged.as_file().sync_all()?;
    // Another client may have won the race, with the same bytes.
    if !copy.exists()
        && let Err(error) = shaderd_cache::persist(staged, &copy)
        && !copy.exists()
    {
        return Err(error);
    }
    Ok(copy)
}

/// `std::process::Command` would pass on every handle that this process has inherited.
fn start(program: &Path, flags: PROCESS_CREATION_FLAGS) -> io::Result<u32> {
    let log = io::stderr().as_raw_handle();
    let inherited = [log];
    let mut handle_list = HandleList::new(&inherited)?;
    let mut startup = STARTUPINFOEXW { lpAttributeList: handle_list.as_mut_ptr(), ..Default::default() };
    startup.StartupInfo.cb = size_of::<STARTUPINFOEXW>() as u32;
    startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    startup.StartupInfo.hStdError = log;

    // Only a path in this form may be long.
    let program = wide(program.canonicalize()?);
    let mut command_line = wide("shaderd daemon run");
    let folder = wide(shaderd_engine::neutral_folder());
    let mut process = PROCESS_INFORMATION::default();
    // SAFETY: each text ends in NUL, and all that is pointed at outlives the call. Both handles are ours to close.
    unsafe {
        check(SetHandleInformation(log, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))?;
        check(CreateProcessW(
            program.as_ptr(),
            command_line.as_mut_ptr(),
            null(),
            null(),
            TRUE,
            flags | EXTENDED_STARTUPINFO_PRESENT,
            null(),
            folder.as_ptr(),
            (&raw const startup).cast(),
            &mut process,
        ))?;
        drop([process.hProcess, process.hThread].map(|handle| OwnedHandle::from_raw_handle(handle)));
    }
    Ok(process.dwProcessId)
}

/// An attribute list that names the only handles to inherit.
struct HandleList<'a> {
    memory: Vec<usize>,
    _handles: &'a [HANDLE],
}

impl<'a> HandleList<'a> {
    fn new(handles: &'a [HANDLE]) -> io::Result<Self> {
        let mut size = 0;
        // SAFETY: the first call only gives the size. The list points at the handles, which outlive it.
        unsafe {
            InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut size);
            let mut memory = vec![0usize; size.div_ceil(size_of::<usize>())];
            check(InitializeProcThreadAttributeList(memory.as_mut_ptr().cast(), 1, 0, &mut size))?;
            let mut list = Self { memory, _handles: handles };
            check(UpdateProcThreadAttribute(
                list.as_mut_ptr(),
                0,
                PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize,
                handles.as_ptr().cast(),
                size_of_val(handles),
                null_mut(),
                null(),
            ))?;
            Ok(list)
        }
    }

    fn as_mut_ptr(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.memory.as_mut_ptr().cast()
    }
}

impl Drop for HandleList<'_> {
    fn drop(&mut self) {
        // SAFETY: the list was initialised.
        unsafe { DeleteProcThreadAttributeList(self.as_mut_ptr()) };
    }
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == FALSE { Err(io::Error::last_os_error()) } else { Ok(()) }
}
