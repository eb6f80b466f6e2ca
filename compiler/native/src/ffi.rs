//! The types of `shim/shim.h`.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::slice;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text<'a> {
    data: *const u8,
    size: usize,
    borrow: PhantomData<&'a str>,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { data: text.as_ptr(), size: text.len(), borrow: PhantomData }
    }

    pub fn to_str(self) -> Cow<'a, str> {
        // SAFETY: both sides build a `Text` only from memory that lives as long as the call it is passed to.
        String::from_utf8_lossy(unsafe { slice::from_raw_parts(self.data, self.size) })
    }
}

#[repr(C)]
pub struct Sink<'a> {
    buffer: &'a mut Vec<u8>,
    append: unsafe extern "C" fn(&mut Vec<u8>, *const u8, usize),
}

impl<'a> Sink<'a> {
    pub fn new(buffer: &'a mut Vec<u8>) -> Self {
        unsafe extern "C" fn append(buffer: &mut Vec<u8>, bytes: *const u8, size: usize) {
            if size > 0 {
                // SAFETY: the shim passes the data and size of a live string or vector.
                buffer.extend_from_slice(unsafe { slice::from_raw_parts(bytes, size) });
            }
        }
        Self { buffer, append }
    }
}
