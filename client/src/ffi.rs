//! The C library. `include/shaderd.h` documents each function, and what its pointers must be.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::{io, ptr, slice};

use crate::{Config, Error, Pack, Reloader, Result, Shader, Supplied, Update, VariantName};

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

#[repr(C)]
struct Variant {
    shader: Text,
    permutation: *const Text,
    permutation_count: usize,
    target: Text,
    entry: Text,
}

#[repr(C)]
struct Sources {
    files: *const File,
    file_count: usize,
    defines: *const Text,
    define_count: usize,
    stage: Text,
}

#[repr(C)]
struct File {
    path: Text,
    text: Text,
}

struct Reader {
    pack: Pack,
    /// It is kept for the caller, once that has asked for it.
    variants_json: OnceLock<CString>,
}

/// A `const char*` that may be null.
#[repr(transparent)]
struct Text(*const c_char);

/// C sees the fields up to `owned`, which holds what they point into.
#[repr(C)]
struct CShader {
    code: *const c_void,
    code_size: usize,
    stage: *const c_char,
    entry_point: *const c_char,
    layout_json: *const c_char,
    digest: *const c_char,
    id: u32,
    layout_changed: bool,
    owned: ShaderData,
}

struct ShaderData {
    code: Vec<u32>,
    stage: CString,
    entry_point: CString,
    layout_json: CString,
    digest: CString,
}

#[repr(C)]
struct CUpdate {
    generation: u64,
    shaders: *const *const CShader,
    shader_count: usize,
    failed: *const u32,
    failed_count: usize,
    diagnostics: *const c_char,
    owned: UpdateData,
}

struct UpdateData {
    /// `pointers` points into it.
    _shaders: Vec<CShader>,
    pointers: Vec<*const CShader>,
    failed: Vec<u32>,
    diagnostics: CString,
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_open(path: Text) -> Option<Box<Reloader>> {
    reporting(|| Ok(Reloader::open(Config::project(path.required("path")?)?)?.into()))
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_open_using(path: Text, program: Text) -> Option<Box<Reloader>> {
    reporting(|| {
        let config = Config::project(path.required("path")?)?;
        Ok(Reloader::open(config.with_daemon(crate::daemon::default_cache_dir()?, program.required("program")?))?
            .into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_open_remote(address: Text, project: Text, token: Text) -> Option<Box<Reloader>> {
    reporting(|| {
        let config = Config::remote(address.required("address")?, project.get()?.unwrap_or(""), token.get()?);
        Ok(Box::new(Reloader::open(config)?))
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_close(_client: Option<Box<Reloader>>) {}

#[unsafe(no_mangle)]
extern "C" fn shaderd_get(client: Option<&Reloader>, variant: Option<&Variant>) -> Option<Box<CShader>> {
    reporting(|| {
        let client = required(client, "client")?;
        let name = required(variant, "variant")?.name()?;
        Ok(Box::new(CShader::new(client.get(&name)?, 0, false)))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shaderd_subscribe(
    client: Option<&Reloader>,
    variants: *const Variant,
    count: usize,
    ids: *mut u32,
) -> bool {
    let subscribe = || {
        // SAFETY: the header asks for `count` variants.
        let variants = unsafe { array(variants, count, "variants") }?;
        let names = variants.iter().map(Variant::name).collect::<Result<Vec<_>>>()?;
        let new_ids = required(client, "client")?.subscribe(names);
        if ids.is_null() {
            return Ok(());
        }
        for (index, id) in new_ids.enumerate() {
            // SAFETY: the header asks for room for `count` ids.
            unsafe { ids.add(index).write(id) };
        }
        Ok(())
    };
    reporting(subscribe).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_get_with(
    client: Option<&Reloader>,
    variant: Option<&Variant>,
    sources: Option<&Sources>,
) -> Option<Box<CShader>> {
    reporting(|| {
        let name = required(variant, "variant")?.name()?;
        let shader = required(client, "client")?.get_with(&name, &required(sources, "sources")?.supplied()?)?;
        Ok(Box::new(CShader::new(shader, 0, false)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_subscribe_with(
    client: Option<&Reloader>,
    variant: Option<&Variant>,
    sources: Option<&Sources>,
    id: Option<&mut MaybeUninit<u32>>,
) -> bool {
    let subscribe = || {
        let name = required(variant, "variant")?.name()?;
        let new_id = required(client, "client")?.subscribe_with(name, required(sources, "sources")?.supplied()?);
        if let Some(id) = id {
            id.write(new_id);
        }
        Ok(())
    };
    reporting(subscribe).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_supply(client: Option<&Reloader>, id: u32, sources: Option<&Sources>) -> bool {
    let supply = || {
        required(client, "client")?.supply(id, required(sources, "sources")?.supplied()?);
        Ok(())
    };
    reporting(supply).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_unsubscribe(client: Option<&Reloader>, id: u32) {
    if let Some(client) = client {
        client.unsubscribe(id);
    }
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_poll(client: Option<&Reloader>) -> Option<Box<CUpdate>> {
    Some(CUpdate::new(client?.poll()?).into())
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_reader_open(path: Text) -> Option<Box<Reader>> {
    reporting(|| Ok(Reader { pack: Pack::open(path.required("path")?)?, variants_json: OnceLock::new() }.into()))
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_reader_close(_reader: Option<Box<Reader>>) {}

#[unsafe(no_mangle)]
extern "C" fn shaderd_reader_get(reader: Option<&Reader>, variant: Option<&Variant>) -> Option<Box<CShader>> {
    reporting(|| {
        let name = required(variant, "variant")?.name()?;
        Ok(Box::new(CShader::new(required(reader, "reader")?.pack.get(&name)?, 0, false)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_reader_variants_json(reader: Option<&Reader>) -> *const c_char {
    let list = || {
        let Reader { pack, variants_json } = required(reader, "reader")?;
        let json = serde_json::to_string(&pack.variants()?).map_err(io::Error::from)?;
        Ok(variants_json.get_or_init(|| c_string(json)).as_ptr())
    };
    reporting(list).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_free_shader(_shader: Option<Box<CShader>>) {}

#[unsafe(no_mangle)]
extern "C" fn shaderd_free_update(_update: Option<Box<CUpdate>>) {}

#[unsafe(no_mangle)]
extern "C" fn shaderd_last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|error| error.as_ptr())
}

impl Text {
    fn get(&self) -> Result<Option<&str>> {
        if self.0.is_null() {
            return Ok(None);
        }
        // SAFETY: a `Text` only comes from C, where the header asks for null or a string that ends in NUL.
        let text = unsafe { CStr::from_ptr(self.0) };
        Ok(Some(text.to_str().map_err(|_| io::Error::other("a string is not UTF-8"))?))
    }

    fn required(&self, name: &str) -> Result<&str> {
        required(self.get()?, name)
    }
}

impl Variant {
    fn name(&self) -> Result<VariantName> {
        let target = self.target.get()?.unwrap_or("");
        let entry = self.entry.get()?.unwrap_or("");
        let mut name = VariantName::new(self.shader.required("shader")?).for_target(target).for_entry(entry);
        // SAFETY: a `Variant` only comes from C, where the header asks for this many strings.
        for setting in unsafe { array(self.permutation, self.permutation_count, "permutation") }? {
            let setting = setting.required("a string of permutation")?;
            let (axis, value) =
                setting.split_once('=').ok_or_else(|| io::Error::other(format!("`{setting}` is not AXIS=VALUE")))?;
            name = name.with(axis, value);
        }
        Ok(name)
    }
}

impl Sources {
    fn supplied(&self) -> Result<Supplied> {
        let mut supplied = Supplied::default().for_stage(self.stage.get()?.unwrap_or(""));
        // SAFETY: a `Sources` only comes from C, where the header asks for this many files.
        for file in unsafe { array(self.files, self.file_count, "files") }? {
            supplied = supplied.file(file.path.required("path")?, file.text.required("text")?);
        }
        // SAFETY: the same for its defines.
        for define in unsafe { array(self.defines, self.define_count, "defines") }? {
            supplied.defines.push(define.required("a string of defines")?.to_owned());
        }
        Ok(supplied)
    }
}

impl CShader {
    fn new(mut shader: Shader, id: u32, layout_changed: bool) -> Self {
        let code_size = shader.code.len();
        shader.code.resize(code_size.next_multiple_of(size_of::<u32>()), 0);
        let layout = serde_json::to_string(&shader.layout).unwrap_or_default();
        let owned = ShaderData {
            code: shader.words(),
            stage: c_string(shader.layout.stage),
            entry_point: c_string(shader.layout.entry_point),
            layout_json: c_string(layout),
            digest: c_string(shader.digest),
        };
        Self {
            code: owned.code.as_ptr().cast(),
            code_size,
            stage: owned.stage.as_ptr(),
            entry_point: owned.entry_point.as_ptr(),
            layout_json: owned.layout_json.as_ptr(),
            digest: owned.digest.as_ptr(),
            id,
            layout_changed,
            owned,
        }
    }
}

impl CUpdate {
    fn new(update: Update) -> Self {
        let shaders: Vec<_> = update
            .changes
            .into_iter()
            .map(|change| CShader::new(change.shader, change.id, change.layout_changed))
            .collect();
        let pointers: Vec<_> = shaders.iter().map(ptr::from_ref).collect();
        let diagnostics = c_string(update.diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect());
        let owned = UpdateData { _shaders: shaders, pointers, failed: update.failed, diagnostics };
        Self {
            generation: update.generation,
            shaders: owned.pointers.as_ptr(),
            shader_count: owned.pointers.len(),
            failed: owned.failed.as_ptr(),
            failed_count: owned.failed.len(),
            diagnostics: owned.diagnostics.as_ptr(),
            owned,
        }
    }
}

/// Keeps the call's error for `shaderd_last_error`.
fn reporting<T>(call: impl FnOnce() -> Result<T>) -> Option<T> {
    match call() {
        Ok(value) => Some(value),
        Err(error) => {
            LAST_ERROR.set(c_string(error.to_string()));
            None
        }
    }
}

fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| null_argument(name))
}

fn null_argument(name: &str) -> Error {
    io::Error::other(format!("`{name}` is NULL")).into()
}

fn c_string(text: String) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// # Safety
///
/// `items` must be null, or point to `count` items that outlive the slice.
unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if items.is_null() {
        return Err(null_argument(name));
    }
    // SAFETY: it is not null, and the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts(items, count) })
}
