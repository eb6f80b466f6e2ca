//! A source with all that it imports, each preprocessed.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::compilation::Compilation;
use super::module::Module;
use crate::languages::hlsl::dead_code::DeadCodeRules;
use crate::languages::hlsl::lexer::is_name;
use crate::languages::hlsl::preprocessed::Preprocessed;
use crate::languages::hlsl::stream::Stream;
use crate::languages::hlsl::{files, words};
use crate::source::{Included, find_include};
use crate::{Fingerprint, ProjectPath, Request, Sources};

const MAX_MODULES: usize = 1000;
/// It is built into Slang, which looks for no file of that name.
pub const GLSL_MODULE: &str = "glsl";

pub struct Program {
    /// The source comes first.
    pub modules: Vec<Rc<Module>>,
    /// What each of the modules imports.
    pub imports: Vec<Vec<Import>>,
}

pub struct Import {
    pub name: String,
    /// The file is a part of the importer's own module, by `__include` or `implementing`.
    pub is_part: bool,
    /// Its place among the modules. `None` if no path leads to it from there. It is then Slang's own, missing, or a
    /// module that was imported earlier by that name.
    pub module: Option<usize>,
}

impl Program {
    /// `None` if it can't be told what one of the modules comes to.
    pub fn of(compilation: &Compilation, sources: &mut dyn Sources) -> Option<Self> {
        let root = sources.read(&compilation.request.source).ok()??;
        let mut found = vec![Included { path: compilation.request.source.clone(), source: root }];
        let mut program = Self { modules: Vec::new(), imports: Vec::new() };
        while let Some(Included { path, .. }) = found.get(program.modules.len()) {
            let module = Module::of(compilation, path, sources)?;
            let mut imports = Vec::new();
            for (import, importer) in written_imports(&module.stream)? {
                let file = find(compilation.request, &import.name, importer, sources).ok()?;
                imports.push(Import { module: file.map(|file| place_among(&mut found, file)), ..import });
            }
            program.modules.push(module);
            program.imports.push(imports);
            if found.len() > MAX_MODULES {
                return None;
            }
        }
        let sets_warnings =
            |module: &Rc<Module>| module.files.sources().any(|(_, source)| files::sets_warnings(source));
        if program.modules.len() > 1 && program.modules.iter().any(sets_warnings) {
            return None;
        }
        Some(program)
    }

    /// The module at this place, and all that it leads to.
    pub fn reached_from(&self, module: usize) -> BTreeSet<usize> {
        let mut reached = BTreeSet::from([module]);
        let mut pending = vec![module];
        while let Some(next) = pending.pop() {
            let imported = self.imports[next].iter().filter_map(|import| import.module);
            pending.extend(imported.filter(|module| reached.insert(*module)));
        }
        reached
    }

    /// A digest of the modules at these places, and of which file each of their imports leads to.
    pub fn digest_of(&self, modules: impl IntoIterator<Item = usize>) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        for index in modules {
            hasher.update(&self.modules[index].digest);
            for import in &self.imports[index] {
                hasher.update(import.module.map_or("", |module| &self.modules[module].path).as_bytes()).update(b"\0");
            }
        }
        hasher.finalize().into()
    }

    pub fn fingerprint(&self, compilation: &Compilation) -> Fingerprint {
        let root = &self.modules[0];
        let mut stream = Stream::default();
        for module in &self.modules {
            stream.append(&module.stream);
        }
        let pinned = self.modules.iter().filter(|module| module.is_pinned).flat_map(|module| module.files.present());
        // A file that another module has too may be at other places there.
        let is_in_open_module = |path: &&ProjectPath| {
            self.modules.iter().any(|module| !module.is_pinned && module.files.source(path).is_some())
        };
        let pinned = pinned.filter(|path| !is_in_open_module(path)).cloned().collect();

        let is_linked = !compilation.request.constants.is_empty() || !compilation.request.types.is_empty();
        // These macros would be expanded once more in a check.
        let has_own_defines = compilation.slang.args.iter().any(|argument| argument.starts_with("-D"));
        let rules = (!root.is_pinned && !is_linked && !has_own_defines).then(|| DeadCodeRules {
            entry: compilation.options.function_name().to_owned(),
            directives: root.stream.language.clone(),
        });
        let text = Preprocessed { stream, messages: root.messages.clone(), pinned, rules };
        Fingerprint::of_hlsl(compilation.request, self.digest_of(0..self.modules.len()), text)
    }
}

/// Tries what Slang tries, in its order. The error is that of [`Sources::read`].
fn find(
    request: &Request,
    name: &str,
    importer: &ProjectPath,
    sources: &mut dyn Sources,
) -> Result<Option<Included>, String> {
    if name == GLSL_MODULE {
        return Ok(None);
    }
    let plain = if name.to_ascii_lowercase().ends_with(".slang") {
        [name.to_owned(), name.to_owned()]
    } else {
        [format!("{name}.slang"), format!("{}.slang", name.replace('_', "-"))]
    };
    let literate = plain.clone().map(|file_name| file_name + ".md");
    for file_name in plain.iter().chain(&literate) {
        if let Some(file) = find_include(request, sources, file_name, Some(importer))? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// Two paths to one file are one module.
fn place_among(found: &mut Vec<Included>, file: Included) -> usize {
    let location = file.source.location(&file.path);
    found.iter().position(|known| known.source.location(&known.path) == location).unwrap_or_else(|| {
        found.push(file);
        found.len() - 1
    })
}

/// The imports in a stream, not yet resolved, each with the file that it is written in. `None` if that file is not known.
fn written_imports(stream: &Stream) -> Option<Vec<(Import, &ProjectPath)>> {
    let mut imports = Vec::new();
    if !files::IMPORT_KEYWORDS.iter().any(|keyword| stream.text.contains(&format!("{keyword} "))) {
        return Some(imports);
    }
    let words = words::split(&stream.text);
    for start in (0..words.len()).filter(|at| files::IMPORT_KEYWORDS.contains(&words[*at])) {
        let statement = words[start..].split_inclusive(|word| *word == ";").next()?;
        let name = match &statement[1..] {
            [literal, ";"] if literal.starts_with('"') => literal.trim_matches('"').to_owned(),
            [parts @ .., ";"] if parts.iter().all(|part| is_name(part) || *part == ".") => {
                parts.concat().replace('.', "/")
            }
            _ => return None,
        };
        let import = Import { name, is_part: !statement[0].ends_with("import"), module: None };
        imports.push((import, stream.file_of(words::spanned(&stream.text, statement))?));
    }
    Some(imports)
}
