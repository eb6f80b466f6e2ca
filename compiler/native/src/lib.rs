//! Safe calls into glslang and SPIRV-Tools. All of the compiler's `unsafe` for them is in this crate.

#![allow(unsafe_code)]

// Named so that their libraries are linked.
extern crate glslang_sys;
extern crate libmimalloc_sys;

mod ffi;
pub mod glslang;
mod maths;
pub mod spirv_tools;

/// The pinned crates that bundle the compilers. glslang's own version header is out of date.
pub const VERSIONS: &str = env!("SHADERD_NATIVE_VERSIONS");

/// It is the same for the systems whose builds are known to compile alike.
pub const SYSTEM: &str = env!("SHADERD_NATIVE_SYSTEM");

/// These stand for Cargo.toml, which `cargo package` rewrites.
const PINS: &str = "glslang-sys 0.9.2, pxfm 0.2.4, spirv-tools-sys 0.13.3";

/// The code of this crate that decides what the compilers output.
pub const SOURCES: &[&str] = &[
    PINS,
    include_str!("../build.rs"),
    include_str!(concat!(env!("OUT_DIR"), "/patches.txt")),
    include_str!("../shim/capability.cpp"),
    include_str!("../shim/glslang.cpp"),
    include_str!("../shim/maths.cpp"),
    include_str!("../shim/narrow_constants.h"),
    include_str!("../shim/pool.cpp"),
    include_str!("../shim/printing.cpp"),
    include_str!("../shim/spirv_tools.cpp"),
    include_str!("glslang.rs"),
    include_str!("maths.rs"),
    include_str!("spirv_tools.rs"),
];

#[test]
fn the_sources_have_every_pin_and_not_the_manifest() {
    let manifest = include_str!("../Cargo.toml");
    let pin = |line: &str| {
        let version = line.split_once("\"=")?.1.split_once('"')?.0;
        Some(format!("{} {version}", line.split_once(' ')?.0))
    };
    assert_eq!(Vec::from_iter(manifest.lines().filter_map(pin)).join(", "), PINS);
    assert!(SOURCES.contains(&PINS) && !SOURCES.contains(&manifest));
}
