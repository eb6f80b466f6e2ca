//! Keeping the daemon's pipe and folder to one user.

use std::ffi::{OsStr, c_void};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_SUCCESS, FALSE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo, SDDL_REVISION_1,
    SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES,
    SECURITY_MAX_SID_SIZE, SID_AND_ATTRIBUTES, SetFileSecurityW, TOKEN_INFORMATION_CLASS, TOKEN_QUERY,
    TokenIntegrityLevel, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows_sys::core::BOOL;

/// A security descriptor by which this user owns an object, and nobody else has any right to it. Nor has a process of
/// this user with a lower integrity level, so a daemon that runs elevated serves only clients that do.
pub struct OwnerOnly(LocalMemory);

impl OwnerOnly {
    /// For the user that this process runs as.
    pub fn new() -> io::Result<Self> {
        let (user, level) = (own_sid(TokenUser)?, own_sid(TokenIntegrityLevel)?);
        // The owner is named, since an administrator's objects otherwise belong to the whole group.
        let text = wide(format!("O:{user}D:P(A;OICI;FA;;;{user})S:(ML;;NWNR;;;{level})"));
        let mut descriptor = null_mut();
        // SAFETY: the text ends in NUL, and the size may be left out.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            )
        })?;
        Ok(Self(LocalMemory(descriptor)))
    }

    /// They point into this value.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: self.0.0,
            bInheritHandle: FALSE,
        }
    }

    pub(super) fn apply_to(&self, folder: &Path) -> io::Result<()> {
        // Only a path in this form may be long.
        let path = wide(folder.canonicalize()?);
        // SAFETY: the path ends in NUL, and the descriptor is alive.
        check(unsafe { SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, self.0.0) })
    }
}

/// Whether this user owns the object. Only an administrator can make one in another's name.
pub fn is_ours(object: BorrowedHandle) -> io::Result<bool> {
    let mut owner = null_mut();
    let mut descriptor = null_mut();
    // SAFETY: the handle is open, and the parts that are not asked for may be null.
    let status = unsafe {
        GetSecurityInfo(
            object.as_raw_handle(),
            SE_KERNEL_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor,
        )
    };
    if status != ERROR_SUCCESS {
        return Err(io::Error::from_raw_os_error(status as i32));
    }
    let _descriptor = LocalMemory(descriptor);
    // SAFETY: the owner points into the descriptor.
    Ok(!owner.is_null() && unsafe { sid_text(owner) }? == own_sid(TokenUser)?)
}

/// One of this process, such as `S-1-5-21-…`. The answer for `class` must be a SID and its attributes.
fn own_sid(class: TOKEN_INFORMATION_CLASS) -> io::Result<String> {
    #[repr(C)]
    #[derive(Default)]
    struct Answer {
        head: SID_AND_ATTRIBUTES,
        sid: [u32; SECURITY_MAX_SID_SIZE as usize / size_of::<u32>()],
    }
    let mut token = null_mut();
    let mut answer = Answer::default();
    let mut written = 0;
    // SAFETY: the token is ours to close. The answer has room for the largest SID, and its `head` points into it.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let size = size_of::<Answer>() as u32;
        check(GetTokenInformation(token.as_raw_handle(), class, (&raw mut answer).cast(), size, &mut written))?;
        sid_text(answer.head.Sid)
    }
}

/// # Safety
///
/// `sid` must point at a SID.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: by this function's own condition. The text that comes back ends in NUL.
    unsafe {
        check(ConvertSidToStringSidW(sid, &mut text))?;
        let _memory = LocalMemory(text.cast());
        let length = (0..).take_while(|index| *text.add(*index) != 0).count();
        Ok(String::from_utf16_lossy(std::slice::from_raw_parts(text, length)))
    }
}

/// What the system has allocated for us.
struct LocalMemory(*mut c_void);

impl Drop for LocalMemory {
    fn drop(&mut self) {
        // SAFETY: each function that gave such a pointer says to free it in this way.
        unsafe { LocalFree(self.0) };
    }
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == FALSE { Err(io::Error::last_os_error()) } else { Ok(()) }
}
