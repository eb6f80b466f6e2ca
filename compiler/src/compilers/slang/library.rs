//! Which files make up an installation of Slang, and which versions are known to work.

use std::cell::Cell;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;

use super::callbacks::STANDARD_MODULES;
use super::ffi::{self, Library};
use crate::{Message, Package, VersionRange};

/// The real file is `libslang-compiler.so.0.VERSION` on Linux, and `libslang-compiler.0.VERSION.dylib` on macOS.
const FILE: &str = cfg_select! {
    windows => "slang-compiler.dll",
    target_os = "macos" => "libslang-compiler",
    _ => "libslang-compiler.so",
};

/// The libraries that Slang loads by itself: its `glsl` module, and the tools for SPIR-V.
const LOADED_LIBRARIES: [&str; 2] = ["slang-glsl-module", "slang-glslang"];

pub const DESCRIPTION: crate::Library = crate::Library {
    variable: "SHADERD_SLANG",
    file_name: FILE,
    program: "slangc",
    version_of: |file_name| file_name.strip_prefix(FILE)?.trim_end_matches(DLL_SUFFIX).strip_prefix(".0."),
    ask_version: if cfg!(windows) { Some(ffi::version_of) } else { None },
    // Older ones have no diagnostics that a program can read.
    known_versions: VersionRange { oldest: "2026.2", newest: "2026.14" },
    is_companion,
    is_in_windows_sdk: false,
    // Slang's makers put their library in these packages. The smaller one is not made for macOS.
    package: Some(if cfg!(target_os = "macos") {
        Package { requirement: "slangpy==0.43.1", version: "2026.12", folder: "slangpy" }
    } else {
        Package { requirement: "slangtorch==1.3.22", version: "2026.14.1", folder: "slangtorch/bin" }
    }),
    // The other one would bring PyTorch with it.
    python_package: Some("slangpy"),
    load,
};

thread_local! {
    static LOADED: Cell<Option<&'static Library>> = const { Cell::new(None) };
}

pub fn loaded() -> Result<&'static Library, Message> {
    LOADED.get().ok_or_else(|| Message::error("Slang is not loaded"))
}

fn is_companion(name: &str, version: Option<&str>) -> bool {
    let library = name.strip_prefix(DLL_PREFIX).and_then(|name| name.strip_suffix(DLL_SUFFIX));
    let ending_of_library = |start| library?.strip_prefix(start);
    let ending = LOADED_LIBRARIES.into_iter().find_map(ending_of_library).or(name.strip_prefix(STANDARD_MODULES));
    let Some(ending) = ending else { return false };
    version.is_none_or(|version| ending.is_empty() || ending.strip_prefix('-') == Some(version))
}

fn load(path: &Path, companions: &[String]) -> Result<(), String> {
    let libraries = companions.iter().filter(|name| name.ends_with(DLL_SUFFIX)).map(|name| path.with_file_name(name));
    let opened = Library::open(path, &Vec::from_iter(libraries), |version| {
        // The version in a file's name has been judged already, and so has the one that a DLL gave.
        let is_named = path.file_name().and_then(|name| (DESCRIPTION.version_of)(name.to_str()?)).is_some();
        is_named || cfg!(windows) || DESCRIPTION.known_versions.contains(version)
    });
    LOADED.set(Some(opened.map_err(|reason| format!("cannot load Slang: {reason}"))?));
    Ok(())
}
