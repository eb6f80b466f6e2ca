//! COM, as far as DXC and Slang use it.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

pub type Raw = *mut c_void;

/// An `HRESULT` or a `SlangResult`, which is negative for a failure.
pub type Status = i32;

pub const NO_INTERFACE: Status = 0x8000_4002_u32 as Status;

/// Where a call puts the object that it makes.
pub type Out<'a> = &'a mut Option<Object>;

// The slots of `IUnknown`.
const QUERY_INTERFACE: usize = 0;
const ADD_REF: usize = 1;
const RELEASE: usize = 2;
// The slots of `IDxcBlob` and `ISlangBlob`.
const GET_BUFFER_POINTER: usize = 3;
const GET_BUFFER_SIZE: usize = 4;

#[repr(C)]
pub struct Guid(u32, u16, u16, [u8; 8]);

impl Guid {
    /// From its digits in the order that they are written.
    pub const fn new(digits: u128) -> Self {
        Self((digits >> 96) as u32, (digits >> 80) as u16, (digits >> 64) as u16, (digits as u64).to_be_bytes())
    }
}

/// Calls the method at an index of an object's table.
macro_rules! call {
    ($object:expr, $slot:expr, ($($argument:expr => $type:ty),*) -> $result:ty) => {{
        type Method = unsafe extern "system" fn($crate::compilers::com::Raw $(, $type)*) -> $result;
        let object = $object.raw();
        // SAFETY: the object is live, and each use of this macro repeats the signature in the library's header.
        unsafe {
            let table = *object.cast::<*const Method>();
            (*table.add($slot))(object $(, $argument)*)
        }
    }};
}
pub(super) use call;

/// One reference to an object.
#[repr(transparent)]
pub struct Object(NonNull<c_void>);

impl Object {
    pub fn made_by(make: impl FnOnce(Out) -> Status) -> Option<Self> {
        let mut object = None;
        let status = make(&mut object);
        object.filter(|_| status >= 0)
    }

    /// Takes a new reference to an object that someone else owns.
    ///
    /// # Safety
    ///
    /// `raw` must be null or a live object.
    pub unsafe fn retain(raw: Raw) -> Option<Self> {
        let object = Self(NonNull::new(raw)?);
        call!(object, ADD_REF, () -> u32);
        Some(object)
    }

    pub fn raw(&self) -> Raw {
        self.0.as_ptr()
    }

    pub fn query(&self, interface: &Guid) -> Option<Self> {
        Self::made_by(|out| call!(self, QUERY_INTERFACE, (interface => &Guid, out => Out) -> Status))
    }

    /// The contents of a blob, whose table has `gap` more slots before its own methods.
    pub fn blob_bytes(&self, gap: usize) -> &[u8] {
        let data = call!(self, gap + GET_BUFFER_POINTER, () -> *const u8);
        let size = call!(self, gap + GET_BUFFER_SIZE, () -> usize);
        // SAFETY: a blob's buffer lives as long as the blob.
        if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, size) } }
    }

    pub fn table_address(&self) -> usize {
        // SAFETY: every object starts with the address of its table.
        unsafe { *self.raw().cast() }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        call!(self, RELEASE, () -> u32);
    }
}

/// A string that a library has given. It may be null, and must not be read once its owner is gone.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn read(self) -> String {
        if self.0.is_null() {
            return String::new();
        }
        // SAFETY: the libraries' strings end in NUL.
        unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned()
    }
}
