//! Which files make up an installation of Slang, and which versions are known to work.

use std::cell::Cell;
use std::path::Path;

use super::ffi::Library;
use crate::{Message, Package, VersionRange};

const FILE: &str = "libslang-compiler.so";

/// The start of the name of the folder that holds the standard modules.
pub const STANDARD_MODULES: &str = "slang-standard-module";

/// The libraries that Slang loads by itself: its `glsl` module, and the tools for SPIR-V.
const LOADED_LIBRARIES: [&str; 2] = ["libslang-glsl-module", "libslang-glslang"];

pub const DESCRIPTION: crate::Library = crate::Library {
    variable: "SHADERD_SLANG",
    file_name: FILE,
    program: "slangc",
    // The real file is `libslang-compiler.so.0.VERSION`.
    version_of: |file_name| file_name.strip_prefix(FILE)?.strip_prefix(".0."),
    // Older ones have no diagnostics that a program can read.
    known_versions: VersionRange { oldest: "2026.2", newest: "2026.14" },
    is_companion,
    // Slang's makers put their library in this package.
    package: Package { requirement: "slangtorch==1.3.22", version: "2026.14.1", folder: "slangtorch/bin" },
    load,
};

thread_local! {
    static LOADED: Cell<Option<&'static Library>> = const { Cell::new(None) };
}

pub fn loaded() -> Result<&'static Library, Message> {
    LOADED.get().ok_or_else(|| Message::error("Slang is not loaded"))
}

fn is_companion(name: &str, version: Option<&str>) -> bool {
    let ending = |prefix: &str| name.strip_prefix(prefix).map(|rest| rest.trim_end_matches(".so"));
    let Some(ending) = LOADED_LIBRARIES.into_iter().chain([STANDARD_MODULES]).find_map(ending) else { return false };
    version.is_none_or(|version| ending.is_empty() || ending.strip_prefix('-') == Some(version))
}

fn load(path: &Path, companions: &[String]) -> Result<(), String> {
    let libraries = companions.iter().filter(|name| name.ends_with(".so")).map(|name| path.with_file_name(name));
    let opened = Library::open(path, &Vec::from_iter(libraries), |version| {
        // The version in a file's name has been judged already.
        let is_named = path.file_name().and_then(|name| (DESCRIPTION.version_of)(name.to_str()?)).is_some();
        is_named || DESCRIPTION.known_versions.contains(version)
    });
    LOADED.set(Some(opened.map_err(|reason| format!("cannot load Slang: {reason}"))?));
    Ok(())
}
