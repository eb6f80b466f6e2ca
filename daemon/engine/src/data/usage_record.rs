//! Which variants were asked for: for each project, a file of JSON lines. Several processes may change one.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use shaderd_cache::lock;

use crate::sys::Stamp;

type Lines = BTreeSet<String>;

/// The open records of usage, by the paths of their files.
#[derive(Default)]
pub struct UsageRecords(Mutex<HashMap<PathBuf, Record>>);

#[derive(Default)]
struct Record {
    /// What the file held when it had that stamp.
    written: Lines,
    stamp: Option<Stamp>,
    /// What could not be added yet, as on a full disk.
    unwritten: Lines,
}

impl UsageRecords {
    /// A line that can't be written is tried again with each later request, and at the end.
    pub fn add(&self, path: &Path, lines: impl IntoIterator<Item = String>) {
        let mut records = lock(&self.0);
        let record = records.entry(path.to_owned()).or_default();
        let is_current = record.stamp == Stamp::at(path);
        record.unwritten.extend(lines.into_iter().filter(|line| !is_current || !record.written.contains(line)));
        record.try_to_write(path);
    }

    pub fn lines(&self, path: &Path) -> io::Result<Lines> {
        let mut records = lock(&self.0);
        let record = records.entry(path.to_owned()).or_default();
        record.try_to_write(path);
        Ok(&read(path)? | &record.unwritten)
    }

    pub fn forget(&self, path: &Path, is_forgotten: impl Fn(&str) -> bool) -> io::Result<()> {
        let mut records = lock(&self.0);
        let _lock = lock_among_processes(path)?;
        let kept = Lines::from_iter(read(path)?.into_iter().filter(|line| !is_forgotten(line)));
        let mut staged = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        staged.write_all(text_of(&kept).as_bytes())?;
        staged.as_file().sync_all()?;
        shaderd_cache::persist(staged, path)?;
        if let Some(record) = records.get_mut(path) {
            record.unwritten.retain(|line| !is_forgotten(line));
        }
        Ok(())
    }

    pub fn flush(&self) {
        for (path, record) in &mut *lock(&self.0) {
            record.try_to_write(path);
        }
    }
}

impl Record {
    /// A failure is no reason to keep a shader from an engine.
    fn try_to_write(&mut self, path: &Path) {
        if !self.unwritten.is_empty()
            && let Err(error) = self.write(path)
        {
            tracing::warn!("cannot record usage: {error}");
        }
    }

    fn write(&mut self, path: &Path) -> io::Result<()> {
        let _lock = lock_among_processes(path)?;
        if self.stamp != Stamp::at(path) {
            self.written = read(path)?;
        }
        let text = text_of(self.unwritten.difference(&self.written));
        fs_err::OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())?;
        self.written.extend(std::mem::take(&mut self.unwritten));
        self.stamp = Stamp::at(path);
        Ok(())
    }
}

/// Adds the lines of one record to another, and removes the first.
pub fn move_into(old: &Path, new: &Path) -> io::Result<()> {
    Record { unwritten: read(old)?, ..Record::default() }.write(new)?;
    shaderd_cache::remove_file(old)
}

fn lock_among_processes(record: &Path) -> io::Result<File> {
    let path = record.with_file_name("lock");
    let file = shaderd_cache::creating_parent(&path, || shaderd_cache::open_lock_file(&path))?;
    file.lock()?;
    Ok(file)
}

/// Each newline comes first, in case a killed process or a full disk left half a line.
fn text_of<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    lines.into_iter().flat_map(|line| ["\n", line]).collect()
}

fn read(path: &Path) -> io::Result<Lines> {
    let bytes = match shaderd_cache::read_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes?,
    };
    Ok(String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect())
}
