//! Which files a `[[shader]]` table stands for.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use shaderd_cache::Digest;
use shaderd_compiler::{EntryPoint, Language, Stage};
use shaderd_proto::Diagnostic;

use super::manifest::{Manifest, ShaderTable};
use crate::error::{Error, Result};
use crate::vfs::{Content, Fidelity, Glob, Listing, ProjectPath, Snapshot};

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
    pub fn of(path: &ProjectPath, language: Language, content: &Content) -> Self {
        let mut entry_points =
            content.source().map(|source| shaderd_compiler::entry_points(language, source)).unwrap_or_default();
        if entry_points.is_empty()
            && let Some(stage) = Stage::from_file_name(path)
        {
            entry_points.push(EntryPoint::new("main", stage));
        }
        let is_source = language != Language::Glsl || path.ends_with(".glsl");
        let fault = match content {
            Content::Unusable(reason) if is_source && entry_points.is_empty() => Some(reason.clone()),
            _ => None,
        };
        let mark = if language == Language::Glsl { "#version" } else { "main" };
        let has_main = content.source().is_some_and(|source| source.text().contains(mark));
        Self { language, entry_points, exists: !content.is_absent(), fault, has_main }
    }

    /// Whether a glob of this table should take it for a shader, and not for a header.
    fn is_shader_of(&self, table: &ShaderTable) -> bool {
        !self.entry_points.is_empty() || (table.stage.is_some() && (self.has_main || table.entry.is_some()))
    }
}

/// What a plan saw on disk.
#[derive(Default)]
pub struct Observed {
    /// A file has one for each language that it was read as.
    signatures: HashMap<ProjectPath, Vec<ReadSignature>>,
    listings: Vec<(Glob, Arc<Listing>)>,
}

struct ReadSignature {
    signature: Signature,
    /// Of the text that it was read from.
    digest: Option<Digest>,
}

impl Observed {
    pub fn sources(&self) -> impl Iterator<Item = &ProjectPath> {
        self.signatures.keys()
    }

    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        self.listings.iter().all(|(glob, listing)| snapshot.list(glob).has_same_files(listing))
            && self.sources().all(|source| self.source_is_current(source, snapshot))
    }

    pub fn source_is_current(&self, path: &ProjectPath, snapshot: &Snapshot) -> bool {
        let content = snapshot.read(path);
        let holds = |ReadSignature { signature, digest }: &ReadSignature| {
            *digest == content.digest(Fidelity::Text) || *signature == Signature::of(path, signature.language, &content)
        };
        self.signatures.get(path).is_some_and(|signatures| signatures.iter().all(holds))
    }

    fn signature(&mut self, path: &ProjectPath, language: Language, snapshot: &Snapshot) -> Signature {
        let known = self.signatures.entry(path.clone()).or_default();
        if let Some(read) = known.iter().find(|read| read.signature.language == language) {
            return read.signature.clone();
        }
        let content = snapshot.read(path);
        let signature = Signature::of(path, language, &content);
        known.push(ReadSignature { signature: signature.clone(), digest: content.digest(Fidelity::Text) });
        signature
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

    pub fn find(&mut self, table: &ShaderTable) -> Result<IndexMap<ProjectPath, Signature>> {
        let mut ignored = Vec::new();
        if let Some(ignore) = &table.ignore {
            for pattern in ignore.get_ref().items() {
                ignored.push(self.glob(pattern).map_err(|error| self.manifest.blame(ignore.span(), error))?);
            }
        }
        let mut found = IndexMap::new();
        for written in table.source.get_ref().items() {
            let path = self.snapshot.root().parse(written);
            let signature = self.signature(&path, table)?;
            if signature.exists {
                found.insert(path, signature);
            } else if Glob::is_pattern(&path) {
                found.extend(self.search(written, &ignored, table)?);
            } else {
                return Err(self.blame(table, self.missing(&path)));
            }
        }
        Ok(found)
    }

    fn search(
        &mut self,
        pattern: &str,
        ignored: &[Glob],
        table: &ShaderTable,
    ) -> Result<Vec<(ProjectPath, Signature)>> {
        let glob = self.glob(pattern).map_err(|error| self.blame(table, error))?;
        let listing = self.snapshot.list(&glob);
        if let Some(fault) = &listing.fault {
            return Err(self.blame(table, Error::environment(format!("cannot search for `{pattern}`: {fault}"))));
        }
        let mut found = Vec::new();
        for path in listing.files.iter().filter(|path| !ignored.iter().any(|glob| glob.matches(path))) {
            let signature = self.signature(path, table)?;
            if !signature.exists && path.contains(char::REPLACEMENT_CHARACTER) {
                self.warn(table, format!("`{path}` is passed over, since its name is not UTF-8"));
            }
            let is_backup = path.ends_with('~');
            if signature.exists && signature.is_shader_of(table) && !is_backup && !self.explicit.contains(path) {
                found.push((path.clone(), signature));
            }
        }
        if listing.files.is_empty() {
            self.warn(table, format!("`{pattern}` matches no file"));
        }
        self.observed.listings.push((glob, listing));
        Ok(found)
    }

    fn signature(&mut self, path: &ProjectPath, table: &ShaderTable) -> Result<Signature> {
        let language = table.language.unwrap_or(Language::from_file_name(path));
        let signature = self.observed.signature(path, language, self.snapshot);
        let problem = match &signature.fault {
            // To pass over it would drop its variants without a word.
            Some(reason) if table.stage.is_none() || !self.explicit.contains(path) => reason.to_string(),
            _ if signature.entry_points.len() > MAX_ENTRY_POINTS => {
                format!("`{path}` has more than {MAX_ENTRY_POINTS} entry points")
            }
            _ => return Ok(signature),
        };
        Err(self.blame(table, Error::invalid(problem)))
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
