//! Loads a compiler's library.

#![allow(unsafe_code)]

use std::path::Path;

/// It stays loaded for good.
pub fn load(path: &Path) -> Result<&'static libloading::Library, String> {
    // SAFETY: the files are the compiler's by the user's word.
    let loaded = unsafe {
        cfg_select! {
            windows => {{
                use libloading::os::windows::{LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, LOAD_LIBRARY_SEARCH_SYSTEM32, Library};
                // Its C++ runtime may lie beside it. Only a path in this form may be long.
                let path = dunce::canonicalize(path).map_err(|error| error.to_string())?;
                Library::load_with_flags(path, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32).map(Into::into)
            }}
            _ => libloading::Library::new(path),
        }
    };
    Ok(Box::leak(Box::new(loaded.map_err(with_cause)?)))
}

/// On Windows, the error itself only names the call that failed.
pub fn with_cause(error: libloading::Error) -> String {
    std::error::Error::source(&error).map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}
