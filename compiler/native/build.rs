//! Compiles SPIRV-Tools and the shims against the sources that the `-sys` crates bundle.

mod unity;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tinyjson::JsonValue;

const GLSLANG: (&str, &str) = ("glslang-sys", "0.9.2");
const SPIRV_TOOLS: (&str, &str) = ("spirv-tools-sys", "0.13.3");

/// Names the archive, so that editing a shim does not compile SPIRV-Tools again. Raise it with the flags.
const SPIRV_TOOLS_RECIPE: u32 = 2;

/// Linux and Windows, both with GCC and its C++ library.
const SHARED_SYSTEM: &str = "x86_64-gnu";

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!(
        "cargo:rustc-env=SHADERD_NATIVE_VERSIONS={} {}, {} {}",
        GLSLANG.0, GLSLANG.1, SPIRV_TOOLS.0, SPIRV_TOOLS.1
    );
    let target = env::var("TARGET").expect("cargo sets TARGET");
    println!("cargo:rustc-env=SHADERD_NATIVE_SYSTEM={}", system(&target));
    // Clippy links nothing, and has an OUT_DIR of its own, where all the C++ would be compiled again.
    if cfg!(clippy) {
        return;
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let [glslang, spirv_tools] = source_folders(&out, [GLSLANG, SPIRV_TOOLS]);

    let mut shim = spirv_tools_build(&spirv_tools);
    if can_replace_allocator(&target) {
        shim.define("SHADERD_MIMALLOC", None);
    }
    if system(&target) == SHARED_SYSTEM {
        shim.define("SHADERD_OWN_MATHS", None);
    }
    shim.includes([glslang.join("native/glslang"), glslang.join("native/build_info")])
        .define("ENABLE_HLSL", None)
        .files(cpp_files(Path::new("shim")))
        // Nothing in Rust names the C++ allocator, so the linker would leave it out.
        .link_lib_modifier("+whole-archive")
        .compile("shaderd_shim");

    let archive = format!("spirv_tools_{}_{SPIRV_TOOLS_RECIPE}", SPIRV_TOOLS.1.replace('.', "_"));
    if !out.join(format!("{archive}.done")).exists() {
        let source = spirv_tools.join("spirv-tools/source");
        let files = ["", "util", "val", "opt"].into_iter().flat_map(|folder| cpp_files(&source.join(folder)));
        spirv_tools_build(&spirv_tools)
            .files(unity::join(files.filter(|file| !file.ends_with("mimalloc.cpp")), &out))
            .cargo_metadata(false)
            .compile(&archive);
        fs::write(out.join(format!("{archive}.done")), "").expect("OUT_DIR is writable");
    }
    // Inside this crate's own library it would come before the shim, and GNU ld never looks back.
    println!("cargo:rustc-link-lib=static:-bundle={archive}");
}

/// Builds that agree in this compile alike, which tests/tests/systems checks. Another C++ compiler or library may sort,
/// hash or evaluate arguments in another order.
fn system(target: &str) -> &str {
    match target {
        "x86_64-unknown-linux-gnu" | "x86_64-pc-windows-gnu" => SHARED_SYSTEM,
        other => other,
    }
}

/// A program's `operator new` does not reach into a DLL, as libstdc++ usually is, and Apple's linker may hide it from libc++.
fn can_replace_allocator(target: &str) -> bool {
    let variable = format!("CXXSTDLIB_{}", target.replace('-', "_"));
    println!("cargo:rerun-if-env-changed={variable}");
    target.contains("-linux-") || env::var(variable).is_ok_and(|library| library.ends_with(".a"))
}

/// Unlike `spirv-tools-sys`, this leaves out assertions and the consistency check after every pass,
/// which more than double the optimiser's time.
fn spirv_tools_build(root: &Path) -> cc::Build {
    let includes = [
        "spirv-tools",
        "spirv-tools/include",
        "generated",
        "spirv-headers/include",
        "spirv-headers/include/spirv/unified1",
    ];
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .define("NDEBUG", None)
        .includes(includes.map(|folder| root.join(folder)));
    if build.get_compiler().is_like_msvc() {
        // Exceptions are off in the same way as in glslang-sys, whose types the shim shares.
        build.flags(["/EHs-c-", "/GR-", "/bigobj", "/utf-8"]).define("_HAS_EXCEPTIONS", "0");
    } else {
        build.flags(["-fno-exceptions", "-fno-rtti"]).flag_if_supported("-fno-semantic-interposition");
    }
    build
}

fn cpp_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()));
    let mut files: Vec<_> = entries.map(|entry| entry.expect("folder is readable").path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "cpp"));
    files.sort();
    files
}

/// The `-sys` crates don't export their headers' paths, so this asks cargo. It asks about a manifest that
/// holds nothing else, because `cargo install` has not downloaded the rest of this workspace.
fn source_folders<const N: usize>(out: &Path, packages: [(&str, &str); N]) -> [PathBuf; N] {
    let mut manifest =
        "[workspace]\n[package]\nname = 'sources'\nedition = '2024'\n[lib]\npath = 'Cargo.toml'\n".to_owned();
    for (name, version) in packages {
        manifest += &format!("[dependencies.{name}]\nversion = '={version}'\n");
    }
    let path = out.join("Cargo.toml");
    fs::write(&path, manifest).expect("OUT_DIR is writable");
    let output = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
        .args(["metadata", "--offline", "--format-version=1", "--filter-platform"])
        .arg(env::var("HOST").expect("cargo sets HOST"))
        .arg("--manifest-path")
        .arg(path)
        .output()
        .expect("cargo runs");
    assert!(output.status.success(), "cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr));

    let metadata: JsonValue = String::from_utf8_lossy(&output.stdout).parse().expect("cargo prints JSON");
    let listed: &Vec<JsonValue> = metadata["packages"].get().expect("metadata lists packages");
    let text = |package: &JsonValue, key: &str| package[key].get::<String>().expect("field is text").clone();
    packages.map(|(name, _)| {
        let package = listed.iter().find(|package| text(package, "name") == name).expect("package is listed");
        Path::new(&text(package, "manifest_path")).with_file_name("")
    })
}
