//! How Windows writes paths, and which names it refuses.

use std::io;
use std::path::{Path, PathBuf};

/// The path with every link followed, as people write it. The standard library adds `\\?\` again where a path is long.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    Ok(path_text(&fs_err::canonicalize(path)?).replace('/', r"\").into())
}

/// The path with `/` between its parts, and without `\\?\`.
pub fn path_text(path: &Path) -> String {
    let text = path.to_string_lossy().replace('\\', "/");
    match text.strip_prefix("//?/") {
        Some(rest) if rest.starts_with("UNC/") => rest.replacen("UNC", "/", 1),
        Some(rest) if rest.get(1..2) == Some(":") => rest.to_owned(),
        _ => text,
    }
}

/// Why no file can have this name here, by Microsoft's "Naming Files, Paths, and Namespaces".
pub fn objection_to_name(name: &str) -> Option<&'static str> {
    if name.contains(['<', '>', ':', '"', '\\', '|', '?', '*']) {
        return Some(r#"Windows allows none of `<>:"\|?*` in a name"#);
    }
    if name.ends_with(['.', ' ']) {
        return Some("Windows drops a point or a space from the end of a name");
    }
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_port = port.is_some_and(|port| port.chars().count() == 1 && "123456789¹²³".contains(port));
    if is_port || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str()) {
        return Some("Windows keeps that name for a device, whatever its extension");
    }
    None
}

#[test]
fn a_verbatim_path_is_written_plainly() {
    let text = |path| path_text(Path::new(path));
    assert_eq!(text(r"\\?\C:\a\b"), "C:/a/b");
    assert_eq!(text(r"\\?\UNC\server\share\a"), "//server/share/a");
    assert_eq!(text(r"\\server\share\a"), "//server/share/a");
    assert_eq!(text(r"a\b/c"), "a/b/c");
}
