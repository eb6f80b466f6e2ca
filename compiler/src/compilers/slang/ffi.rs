//! Slang's library, loaded at run time. Its interfaces only ever grow at their end, so methods are called by index.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::reflection::{self, Program, matrix_layout};
use crate::{MatrixOrder, RegisterShifts, Stage};

type Raw = *mut c_void;
/// `SlangResult`. A negative one is a failure.
type Status = i32;

const OK: Status = 0;
const NOT_FOUND: Status = 0x8200_0005_u32 as i32;
const NO_INTERFACE: Status = 0x8000_4002_u32 as i32;

const API_VERSION: i64 = 0;

/// A session has one target, and a program has one entry point.
const TARGET_INDEX: i64 = 0;
const ENTRY_POINT_INDEX: i64 = 0;

/// Each method's index in its interface's table, which starts with the three of `ISlangUnknown`.
mod slot {
    // ISlangUnknown
    pub const ADD_REF: usize = 1;
    pub const RELEASE: usize = 2;
    // ISlangBlob
    pub const GET_BUFFER_POINTER: usize = 3;
    pub const GET_BUFFER_SIZE: usize = 4;
    // IGlobalSession
    pub const CREATE_SESSION: usize = 3;
    pub const PARSE_COMMAND_LINE_ARGUMENTS: usize = 27;
    // ISession
    pub const CREATE_COMPOSITE_COMPONENT_TYPE: usize = 6;
    pub const LOAD_MODULE_FROM_SOURCE_STRING: usize = 20;
    // IComponentType
    pub const GET_LAYOUT: usize = 4;
    pub const GET_SPECIALIZATION_PARAM_COUNT: usize = 5;
    pub const GET_ENTRY_POINT_CODE: usize = 6;
    pub const SPECIALIZE: usize = 9;
    pub const LINK: usize = 10;
    pub const GET_ENTRY_POINT_METADATA: usize = 16;
    // IModule
    pub const FIND_AND_CHECK_ENTRY_POINT: usize = 25;
    // IMetadata
    pub const IS_PARAMETER_LOCATION_USED: usize = 4;
}

#[repr(u32)]
enum SlangStage {
    Vertex = 1,
    Hull = 2,
    Domain = 3,
    Geometry = 4,
    Fragment = 5,
    Compute = 6,
    RayGeneration = 7,
    Intersection = 8,
    AnyHit = 9,
    ClosestHit = 10,
    Miss = 11,
    Callable = 12,
    Mesh = 13,
    Amplification = 14,
}

impl From<Stage> for SlangStage {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Vertex => Self::Vertex,
            Stage::TessControl => Self::Hull,
            Stage::TessEvaluation => Self::Domain,
            Stage::Geometry => Self::Geometry,
            Stage::Fragment => Self::Fragment,
            Stage::Compute => Self::Compute,
            Stage::RayGeneration => Self::RayGeneration,
            Stage::Intersection => Self::Intersection,
            Stage::AnyHit => Self::AnyHit,
            Stage::ClosestHit => Self::ClosestHit,
            Stage::Miss => Self::Miss,
            Stage::Callable => Self::Callable,
            Stage::Mesh => Self::Mesh,
            Stage::Task => Self::Amplification,
        }
    }
}

/// Calls the method at a [`slot`] of an object's table.
macro_rules! call {
    ($object:expr, $slot:expr, ($($argument:expr => $type:ty),*) -> $result:ty) => {{
        type Method = unsafe extern "C" fn(Raw $(, $type)*) -> $result;
        let object: Raw = $object.raw();
        // SAFETY: the object is live, and each use of this macro repeats the signature in slang.h.
        unsafe {
            let table = *object.cast::<*const Method>();
            (*table.add($slot))(object $(, $argument)*)
        }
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
        let data = call!(self, slot::GET_BUFFER_POINTER, () -> *const u8);
        let size = call!(self, slot::GET_BUFFER_SIZE, () -> usize);
        // SAFETY: a blob's buffer lives as long as the blob.
        if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, size) } }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        call!(self, slot::RELEASE, () -> u32);
    }
}

/// What Slang has said so far.
#[derive(Clone, Default)]
pub struct Log(pub String);

impl Log {
    /// Runs a call that has a result and diagnostics as its last two arguments.
    fn record(&mut self, call: impl FnOnce(Out, Out) -> Status) -> Option<Object> {
        let mut result = None;
        let mut diagnostics = None;
        let status = call(&mut result, &mut diagnostics);
        if let Some(blob) = &diagnostics {
            self.0.push_str(&String::from_utf8_lossy(blob.bytes()));
        }
        if failed(status) { None } else { result }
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
            let create_blob = *library.get(b"slang_createBlob")?;
            let reflection = reflection::Functions::load(library)?;
            let mut global = None;
            create(API_VERSION, &mut global);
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
        order: MatrixOrder,
        shifts: Option<RegisterShifts>,
    ) -> Option<Session> {
        let arguments = CStrings::new(arguments.iter().map(String::as_str));
        let folders = CStrings::new(folders.iter().map(String::as_str));
        let names_and_values = CStrings::new(macros.iter().flat_map(|(name, value)| [*name, *value]));

        let mut description = SessionDescription { size: size_of::<SessionDescription>(), ..Default::default() };
        let mut storage = None;
        let status = call!(self.global, slot::PARSE_COMMAND_LINE_ARGUMENTS, (
            arguments.pointers.len() as i32 => i32,
            arguments.pointers.as_ptr() => *const *const c_char,
            &mut description => &mut SessionDescription,
            &mut storage => Out
        ) -> Status);
        if failed(status) {
            return None;
        }
        let files = Box::new(FileSystem { table: &FILE_SYSTEM_TABLE, library: self, reader: Cell::new(None) });
        description.matrix_layout = match order {
            MatrixOrder::Row => matrix_layout::ROW_MAJOR,
            MatrixOrder::Column => matrix_layout::COLUMN_MAJOR,
        };
        description.folders = folders.pointers.as_ptr();
        description.folder_count = folders.pointers.len() as i64;
        description.macros = names_and_values.pointers.as_ptr();
        description.macro_count = macros.len() as i64;
        description.file_system = &*files;

        let mut options = Vec::new();
        for index in 0..description.option_count as usize {
            // SAFETY: `storage` keeps the parsed options alive.
            options.push(unsafe { *description.options.add(index) });
        }
        // Slang's argument parser garbles `-fvk-t-shift` and its kin, so they are added here.
        if let Some(shifts) = shifts {
            options.push(CompilerOption::shift(RegisterClass::UnorderedAccess, shifts.u));
            options.push(CompilerOption::shift(RegisterClass::Sampler, shifts.s));
            options.push(CompilerOption::shift(RegisterClass::ShaderResource, shifts.t));
            options.push(CompilerOption::shift(RegisterClass::ConstantBuffer, shifts.b));
        }
        description.options = options.as_ptr();
        description.option_count = options.len() as u32;

        let mut session = None;
        call!(self.global, slot::CREATE_SESSION, (&description => &SessionDescription, &mut session => Out) -> Status);
        Some(Session { object: session?, files })
    }
}

/// An array of C strings.
struct CStrings {
    pointers: Vec<*const c_char>,
    /// What the pointers point to.
    _strings: Vec<CString>,
}

impl CStrings {
    fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let strings: Vec<CString> = texts.map(c_string).collect();
        Self { pointers: strings.iter().map(|string| string.as_ptr()).collect(), _strings: strings }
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

/// A value of `CompilerOptionName`.
const VULKAN_BIND_SHIFT_ALL: u32 = 113;
/// A value of `CompilerOptionValueKind`.
const VALUE_KIND_INT: u32 = 0;

/// HLSL's u, s, t and b registers, as [`VULKAN_BIND_SHIFT_ALL`] numbers them.
enum RegisterClass {
    UnorderedAccess = 0,
    Sampler = 1,
    ShaderResource = 2,
    ConstantBuffer = 3,
}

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

impl CompilerOption {
    fn shift(class: RegisterClass, shift: u32) -> Self {
        Self {
            name: VULKAN_BIND_SHIFT_ALL,
            _padding: 0,
            kind: VALUE_KIND_INT,
            numbers: [class as u32, shift],
            strings: [ptr::null(); 2],
        }
    }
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
        let reader = unsafe { std::mem::transmute::<NonNull<Reader>, NonNull<Reader<'static>>>(reader.into()) };
        self.files.reader.set(Some(reader));
        let result = work();
        self.files.reader.set(None);
        result
    }

    pub fn load(&self, name: &str, path: &str, text: &str, log: &mut Log) -> Option<Component> {
        let name = c_string(name);
        let path = c_string(path);
        let text = c_string(text);
        let module = log.record(|result, diagnostics| {
            let raw = call!(self.object, slot::LOAD_MODULE_FROM_SOURCE_STRING, (
                name.as_ptr() => *const c_char,
                path.as_ptr() => *const c_char,
                text.as_ptr() => *const c_char,
                diagnostics => Out
            ) -> Raw);
            if let Some(module) = NonNull::new(raw).map(Object) {
                // The session keeps its own reference to a module.
                call!(module, slot::ADD_REF, () -> u32);
                *result = Some(module);
            }
            OK
        });
        module.map(Component)
    }

    pub fn compose(&self, parts: &[&Component], log: &mut Log) -> Option<Component> {
        let parts: Vec<Raw> = parts.iter().map(|part| part.0.raw()).collect();
        let composite = log.record(|result, diagnostics| {
            call!(self.object, slot::CREATE_COMPOSITE_COMPONENT_TYPE, (
                parts.as_ptr() => *const Raw,
                parts.len() as i64 => i64,
                result => Out,
                diagnostics => Out
            ) -> Status)
        });
        composite.map(Component)
    }

    pub fn reflect<'c>(&self, component: &'c Component, log: &mut Log) -> Option<Program<'c>> {
        let mut layout = ptr::null_mut();
        log.record(|_, diagnostics| {
            layout = call!(component.0, slot::GET_LAYOUT, (TARGET_INDEX => i64, diagnostics => Out) -> Raw);
            OK
        });
        if layout.is_null() {
            return None;
        }
        // SAFETY: a component owns its layout.
        Some(unsafe { Program::new(self.files.library.reflection, layout) })
    }
}

impl Component {
    /// For a module.
    pub fn entry_point(&self, name: &str, stage: Stage, log: &mut Log) -> Option<Self> {
        let name = c_string(name);
        let entry_point = log.record(|result, diagnostics| {
            call!(self.0, slot::FIND_AND_CHECK_ENTRY_POINT, (
                name.as_ptr() => *const c_char,
                stage.into() => SlangStage,
                result => Out,
                diagnostics => Out
            ) -> Status)
        });
        entry_point.map(Self)
    }

    pub fn type_parameter_count(&self) -> usize {
        call!(self.0, slot::GET_SPECIALIZATION_PARAM_COUNT, () -> i64) as usize
    }

    pub fn specialize(&self, types: &[reflection::Type], log: &mut Log) -> Option<Self> {
        /// `SpecializationArg`.
        #[repr(C)]
        struct Argument {
            kind: i32,
            value: Raw,
        }
        const KIND_TYPE: i32 = 1;
        let arguments: Vec<_> = types.iter().map(|each| Argument { kind: KIND_TYPE, value: each.raw() }).collect();
        let specialized = log.record(|result, diagnostics| {
            call!(self.0, slot::SPECIALIZE, (
                arguments.as_ptr() => *const Argument,
                arguments.len() as i64 => i64,
                result => Out,
                diagnostics => Out
            ) -> Status)
        });
        specialized.map(Self)
    }

    pub fn link(&self, log: &mut Log) -> Option<Self> {
        log.record(|result, diagnostics| call!(self.0, slot::LINK, (result => Out, diagnostics => Out) -> Status))
            .map(Self)
    }

    /// For a linked program with one entry point.
    pub fn code(&self, log: &mut Log) -> Option<Vec<u8>> {
        let blob = log.record(|result, diagnostics| {
            call!(self.0, slot::GET_ENTRY_POINT_CODE, (
                ENTRY_POINT_INDEX => i64,
                TARGET_INDEX => i64,
                result => Out,
                diagnostics => Out
            ) -> Status)
        })?;
        Some(blob.bytes().to_vec())
    }

    /// Tells whether the code uses a category, space and index. Where Slang can't tell, it does.
    pub fn usage(&self) -> impl Fn(u32, u32, u32) -> bool {
        let metadata = Log::default().record(|result, diagnostics| {
            call!(self.0, slot::GET_ENTRY_POINT_METADATA, (
                ENTRY_POINT_INDEX => i64,
                TARGET_INDEX => i64,
                result => Out,
                diagnostics => Out
            ) -> Status)
        });
        move |category, space, index| {
            let Some(metadata) = &metadata else { return true };
            let mut used = true;
            let status = call!(metadata, slot::IS_PARAMETER_LOCATION_USED, (
                category => u32,
                space.into() => u64,
                index.into() => u64,
                &mut used => &mut bool
            ) -> Status);
            failed(status) || used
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

const I_SLANG_UNKNOWN: u32 = 0;
const I_SLANG_CASTABLE: u32 = 0x87ed_e0e1;
const I_SLANG_FILE_SYSTEM: u32 = 0x003a_09fc;

static FILE_SYSTEM_TABLE: FileSystemTable =
    FileSystemTable { query_interface, add_ref: uncounted, release: uncounted, cast_as, load_file };

extern "C" fn query_interface(this: &FileSystem, uuid: &Uuid, out: &mut *const FileSystem) -> Status {
    *out = cast_as(this, uuid);
    if out.is_null() { NO_INTERFACE } else { OK }
}

/// The [`Session`] owns it.
extern "C" fn uncounted(_: &FileSystem) -> u32 {
    1
}

extern "C" fn cast_as(this: &FileSystem, uuid: &Uuid) -> *const FileSystem {
    if matches!(uuid.0, I_SLANG_UNKNOWN | I_SLANG_CASTABLE | I_SLANG_FILE_SYSTEM) { this } else { ptr::null() }
}

unsafe extern "C" fn load_file(this: &FileSystem, path: *const c_char, out: Out) -> Status {
    let Some(mut reader) = this.reader.get() else { return NOT_FOUND };
    // SAFETY: Slang passes a C string, and `Session::reading` keeps the reader alive and unaliased while it is set.
    let text = unsafe { reader.as_mut()(&CStr::from_ptr(path).to_string_lossy()) };
    let Some(text) = text else { return NOT_FOUND };
    // Slang makes no blob of nothing.
    let text = if text.is_empty() { "\n" } else { &*text };
    // SAFETY: the blob copies the bytes. `out` may hold garbage, so it is written without being dropped.
    unsafe { ptr::write(out, (this.library.create_blob)(text.as_ptr(), text.len())) };
    OK
}

fn failed(status: Status) -> bool {
    status < 0
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}
