//! For Cargo build scripts: builds shaders into `OUT_DIR`, and has Cargo run the script again only when needed.
//!
//! ```no_run
//! shaderd_build::Build::new("shaders").pack().bindings().run().unwrap_or_else(|error| panic!("{error}"));
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod depfile;

use std::ffi::OsString;
use std::io::{self, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Those of the environment's variables that can change what is built.
const VARIABLES: [&str; 5] = ["SHADERD_BIN", "SHADERD_DATA_DIR", "SHADERD_SLANG", "SHADERD_DXC", "VULKAN_SDK"];

/// Runs the program that `SHADERD_BIN` names, or else `shaderd` from `PATH`.
#[derive(Clone, Debug)]
pub struct Build {
    project: PathBuf,
    arguments: Vec<OsString>,
    /// Each is a command with its own flags.
    build: Vec<&'static str>,
    bindings: Option<Vec<String>>,
}

impl Build {
    /// `project` is the folder that holds `shaderd.toml`. Its outputs go to `$OUT_DIR/shaders`.
    pub fn new(project: impl Into<PathBuf>) -> Self {
        Self { project: project.into(), arguments: Vec::new(), build: vec!["build"], bindings: None }
    }

    /// Passes one more argument to each command, such as `--optimize=size` or `--target=vk`.
    pub fn arg(mut self, argument: impl Into<OsString>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// Also writes `$OUT_DIR/shaders/TARGET.pack` for each target.
    pub fn pack(self) -> Self {
        Self { build: vec!["pack"], ..self }
    }

    /// The same, with zstd.
    pub fn compressed_pack(self) -> Self {
        Self { build: vec!["pack", "--zstd"], ..self }
    }

    /// Also writes Rust bindings to `$OUT_DIR/shaders/bindings.rs`.
    pub fn bindings(self) -> Self {
        self.bindings_deriving(&[])
    }

    /// The same, with more derives on each struct, such as `bytemuck::Pod`.
    pub fn bindings_deriving(self, paths: &[&str]) -> Self {
        Self { bindings: Some(paths.iter().map(|path| format!("--derive={path}")).collect()), ..self }
    }

    /// Returns the output folder. Warnings go to Cargo, and the error has what the compilers said.
    pub fn run(self) -> Result<PathBuf> {
        let cargo_out =
            PathBuf::from(std::env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?);
        let out = cargo_out.join("shaders");
        let depfile = cargo_out.join("shaders.d");
        let mut log = self.shaderd(&out, |command| command.args(&self.build).arg("--depfile").arg(&depfile))?;
        if let Some(derives) = &self.bindings {
            log = self.shaderd(&out, |command| {
                command.args(["bindings", "--lang=rust", "-o"]).arg(out.join("bindings.rs")).args(derives)
            })?;
        }
        for line in log.lines().filter(|line| line.contains("warning: ")) {
            println!("cargo::warning={line}");
        }
        print_rerun_conditions(&depfile, &cargo_out)?;
        Ok(out)
    }

    /// Returns what it printed on stderr.
    fn shaderd(&self, out: &Path, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<String> {
        let program = std::env::var_os("SHADERD_BIN").unwrap_or_else(|| "shaderd".into());
        let mut command = Command::new(&program);
        configure(&mut command).arg("--message-format=gcc").arg("-C").arg(&self.project).arg("--out").arg(out);
        let output = command.args(&self.arguments).output().map_err(|error| {
            io::Error::other(format!(
                "cannot run `{}`: {error}; put shaderd on PATH, or set SHADERD_BIN",
                program.display()
            ))
        })?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() { Ok(log) } else { Err(io::Error::other(format!("shaderd failed:\n{log}"))) }
    }
}

fn print_rerun_conditions(depfile: &Path, cargo_out: &Path) -> Result<()> {
    for name in VARIABLES {
        println!("cargo::rerun-if-env-changed={name}");
    }
    for path in depfile::prerequisites(&fs_err::read_to_string(depfile)?, |_| true).map_err(io::Error::other)? {
        if cargo_out.starts_with(&path) {
            println!(
                "cargo::warning=this script runs on every build, since `{path}` is searched for shaders and holds Cargo's outputs; move the shaders to a folder of their own"
            );
        }
        println!("cargo::rerun-if-changed={path}");
    }
    Ok(())
}
