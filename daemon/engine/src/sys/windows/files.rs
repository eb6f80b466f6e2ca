//! File identity, and the lock on an output folder.

use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, Prefix};
use std::time::Duration;

use shaderd_cache::retrying;
use windows_sys::Wdk::Foundation::OBJECT_ATTRIBUTES;
use windows_sys::Wdk::Storage::FileSystem::{FILE_NETWORK_OPEN_INFORMATION, NtQueryFullAttributesFile};
use windows_sys::Win32::Foundation::{ERROR_SHARING_VIOLATION, OBJ_CASE_INSENSITIVE, STATUS_SUCCESS, UNICODE_STRING};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_ATTRIBUTE_REPARSE_POINT, FILE_BASIC_INFO,
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_DELETE_ON_CLOSE, FILE_READ_ATTRIBUTES, FILE_TYPE_DISK, FileBasicInfo,
    GetFileInformationByHandle, GetFileInformationByHandleEx, GetFileType,
};

use super::check;
use crate::sys::stamp::{Entry, Stamp};

/// File times count in ticks of 100 ns from 1601.
const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
const NANOSECONDS_PER_TICK: i64 = 100;

const LOCK_FILE: &str = ".shaderd-lock";
const LOCK_POLL: Duration = Duration::from_millis(10);

pub fn look_at(path: &Path) -> io::Result<Entry> {
    // This right conflicts with no other handle of the file. The flag lets a folder be opened.
    let mut options = File::options();
    options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    let file = retrying(|| options.open(path))?;
    let handle = file.as_raw_handle();
    let mut identity = BY_HANDLE_FILE_INFORMATION::default();
    let mut basic = FILE_BASIC_INFO::default();
    // SAFETY: the handle is open, and each buffer is of the type that its call fills.
    unsafe {
        if GetFileType(handle) != FILE_TYPE_DISK {
            return Ok(Entry::Special(Stamp::default()));
        }
        check(GetFileInformationByHandle(handle, &mut identity))?;
        check(GetFileInformationByHandleEx(
            handle,
            FileBasicInfo,
            (&raw mut basic).cast(),
            size_of_val(&basic) as u32,
        ))?;
    }
    let joined = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let stamp = Stamp {
        device: identity.dwVolumeSerialNumber.into(),
        file: joined(identity.nFileIndexHigh, identity.nFileIndexLow),
        size: joined(identity.nFileSizeHigh, identity.nFileSizeLow),
        modified: nanoseconds(basic.LastWriteTime),
        // FAT keeps no change time.
        changed: nanoseconds(if basic.ChangeTime == 0 { basic.LastWriteTime } else { basic.ChangeTime }),
    };
    Ok(if basic.FileAttributes & FILE_ATTRIBUTE_DIRECTORY == 0 { Entry::File(stamp) } else { Entry::Folder(stamp) })
}

/// Whether the file has the stamp's size and both its times. No handle is opened, which is most of what [`look_at`] costs.
///
/// It is false for a link and for a path on no drive, of which only [`look_at`] can tell.
pub fn surely_has_stamp(path: &Path, stamp: Stamp) -> bool {
    let Ok(path) = std::path::absolute(path) else { return false };
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    if !matches!(prefix.kind(), Prefix::Disk(_)) {
        return false;
    }
    let mut wide = Vec::from_iter(r"\??\".encode_utf16().chain(path.as_os_str().encode_wide()));
    let Ok(length) = u16::try_from(size_of_val(wide.as_slice())) else { return false };
    let name = UNICODE_STRING { Length: length, MaximumLength: length, Buffer: wide.as_mut_ptr() };
    let attributes = OBJECT_ATTRIBUTES {
        Length: size_of::<OBJECT_ATTRIBUTES>() as u32,
        ObjectName: &raw const name,
        Attributes: OBJ_CASE_INSENSITIVE,
        ..OBJECT_ATTRIBUTES::default()
    };
    let mut found = FILE_NETWORK_OPEN_INFORMATION::default();
    // SAFETY: the name outlives the call, and `found` is of the type that it fills.
    let status = unsafe { NtQueryFullAttributesFile(&attributes, &mut found) };
    status == STATUS_SUCCESS
        && found.FileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT) == 0
        && found.EndOfFile.cast_unsigned() == stamp.size
        && nanoseconds(found.LastWriteTime) == stamp.modified
        && nanoseconds(found.ChangeTime) == stamp.changed
}

fn nanoseconds(ticks: i64) -> i64 {
    ticks.wrapping_sub(TICKS_BEFORE_1970).wrapping_mul(NANOSECONDS_PER_TICK)
}

/// Others can still write, rename and remove the file meanwhile.
pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    retrying(|| File::open(path))
}

/// Keeps other builds, of any process, from writing to a folder.
///
/// A folder can't be locked here. So it is a file that nobody else may open, which the system removes even after a kill.
pub struct FolderLock {
    _file: File,
}

impl FolderLock {
    /// `None` if another has it.
    pub fn try_take(folder: &Path) -> io::Result<Option<Self>> {
        let mut options = File::options();
        options.write(true).create(true).truncate(false).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        let taken = retrying(|| match options.open(folder.join(LOCK_FILE)) {
            Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
            opened => Ok(Some(Self { _file: opened? })),
        });
        taken.map_err(|error| {
            // Access is denied for a moment while the last lock is removed. After that, the folder is not ours to write to.
            let is_denied = error.kind() == io::ErrorKind::ResourceBusy;
            let error = if is_denied { io::ErrorKind::PermissionDenied.into() } else { error };
            io::Error::new(error.kind(), format!("failed to lock `{}`: {error}", folder.display()))
        })
    }

    pub fn wait_for(folder: &Path) -> io::Result<Self> {
        loop {
            if let Some(lock) = Self::try_take(folder)? {
                return Ok(lock);
            }
            std::thread::sleep(LOCK_POLL);
        }
    }
}
