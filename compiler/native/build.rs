//! Compiles SPIRV-Tools, the patched files of glslang and the shims, from the sources that the `-sys` crates bundle.

mod patches;
mod unity;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tinyjson::JsonValue;

const GLSLANG: (&str, &str) = ("glslang-sys", "0.9.2");
const SPIRV_TOOLS: (&str, &str) = ("spirv-tools-sys", "0.13.3");

/// Raise it with the flags, so that the libraries are compiled again.
const RECIPE: u32 = 3;

/// Linux and Windows, both with GCC and its C++ library.
const SHARED_SYSTEM: &str = "x86_64-gnu";

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!("cargo:rerun-if-changed=patches");
    println!(
        "cargo:rustc-env=SHADERD_NATIVE_VERSIONS={} {}, {} {}",
        GLSLANG.0, GLSLANG.1, SPIRV_TOOLS.0, SPIRV_TOOLS.1
    );
    let target = env::var("TARGET").expect("cargo sets TARGET");
    println!("cargo:rustc-env=SHADERD_NATIVE_SYSTEM={}", system(&target));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let [glslang_patches, spirv_tools_patches] = ["glslang", "spirv-tools"].map(patches::read);
    let all_patches = String::from_iter(glslang_patches.iter().chain(&spirv_tools_patches).map(|(_, text)| &**text));
    fs::write(out.join("patches.txt"), all_patches).expect("OUT_DIR is writable");
    // Clippy links nothing, and has an OUT_DIR of its own, where all the C++ would be compiled again.
    if cfg!(clippy) {
        return;
    }
    let [glslang, spirv_tools] = source_folders(&out, [GLSLANG, SPIRV_TOOLS]);

    let mut shim = spirv_tools_build(&spirv_tools, &spirv_tools.join("spirv-tools"));
    if can_replace_allocator(&target) {
        shim.define("SHADERD_MIMALLOC", None);
    }
    if system(&target) == SHARED_SYSTEM {
        shim.define("SHADERD_OWN_MATHS", None);
    }
    let glslang_headers = [glslang.join("native/glslang"), glslang.join("native/build_info")];
    shim.includes(&glslang_headers)
        .define("ENABLE_HLSL", None)
        .files(files_in(Path::new("shim"), "cpp"))
        // Nothing in Rust names the C++ allocator, so the linker would leave it out.
        .link_lib_modifier("+whole-archive")
        .compile("shaderd_shim");

    compile_unless_done("glslang_patched", &out, (GLSLANG, &glslang_patches), || {
        let copies = patches::apply(&glslang_patches, &glslang_headers[0], &out.join("glslang"));
        // glslang-sys compiles the other files, with the original headers.
        assert!(
            copies.keys().all(|file| file.extension().is_some_and(|ending| ending == "cpp")),
            "a header is patched"
        );
        let mut build = cpp_build();
        build.includes(&glslang_headers).includes(copies.keys().filter_map(|original| original.parent()));
        build.define("ENABLE_HLSL", None).define("ENABLE_SPIRV", None).files(copies.values());
        build
    });
    // It is linked whole and before glslang-sys, whose own copies of these files are then never taken.
    println!("cargo:rustc-link-lib=static:+whole-archive=glslang_patched");

    compile_unless_done("spirv_tools", &out, (SPIRV_TOOLS, &spirv_tools_patches), || {
        let (original, copy) = (spirv_tools.join("spirv-tools"), out.join("spirv-tools"));
        let folders = ["", "util", "val", "opt"].map(|folder| Path::new("source").join(folder));
        // All is copied, since a file finds the headers of its own folder first.
        for folder in &folders {
            copy_sources(&original.join(folder), &copy.join(folder));
        }
        patches::apply(&spirv_tools_patches, &original, &copy);
        let files = folders.iter().flat_map(|folder| files_in(&copy.join(folder), "cpp"));
        let mut build = spirv_tools_build(&spirv_tools, &copy);
        build.files(unity::join(files.filter(|file| !file.ends_with("mimalloc.cpp")), &out));
        build
    });
    // Inside this crate's own library it would come before the shim, and GNU ld never looks back.
    println!("cargo:rustc-link-lib=static:-bundle=spirv_tools");
}

fn copy_sources(folder: &Path, copy: &Path) {
    let _ = fs::remove_dir_all(copy);
    fs::create_dir_all(copy).expect("OUT_DIR is writable");
    for file in ["h", "cpp"].into_iter().flat_map(|extension| files_in(folder, extension)) {
        // A copy would keep the permissions, and a registry's files may be read-only.
        let text = fs::read(&file).expect("the source is readable");
        fs::write(copy.join(file.file_name().expect("it is a file")), text).expect("OUT_DIR is writable");
    }
}

/// So that editing a shim does not compile a library again.
fn compile_unless_done(archive: &str, out: &Path, inputs: impl Debug, build: impl FnOnce() -> cc::Build) {
    let record = out.join(format!("{archive}.done"));
    let recipe = format!("{RECIPE} {inputs:?}");
    if fs::read_to_string(&record).is_ok_and(|done| done == recipe) {
        return;
    }
    let _ = fs::remove_file(&record);
    build().cargo_metadata(false).compile(archive);
    fs::write(record, recipe).expect("OUT_DIR is writable");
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
fn spirv_tools_build(root: &Path, sources: &Path) -> cc::Build {
    let includes =
        ["spirv-tools/include", "generated", "spirv-headers/include", "spirv-headers/include/spirv/unified1"];
    let mut build = cpp_build();
    build.define("NDEBUG", None).includes([sources, &sources.join("source/opt")]);
    build.includes(includes.map(|folder| root.join(folder)));
    build.flag(if build.get_compiler().is_like_msvc() { "/GR-" } else { "-fno-rtti" });
    build
}

fn cpp_build() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(2).debug(false).warnings(false);
    if build.get_compiler().is_like_msvc() {
        // Exceptions are off in the same way as in glslang-sys, whose types the shim shares.
        build.flags(["/EHs-c-", "/bigobj", "/utf-8"]).define("_HAS_EXCEPTIONS", "0");
    } else {
        build.flag("-fno-exceptions").flag_if_supported("-fno-semantic-interposition");
    }
    build
}

fn files_in(folder: &Path, wanted: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("cannot list {}: {error}", folder.display()));
    let mut files: Vec<_> = entries.map(|entry| entry.expect("folder is readable").path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == wanted));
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
