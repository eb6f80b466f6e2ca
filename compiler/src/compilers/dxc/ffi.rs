//! The compiler's interfaces in dxcapi.h.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::path::Path;

use widestring::{WideCStr, WideCString, WideChar};

use crate::Pdb;
use crate::compilers::com::{Guid, NO_INTERFACE, Object, Out, Raw, Status, Text, call};
use crate::compilers::shared_library;
use crate::message::with_causes;

const COMPILER_CLASS: Guid = Guid::new(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
const UTILS_CLASS: Guid = Guid::new(0x6245d6af_66e0_48fd_80b4_4d271796748c);
const COMPILER_3: Guid = Guid::new(0x228b4687_5a6a_4730_900c_9702b2203f54);
const UTILS: Guid = Guid::new(0x4605c4cb_2019_492a_ada4_65f20bb7d67f);
const RESULT: Guid = Guid::new(0x58346cda_dde7_4497_9461_6f87af5e0659);
const BLOB: Guid = Guid::new(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);
const VERSION_INFO: Guid = Guid::new(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e);
const VERSION_INFO_3: Guid = Guid::new(0x5e13e843_9d25_473c_9ad2_03b2d0b44b1e);
const CONTAINER_EVENT: Guid = Guid::new(0x0cfc5058_342b_4ff2_83f7_04c12aad3d01);

const UTF_8: u32 = 65001;
/// Values of `DXC_OUT_KIND`.
const PDB_OUTPUT: u32 = 3;
const REFLECTION_OUTPUT: u32 = 8;

const FILE_NOT_FOUND: Status = 0x8007_0002_u32 as Status;
const OUT_OF_MEMORY: Status = 0x8007_000e_u32 as Status;

/// Each method's index in its interface's table, which starts with the three of `IUnknown`.
mod slot {
    // IDxcCompiler3
    pub const COMPILE: usize = 3;
    pub const DISASSEMBLE: usize = 4;
    // IDxcResult
    pub const GET_STATUS: usize = 3;
    pub const GET_RESULT: usize = 4;
    pub const GET_ERROR_BUFFER: usize = 5;
    pub const GET_OUTPUT: usize = 7;
    // IDxcUtils
    pub const CREATE_BLOB: usize = 6;
    pub const CREATE_REFLECTION: usize = 13;
    // IDxcVersionInfo
    pub const GET_VERSION: usize = 3;
    // IDxcVersionInfo3
    pub const GET_CUSTOM_VERSION_STRING: usize = 3;
}

/// `DxcBuffer`.
#[repr(C)]
struct Buffer {
    bytes: *const u8,
    size: usize,
    code_page: u32,
}

impl Buffer {
    fn new(bytes: &[u8], code_page: u32) -> Self {
        Self { bytes: bytes.as_ptr(), size: bytes.len(), code_page }
    }
}

pub struct Library {
    compiler: Object,
    utils: Object,
    /// How many slots come between the methods of `IUnknown` and an interface's own.
    gap: usize,
}

/// What one call of the compiler gave.
#[derive(Default)]
pub struct DxcResult {
    pub succeeded: bool,
    /// The preprocessor writes what it can, even if it fails.
    pub code: Vec<u8>,
    pub log: String,
    /// DXIL's reflection data. The code has a copy, unless `args` have stripped that.
    pub reflection: Vec<u8>,
    pub pdb: Option<Pdb>,
}

/// Gives the text of the file at a path, if there is one.
pub type Includes<'a> = dyn FnMut(&str) -> Option<std::sync::Arc<str>> + 'a;

impl Library {
    pub fn open(path: &Path) -> Result<Self, String> {
        type Create = unsafe extern "system" fn(&Guid, &Guid, Out) -> Status;
        // SAFETY: this is the function's signature in dxcapi.h.
        let create: Create =
            *unsafe { shared_library::load(path)?.get(b"DxcCreateInstance") }.map_err(|error| with_causes(&error))?;
        #[cfg(target_os = "linux")]
        use_utf_8_on_this_thread();
        // SAFETY: as above.
        let make = |class, interface| Object::made_by(|out| unsafe { create(class, interface, out) });
        let open = || {
            let compiler = make(&COMPILER_CLASS, &COMPILER_3)?;
            Some(Self { gap: gap_in_tables(&compiler)?, compiler, utils: make(&UTILS_CLASS, &UTILS)? })
        };
        open().ok_or_else(|| format!("`{}` does not have the interfaces of DXC 1.7 or later", path.display()))
    }

    pub fn has_reflection(&self) -> bool {
        self.gap == 0
    }

    /// Such as 1.9.2602.17, or only 1.9 from a build that has a name of its own.
    pub fn version(&self) -> Option<String> {
        let info = self.compiler.query(&VERSION_INFO)?;
        let (mut major, mut minor) = (0, 0);
        call!(info, self.gap + slot::GET_VERSION, (&mut major => &mut u32, &mut minor => &mut u32) -> Status);
        let short = format!("{major}.{minor}");
        let mut custom = Text::default();
        if let Some(info) = self.compiler.query(&VERSION_INFO_3) {
            call!(info, self.gap + slot::GET_CUSTOM_VERSION_STRING, (&mut custom => &mut Text) -> Status);
        }
        Some(Some(custom.read()).filter(|long| long.starts_with(&format!("{short}."))).unwrap_or(short))
    }

    /// `arguments` are those of dxc.exe, with the path of `source` among them.
    pub fn compile(&self, source: &str, arguments: &[String], includes: &mut Includes) -> DxcResult {
        let arguments: Vec<WideCString> = arguments.iter().map(WideCString::from_str_truncate).collect();
        let pointers: Vec<*const WideChar> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let source = Buffer::new(source.as_bytes(), UTF_8);
        let handler = IncludeHandler { table: &INCLUDE_HANDLER, library: self, includes: RefCell::new(includes) };
        self.output_of(|out| {
            call!(self.compiler, self.gap + slot::COMPILE, (
                &source => &Buffer, pointers.as_ptr() => *const *const WideChar, pointers.len() as u32 => u32,
                &handler => &IncludeHandler, &RESULT => &Guid, out => Out
            ) -> Status)
        })
    }

    pub fn disassemble(&self, code: &[u8]) -> Option<String> {
        let code = Buffer::new(code, 0);
        let output = self.output_of(|out| {
            call!(self.compiler, self.gap + slot::DISASSEMBLE, (&code => &Buffer, &RESULT => &Guid, out => Out) -> Status)
        });
        output.succeeded.then(|| text_of(&output.code))
    }

    /// Takes [`DxcResult::reflection`].
    pub fn reflect(&self, reflection: &[u8], interface: &Guid) -> Option<Object> {
        let data = Buffer::new(reflection, 0);
        Object::made_by(
            |out| call!(self.utils, self.gap + slot::CREATE_REFLECTION, (&data => &Buffer, interface => &Guid, out => Out) -> Status),
        )
    }

    fn output_of(&self, run: impl FnOnce(Out) -> Status) -> DxcResult {
        let mut result = None;
        let mut status = run(&mut result);
        if let Some(result) = &result {
            call!(result, self.gap + slot::GET_STATUS, (&mut status => &mut Status) -> Status);
        }
        // A failure would be cached, and a worker's crash is not.
        assert!(status != OUT_OF_MEMORY, "DXC has run out of memory");
        let Some(result) = result else { return DxcResult::default() };
        let blob = |slot| Object::made_by(|out| call!(result, self.gap + slot, (out => Out) -> Status));
        let output = |kind: u32, name: &mut Option<Object>| {
            let blob = Object::made_by(
                |out| call!(result, self.gap + slot::GET_OUTPUT, (kind => u32, &BLOB => &Guid, out => Out, name => Out) -> Status),
            );
            blob.map(|blob| blob.blob_bytes(self.gap).to_vec())
        };
        let mut pdb_name = None;
        let pdb = output(PDB_OUTPUT, &mut pdb_name);
        let pdb_hash = pdb_name.and_then(|name| hash_in_name(name.blob_bytes(self.gap)));
        DxcResult {
            succeeded: status >= 0,
            code: blob(slot::GET_RESULT).map(|code| code.blob_bytes(self.gap).to_vec()).unwrap_or_default(),
            log: blob(slot::GET_ERROR_BUFFER).map(|log| text_of(log.blob_bytes(self.gap))).unwrap_or_default(),
            reflection: output(REFLECTION_OUTPUT, &mut None).unwrap_or_default(),
            pdb: pdb.zip(pdb_hash).map(|(bytes, hash)| Pdb { hash, bytes }),
        }
    }
}

/// On Linux, DXC converts paths and defines by the locale, and the one that it asks for may not be installed.
#[cfg(target_os = "linux")]
fn use_utf_8_on_this_thread() {
    // SAFETY: the name ends in NUL. The locale is never freed, and a null one changes nothing.
    unsafe { libc::uselocale(libc::newlocale(libc::LC_CTYPE_MASK, c"C.UTF-8".as_ptr(), std::ptr::null_mut())) };
}

/// DXC calls a PDB `HASH.pdb`, in wide characters that are all ASCII.
fn hash_in_name(wide: &[u8]) -> Option<[u8; 16]> {
    let name = text_of(wide).replace('\0', "");
    u128::from_str_radix(name.strip_suffix(".pdb")?, 16).ok().map(u128::to_be_bytes)
}

/// A blob of text ends in NUL.
pub fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}

/// Outside Windows, `IUnknown` once had a virtual destructor, which takes two slots. To call a method of the wrong slot
/// would destroy the object, so this is told from the length of a table: the compiler's table for `IDxcVersionInfo3`
/// directly follows that for `IDxcContainerEvent`.
fn gap_in_tables(compiler: &Object) -> Option<usize> {
    /// The five methods of `IDxcContainerEvent`, and the two words that come before every table.
    const USUAL_DISTANCE: usize = 7;
    if cfg!(windows) {
        return Some(0);
    }
    let earlier = compiler.query(&CONTAINER_EVENT)?.table_address();
    let later = compiler.query(&VERSION_INFO_3)?.table_address();
    let gap = (later.checked_sub(earlier)? / size_of::<Raw>()).checked_sub(USUAL_DISTANCE)?;
    matches!(gap, 0 | 2).then_some(gap)
}

/// An `IDxcIncludeHandler`. It lives on the stack for one call, and so counts no references.
#[repr(C)]
struct IncludeHandler<'a, 'b> {
    table: &'static IncludeHandlerTable,
    library: &'a Library,
    includes: RefCell<&'a mut Includes<'b>>,
}

#[repr(C)]
struct IncludeHandlerTable {
    query_interface: extern "system" fn(Raw, Raw, Raw) -> Status,
    add_ref: extern "system" fn(Raw) -> u32,
    release: extern "system" fn(Raw) -> u32,
    /// It is the first or the last of these, by the library's gap. No destructor is ever called.
    load_source: [extern "system" fn(&IncludeHandler, *const WideChar, *mut Option<Object>) -> Status; 3],
}

static INCLUDE_HANDLER: IncludeHandlerTable = IncludeHandlerTable {
    query_interface: refuse_interface,
    add_ref: count_nothing,
    release: count_nothing,
    load_source: [load_source; 3],
};

extern "system" fn refuse_interface(_handler: Raw, _interface: Raw, _out: Raw) -> Status {
    NO_INTERFACE
}

extern "system" fn count_nothing(_handler: Raw) -> u32 {
    1
}

extern "system" fn load_source(handler: &IncludeHandler, path: *const WideChar, out: *mut Option<Object>) -> Status {
    // SAFETY: DXC passes a path that ends in NUL.
    let path = unsafe { WideCStr::from_ptr_str(path) }.to_string_lossy();
    let Some(text) = handler.includes.borrow_mut()(&path) else { return FILE_NOT_FOUND };
    let Library { utils, gap, .. } = handler.library;
    call!(utils, gap + slot::CREATE_BLOB, (
        text.as_ptr() => *const u8, text.len() as u32 => u32, UTF_8 => u32, out => *mut Option<Object>
    ) -> Status)
}
