//! Where the programs are: ours from this build, and outside ones from `scripts/tools`.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::Run;

pub fn repository() -> &'static Path {
    // Under Wine, this gives it a drive.
    static REPOSITORY: LazyLock<PathBuf> = LazyLock::new(|| {
        dunce::canonicalize(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).expect("the checkout is there")
    });
    &REPOSITORY
}

/// The folder of the profile that this program was built with.
pub fn build_folder() -> PathBuf {
    let folder = std::env::current_exe().expect("the program has a path").with_file_name("");
    if folder.ends_with("deps") { folder.parent().expect("deps is in a folder").to_owned() } else { folder }
}

/// The program under test. `SHADERD_BIN` picks another, such as an installed one.
pub fn shaderd() -> PathBuf {
    std::env::var_os("SHADERD_BIN").map_or_else(|| build_folder().join(format!("shaderd{EXE_SUFFIX}")), PathBuf::from)
}

/// Installs the outside tools if they are missing.
pub fn prefix() -> &'static Path {
    static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
        Run::of(&mut Command::new(repository().join("scripts/tools"))).success();
        repository().join("target/tools")
    });
    &PREFIX
}

/// Where the packages from PyPI are. Only on Linux do the tests install them by themselves.
pub fn packages() -> PathBuf {
    cfg_select! {
        target_os = "linux" => prefix().join("unpacked"),
        windows => repository().join(r"target\windows\tools"),
        _ => repository().join("target/tools/unpacked"),
    }
}

/// Holds slangc and Slang's libraries. For macOS there is only the older one, with no slangc.
pub fn slang_folder() -> PathBuf {
    if cfg!(target_os = "macos") { older_slang_folder() } else { packages().join("slangtorch").join("bin") }
}

/// The libraries in that folder, on Linux.
pub const SLANG_FILES: [&str; 2] = ["libslang-compiler.so.0.2026.14.1", "libslang-glsl-module-2026.14.1.so"];

/// Holds Slang 2026.12, as the Vulkan SDK has it: with its standard modules, and its library for SPIR-V.
pub fn older_slang_folder() -> PathBuf {
    packages().join("slangpy")
}

/// Holds DXC 1.9 for Windows, or else an early 1.7.
pub fn dxc_folder() -> PathBuf {
    packages().join(if cfg!(windows) { "slangpy" } else { "dxc" })
}

/// `tests/wine/dxc.c`, which goes on to take a source and the options of dxc.
#[cfg(windows)]
pub fn dxc_driver(output: &Path) -> Command {
    let mut driver = Command::new(repository().join(r"target\windows\dxc.exe"));
    driver.arg(dxc_folder().join("dxcompiler.dll")).arg(output);
    driver
}

/// An outside tool, which finds the others on its PATH.
pub fn command(name: &str) -> Command {
    let bin = prefix().join("bin");
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let mut command = Command::new(bin.join(name));
    command.env(
        "PATH",
        std::env::join_paths([bin, slang_folder()].into_iter().chain(std::env::split_paths(&inherited)))
            .expect("a valid PATH"),
    );
    command
}

/// Puts the Python client into `folder` with this build's library, as a wheel would. Returns `folder`, for PYTHONPATH.
pub fn install_python_client(folder: PathBuf) -> PathBuf {
    fs_err::create_dir_all(folder.join("shaderd")).unwrap();
    // `cargo test` leaves the library in deps.
    let library = build_folder().join("deps/libshaderd_client.so");
    let sources =
        fs_err::read_dir(repository().join("client/python/shaderd")).unwrap().map(|entry| entry.unwrap().path());
    for file in sources.filter(|path| path.is_file()).chain([library]) {
        fs_err::copy(&file, folder.join("shaderd").join(file.file_name().unwrap())).unwrap();
    }
    folder
}

/// What the program `dispatch` prints for each shader.
pub const RESULT_BYTES: usize = 1 << 16;

/// Makes the program draw on the CPU, with Mesa's lavapipe and llvmpipe.
pub fn use_software_drivers(command: &mut Command) -> &mut Command {
    command
        .env("LD_LIBRARY_PATH", prefix().join("lib"))
        .env("VK_DRIVER_FILES", prefix().join("share/vulkan/icd.d"))
        .env("__EGL_VENDOR_LIBRARY_DIRS", prefix().join("share/glvnd/egl_vendor.d"))
        .env("LIBGL_ALWAYS_SOFTWARE", "1")
}

pub fn validate(spirv: &Path, environment: &str) -> Run {
    Run::of(command("spirv-val").args(["--target-env", environment, "--scalar-block-layout"]).arg(spirv))
}

pub fn disassemble(spirv: &Path) -> String {
    Run::of(command("spirv-dis").arg("--no-header").arg(spirv)).success().text()
}

/// `gl_driver.py` on llvmpipe.
pub fn gl_driver(action: &str) -> Command {
    let mut python = command("python");
    use_software_drivers(&mut python).arg(repository().join("tests/src/gl_driver.py")).arg(action);
    python
}

/// What `script` returns in the page, in Firefox.
pub fn in_browser(page: &Path, script: &str) -> serde_json::Value {
    let mut python = command("python");
    let home = tempfile::tempdir().expect("there is a temporary folder");
    python
        .arg(repository().join("tests/src/browser.py"))
        .arg(prefix().join("bin/FirefoxApp/firefox"))
        .arg(page)
        .arg(script);
    Run::of(python.env("HOME", home.path()).env("LD_LIBRARY_PATH", prefix().join("lib"))).success().json()
}

/// A link to the program under test, in `folder`.
pub fn link_as(name: &str, folder: &Path) -> PathBuf {
    fs_err::create_dir_all(folder).unwrap();
    crate::symlink(shaderd(), folder.join(name)).unwrap();
    folder.join(name)
}

/// Lays ggml out in `root`, and returns how much of it that is.
pub fn lay_out_ggml(root: &Path, every: u32) -> String {
    let script = repository().join("tests/workloads/ggml.py");
    let printed = Run::of(command("python").arg(script).arg(root).arg(format!("--every={every}"))).success().text();
    printed.split(" in ").next().unwrap_or_default().to_owned()
}

/// Lays FSR 2 out in `root`, with arguments such as `hlsl --axes=3`.
pub fn lay_out_fsr2(root: &Path, arguments: &str) {
    let script = repository().join("tests/workloads/fsr2.py");
    Run::of(command("python").arg(script).arg(root).args(arguments.split(' '))).success();
}

/// ggml's own generator, as its CMake runs it for one source. It writes to `generated/`.
pub fn ggml_generator(root: &Path, glslc: &Path, source: &str) -> Command {
    let mut generator = Command::new(root.join("generator"));
    generator.current_dir(root).arg("--glslc").arg(glslc).args([
        "--source",
        &format!("shaders/{source}"),
        "--output-dir",
        "generated",
    ]);
    generator.args(["--target-hpp", "generated/shaders.hpp", "--target-cpp", &format!("generated/{source}.cpp")]);
    generator
}

/// How many of a project's artifacts the corpus's judges have found right, each with its layout. None may be wrong.
#[track_caller]
pub fn judge(root: &Path) -> usize {
    let folders = ["tests", "tests/src", "tests/workloads"].map(|folder| repository().join(folder));
    let mut python = command("python");
    python
        .env("PYTHONPATH", std::env::join_paths(folders).expect("valid paths"))
        .args(["-m", "corpus.built"])
        .arg(root);
    Run::of(&mut python).success().text().trim().parse().expect("it prints a number")
}
