//! The version of a compiler's library whose file name does not say.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use shaderd_cache::lock;
use shaderd_compiler::KnownCompiler;

use crate::sys::{self, Stamp};

/// The hidden command that loads a library, and prints its version.
pub const VERSION_COMMAND: &str = "library-version";

static ANSWERS: Mutex<BTreeMap<PathBuf, (Stamp, String)>> = Mutex::new(BTreeMap::new());

/// Asks a library for its version. Another process loads it, since that runs its code.
pub(super) fn ask(compiler: &str, file: &Path) -> Option<String> {
    let stamp = Stamp::of_file_at(file)?;
    let mut answers = lock(&ANSWERS);
    if let Some((_, version)) = answers.get(file).filter(|(known, _)| *known == stamp) {
        return Some(version.clone());
    }
    let mut command = Command::new(sys::own_program().ok()?);
    sys::as_helper(&mut command).args([VERSION_COMMAND, compiler]).arg(file).stdin(Stdio::null());
    let output = command.output().ok().filter(|output| output.status.success())?;
    let version = String::from_utf8(output.stdout).ok()?;
    answers.insert(file.to_owned(), (stamp, version.clone()));
    Some(version)
}

pub fn print_library_version(compiler: &str, file: &Path) -> io::Result<()> {
    let known = KnownCompiler::named(compiler);
    let ask =
        known.and_then(|known| known.description.library.as_ref()?.ask_version).ok_or(io::ErrorKind::InvalidInput)?;
    io::stdout().write_all(ask(file).map_err(io::Error::other)?.as_bytes())
}
