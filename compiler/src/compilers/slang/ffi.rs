//! Slang's library, loaded at run time. Its interfaces only ever grow at their end, so methods are called by index.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::reflection::{self, Program};
use crate::RegisterShifts;

type Raw = *mut c_void;
type Status = i32;

const NOT_FOUND: Status = 0x8200_0005_u32 as i32;
const NO_INTERFACE: Status = 0x8000_4002_u32 as i32;

/// Calls the method at an index of an object's table, which starts with the three of `ISlangUnknown`.
macro_rules! call {
    ($object:expr, $index:expr, ($($argument:expr => $type:ty),*) -> $result:ty) => {{
        let object: Raw = $object.raw();
        // SAFETY: the object is live, and each use of this macro repeats the signature in slang.h.
        unsafe { (*(*object.cast::<*const unsafe extern "C" fn(Raw $(, $type)*) -> $result>()).add($index))(object $(, $argument)*) }
    }};
}

/// One reference to a Slang object.
#[repr(transparent)]
struct Object(NonNull<c_void>);

type Out<'a> = &'a mut Option<Object>;

impl Object {
    fn raw(&self) -> Raw {
        self.0.as_ptr()
    }

    /// For a blob.
    fn bytes(&self) -> &[u8] {
        let (data, size) = (call!(self, 3, () -> *const u8), call!(self, 4, () -> usize));
        // SAFETY: a blob's buffer lives as long as the blob.
        if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, size) } }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        call!(self, 2, () -> u32);
    }
}

/// What Slang has said so far.
#[derive(Clone, Default)]
pub struct Log(pub String);

impl Log {
    /// Runs a call that has a result and diagnostics as its last two arguments.
    fn of(&mut self, call: impl FnOnce(Out, Out) -> Status) -> Option<Object> {
        let (mut result, mut diagnostics) = (None, None);
        let status = call(&mut result, &mut diagnostics);
        self.0.extend(diagnostics.as_ref().map(|blob| String::from_utf8_lossy(blob.bytes())));
        result.filter(|_| status >= 0)
    }
}

pub struct Library {
    global: Object,
    create_blob: unsafe extern "C" fn(*const u8, usize) -> Option<Object>,
    reflection: &'static reflection::Functions,
}

impl Library {
    /// The library stays loaded for good, and must only be used on this thread.
    pub fn open(path: &Path) -> Result<&'static Self, libloading::Error> {
        // SAFETY: the file is Slang's library by the user's word, and these are its signatures in slang.h.
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path)?));
            let create: unsafe extern "C" fn(i64, Out) -> Status = *library.get(b"slang_createGlobalSession")?;
            let (create_blob, reflection) = (*library.get(b"slang_createBlob")?, reflection::Functions::load(library)?);
            let mut global = None;
            create(0, &mut global);
            let global = global.ok_or(libloading::Error::DlOpenUnknown)?;
            Ok(Box::leak(Box::new(Self { global, create_blob, reflection })))
        }
    }

    /// `arguments` are slangc's. `None` if Slang refuses them.
    pub fn session(
        &'static self,
        arguments: &[String],
        folders: &[String],
        macros: &[(&str, &str)],
        row_major: bool,
        shifts: Option<RegisterShifts>,
    ) -> Option<Session> {
        let strings = |texts: &mut dyn Iterator<Item = &str>| texts.map(c_string).collect::<Vec<_>>();
        let arguments = strings(&mut arguments.iter().map(String::as_str));
        let folders = strings(&mut folders.iter().map(String::as_str));
        let macros = strings(&mut macros.iter().flat_map(|(name, value)| [*name, *value]));
        let [arguments, folders, macros] =
            [&arguments, &folders, &macros].map(|list| Vec::from_iter(list.iter().map(|text| text.as_ptr())));

        let (mut description, mut storage) =
            (SessionDescription { size: size_of::<SessionDescription>(), ..Default::default() }, None);
        let count = arguments.len() as i32;
        let parsed = call!(self.global, 27, (count => i32, arguments.as_ptr() => *const *const c_char, &mut description => &mut SessionDescription, &mut storage => Out) -> Status);
        (parsed >= 0).then_some(())?;
        let files = Box::new(FileSystem { table: &FILE_SYSTEM_TABLE, library: self, reader: Cell::new(None) });
        description.matrix_layout = if row_major { 1 } else { 2 };
        (description.folders, description.folder_count) = (folders.as_ptr(), folders.len() as i64);
        (description.macros, description.macro_count) = (macros.as_ptr(), macros.len() as i64 / 2);
        description.file_system = &*files;
        // Slang's argument parser garbles `-fvk-t-shift` and its kin, so they are added here.
        // SAFETY: `storage` keeps the parsed options alive.
        let mut options = (0..description.option_count as usize)
            .map(|index| unsafe { *description.options.add(index) })
            .collect::<Vec<_>>();
        for (class, shift) in (0..).zip(shifts.iter().flat_map(|RegisterShifts { t, s, b, u }| [u, s, t, b])) {
            options.push(CompilerOption {
                name: VULKAN_BIND_SHIFT_ALL,
                _padding: 0,
                kind: 0,
                numbers: [class, *shift],
                strings: [ptr::null(); 2],
            });
        }
        (description.options, description.option_count) = (options.as_ptr(), options.len() as u32);
        let mut session = None;
        call!(self.global, 3, (&description => &SessionDescription, &mut session => Out) -> Status);
        Some(Session { object: session?, files })
    }
}

#[repr(C)]
#[derive(Default)]
struct SessionDescription {
    size: usize,
    targets: *const c_void,
    target_count: i64,
    flags: u32,
    matrix_layout: u32,
    folders: *const *const c_char,
    folder_count: i64,
    macros: *const *const c_char,
    macro_count: i64,
    file_system: *const FileSystem,
    switches: [bool; 2],
    options: *const CompilerOption,
    option_count: u32,
    skip_validation: bool,
}

const VULKAN_BIND_SHIFT_ALL: u32 = 113;

#[repr(C)]
#[derive(Clone, Copy)]
struct CompilerOption {
    name: u32,
    /// The value is a struct of its own, aligned for its pointers.
    _padding: u32,
    kind: u32,
    numbers: [u32; 2],
    strings: [*const c_char; 2],
}

/// It never loads a module twice, so it is only good while its files are unchanged.
pub struct Session {
    object: Object,
    /// Dropped after the session that points to it.
    files: Box<FileSystem>,
}

pub type Reader<'a> = dyn FnMut(&str) -> Option<Arc<str>> + 'a;

/// A module, an entry point, or a composition of them. It must be dropped before its session.
pub struct Component(Object);

impl Session {
    /// Runs `work` with all of Slang's file access going to `reader`.
    pub fn reading<T>(&self, reader: &mut Reader, work: impl FnOnce() -> T) -> T {
        // SAFETY: only the lifetime changes, and the pointer is taken back before it ends. A panic ends the process.
        self.files
            .reader
            .set(Some(unsafe { std::mem::transmute::<NonNull<Reader>, NonNull<Reader<'static>>>(reader.into()) }));
        let result = work();
        self.files.reader.set(None);
        result
    }

    pub fn load(&self, name: &str, path: &str, text: &str, log: &mut Log) -> Option<Component> {
        let [name, path, text] = [name, path, text].map(c_string);
        let module = log.of(|result, diagnostics| {
            let raw = call!(self.object, 20, (name.as_ptr() => *const c_char, path.as_ptr() => *const c_char, text.as_ptr() => *const c_char, diagnostics => Out) -> Raw);
            // The session keeps its own reference to a module.
            *result = NonNull::new(raw).map(Object).inspect(|module| _ = call!(module, 1, () -> u32));
            0
        });
        module.map(Component)
    }

    pub fn compose(&self, parts: &[&Component], log: &mut Log) -> Option<Component> {
        let parts: Vec<Raw> = parts.iter().map(|part| part.0.raw()).collect();
        log.of(|result, diagnostics| call!(self.object, 6, (parts.as_ptr() => *const Raw, parts.len() as i64 => i64, result => Out, diagnostics => Out) -> Status))
            .map(Component)
    }

    pub fn reflect<'c>(&self, component: &'c Component, log: &mut Log) -> Option<Program<'c>> {
        let mut layout = ptr::null_mut();
        log.of(|_, diagnostics| {
            layout = call!(component.0, 4, (0 => i64, diagnostics => Out) -> Raw);
            0
        });
        // SAFETY: a component owns its layout.
        (!layout.is_null()).then(|| unsafe { Program::new(self.files.library.reflection, layout) })
    }
}

impl Component {
    /// For a module. `stage` is a `SlangStage`.
    pub fn entry_point(&self, name: &str, stage: u32, log: &mut Log) -> Option<Self> {
        let name = c_string(name);
        log.of(|result, diagnostics| call!(self.0, 25, (name.as_ptr() => *const c_char, stage => u32, result => Out, diagnostics => Out) -> Status)).map(Self)
    }

    pub fn type_parameter_count(&self) -> usize {
        call!(self.0, 5, () -> i64) as usize
    }

    pub fn specialize(&self, types: &[reflection::Type], log: &mut Log) -> Option<Self> {
        #[repr(C)]
        struct Argument(i32, Raw);
        const KIND_TYPE: i32 = 1;
        let arguments: Vec<_> = types.iter().map(|each| Argument(KIND_TYPE, each.raw())).collect();
        log.of(|result, diagnostics| call!(self.0, 9, (arguments.as_ptr() => *const Argument, arguments.len() as i64 => i64, result => Out, diagnostics => Out) -> Status))
            .map(Self)
    }

    pub fn link(&self, log: &mut Log) -> Option<Self> {
        log.of(|result, diagnostics| call!(self.0, 10, (result => Out, diagnostics => Out) -> Status)).map(Self)
    }

    /// For a linked program with one entry point.
    pub fn code(&self, log: &mut Log) -> Option<Vec<u8>> {
        log.of(
            |result, diagnostics| call!(self.0, 6, (0 => i64, 0 => i64, result => Out, diagnostics => Out) -> Status),
        )
        .map(|blob| blob.bytes().to_vec())
    }

    /// Tells whether the code uses a category, space and index. Where Slang can't tell, it does.
    pub fn usage(&self) -> impl Fn(u32, u32, u32) -> bool {
        let metadata = Log::default().of(
            |result, diagnostics| call!(self.0, 16, (0 => i64, 0 => i64, result => Out, diagnostics => Out) -> Status),
        );
        move |category, space, index| {
            let (Some(metadata), mut used) = (&metadata, true) else { return true };
            call!(metadata, 4, (category => u32, space.into() => u64, index.into() => u64, &mut used => &mut bool) -> Status)
                < 0
                || used
        }
    }
}

/// Our `ISlangFileSystem`.
#[repr(C)]
struct FileSystem {
    table: &'static FileSystemTable,
    library: &'static Library,
    reader: Cell<Option<NonNull<Reader<'static>>>>,
}

#[repr(C)]
struct FileSystemTable {
    query_interface: extern "C" fn(&FileSystem, &Uuid, &mut *const FileSystem) -> Status,
    add_ref: extern "C" fn(&FileSystem) -> u32,
    release: extern "C" fn(&FileSystem) -> u32,
    cast_as: extern "C" fn(&FileSystem, &Uuid) -> *const FileSystem,
    load_file: unsafe extern "C" fn(&FileSystem, *const c_char, Out) -> Status,
}

/// The first field is enough to tell Slang's interfaces apart.
#[repr(C)]
struct Uuid(u32);

static FILE_SYSTEM_TABLE: FileSystemTable =
    FileSystemTable { query_interface, add_ref: uncounted, release: uncounted, cast_as, load_file };

extern "C" fn query_interface(this: &FileSystem, uuid: &Uuid, out: &mut *const FileSystem) -> Status {
    *out = cast_as(this, uuid);
    if out.is_null() { NO_INTERFACE } else { 0 }
}

/// The [`Session`] owns it.
extern "C" fn uncounted(_: &FileSystem) -> u32 {
    1
}

extern "C" fn cast_as(this: &FileSystem, uuid: &Uuid) -> *const FileSystem {
    // ISlangUnknown, ISlangCastable and ISlangFileSystem.
    if matches!(uuid.0, 0 | 0x87ed_e0e1 | 0x003a_09fc) { this } else { ptr::null() }
}

unsafe extern "C" fn load_file(this: &FileSystem, path: *const c_char, out: Out) -> Status {
    // SAFETY: Slang passes a C string, and `Session::reading` keeps the reader alive and unaliased while it is set.
    let text =
        this.reader.get().and_then(|mut reader| unsafe { reader.as_mut()(&CStr::from_ptr(path).to_string_lossy()) });
    // Slang makes no blob of nothing.
    let Some(text) = text.map(|text| if text.is_empty() { "\n".into() } else { text }) else { return NOT_FOUND };
    // SAFETY: the blob copies the bytes. `out` may hold garbage, so it is written without being dropped.
    unsafe { ptr::write(out, (this.library.create_blob)(text.as_ptr(), text.len())) };
    0
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}
