//! `toolchain`.

use std::path::Path;
use std::process::Command;

use shaderd_client::daemon::{default_cache_dir, default_data_dir};
use shaderd_compiler::Package;
use shaderd_engine::Error;
use shaderd_engine::data::DataFolder;
use shaderd_engine::project::toolchain::{CompilerLibrary, Installation, SearchPaths};

use super::args::tool_paths;
use super::failure::Result;
use super::files::print;
use super::render;
use crate::sys::PYTHON;

pub fn search_paths() -> Result<SearchPaths> {
    let data = DataFolder(default_data_dir()?);
    data.take_over_from(&default_cache_dir()?);
    Ok(SearchPaths::new(tool_paths()?, &data))
}

pub fn installable_names() -> Vec<&'static str> {
    CompilerLibrary::all().filter(|compiler| compiler.library.package.is_some()).map(|compiler| compiler.name).collect()
}

pub fn list() -> Result<()> {
    let mut text: String = shaderd_compiler::toolchain().split(", ").map(|pin| format!("{pin} (built in)\n")).collect();
    for compiler in CompilerLibrary::all() {
        let name = compiler.name;
        let installations = search_paths()?.installations(compiler);
        if installations.is_empty() {
            text += &format!("{name}: not found; {}\n", compiler.advice());
        }
        for installation in installations {
            let verdict = if installation.is_usable(compiler.library, false) { "" } else { ", not known to work" };
            let Installation { file, version, origin } = installation;
            text += &format!("{name} {version} ({origin}{verdict}) {}\n", file.display());
        }
    }
    print(text)
}

/// `name` is one of [`installable_names`].
pub fn install(name: &str) -> Result<()> {
    let compiler = CompilerLibrary::named(name).expect("the arguments were checked");
    let destination = search_paths()?.install_folder(compiler).expect("it has a package");
    let package = compiler.library.package.as_ref().expect("it is installable");
    if !destination.exists() {
        let parent = destination.with_file_name("");
        let staging =
            shaderd_cache::creating_parent(&destination, || tempfile::tempdir_in(&parent)).map_err(Error::data)?;
        pip_install(package, staging.path()).map_err(|reason| {
            Error::environment(format!("pip cannot install {}: {}", package.requirement, reason.trim())).hint(format!(
                "this needs {PYTHON} with pip; or set {} to a folder that holds {}'s libraries",
                compiler.library.variable, compiler.title
            ))
        })?;
        // Another process may have won the race, with the same files.
        if let Err(error) = shaderd_cache::replace_file(&staging.path().join(package.folder), &destination)
            && !destination.exists()
        {
            return Err(error.into());
        }
    }
    render::note(format!("{} {} is in `{}`", compiler.title, package.version, destination.display()));
    Ok(())
}

pub fn write_worker(folder: &Path) -> Result<()> {
    let contents = shaderd_engine::write_worker(folder, &search_paths()?)?;
    render::note(format!("`{}` holds {}", folder.display(), contents.join(" and ")));
    Ok(())
}

fn pip_install(package: &Package, folder: &Path) -> Result<(), String> {
    let mut pip = Command::new(PYTHON);
    pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", package.requirement]);
    let output = pip.arg("--target").arg(folder).output().map_err(|error| error.to_string())?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
}
