//! How commands read files, and write to files and stdout.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use shaderd_cache::Digest;
use shaderd_engine::Error;
use shaderd_engine::project::manifest::mib;
use shaderd_engine::vfs::generated::INDEX_NAME;

use super::failure::{Failure, Result};

/// Enough for a usage list of a million variants.
const MAX_TEXT_MIB: u32 = 512;

pub fn print(data: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(data.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Failure::OutputClosed),
        result => Ok(result?),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string(value).map_err(io::Error::from)? + "\n")
}

/// Writes a file unless it has these bytes already, since even a temporary file
/// would change its folder's time, which a depfile may name.
pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.is_file() && shaderd_cache::read_file(path)? == bytes {
        return Ok(());
    }
    save_with(path, |file| Ok(file.write_all(bytes)?))
}

/// Replaces a file atomically, and leaves it untouched if it would be the same, so that nothing is rebuilt for it.
pub fn save_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<(), Error>) -> Result<()> {
    let file = past_links(path)?;
    if file.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Error::invalid(format!("cannot write `{}`: it is not a regular file", path.display())).into());
    }
    refuse_index(path)?;
    Ok(replace_if_different(&file, fill)
        .map_err(|error| error.context(format!("cannot write `{}`", path.display())))?)
}

pub fn is_stdout(path: &Path) -> bool {
    path == "-" || path == "/dev/stdout"
}

/// Until it is there, a path such as `new/../a.h` does not show which file it names.
pub fn create_folder_of(path: &Path) -> io::Result<()> {
    fs_err::create_dir_all(path.with_file_name(""))
}

/// An `index.json` is a build's or another program's, and only a build writes one.
pub fn refuse_index(path: &Path) -> Result<(), Error> {
    let file = past_links(path)?;
    let is_index = file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(INDEX_NAME));
    if is_index && file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        let index = shaderd_engine::vfs::real_path(&file)?;
        let problem =
            format!("cannot write `{}`: `{}` is a build's or another program's index", path.display(), index.display());
        return Err(Error::invalid(problem).hint("write it to another path"));
    }
    Ok(())
}

/// The file that a symbolic link leads to, which need not exist. To replace the link would leave that file stale.
fn past_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        // Those stand for open files, such as a log that the shell appends to.
        let is_descriptor = ["/dev/fd", "/proc"].iter().any(|folder| path.starts_with(folder));
        let Some(target) = path.read_link().ok().filter(|_| !is_descriptor) else { return Ok(path) };
        path = path.with_file_name("").join(target);
    }
    Err(io::Error::other(format!("the link `{}` leads to itself", path.display())))
}

fn replace_if_different(path: &Path, fill: impl FnOnce(&mut File) -> Result<(), Error>) -> Result<(), Error> {
    let folder = path.with_file_name(".");
    // A temporary file of the usual kind would be for its owner only.
    let create = || tempfile::Builder::new().make_in(&folder, |path| File::create_new(path));
    let mut staged = shaderd_cache::creating_parent(path, create)?;
    fill(staged.as_file_mut())?;
    if path.is_file() {
        let old = shaderd_cache::retrying(|| File::open(path))?;
        staged.rewind()?;
        if digest(&old)? == digest(staged.as_file())? {
            return Ok(());
        }
        staged.as_file().set_permissions(old.metadata()?.permissions())?;
    }
    staged.as_file().sync_all()?;
    Ok(shaderd_cache::persist(staged, path)?)
}

pub fn digest_at(path: &Path) -> io::Result<Digest> {
    digest(&shaderd_cache::retrying(|| File::open(path))?)
}

fn digest(file: &File) -> io::Result<Digest> {
    Ok(Digest(blake3::Hasher::new().update_reader(file)?.finalize().into()))
}

/// Reads a text file, which may be a pipe, as for a token that is kept off the disk.
pub fn read_text(path: &Path) -> Result<String> {
    let refuse = |reason: &str| Error::invalid(format!("cannot read `{}`: {reason}", path.display()));
    let limit = mib(MAX_TEXT_MIB);
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(refuse(&format!("it is larger than {MAX_TEXT_MIB} MiB")).into());
    }
    Ok(shaderd_compiler::Source::decode(&bytes).map_err(refuse)?.text().to_string())
}
