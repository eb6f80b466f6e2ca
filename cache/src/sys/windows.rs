use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::SystemTime;

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_COMMITMENT_LIMIT, ERROR_DELETE_PENDING, ERROR_LOCK_VIOLATION, ERROR_NO_SYSTEM_RESOURCES,
    ERROR_NOT_ENOUGH_MEMORY, ERROR_OUTOFMEMORY, ERROR_SHARING_VIOLATION, ERROR_TOO_MANY_OPEN_FILES,
    ERROR_USER_MAPPED_FILE, WIN32_ERROR,
};
use windows_sys::Win32::Storage::FileSystem::FILE_WRITE_ATTRIBUTES;

/// A new file. It is as private as its folder, which by default is in the user's profile.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub fn set_modified_now(path: &Path) -> io::Result<()> {
    // This right conflicts with no other handle of the file.
    File::options().access_mode(FILE_WRITE_ATTRIBUTES).open(path)?.set_modified(SystemTime::now())
}

/// Whether the process or the machine has run out of something, so that the error says nothing about the file.
pub fn is_exhaustion(error: &io::Error) -> bool {
    let codes = [
        ERROR_TOO_MANY_OPEN_FILES,
        ERROR_NOT_ENOUGH_MEMORY,
        ERROR_OUTOFMEMORY,
        ERROR_NO_SYSTEM_RESOURCES,
        ERROR_COMMITMENT_LIMIT,
    ];
    is_one_of(error, &codes)
}

/// Access is also denied to one who replaces an open file, or opens one that is being deleted.
pub fn may_be_held_open(error: &io::Error) -> bool {
    let codes = [
        ERROR_SHARING_VIOLATION,
        ERROR_LOCK_VIOLATION,
        ERROR_USER_MAPPED_FILE,
        ERROR_DELETE_PENDING,
        ERROR_ACCESS_DENIED,
    ];
    is_one_of(error, &codes)
}

fn is_one_of(error: &io::Error, codes: &[WIN32_ERROR]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&(code as WIN32_ERROR)))
}
