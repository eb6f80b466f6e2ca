use std::fs::{File, Permissions, TryLockError};
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::fs::Mode;
use rustix::process::{Resource, Rlimit, setrlimit};

use super::stamp::{Entry, Stamp};

/// What may follow a program's name in its file's.
pub const PROGRAM_ENDINGS: [&str; 1] = [""];
/// The variables, beside PATH, without which programs do not work.
pub const SYSTEM_VARIABLES: [&str; 0] = [];
/// Where an SDK keeps the libraries that programs load.
pub const LIBRARY_FOLDER: &str = "lib";
pub const EXHAUSTION_HINT: &str = "raise `ulimit -n`, or pass a lower `-j`";

pub fn look_at(path: &Path) -> io::Result<Entry> {
    let metadata = path.metadata()?;
    let nanoseconds = |seconds: i64, fraction| seconds.wrapping_mul(1_000_000_000).wrapping_add(fraction);
    let stamp = Stamp {
        device: metadata.dev(),
        file: metadata.ino(),
        size: metadata.size(),
        modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
    };
    Ok(match metadata.file_type() {
        kind if kind.is_file() => Entry::File(stamp),
        kind if kind.is_dir() => Entry::Folder(stamp),
        _ => Entry::Special(stamp),
    })
}

/// Whether the file is as it was. On Windows this is quicker than [`look_at`].
pub fn surely_has_stamp(path: &Path, stamp: Stamp) -> bool {
    matches!(look_at(path), Ok(Entry::File(found)) if found == stamp)
}

/// Opening a FIFO would otherwise wait for a writer.
pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32).open(path)
}

/// The path with every symbolic link followed.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs_err::canonicalize(path)
}

/// The path with `/` between its parts.
pub fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The permissions that this process leaves out of new files. It can only be read by setting it, so call this once
/// before any thread makes a file.
pub fn umask() -> Option<u32> {
    static UMASK: LazyLock<Mode> = LazyLock::new(|| {
        let umask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
        rustix::process::umask(umask);
        umask
    });
    Some(UMASK.bits() as _)
}

/// Gives a new file or folder the permissions that it would have got under that umask.
pub fn apply_umask(path: &Path, umask: u32) -> io::Result<()> {
    let metadata = fs_err::metadata(path)?;
    let allowed = if metadata.is_dir() { 0o777 } else { 0o666 };
    fs_err::set_permissions(path, Permissions::from_mode(metadata.mode() & 0o7000 | allowed & !umask))
}

/// Why no file can have this name here. Any will do.
pub fn objection_to_name(_: &str) -> Option<&'static str> {
    None
}

/// Keeps other builds, of any process, from writing to a folder.
pub struct FolderLock {
    _folder: File,
}

impl FolderLock {
    /// `None` if another has it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let folder = fs_err::File::open(path)?.into_file();
        // Some network file systems have no locks. Replacing files is still atomic there.
        let is_taken = matches!(folder.try_lock(), Err(TryLockError::WouldBlock));
        Ok(if is_taken { None } else { Some(Self { _folder: folder }) })
    }

    pub fn wait_for(path: &Path) -> io::Result<Self> {
        let folder = fs_err::File::open(path)?.into_file();
        folder.lock()?;
        Ok(Self { _folder: folder })
    }
}

/// A current folder that is in nobody's way.
pub fn neutral_folder() -> PathBuf {
    "/".into()
}

/// Prepares a command that runs this program in the background.
pub fn as_helper(command: &mut Command) -> &mut Command {
    command.arg0("shaderd").current_dir(neutral_folder())
}

/// The daemon's end of a worker's connection.
pub type Channel = UnixStream;
/// Where a worker writes.
pub type Reports = UnixStream;

/// Its end of the channel is its standard input. A read from ours gives up after `patience`.
pub fn spawn_worker(command: &mut Command, patience: Duration) -> io::Result<(Child, Channel)> {
    let (ours, theirs) = Channel::pair()?;
    ours.set_read_timeout(Some(patience))?;
    Ok((command.stdin(OwnedFd::from(theirs)).spawn()?, ours))
}

/// Ends any read or write that is under way, and the worker with it.
pub fn interrupt(channel: &Channel) {
    let _ = channel.shutdown(Shutdown::Both);
}

/// The worker's side of [`spawn_worker`]: where it reads, and where it writes.
pub fn become_worker() -> io::Result<(impl io::Read, Reports)> {
    // A crash is reported as a diagnostic; writing a core file would only delay that.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // Otherwise `ps` and `top` would call it "exe".
    #[cfg(target_os = "linux")]
    rustix::thread::set_name(c"shaderd")?;
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    Ok((channel.try_clone()?, channel))
}

/// `None` if the program crashed or was killed.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}
