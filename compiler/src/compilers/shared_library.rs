//! Loads a compiler's library.

#![allow(unsafe_code)]

use std::path::Path;

use crate::message::with_causes;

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
    Ok(Box::leak(Box::new(loaded.map_err(|error| with_causes(&error))?)))
}
