//! Which files a `[[shader]]` table stands for.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use shaderd_compiler::{Stage, declared_stage};
use shaderd_proto::Diagnostic;

use crate::error::{Error, Result};
use crate::files::{Content, Glob, Listing, Snapshot};
use crate::manifest::Manifest;
use crate::manifest::schema::Shader;

/// All that a plan takes from a source's contents. Other edits leave the plan as it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signature {
    exists: bool,
    has_version: bool,
    pub stage: Option<Stage>,
}

impl Signature {
    pub fn of(path: &str, snapshot: &Snapshot) -> Self {
        let content = snapshot.read(path);
        Self {
            exists: !matches!(content, Content::Absent),
            has_version: content.source().is_some_and(|source| source.text().contains("#version")),
            stage: content.source().and_then(|source| declared_stage(source)).or(Stage::from_file_name(path)),
        }
    }
}

/// What a plan saw on disk.
#[derive(Default)]
pub struct Observed {
    pub signatures: HashMap<String, Signature>,
    pub listings: Vec<(Glob, Arc<Listing>)>,
}

pub struct Finder<'a> {
    manifest: &'a Manifest,
    snapshot: &'a Snapshot,
    out: &'a Path,
    /// Paths that some table names outright. No glob takes them.
    explicit: HashSet<String>,
    pub observed: Observed,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Finder<'a> {
    pub fn new(manifest: &'a Manifest, snapshot: &'a Snapshot, out: &'a Path) -> Self {
        let written = manifest.tables.shader.iter().flat_map(|table| table.get_ref().source.get_ref().items());
        let explicit = written.map(|path| project_path(path, &snapshot.files.root)).collect();
        Self { manifest, snapshot, out, explicit, observed: Observed::default(), warnings: Vec::new() }
    }

    pub fn find(&mut self, table: &Shader) -> Result<Vec<(String, Signature)>> {
        let blame = |error| self.manifest.blame(table.source.span(), error);
        let ignored: Vec<Glob> = match &table.ignore {
            Some(ignore) => {
                let globs = ignore.get_ref().items().iter().map(|pattern| self.glob(pattern));
                globs.collect::<Result<_>>().map_err(|error| self.manifest.blame(ignore.span(), error))?
            }
            None => Vec::new(),
        };
        let mut found = indexmap::IndexMap::new();
        for written in table.source.get_ref().items() {
            let path = project_path(written, &self.snapshot.files.root);
            let signature = self.signature(&path);
            if signature.exists {
                found.insert(path, signature);
                continue;
            }
            if !Glob::is_pattern(&path) {
                return Err(blame(self.missing(&path)));
            }
            let glob = self.glob(&path).map_err(blame)?;
            let listing = self.snapshot.list(&glob);
            for path in listing.files.iter().filter(|path| !ignored.iter().any(|glob| glob.matches(path))) {
                let signature = self.signature(path);
                let is_shader = signature.stage.is_some() || (table.stage.is_some() && signature.has_version);
                if signature.exists && is_shader && !path.ends_with('~') && !self.explicit.contains(path) {
                    found.insert(path.clone(), signature);
                }
            }
            if listing.files.is_empty() {
                let unmatched = blame(Error::invalid(format!("`{written}` matches no file")));
                self.warnings.push(Diagnostic { severity: "warning".to_owned(), ..*unmatched.diagnostic });
            }
            self.observed.listings.push((glob, listing));
        }
        Ok(found.into_iter().collect())
    }

    fn signature(&mut self, path: &str) -> Signature {
        *self.observed.signatures.entry(path.to_owned()).or_insert_with(|| Signature::of(path, self.snapshot))
    }

    fn glob(&self, pattern: &str) -> Result<Glob> {
        Glob::new(&project_path(pattern, &self.snapshot.files.root), self.out)
            .map_err(|error| Error::invalid(error.to_string()))
    }

    fn missing(&self, path: &str) -> Error {
        let files = &self.snapshot.files;
        if files.root.join(path).is_dir() {
            return Error::invalid(format!("the source `{path}` is a folder"))
                .hint(format!("write `{path}/**` for the shaders in it"));
        }
        Error::invalid(format!("the source `{path}` does not exist")).hint(match files.find_ignoring_case(path) {
            Some(real) => format!("letter case matters: the file is `{real}`"),
            None => "create it, or correct the path; it starts at the manifest's folder".to_owned(),
        })
    }
}

/// A path as the compiler takes it: with `/`, and from the project's root if it lies inside.
pub fn project_path(written: &str, root: &Path) -> String {
    let written = written.replace('\\', "/");
    let path = Path::new(&written);
    let parts =
        path.strip_prefix(root).unwrap_or(path).components().filter(|part| *part != std::path::Component::CurDir);
    parts.collect::<std::path::PathBuf>().to_string_lossy().into_owned()
}
