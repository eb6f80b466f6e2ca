//! Which files make up an installation of DXC, and which versions are known to work.

use std::cell::Cell;
use std::path::Path;

use super::ffi::Library;
use crate::compilers::shared_library;
use crate::{Message, VersionRange};

const FILE: &str = cfg_select! {
    windows => "dxcompiler.dll",
    target_os = "macos" => "libdxcompiler",
    _ => "libdxcompiler.so",
};

/// Before 1.8.2502, DXC signs DXIL only if it can load this.
const SIGNER: &str = if cfg!(windows) { "dxil.dll" } else { "libdxil.so" };

pub const DESCRIPTION: crate::Library = crate::Library {
    variable: "SHADERD_DXC",
    file_name: FILE,
    program: "dxc",
    // The 3.7 in some names is the version of LLVM.
    version_of: |_| None,
    ask_version: Some(|path| Library::open(path)?.version().ok_or_else(|| "it gives no version".to_owned())),
    known_versions: VersionRange { oldest: "1.7", newest: "1.10" },
    is_companion: |name, _| name.eq_ignore_ascii_case(SIGNER),
    is_in_windows_sdk: true,
    package: None,
    python_package: None,
    load,
};

thread_local! {
    static LOADED: Cell<Option<&'static Library>> = const { Cell::new(None) };
}

pub fn loaded() -> Result<&'static Library, Message> {
    LOADED.get().ok_or_else(|| Message::error("DXC is not loaded"))
}

/// The signer is loaded first, so that DXC finds that one and no other of its name.
fn load(path: &Path, companions: &[String]) -> Result<(), String> {
    let open = || {
        for name in companions {
            shared_library::load(&path.with_file_name(name))?;
        }
        Library::open(path)
    };
    let library = open().map_err(|reason| format!("cannot load DXC: {reason}"))?;
    LOADED.set(Some(Box::leak(Box::new(library))));
    Ok(())
}
