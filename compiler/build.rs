//! Hashes this crate's sources into the toolchain's identity, so that separately built binaries share a cache
//! exactly when they compile alike.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=src");
    let mut hasher = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "rs") {
            // A checkout on Windows may have other line ends.
            let text = std::fs::read_to_string(entry.path())?.replace("\r\n", "\n");
            hasher.update(blake3::hash(text.as_bytes()).as_bytes());
        }
    }
    println!("cargo:rustc-env=SHADERD_COMPILER_SOURCES={}", hasher.finalize());
    Ok(())
}
