//! Running the build for Windows from Linux, by way of `scripts/windows`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Project, Run, files_under, tools};

/// What a program that links the client statically needs as well.
const SYSTEM_LIBRARIES: [&str; 6] = ["-lws2_32", "-lntdll", "-luserenv", "-lole32", "-ladvapi32", "-lbcrypt"];

pub const PROGRAM: &str = "/usr/lib/wine/wine64";

/// A project whose cache and daemon are those of `shaderd.exe`.
pub struct Checkout(pub Project);

#[derive(Clone, Copy, Debug)]
pub enum Linking {
    Dll,
    Static,
}

pub fn script(action: &str) -> Command {
    let mut script = Command::new(tools::repository().join("scripts/windows"));
    script.arg(action);
    script
}

/// Holds what `scripts/windows-tools` has installed.
pub fn folder() -> PathBuf {
    tools::repository().join("target/windows")
}

/// What [`PROGRAM`] needs in order to join the Wine that the script has started.
pub fn environment() -> [(&'static str, PathBuf); 2] {
    [("WINEPREFIX", folder().join("wine")), ("WINEDEBUG", "-all".into())]
}

/// Holds `shaderd.exe` and the client's libraries.
pub fn build_folder() -> PathBuf {
    tools::repository().join("target/x86_64-pc-windows-gnu/release")
}

/// As Windows writes it.
pub fn path(native: &Path) -> String {
    format!("Z:{}", native.display()).replace('/', r"\")
}

impl Checkout {
    /// The same sources with CRLF, as Git checks them out on Windows, and an empty cache.
    pub fn of(project: &Project) -> Self {
        let copy = Project::copy_of(&project.root);
        for (path, bytes) in files_under(&copy.root) {
            if let Ok(text) = String::from_utf8(bytes) {
                copy.write(&path, text.replace("\r\n", "\n").replace('\n', "\r\n"));
            }
        }
        Self(copy)
    }

    /// `shaderd.exe` with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.in_project(script("run"));
        command.args(arguments.split_whitespace());
        command
    }

    /// Another program for Windows, which finds this project's daemon.
    pub fn engine(&self, program: &Path) -> Command {
        let mut command = self.in_project(script("wine"));
        command.arg(program);
        command
    }

    fn in_project(&self, mut command: Command) -> Command {
        command.env("SHADERD_CACHE_DIR", &self.0.cache).env("SHADERD_DATA_DIR", &self.0.data).current_dir(&self.0.root);
        command
    }

    /// Compiles a C or C++ file of the repository for Windows.
    pub fn compile(&self, source: &str, client: Option<Linking>) -> PathBuf {
        let program = self.0.scratch("game.exe");
        let driver = if source.ends_with(".c") { "gcc" } else { "g++" };
        let mut compiler = Command::new(format!("x86_64-w64-mingw32-{driver}-posix"));
        compiler.args(["-Wall", "-Wextra", "-Werror", "-static", "-s", "-o"]).arg(&program);
        compiler.arg("-I").arg(tools::repository().join("client/include")).arg(tools::repository().join(source));
        match client {
            Some(Linking::Dll) => {
                fs_err::copy(build_folder().join("shaderd_client.dll"), self.0.scratch("shaderd_client.dll")).unwrap();
                compiler.arg(build_folder().join("libshaderd_client.dll.a"));
            }
            Some(Linking::Static) => {
                compiler.arg(build_folder().join("libshaderd_client.a")).args(SYSTEM_LIBRARIES);
            }
            None => {}
        }
        Run::of(&mut compiler).success();
        program
    }

    /// The paths of the outputs that are not as `other` has them.
    pub fn differences_from(&self, other: &Project) -> Vec<String> {
        let (ours, theirs) = (self.0.outputs(), other.outputs());
        assert!(theirs.len() > 1, "nothing was built");
        let missing = theirs.keys().filter(|path| !ours.contains_key(*path));
        ours.keys().filter(|path| ours.get(*path) != theirs.get(*path)).chain(missing).cloned().collect()
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        let _ = self.command("daemon stop").output();
    }
}
