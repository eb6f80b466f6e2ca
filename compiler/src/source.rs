//! Source text, and how includes find it.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use crate::{Message, ProjectPath, Request};

/// How many types [`Source::memo`] is used with.
const MEMO_TYPES: usize = 4;

/// A file's text. Files that differ only in BOM, UTF-16 or line ends are the same source.
pub struct Source {
    text: Arc<str>,
    digest: [u8; 32],
    file_digest: [u8; 32],
    /// Its path with every symbolic link followed, if that is known. It is in no key.
    real_path: Option<ProjectPath>,
    /// Its path in the letter case that the disk has. It is in no key.
    correct_path: Option<ProjectPath>,
    /// What the languages have made of the text. Each holds a `OnceLock` of another type.
    memos: [OnceLock<Box<dyn Any + Send + Sync>>; MEMO_TYPES],
}

impl Source {
    pub fn decode(bytes: &[u8]) -> Result<Self, &'static str> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            return Err("it holds NUL bytes, so it is binary, or UTF-16 with no BOM; save it as UTF-8");
        }
        let source = Self::new(text.replace("\r\n", "\n").replace('\r', "\n").into());
        Ok(Self { file_digest: blake3::hash(bytes).into(), ..source })
    }

    /// The text must be decoded already, as [`Source::text`] gives it.
    pub fn new(text: Arc<str>) -> Self {
        let digest = blake3::hash(text.as_bytes()).into();
        Self { digest, file_digest: digest, text, real_path: None, correct_path: None, memos: Default::default() }
    }

    pub fn at(self, real_path: Option<ProjectPath>) -> Self {
        Self { real_path, ..self }
    }

    pub fn spelt(self, correct_path: Option<ProjectPath>) -> Self {
        Self { correct_path, ..self }
    }

    /// Its path as the disk spells it, if it was read by one in another letter case.
    pub fn correct_path(&self) -> Option<&ProjectPath> {
        self.correct_path.as_ref()
    }

    pub fn real_path(&self) -> Option<&ProjectPath> {
        self.real_path.as_ref()
    }

    /// A name that is equal for two paths that lead to one file. `path` is the one that this was read by.
    pub fn location(&self, path: &ProjectPath) -> String {
        self.real_path.as_ref().unwrap_or(path).tidy()
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub fn digest(&self) -> [u8; 32] {
        self.digest
    }

    /// A digest of the bytes as they are on disk, for compilers that read the file themselves.
    pub fn file_digest(&self) -> [u8; 32] {
        self.file_digest
    }

    /// The byte of the text at a line and column, which count from 1.
    pub(crate) fn offset(&self, line: u32, column: u32) -> Option<usize> {
        let mut lines = self.text.split_inclusive('\n');
        let line_start: usize = lines.by_ref().take(line.checked_sub(1)? as usize).map(str::len).sum();
        let (in_line, _) = lines.next()?.char_indices().nth(column.checked_sub(1)? as usize)?;
        Some(line_start + in_line)
    }

    /// The line and column of a byte of the text.
    pub(crate) fn position(&self, offset: usize) -> (u32, u32) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let start_of_line = before.rsplit('\n').next().unwrap_or_default();
        let line = before.matches('\n').count() as u32 + 1;
        let column = start_of_line.chars().count() as u32 + 1;
        (line, column)
    }

    /// Makes a `T` of the text only once, since many variants read the same file.
    pub(crate) fn memo<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        let mut memos = self.memos.iter().map(|memo| memo.get_or_init(|| Box::new(OnceLock::<T>::new())));
        memos.find_map(|memo| memo.downcast_ref::<OnceLock<T>>()).expect("each type has a place").get_or_init(make)
    }
}

/// The files that a compile has read, without those that it found absent.
pub type ReadFiles<'a> = [(&'a ProjectPath, &'a Source)];

pub(crate) fn find_read<'a>(files: &ReadFiles<'a>, path: &str) -> Option<&'a Source> {
    files.iter().find(|(known, _)| known.as_str() == path).map(|(_, source)| *source)
}

/// The only way that a stage reads a file.
pub trait Sources {
    /// `Ok(None)` if there is no such file; `Err` says why one that exists can't be used.
    fn read(&mut self, path: &ProjectPath) -> Result<Option<Arc<Source>>, String>;
}

/// A file that [`Sources`] makes up for any folder. It has a line for each named file below that folder: the name, a space,
/// and the path. So a search by name is in keys, and is watched, like any file.
pub struct FolderIndex {
    pub file_name: &'static str,
    /// A glob of the files to look into.
    pub pattern: &'static str,
    pub name_of: fn(&str) -> Option<String>,
}

pub(crate) fn read_root(request: &Request, sources: &mut dyn Sources) -> Result<Arc<Source>, Message> {
    sources.read(&request.source).map_err(Message::error)?.ok_or_else(|| Message::error("the source does not exist"))
}

pub(crate) fn read_forced(request: &Request, sources: &mut dyn Sources) -> Result<Vec<Included>, Message> {
    let read = |path: &ProjectPath| match sources.read(path)? {
        Some(source) => Ok(Included { path: path.clone(), source }),
        None => Err(Message::error(format!("`{}`, which `force_include` names, does not exist", path.tidy()))),
    };
    request.force_include.iter().map(read).collect()
}

pub(crate) struct Included {
    pub path: ProjectPath,
    pub source: Arc<Source>,
}

/// Looks for `header` beside each of `includers`, then in each include folder. One in angle brackets has no includer.
/// The error is that of [`Sources::read`].
pub(crate) fn find_include<'a>(
    request: &Request,
    sources: &mut dyn Sources,
    header: &str,
    includers: impl IntoIterator<Item = &'a ProjectPath>,
) -> Result<Option<Included>, String> {
    let header = header.replace('\\', "/");
    let own_folders = Vec::from_iter(includers.into_iter().map(ProjectPath::folder));
    for folder in own_folders.iter().chain(&request.include) {
        let path = folder.join(&header);
        if let Some(source) = sources.read(&path)? {
            return Ok(Some(Included { path, source }));
        }
    }
    Ok(None)
}

/// A project that has only one file.
pub(crate) struct OneFile {
    pub path: ProjectPath,
    pub source: Arc<Source>,
}

impl OneFile {
    pub fn new(name: &str, text: &str) -> Self {
        Self { path: ProjectPath::verbatim(name), source: Source::new(text.into()).into() }
    }

    pub fn request(&self) -> Request {
        Request { source: self.path.clone(), ..Request::default() }
    }
}

impl Sources for OneFile {
    fn read(&mut self, path: &ProjectPath) -> Result<Option<Arc<Source>>, String> {
        Ok((*path == self.path).then(|| self.source.clone()))
    }
}
