//! Slang's library, loaded at run time. Its interfaces only ever grow at their end, so methods are called by index.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};
use std::ptr;

use super::callbacks::{CreateBlob, FileSystem, OK, Writer};
use super::files::FileServer;
use super::reflection::{self, ProgramLayout};
use crate::compilers::com::{Object, Out, Raw, Status, Text, call};
use crate::compilers::shared_library::load;
use crate::message::with_causes;

/// Values of `SlangWriterChannel`.
const DIAGNOSTIC_CHANNEL: u32 = 0;
const OUTPUT_CHANNEL: u32 = 1;
const ERROR_CHANNEL: u32 = 2;
/// A value of `SlangSourceLanguage`.
const LANGUAGE_SLANG: i32 = 1;
/// `SLANG_LANGUAGE_VERSION_2025`, which is slang.h's default.
const OLDEST_LANGUAGE_VERSION: u32 = 2025;

/// A value of `SlangPassThrough`.
const PASS_THROUGH_SPIRV_OPT: i32 = 11;

/// A session has one target, and a program that is no library has one entry point.
const TARGET_INDEX: i64 = 0;
const ENTRY_POINT_INDEX: i64 = 0;

/// Each method's index in its interface's table, which starts with the three of `ISlangUnknown`.
mod slot {
    // ISession
    pub const CREATE_COMPOSITE_COMPONENT_TYPE: usize = 6;
    pub const GET_LOADED_MODULE_COUNT: usize = 17;
    pub const GET_LOADED_MODULE: usize = 18;
    pub const LOAD_MODULE_FROM_SOURCE_STRING: usize = 20;
    // IComponentType
    pub const GET_LAYOUT: usize = 4;
    pub const GET_SPECIALIZATION_PARAM_COUNT: usize = 5;
    pub const GET_ENTRY_POINT_CODE: usize = 6;
    pub const SPECIALIZE: usize = 9;
    pub const LINK: usize = 10;
    pub const GET_TARGET_CODE: usize = 14;
    pub const GET_ENTRY_POINT_METADATA: usize = 16;
    // IModule
    pub const SERIALIZE: usize = 20;
    pub const GET_NAME: usize = 22;
    pub const GET_FILE_PATH: usize = 23;
    // IMetadata
    pub const IS_PARAMETER_LOCATION_USED: usize = 4;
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
            self.0.push_str(&String::from_utf8_lossy(blob.blob_bytes(0)));
        }
        if failed(status) { None } else { result }
    }
}

/// The C functions that slangc itself is made of, as slang.h and slang-deprecated.h declare them.
struct Functions {
    create_blob: CreateBlob,
    create_request: unsafe extern "C" fn(Raw) -> Option<Object>,
    set_file_system: unsafe extern "C" fn(Raw, &FileSystem),
    set_writer: unsafe extern "C" fn(Raw, u32, &Writer),
    process_arguments: unsafe extern "C" fn(Raw, *const *const c_char, i32) -> Status,
    add_unit: unsafe extern "C" fn(Raw, i32, *const c_char) -> i32,
    add_unit_source: unsafe extern "C" fn(Raw, i32, *const c_char, *const c_char),
    compile: unsafe extern "C" fn(Raw) -> Status,
    program: unsafe extern "C" fn(Raw, Out) -> Status,
    module: unsafe extern "C" fn(Raw, i64, Out) -> Status,
    session: unsafe extern "C" fn(Raw, Out) -> Status,
}

/// `SlangGlobalSessionDesc`.
#[repr(C)]
struct GlobalSessionDescription {
    size: u32,
    api_version: u32,
    oldest_language_version: u32,
    enables_glsl: bool,
    reserved: [u32; 16],
}

pub struct Library {
    global: Object,
    folder: PathBuf,
    pub has_optimizer: bool,
    functions: Functions,
    reflection: &'static reflection::Functions,
}

fn version(library: &libloading::Library) -> Result<String, String> {
    type BuildTag = unsafe extern "C" fn() -> Text;
    // SAFETY: this is the function's signature in slang.h.
    unsafe {
        library.get::<BuildTag>(b"spGetBuildTagString").map(|tag| tag().read()).map_err(|error| with_causes(&error))
    }
}

pub fn version_of(path: &Path) -> Result<String, String> {
    version(load(path)?)
}

impl Library {
    /// The library stays loaded for good, and must only be used on this thread. `companions` are loaded first, so that
    /// Slang finds those and no others of their names.
    pub fn open(path: &Path, companions: &[PathBuf], accepts: impl Fn(&str) -> bool) -> Result<&'static Self, String> {
        let library = load(path)?;
        for companion in companions {
            load(companion)?;
        }
        let version = version(library)?;
        if !accepts(&version) {
            return Err(format!("`{}` is version {version}, which is not known to work", path.display()));
        }
        Self::start(library, path).map_err(|error| error.to_string())
    }

    fn start(library: &'static libloading::Library, path: &Path) -> Result<&'static Self, libloading::Error> {
        let description = GlobalSessionDescription {
            size: size_of::<GlobalSessionDescription>() as u32,
            api_version: 0,
            oldest_language_version: OLDEST_LANGUAGE_VERSION,
            enables_glsl: true,
            reserved: [0; 16],
        };
        // SAFETY: these are the library's signatures.
        unsafe {
            let functions = Functions {
                create_blob: *library.get(b"slang_createBlob")?,
                create_request: *library.get(b"spCreateCompileRequest")?,
                set_file_system: *library.get(b"spSetFileSystem")?,
                set_writer: *library.get(b"spSetWriter")?,
                process_arguments: *library.get(b"spProcessCommandLineArguments")?,
                add_unit: *library.get(b"spAddTranslationUnit")?,
                add_unit_source: *library.get(b"spAddTranslationUnitSourceString")?,
                compile: *library.get(b"spCompile")?,
                program: *library.get(b"spCompileRequest_getProgramWithEntryPoints")?,
                module: *library.get(b"spCompileRequest_getModule")?,
                session: *library.get(b"spCompileRequest_getSession")?,
            };
            let reflection = reflection::Functions::load(library)?;
            let create: unsafe extern "C" fn(&GlobalSessionDescription, Out) -> Status =
                *library.get(b"slang_createGlobalSession2")?;
            let mut global = None;
            create(&description, &mut global);
            let global = global.ok_or(libloading::Error::DlOpenUnknown)?;
            // Slang looks for its optimiser once, and fails only the compile that looked. So no compile may be the first.
            let look_for: unsafe extern "C" fn(Raw, i32) -> Status =
                *library.get(b"spSessionCheckPassThroughSupport")?;
            let has_optimizer = !failed(look_for(global.raw(), PASS_THROUGH_SPIRV_OPT));
            let folder = path.with_file_name("");
            Ok(Box::leak(Box::new(Self { global, folder, has_optimizer, functions, reflection })))
        }
    }

    pub fn invocation(&'static self) -> Option<Invocation> {
        let functions = &self.functions;
        let files = FileSystem::new(functions.create_blob, &self.folder);
        let [diagnostics, output, usage] = std::array::from_fn(|_| Writer::new());
        // SAFETY: the invocation keeps the file system and the writers for as long as the request and its session.
        unsafe {
            let request = (functions.create_request)(self.global.raw())?;
            (functions.set_file_system)(request.raw(), &files);
            (functions.set_writer)(request.raw(), DIAGNOSTIC_CHANNEL, &diagnostics);
            (functions.set_writer)(request.raw(), OUTPUT_CHANNEL, &output);
            (functions.set_writer)(request.raw(), ERROR_CHANNEL, &usage);
            let mut session = None;
            (functions.session)(request.raw(), &mut session);
            Some(Invocation { session: session?, request, library: self, files, diagnostics, output, _usage: usage })
        }
    }
}

/// A compile request, and the session that it runs in. It never loads a module twice, so it is only good while its
/// files are unchanged. Its components must be dropped before it.
pub struct Invocation {
    session: Object,
    request: Object,
    library: &'static Library,
    files: Box<FileSystem>,
    diagnostics: Box<Writer>,
    output: Box<Writer>,
    /// Takes slangc's advice on its command line.
    _usage: Box<Writer>,
}

/// A module, an entry point, or a program made of those.
pub struct Component(Object);

impl Invocation {
    /// Runs `work` with all of Slang's file access going to `server`.
    pub fn reading<T>(&self, server: &mut FileServer, work: impl FnOnce() -> T) -> T {
        self.files.serving(server, work)
    }

    /// Returns whether Slang has accepted them.
    pub fn take_arguments(&self, arguments: &[String]) -> bool {
        let strings: Vec<CString> = arguments.iter().map(|argument| c_string(argument)).collect();
        let pointers: Vec<*const c_char> = strings.iter().map(|string| string.as_ptr()).collect();
        let process = self.library.functions.process_arguments;
        // SAFETY: the request is live, and copies the strings.
        !failed(unsafe { process(self.request.raw(), pointers.as_ptr(), pointers.len() as i32) })
    }

    /// Adds a module to those that the arguments name. It can import them.
    pub fn add_module(&self, name: &str, path: &str, text: &str) {
        let Functions { add_unit, add_unit_source, .. } = self.library.functions;
        // SAFETY: as in `take_arguments`.
        unsafe {
            let unit = add_unit(self.request.raw(), LANGUAGE_SLANG, c_string(name).as_ptr());
            add_unit_source(self.request.raw(), unit, c_string(path).as_ptr(), c_string(text).as_ptr());
        }
    }

    /// Returns whether it succeeded.
    pub fn compile(&self) -> bool {
        // SAFETY: the request is live.
        !failed(unsafe { (self.library.functions.compile)(self.request.raw()) })
    }

    pub fn diagnostics(&self) -> String {
        self.diagnostics.text()
    }

    /// What slangc would have written to its standard output.
    pub fn printed(&self) -> String {
        self.output.text()
    }

    /// All modules and entry points of a compile that has succeeded.
    pub fn program(&self) -> Option<Component> {
        let mut program = None;
        // SAFETY: the request is live, and gives null or a new reference.
        unsafe { (self.library.functions.program)(self.request.raw(), &mut program) };
        program.map(Component)
    }

    /// The source's own module, once the compile has succeeded.
    pub fn first_module(&self) -> Option<Component> {
        let mut module = None;
        // SAFETY: as in `program`; such a compile has a module.
        unsafe { (self.library.functions.module)(self.request.raw(), 0, &mut module) };
        module.map(Component)
    }

    /// Checks one more module, which imports nothing, after the compile.
    pub fn load_module(&self, name: &str, text: &str, log: &mut Log) -> Option<Component> {
        let name = c_string(name);
        let text = c_string(text);
        let module = log.record(|result, diagnostics| {
            let raw = call!(self.session, slot::LOAD_MODULE_FROM_SOURCE_STRING, (
                name.as_ptr() => *const c_char,
                name.as_ptr() => *const c_char,
                text.as_ptr() => *const c_char,
                diagnostics => Out
            ) -> Raw);
            // SAFETY: the session owns its modules.
            *result = unsafe { Object::retain(raw) };
            OK
        });
        module.map(Component)
    }

    /// The binary form of the module that was imported by this name from this file.
    pub fn serialize_module(&self, name: &str, path: &str) -> Option<Vec<u8>> {
        let text = |module: &Object, slot: usize| {
            let text = call!(module, slot, () -> *const c_char);
            // SAFETY: a module's name and path are null, or C strings that live as long as it does.
            (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
        };
        let count = call!(self.session, slot::GET_LOADED_MODULE_COUNT, () -> i64);
        let mut modules = (0..count).filter_map(|index| {
            let raw = call!(self.session, slot::GET_LOADED_MODULE, (index => i64) -> Raw);
            // SAFETY: the session owns its modules.
            unsafe { Object::retain(raw) }
        });
        let module = modules.find(|module| {
            text(module, slot::GET_NAME).as_deref() == Some(name)
                && text(module, slot::GET_FILE_PATH).as_deref() == Some(path)
        })?;
        let blob = Log::default().record(|result, _| call!(module, slot::SERIALIZE, (result => Out) -> Status))?;
        Some(blob.blob_bytes(0).to_vec())
    }

    pub fn compose(&self, parts: &[&Component], log: &mut Log) -> Option<Component> {
        let parts: Vec<Raw> = parts.iter().map(|part| part.0.raw()).collect();
        let composite = log.record(|result, diagnostics| {
            call!(self.session, slot::CREATE_COMPOSITE_COMPONENT_TYPE, (
                parts.as_ptr() => *const Raw,
                parts.len() as i64 => i64,
                result => Out,
                diagnostics => Out
            ) -> Status)
        });
        composite.map(Component)
    }

    pub fn reflect<'c>(&self, component: &'c Component, log: &mut Log) -> Option<ProgramLayout<'c>> {
        let mut layout = ptr::null_mut();
        log.record(|_, diagnostics| {
            layout = call!(component.0, slot::GET_LAYOUT, (TARGET_INDEX => i64, diagnostics => Out) -> Raw);
            OK
        });
        if layout.is_null() {
            return None;
        }
        // SAFETY: a component owns its layout.
        Some(unsafe { ProgramLayout::new(self.library.reflection, layout) })
    }
}

impl Component {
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
        Some(blob.blob_bytes(0).to_vec())
    }

    /// One module with all of its entry points.
    pub fn whole_code(&self, log: &mut Log) -> Option<Vec<u8>> {
        let blob = log.record(|result, diagnostics| {
            call!(self.0, slot::GET_TARGET_CODE, (TARGET_INDEX => i64, result => Out, diagnostics => Out) -> Status)
        })?;
        Some(blob.blob_bytes(0).to_vec())
    }

    /// Tells whether an entry point uses a category, space and index. Where Slang can't tell, it does.
    pub fn usage(&self, entry_index: u64) -> impl Fn(u32, u32, u32) -> bool {
        let metadata = Log::default().record(|result, diagnostics| {
            call!(self.0, slot::GET_ENTRY_POINT_METADATA, (
                entry_index.cast_signed() => i64,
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

fn failed(status: Status) -> bool {
    status < 0
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}
