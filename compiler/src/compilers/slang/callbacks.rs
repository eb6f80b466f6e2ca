//! The objects that Slang calls back: a file system and a writer. Their tables are laid out as in slang.h.

#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};

use super::files::FileServer;
use crate::ProjectPath;
use crate::compilers::com::{NO_INTERFACE, Status};

/// The start of the name of the folder that holds the standard modules.
pub const STANDARD_MODULES: &str = "slang-standard-module";

pub const OK: Status = 0;
const NOT_IMPLEMENTED: Status = 0x8000_4001_u32 as i32;
const NOT_FOUND: Status = 0x8200_0005_u32 as i32;

/// A value of `SlangPathType`. The other is for a folder.
const PATH_IS_FILE: u32 = 1;
/// A value of `OSPathKind`.
const NO_NATIVE_PATHS: u8 = 0;

/// `slang_createBlob`, which copies its bytes.
pub type CreateBlob = unsafe extern "C" fn(*const u8, usize) -> *mut c_void;
type BlobOut = *mut *mut c_void;

/// Only its first field is needed to tell these interfaces apart.
#[repr(C)]
struct Uuid(u32);

const I_SLANG_UNKNOWN: u32 = 0;
const I_SLANG_CASTABLE: u32 = 0x87ed_e0e1;
const I_SLANG_FILE_SYSTEM: u32 = 0x003a_09fc;
const I_SLANG_FILE_SYSTEM_EXT: u32 = 0x5fb6_32d2;

/// An `ISlangFileSystemExt`. With less than that, Slang takes two files of one name and text for one.
#[repr(C)]
pub struct FileSystem {
    table: &'static FileSystemTable,
    create_blob: CreateBlob,
    /// Where the library is, and its standard modules.
    library_folder: PathBuf,
    server: Cell<Option<NonNull<FileServer<'static>>>>,
}

#[repr(C)]
struct FileSystemTable {
    query_interface: extern "C" fn(&FileSystem, &Uuid, &mut *const FileSystem) -> Status,
    add_ref: extern "C" fn(*const c_void) -> u32,
    release: extern "C" fn(*const c_void) -> u32,
    cast_as: extern "C" fn(&FileSystem, &Uuid) -> *const FileSystem,
    load_file: unsafe extern "C" fn(&FileSystem, *const c_char, BlobOut) -> Status,
    get_file_unique_identity: unsafe extern "C" fn(&FileSystem, *const c_char, BlobOut) -> Status,
    calc_combined_path: unsafe extern "C" fn(&FileSystem, u32, *const c_char, *const c_char, BlobOut) -> Status,
    get_path_type: unsafe extern "C" fn(&FileSystem, *const c_char, &mut u32) -> Status,
    get_path: unsafe extern "C" fn(&FileSystem, u32, *const c_char, BlobOut) -> Status,
    clear_cache: extern "C" fn(*const c_void),
    enumerate_path_contents: extern "C" fn(&FileSystem, *const c_char, *const c_void, *const c_void) -> Status,
    get_os_path_kind: extern "C" fn(&FileSystem) -> u8,
}

static FILE_SYSTEM_TABLE: FileSystemTable = FileSystemTable {
    query_interface,
    add_ref: uncounted,
    release: uncounted,
    cast_as,
    load_file,
    get_file_unique_identity,
    calc_combined_path,
    get_path_type,
    get_path,
    clear_cache: do_nothing,
    enumerate_path_contents,
    get_os_path_kind,
};

impl FileSystem {
    pub fn new(create_blob: CreateBlob, library_folder: &Path) -> Box<Self> {
        let library_folder = library_folder.to_owned();
        Box::new(Self { table: &FILE_SYSTEM_TABLE, create_blob, library_folder, server: Cell::new(None) })
    }

    /// Runs `work` with all access going to `server`. At other times there are no files.
    pub fn serving<T>(&self, server: &mut FileServer, work: impl FnOnce() -> T) -> T {
        // The cast only changes the lifetime, and the pointer is taken back before that ends. A panic ends the process.
        self.server.set(Some(NonNull::from(server).cast()));
        let result = work();
        self.server.set(None);
        result
    }

    fn ask<T>(&self, question: impl FnOnce(&mut FileServer) -> Option<T>) -> Option<T> {
        // SAFETY: `serving` keeps the server alive and unaliased while it is set.
        question(unsafe { self.server.get()?.as_mut() })
    }

    /// These are part of the library, and so of its identity.
    fn standard_module(&self, path: &str) -> Option<Vec<u8>> {
        let below = Path::new(path).strip_prefix(&self.library_folder).ok()?.to_str()?;
        if below.starts_with(STANDARD_MODULES) && !below.contains("..") { std::fs::read(path).ok() } else { None }
    }

    /// # Safety
    ///
    /// `out` must be valid for a write. It may hold garbage.
    unsafe fn answer(&self, bytes: Option<impl AsRef<[u8]>>, out: BlobOut) -> Status {
        let Some(bytes) = bytes else { return NOT_FOUND };
        // Slang makes no blob of nothing.
        let bytes = if bytes.as_ref().is_empty() { b"\n" } else { bytes.as_ref() };
        // SAFETY: the blob copies the bytes.
        unsafe { ptr::write(out, (self.create_blob)(bytes.as_ptr(), bytes.len())) };
        OK
    }
}

/// # Safety
///
/// `path` must be a C string.
unsafe fn project_path(path: *const c_char) -> ProjectPath {
    // SAFETY: by this function's own condition.
    ProjectPath::parse(&unsafe { CStr::from_ptr(path) }.to_string_lossy())
}

extern "C" fn query_interface(this: &FileSystem, uuid: &Uuid, out: &mut *const FileSystem) -> Status {
    *out = cast_as(this, uuid);
    if out.is_null() { NO_INTERFACE } else { OK }
}

extern "C" fn cast_as(this: &FileSystem, uuid: &Uuid) -> *const FileSystem {
    match uuid.0 {
        I_SLANG_UNKNOWN | I_SLANG_CASTABLE | I_SLANG_FILE_SYSTEM | I_SLANG_FILE_SYSTEM_EXT => this,
        _ => ptr::null(),
    }
}

/// The object's owner outlives all that Slang does with it.
extern "C" fn uncounted(_: *const c_void) -> u32 {
    1
}

extern "C" fn do_nothing(_: *const c_void) {}

unsafe extern "C" fn load_file(this: &FileSystem, path: *const c_char, out: BlobOut) -> Status {
    // SAFETY: here and below, Slang passes C strings and a place for the answer.
    unsafe {
        let module = this.standard_module(&CStr::from_ptr(path).to_string_lossy());
        let bytes = module.or_else(|| this.ask(|server| server.contents(&project_path(path))));
        this.answer(bytes, out)
    }
}

unsafe extern "C" fn get_file_unique_identity(this: &FileSystem, path: *const c_char, out: BlobOut) -> Status {
    // SAFETY: as in `load_file`.
    unsafe { this.answer(this.ask(|server| server.identity(&project_path(path))), out) }
}

unsafe extern "C" fn calc_combined_path(
    this: &FileSystem,
    from_kind: u32,
    from: *const c_char,
    path: *const c_char,
    out: BlobOut,
) -> Status {
    // SAFETY: as in `load_file`.
    unsafe {
        let from = project_path(from);
        let folder = if from_kind == PATH_IS_FILE { from.folder() } else { from };
        this.answer(Some(folder.join(&project_path(path)).as_str()), out)
    }
}

unsafe extern "C" fn get_path_type(this: &FileSystem, path: *const c_char, kind: &mut u32) -> Status {
    *kind = PATH_IS_FILE;
    // SAFETY: as in `load_file`.
    let path = unsafe { project_path(path) };
    if this.ask(|server| server.identity(&path)).is_some() { OK } else { NOT_FOUND }
}

/// Whichever form is asked for, it is the path from the project's root.
unsafe extern "C" fn get_path(this: &FileSystem, _form: u32, path: *const c_char, out: BlobOut) -> Status {
    // SAFETY: as in `load_file`.
    unsafe { this.answer(Some(project_path(path).as_str()), out) }
}

extern "C" fn enumerate_path_contents(_: &FileSystem, _: *const c_char, _: *const c_void, _: *const c_void) -> Status {
    NOT_IMPLEMENTED
}

extern "C" fn get_os_path_kind(_: &FileSystem) -> u8 {
    NO_NATIVE_PATHS
}

/// An `ISlangWriter` that keeps what it is given.
#[repr(C)]
pub struct Writer {
    table: &'static WriterTable,
    written: RefCell<Vec<u8>>,
    /// Where Slang formats a text before it appends that.
    draft: RefCell<Vec<u8>>,
}

#[repr(C)]
struct WriterTable {
    query_interface: extern "C" fn(&Writer, &Uuid, &mut *const Writer) -> Status,
    add_ref: extern "C" fn(*const c_void) -> u32,
    release: extern "C" fn(*const c_void) -> u32,
    begin_append_buffer: extern "C" fn(&Writer, usize) -> *mut u8,
    end_append_buffer: unsafe extern "C" fn(&Writer, *const u8, usize) -> Status,
    write: unsafe extern "C" fn(&Writer, *const u8, usize) -> Status,
    flush: extern "C" fn(*const c_void),
    is_console: extern "C" fn(&Writer) -> bool,
    set_mode: extern "C" fn(&Writer, u32) -> Status,
}

static WRITER_TABLE: WriterTable = WriterTable {
    query_interface: query_writer,
    add_ref: uncounted,
    release: uncounted,
    begin_append_buffer,
    end_append_buffer: write,
    write,
    flush: do_nothing,
    is_console,
    set_mode,
};

impl Writer {
    pub fn new() -> Box<Self> {
        Box::new(Self { table: &WRITER_TABLE, written: RefCell::default(), draft: RefCell::default() })
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.written.borrow()).into_owned()
    }
}

extern "C" fn query_writer(_: &Writer, _: &Uuid, out: &mut *const Writer) -> Status {
    *out = ptr::null();
    NO_INTERFACE
}

extern "C" fn begin_append_buffer(this: &Writer, size: usize) -> *mut u8 {
    let mut draft = this.draft.borrow_mut();
    draft.resize(size, 0);
    draft.as_mut_ptr()
}

unsafe extern "C" fn write(this: &Writer, bytes: *const u8, size: usize) -> Status {
    if size > 0 {
        // SAFETY: Slang passes that many bytes.
        this.written.borrow_mut().extend_from_slice(unsafe { std::slice::from_raw_parts(bytes, size) });
    }
    OK
}

extern "C" fn is_console(_: &Writer) -> bool {
    false
}

extern "C" fn set_mode(_: &Writer, _: u32) -> Status {
    OK
}
