//! Which files a `[[shader]]` table stands for.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use shaderd_compiler::{Language, Stage};
use shaderd_proto::Diagnostic;

use super::manifest::{BACKSLASH_HINT, Manifest, ShaderTable};
use crate::error::{Error, Result};
use crate::vfs::{Content, Glob, Listing, ProjectPath, Snapshot};

/// Braces nest, and are parsed by recursion.
const MAX_GLOB_BYTES: usize = 4096;

/// A file that a table names or matches.
pub struct SourceFile {
    pub path: ProjectPath,
    pub language: Language,
    pub is_from_glob: bool,
}

#[derive(PartialEq, Eq)]
enum Presence {
    Absent,
    Unusable(Arc<str>),
    Present,
}

impl Presence {
    fn at(path: &ProjectPath, snapshot: &Snapshot) -> Self {
        match snapshot.read(path) {
            Content::Absent => Self::Absent,
            Content::Unusable(reason) => Self::Unusable(reason),
            Content::Present(_) => Self::Present,
        }
    }
}

/// Which files a plan saw on disk.
#[derive(Default)]
pub struct Observed {
    files: HashMap<ProjectPath, Presence>,
    listings: Vec<(Glob, Arc<Listing>)>,
}

impl Observed {
    pub fn sources(&self) -> impl Iterator<Item = &ProjectPath> {
        self.files.keys()
    }

    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        self.listings.iter().all(|(glob, listing)| snapshot.list(glob).has_same_files(listing))
            && self.sources().all(|source| self.source_is_current(source, snapshot))
    }

    pub fn source_is_current(&self, path: &ProjectPath, snapshot: &Snapshot) -> bool {
        self.files.get(path) == Some(&Presence::at(path, snapshot))
    }
}

pub struct SourceFinder<'a> {
    manifest: &'a Manifest,
    snapshot: &'a Snapshot,
    out: &'a ProjectPath,
    /// Paths that some table names outright. No glob takes them.
    explicit: HashSet<ProjectPath>,
    pub observed: Observed,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> SourceFinder<'a> {
    pub fn new(manifest: &'a Manifest, snapshot: &'a Snapshot, out: &'a ProjectPath) -> Self {
        let written = manifest.tables.shader.iter().flat_map(|table| table.get_ref().source.get_ref().items());
        let explicit = written.map(|path| snapshot.root().parse(path)).collect();
        Self { manifest, snapshot, out, explicit, observed: Observed::default(), warnings: Vec::new() }
    }

    pub fn find(&mut self, table: &ShaderTable) -> Result<Vec<SourceFile>> {
        let mut ignored = Vec::new();
        if let Some(ignore) = &table.ignore {
            for pattern in ignore.get_ref().items() {
                ignored.push(self.glob(pattern).map_err(|error| self.manifest.blame(ignore.span(), error))?);
            }
        }
        let mut found = IndexMap::new();
        for written in table.source.get_ref().items() {
            let path = self.snapshot.root().parse(written);
            if self.exists(&path, table)? {
                found.insert(path, false);
            } else if Glob::is_pattern(&path) {
                found.extend(self.search(written, &ignored, table)?.into_iter().map(|path| (path, true)));
            } else {
                return Err(self.blame(table, self.missing(&path)));
            }
        }
        let describe = |(path, is_from_glob)| SourceFile { language: language_of(&path, table), path, is_from_glob };
        Ok(found.into_iter().map(describe).collect())
    }

    fn search(&mut self, pattern: &str, ignored: &[Glob], table: &ShaderTable) -> Result<Vec<ProjectPath>> {
        let glob = self.glob(pattern).map_err(|error| self.blame(table, error))?;
        let listing = self.snapshot.list(&glob);
        if let Some(fault) = &listing.fault {
            return Err(self.blame(table, Error::environment(format!("cannot search for `{pattern}`: {fault}"))));
        }
        let mut found = Vec::new();
        for path in listing.files.iter().filter(|path| !ignored.iter().any(|glob| glob.matches(path))) {
            let exists = self.exists(path, table)?;
            if !exists && path.contains(char::REPLACEMENT_CHARACTER) {
                self.warn(table, format!("`{path}` is skipped, since its name is not UTF-8"));
            }
            let is_backup = path.ends_with('~');
            if exists && !is_backup && !self.explicit.contains(path) {
                found.push(path.clone());
            }
        }
        if listing.files.is_empty() {
            self.warn(table, format!("`{pattern}` matches no file"));
        }
        self.observed.listings.push((glob, listing));
        Ok(found)
    }

    /// A source that can't be read is an error if only its text could give its stage. Any other fails when it is compiled.
    fn exists(&mut self, path: &ProjectPath, table: &ShaderTable) -> Result<bool> {
        let presence = self.observed.files.entry(path.clone()).or_insert_with(|| Presence::at(path, self.snapshot));
        let has_stage =
            Stage::from_file_name(path).is_some() || (table.stage.is_some() && self.explicit.contains(path));
        match presence {
            Presence::Unusable(reason) if !has_stage && looks_like_source(path, language_of(path, table)) => {
                Err(self.manifest.blame(table.source.span(), Error::invalid(&**reason)))
            }
            presence => Ok(*presence != Presence::Absent),
        }
    }

    fn glob(&self, pattern: &str) -> Result<Glob> {
        if pattern.len() > MAX_GLOB_BYTES {
            return Err(Error::invalid(format!("the glob is longer than {MAX_GLOB_BYTES} bytes")));
        }
        Glob::new(&self.snapshot.root().parse(pattern), self.out).map_err(|error| Error::invalid(error.to_string()))
    }

    fn missing(&self, path: &ProjectPath) -> Error {
        let files = self.snapshot.files();
        if files.is_folder(path) {
            return Error::invalid(format!("the source `{path}` is a folder"))
                .hint(format!("write `{path}/**` for the shaders in it"));
        }
        if path.contains(char::is_control) {
            return Error::invalid(format!("the source `{}` does not exist", path.escape_debug())).hint(BACKSLASH_HINT);
        }
        Error::invalid(format!("the source `{path}` does not exist")).hint(match files.find_ignoring_case(path) {
            Some(real) => format!("letter case matters: the file is `{}`", real.tidy()),
            None => "create it, or correct the path; it starts at the manifest's folder".to_owned(),
        })
    }

    fn warn(&mut self, table: &ShaderTable, message: String) {
        let mut warning = Diagnostic::warning(message);
        self.manifest.place(table.source.span(), &mut warning);
        self.warnings.push(warning);
    }

    fn blame(&self, table: &ShaderTable, error: Error) -> Error {
        self.manifest.blame(table.source.span(), error)
    }
}

/// Whether its name says that it is meant as a source, where a glob such as `**` matches anything.
pub fn looks_like_source(path: &ProjectPath, language: Language) -> bool {
    language != Language::Glsl || path.to_ascii_lowercase().ends_with(".glsl")
}

fn language_of(path: &ProjectPath, table: &ShaderTable) -> Language {
    table.language.unwrap_or(Language::from_file_name(path))
}
