//! Which files a `[[shader]]` table stands for.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use shaderd_cache::Digest;
use shaderd_compiler::{EntryPoint, Language, Stage};
use shaderd_proto::Diagnostic;

use crate::error::{Error, Result};
use crate::files::{Content, Fidelity, Glob, Listing, Snapshot};
use crate::manifest::Manifest;
use crate::manifest::schema::Shader;

const MAX_ENTRY_POINTS: usize = 4096;
/// Braces nest, and are parsed by recursion.
const MAX_GLOB_BYTES: usize = 4096;

/// All that a plan takes from a source's contents. Other edits leave the plan as it is.
#[derive(Clone, PartialEq, Eq)]
pub struct Signature {
    pub language: Language,
    /// Those that it declares; or else `main`, if its name gives a stage.
    pub entry_points: Vec<EntryPoint>,
    exists: bool,
    /// Why it can't be read, if its entry points would have to be.
    fault: Option<Arc<str>>,
    /// It may be a shader of whatever stage its table gives, rather than a header.
    has_main: bool,
}

impl Signature {
    pub fn of(path: &str, language: Language, content: &Content) -> Self {
        let mut entry_points =
            content.source().map(|source| shaderd_compiler::entry_points(language, source)).unwrap_or_default();
        if entry_points.is_empty() {
            entry_points.extend(Stage::from_file_name(path).map(|stage| EntryPoint::new("main", stage)));
        }
        let is_source = language != Language::Glsl || path.ends_with(".glsl");
        let fault = match content {
            Content::Unusable(reason) if is_source && entry_points.is_empty() => Some(reason.clone()),
            _ => None,
        };
        let mark = if language == Language::Glsl { "#version" } else { "main" };
        let has_main = content.source().is_some_and(|source| source.text().contains(mark));
        Self { language, entry_points, exists: !matches!(content, Content::Absent), fault, has_main }
    }
}

/// What a plan saw on disk.
#[derive(Default)]
pub struct Observed {
    /// Each with the digest that it was read from.
    pub signatures: HashMap<String, Vec<(Signature, Option<Digest>)>>,
    pub listings: Vec<(Glob, Arc<Listing>)>,
}

impl Observed {
    pub fn source_is_current(&self, path: &str, snapshot: &Snapshot) -> bool {
        let content = snapshot.read(path);
        let holds = |(signature, digest): &(Signature, _)| {
            *digest == content.digest(Fidelity::Text) || *signature == Signature::of(path, signature.language, &content)
        };
        self.signatures.get(path).is_some_and(|signatures| signatures.iter().all(holds))
    }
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
            let signature = self.signature(&path, table)?;
            if signature.exists {
                found.insert(path, signature);
                continue;
            }
            if !Glob::is_pattern(&path) {
                return Err(blame(self.missing(&path)));
            }
            let glob = self.glob(&path).map_err(blame)?;
            let listing = self.snapshot.list(&glob);
            if let Some(fault) = &listing.fault {
                return Err(blame(Error::environment(format!("cannot search for `{written}`: {fault}"))));
            }
            for path in listing.files.iter().filter(|path| !ignored.iter().any(|glob| glob.matches(path))) {
                let signature = self.signature(path, table)?;
                let is_shader = !signature.entry_points.is_empty()
                    || (table.stage.is_some() && (signature.has_main || table.entry.is_some()));
                if !signature.exists && path.contains(char::REPLACEMENT_CHARACTER) {
                    self.warn(blame(Error::invalid(format!("`{path}` is passed over, since its name is not UTF-8"))));
                }
                if signature.exists && is_shader && !path.ends_with('~') && !self.explicit.contains(path) {
                    found.insert(path.clone(), signature);
                }
            }
            if listing.files.is_empty() {
                self.warn(blame(Error::invalid(format!("`{written}` matches no file"))));
            }
            self.observed.listings.push((glob, listing));
        }
        Ok(found.into_iter().collect())
    }

    fn warn(&mut self, about: Error) {
        self.warnings.push(Diagnostic { severity: "warning".to_owned(), ..*about.diagnostic });
    }

    fn signature(&mut self, path: &str, table: &Shader) -> Result<Signature> {
        let (language, content) = (table.language.unwrap_or(Language::from_file_name(path)), self.snapshot.read(path));
        let known = self.observed.signatures.entry(path.to_owned()).or_default();
        let signature = match known.iter().find(|(signature, _)| signature.language == language) {
            Some((signature, _)) => signature.clone(),
            None => known.push_mut((Signature::of(path, language, &content), content.digest(Fidelity::Text))).0.clone(),
        };
        let problem = match &signature.fault {
            // To pass over it would drop its variants without a word.
            Some(reason) if table.stage.is_none() || !self.explicit.contains(path) => reason.to_string(),
            _ if signature.entry_points.len() > MAX_ENTRY_POINTS => {
                format!("`{path}` has more than {MAX_ENTRY_POINTS} entry points")
            }
            _ => return Ok(signature),
        };
        Err(self.manifest.blame(table.source.span(), Error::invalid(problem)))
    }

    fn glob(&self, pattern: &str) -> Result<Glob> {
        if pattern.len() > MAX_GLOB_BYTES {
            return Err(Error::invalid(format!("the glob is longer than {MAX_GLOB_BYTES} bytes")));
        }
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
