//! Hashes this crate's sources into the toolchain's identity, so that separately built binaries share a cache
//! exactly when they compile alike.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=src");
    let mut hasher = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "rs") {
            hasher.update(blake3::hash(&std::fs::read(entry.path())?).as_bytes());
        }
    }
    println!("cargo:rustc-env=SHADERD_COMPILER_SOURCES={}", hasher.finalize());
    Ok(())
}
