#![allow(unsafe_code)]

mod files;
mod job;
mod names;
mod worker;

use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use windows_sys::Win32::Foundation::FALSE;
use windows_sys::Win32::System::Threading::DETACHED_PROCESS;
use windows_sys::core::BOOL;

pub use self::files::{FolderLock, look_at, open_without_blocking, surely_has_stamp};
pub use self::job::{ProcessGroup, exit_code, resident_bytes};
pub use self::names::{objection_to_name, path_text, real_path};
pub use self::worker::{Channel, Reports, become_worker, interrupt, spawn_worker};

/// What may follow a program's name in its file's. A file with no ending is usually a script for another system.
pub const PROGRAM_ENDINGS: [&str; 4] = [".exe", ".bat", ".cmd", ""];
/// The variables, beside PATH, without which programs do not work.
pub const SYSTEM_VARIABLES: [&str; 5] = ["SystemRoot", "ComSpec", "PATHEXT", "TEMP", "TMP"];
/// Where an SDK keeps the libraries that programs load.
pub const LIBRARY_FOLDER: &str = "bin";
pub const EXHAUSTION_HINT: &str = "close some programs, or pass a lower `-j`";

/// A current folder that is in nobody's way. A process's own can't be removed, nor its drive ejected.
pub fn neutral_folder() -> PathBuf {
    std::env::var_os("SystemRoot").map_or_else(|| "/".into(), PathBuf::from)
}

/// Prepares a command that runs this program in the background, where it opens no window and hears no Ctrl-C.
pub fn as_helper(command: &mut Command) -> &mut Command {
    command.creation_flags(DETACHED_PROCESS).current_dir(neutral_folder())
}

/// There is none: a new file has the permissions of its folder.
pub fn umask() -> Option<u32> {
    None
}

pub fn apply_umask(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == FALSE { Err(io::Error::last_os_error()) } else { Ok(()) }
}
