//! Compiles SPIRV-Tools and the shims against the sources that the `-sys` crates bundle.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tinyjson::JsonValue;

const GLSLANG: (&str, &str) = ("glslang-sys", "0.9.2");
const SPIRV_TOOLS: (&str, &str) = ("spirv-tools-sys", "0.13.3");

/// Names the archive, so that editing a shim does not compile SPIRV-Tools again. Raise it with the flags.
const SPIRV_TOOLS_RECIPE: u32 = 1;

fn main() {
    println!("cargo:rerun-if-changed=shim");
    println!(
        "cargo:rustc-env=SHADERD_NATIVE_VERSIONS={} {}, {} {}",
        GLSLANG.0, GLSLANG.1, SPIRV_TOOLS.0, SPIRV_TOOLS.1
    );
    // Clippy links nothing, and has an OUT_DIR of its own, where all the C++ would be compiled again.
    if cfg!(clippy) {
        return;
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let [glslang, spirv_tools] = source_folders(&out, [GLSLANG, SPIRV_TOOLS]);

    spirv_tools_build(&spirv_tools)
        .includes([glslang.join("native/glslang"), glslang.join("native/build_info")])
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
            .files(files.filter(|file| !file.ends_with("mimalloc.cpp")))
            .cargo_metadata(false)
            .compile(&archive);
        fs::write(out.join(format!("{archive}.done")), "").expect("OUT_DIR is writable");
    }
    println!("cargo:rustc-link-lib=static={archive}");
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
        .flag_if_supported("-fno-exceptions")
        .flag_if_supported("-fno-rtti")
        .flag_if_supported("-fno-semantic-interposition")
        .includes(includes.map(|folder| root.join(folder)));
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
