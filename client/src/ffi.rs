//! The C library. `include/shaderd.h` documents each function, and what its pointers must be.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::{io, ptr, slice};

use crate::{Config, Reloader, Result, Shader, Update, VariantName};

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
    owned: (Vec<u32>, [CString; 4]),
}

#[repr(C)]
struct CUpdate {
    generation: u64,
    shaders: *const *const CShader,
    shader_count: usize,
    failed: *const u32,
    failed_count: usize,
    diagnostics: *const c_char,
    owned: (Vec<CShader>, Vec<*const CShader>, Vec<u32>, CString),
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_open(path: Text) -> Option<Box<Reloader>> {
    reporting(|| Ok(Reloader::open(Config::project(path.required("path")?)?)?.into()))
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_open_remote(address: Text, project: Text, token: Text) -> Option<Box<Reloader>> {
    reporting(|| {
        Ok(Reloader::open(Config::remote(address.required("address")?, project.get()?.unwrap_or(""), token.get()?))?
            .into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_close(_client: Option<Box<Reloader>>) {}

#[unsafe(no_mangle)]
extern "C" fn shaderd_get(client: Option<&Reloader>, variant: Option<&Variant>) -> Option<Box<CShader>> {
    reporting(|| {
        Ok(CShader::new(required(client, "client")?.get(&required(variant, "variant")?.name()?)?, 0, false).into())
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
        let names =
            unsafe { array(variants, count, "variants") }?.iter().map(Variant::name).collect::<Result<Vec<_>>>()?;
        for (index, id) in required(client, "client")?.subscribe(names).enumerate().filter(|_| !ids.is_null()) {
            // SAFETY: the header asks for room for `count` ids.
            unsafe { ids.add(index).write(id) };
        }
        Ok(())
    };
    reporting(subscribe).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_unsubscribe(client: Option<&Reloader>, id: u32) {
    client.inspect(|client| client.unsubscribe(id));
}

#[unsafe(no_mangle)]
extern "C" fn shaderd_poll(client: Option<&Reloader>) -> Option<Box<CUpdate>> {
    Some(CUpdate::new(client?.poll()?).into())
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
        // SAFETY: a `Text` only comes from C, where the header asks for null or a string that ends in NUL.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_str());
        Ok(text.transpose().map_err(|_| io::Error::other("a string is not UTF-8"))?)
    }

    fn required(&self, name: &str) -> Result<&str> {
        required(self.get()?, name)
    }
}

impl Variant {
    fn name(&self) -> Result<VariantName> {
        let (target, entry) = (self.target.get()?.unwrap_or(""), self.entry.get()?.unwrap_or(""));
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

impl CShader {
    fn new(mut shader: Shader, id: u32, layout_changed: bool) -> Self {
        let code_size = shader.code.len();
        shader.code.resize(code_size.next_multiple_of(size_of::<u32>()), 0);
        let layout = serde_json::to_string(&shader.layout).unwrap_or_default();
        let owned =
            (shader.words(), [shader.layout.stage, shader.layout.entry_point, layout, shader.digest].map(c_string));
        let [stage, entry_point, layout_json, digest] = owned.1.each_ref().map(|text| text.as_ptr());
        Self {
            code: owned.0.as_ptr().cast(),
            code_size,
            stage,
            entry_point,
            layout_json,
            digest,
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
        Self {
            generation: update.generation,
            shaders: pointers.as_ptr(),
            shader_count: pointers.len(),
            failed: update.failed.as_ptr(),
            failed_count: update.failed.len(),
            diagnostics: diagnostics.as_ptr(),
            owned: (shaders, pointers, update.failed, diagnostics),
        }
    }
}

fn reporting<T>(call: impl FnOnce() -> Result<T>) -> Option<T> {
    call().map_err(|error| LAST_ERROR.set(c_string(error.to_string()))).ok()
}

fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    Ok(argument.ok_or_else(|| io::Error::other(format!("`{name}` is NULL")))?)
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
    // SAFETY: the caller's.
    required((!items.is_null()).then(|| unsafe { slice::from_raw_parts(items, count) }), name)
}
