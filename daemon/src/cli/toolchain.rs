//! `toolchain`.

use std::process::Command;

use shaderd_client::daemon::default_cache_dir;

use super::{Result, print, render};
use crate::error::Error;
use crate::toolchain::{SLANG_PACKAGE, SLANG_VERSION, SearchPaths, Slang};

/// The folder of the package that holds Slang's libraries and slangc.
const PACKAGE_FOLDER: &str = "slangtorch/bin";

fn search_paths() -> Result<SearchPaths> {
    Ok(SearchPaths::new(shaderd_client::tool_paths(), &default_cache_dir()?))
}

pub fn list() -> Result<()> {
    let mut text: String = shaderd_compiler::toolchain().split(", ").map(|pin| format!("{pin} (built in)\n")).collect();
    let slangs = search_paths()?.slangs();
    text.extend(
        slangs
            .iter()
            .map(|Slang { library, version, origin }| format!("slang {version} ({origin}) {}\n", library.display())),
    );
    if slangs.is_empty() {
        text += "slang: not found; `shaderd toolchain install slang` installs it\n";
    }
    print(text)
}

pub fn install_slang() -> Result<()> {
    let destination = search_paths()?.installed;
    if !destination.exists() {
        let parent = destination.with_file_name("");
        let staging =
            shaderd_cache::creating_parent(&destination, || tempfile::tempdir_in(&parent)).map_err(Error::cache)?;
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", SLANG_PACKAGE, "--target"])
            .arg(staging.path());
        let failed = |reason: String| {
            Error::environment(format!("pip cannot install {SLANG_PACKAGE}: {}", reason.trim()))
                .hint("this needs python3 with pip; or set SHADERD_SLANG to a folder that holds Slang's libraries")
        };
        let output = pip.output().map_err(|error| failed(error.to_string()))?;
        if !output.status.success() {
            return Err(failed(String::from_utf8_lossy(&output.stderr).into_owned()).into());
        }
        // Another process may have won the race, with the same files.
        fs_err::rename(staging.path().join(PACKAGE_FOLDER), &destination)
            .or_else(|error| if destination.exists() { Ok(()) } else { Err(error) })?;
    }
    render::note(format!("Slang {SLANG_VERSION} is in `{}`", destination.display()));
    Ok(())
}
